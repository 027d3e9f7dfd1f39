//! Reads MessagePack where it lies. A tree of values would take some twenty times its size.

use rmp::Marker;
use rmp::decode::{read_array_len, read_map_len};
use rmpv::ValueRef;
use rmpv::decode::read_value_ref;

use super::metadata::{Key, Value};
use super::yaml::DEEPEST_NESTING;

/// The bytes of one well-formed value.
#[derive(Clone, Copy, Debug)]
pub struct Node<'a>(&'a [u8]);

/// How a value starts.
pub(super) enum Head<'a> {
    Scalar(ValueRef<'a>),
    /// So many items follow.
    List(u32),
    /// So many keys follow, each with its value.
    Map(u32),
}

impl<'a> Head<'a> {
    fn take(rest: &mut &'a [u8]) -> Result<Self, String> {
        match rest.first().copied().map(Marker::from_u8) {
            Some(Marker::FixArray(_) | Marker::Array16 | Marker::Array32) => {
                read_array_len(rest).map(Self::List).map_err(|it| it.to_string())
            }
            Some(Marker::FixMap(_) | Marker::Map16 | Marker::Map32) => {
                read_map_len(rest).map(Self::Map).map_err(|it| it.to_string())
            }
            _ => read_value_ref(rest).map(Self::Scalar).map_err(|it| it.to_string()),
        }
    }

    fn children(&self) -> u64 {
        match *self {
            Self::Scalar(_) => 0,
            Self::List(items) => items.into(),
            Self::Map(keys) => 2 * u64::from(keys),
        }
    }
}

impl<'a> Node<'a> {
    /// The value at the start of `bytes`.
    pub fn read(mut bytes: &'a [u8]) -> Result<Self, String> {
        Self::take(&mut bytes, DEEPEST_NESTING)
            .map_err(|cause| format!("it is no MessagePack: {cause}"))
    }

    fn take(rest: &mut &'a [u8], depth: usize) -> Result<Self, String> {
        let start = *rest;
        for _ in 0..Head::take(rest)?.children() {
            Self::take(rest, depth.checked_sub(1).ok_or("it nests too deeply")?)?;
        }
        Ok(Self(&start[..start.len() - rest.len()]))
    }

    pub(super) fn bytes(self) -> &'a [u8] {
        self.0
    }

    pub(super) fn head(self) -> Head<'a> {
        Head::take(&mut { self.0 }).unwrap_or(Head::Scalar(ValueRef::Nil))
    }

    /// Its text, if it is a string.
    pub fn as_str(self) -> Option<&'a str> {
        if let Head::Scalar(ValueRef::String(text)) = self.head() { text.into_str() } else { None }
    }

    /// A list's items, or a map's keys and values in turn.
    pub(super) fn children(self) -> impl Iterator<Item = Self> {
        let mut rest = self.0;
        let count = Head::take(&mut rest).map_or(0, |head| head.children());
        (0..count).map_while(move |_| Self::take(&mut rest, DEEPEST_NESTING).ok())
    }

    /// Its items, if it is a list.
    pub fn items(self) -> impl Iterator<Item = Self> {
        matches!(self.head(), Head::List(_)).then(|| self.children()).into_iter().flatten()
    }

    /// Its keys with their values, if it is a map.
    pub(super) fn pairs(self) -> impl Iterator<Item = (Self, Self)> {
        let mut children = matches!(self.head(), Head::Map(_)).then(|| self.children());
        std::iter::from_fn(move || children.as_mut().and_then(|it| it.next().zip(it.next())))
    }

    /// The value as a tree.
    pub fn unpacked(self) -> Value {
        super::metadata::unpack(self.0).unwrap_or(Value::Nil)
    }

    /// A map as a tree, without a key of either version.
    pub fn unpacked_without(self, key: Key) -> Value {
        let kept = self.pairs().filter(|(own, _)| own.as_str().is_none_or(|it| !key.contains(&it)));
        Value::Map(kept.map(|(key, value)| (key.unpacked(), value.unpacked())).collect())
    }

    /// The value of a key of either version, which leads into no inner map.
    pub fn under(self, [old, new]: Key) -> Option<Self> {
        self.get(new).or_else(|| self.get(old))
    }

    /// The value of `key`, unless that is missing or nil.
    pub(super) fn get(self, key: &str) -> Option<Self> {
        let (_, value) = self.pairs().find(|(own, _)| own.as_str() == Some(key))?;
        Some(value).filter(|value| !matches!(value.head(), Head::Scalar(ValueRef::Nil)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_node_is_one_whole_value() {
        let bytes = b"\x82\xa1a\xc0\xa1b\x92\xa1x\x07after";
        let map = Node::read(bytes).unwrap();
        assert_eq!(map.bytes(), &bytes[..10]);
        assert!(map.get("a").is_none());
        let items: Vec<_> = map.get("b").unwrap().items().map(Node::as_str).collect();
        assert_eq!(items, [Some("x"), None]);
        assert!(Node::read(&bytes[..9]).is_err());
        assert!(Node::read(&[0x91; 1000]).unwrap_err().contains("too deeply"));
    }
}
