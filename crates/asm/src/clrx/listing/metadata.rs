//! Lists a code object's metadata as directives.

use gfxisa_core::containers::Glossary;
use gfxisa_isa::containers::{CLRX_VALUE_KINDS, CLRX_VALUE_TYPES};
use gfxisa_object::hsa::metadata::Value;
use gfxisa_object::hsa::packed::Node;

use super::{INDENTS, Pages, name};
use crate::clrx::ANYWHERE;
use crate::clrx::metadata::*;
use crate::tokens::quoted;

fn list(map: &Value, key: Key) -> &[Value] {
    get(map, key).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

fn text(map: &Value, key: Key) -> &str {
    get(map, key).and_then(Value::as_str).unwrap_or_default()
}

fn number(value: Option<&Value>) -> String {
    value.and_then(Value::as_u64).unwrap_or(0).to_string()
}

fn numbers(values: &[Value]) -> String {
    values.iter().map(|value| number(Some(value))).collect::<Vec<_>>().join(", ")
}

/// Writes what concerns the whole file.
pub fn write_file(out: &mut String, document: Node<'_>) {
    let items = |key: Key| document.under(key).into_iter().flat_map(Node::items);
    let version: Vec<Value> = items(VERSION).map(Node::unpacked).collect();
    *out += &format!(".md_version {}\n", numbers(&version));
    out.extend(items(PRINTF).filter_map(|entry| printf(entry.as_str()?)));
}

/// An entry is a number, a count, that many sizes and the format, with colons between.
fn printf(entry: &str) -> Option<String> {
    let (id, rest) = entry.split_once(':')?;
    let (count, rest) = rest.split_once(':')?;
    let mut parts: Vec<&str> =
        rest.splitn(count.parse::<usize>().ok()?.checked_add(1)?, ':').collect();
    // The format has C's escapes, and one for each colon.
    let escaped = format!("\"{}\"", parts.pop()?.replace('"', "\\\""));
    let format = quoted(crate::cursor::Cursor::new(&escaped, 0).string().ok()?);
    let numbers =
        [id].into_iter().chain(parts).map(|it| Some(format!("{}, ", it.parse::<u64>().ok()?)));
    Some(format!(".printf {}{format}\n", numbers.collect::<Option<String>>()?))
}

/// Writes a kernel's second `.config`.
pub fn write_kernel(out: &mut Pages<'_>, entry: Node<'_>) {
    let kernel = &entry.unpacked_without(ARGUMENTS);
    out.extend([INDENTS[0], ".config\n"]);
    for &(directive, shape, key) in KERNEL.iter().filter(|(.., key)| get(kernel, *key).is_some()) {
        let value = match (shape, list(kernel, LANGUAGE_VERSION)) {
            (Shape::Text, _) | (Shape::Language, []) => quoted(text(kernel, key)),
            (Shape::Language, version) => {
                format!("{}, {}", quoted(text(kernel, key)), numbers(version))
            }
            (Shape::Word, _) => name(text(kernel, key)),
            (Shape::Number, _) => number(get(kernel, key)),
            (Shape::Sizes, _) => numbers(list(kernel, key)),
        };
        *out += &format!("{}.{directive} {value}\n", INDENTS[1]);
    }
    for own in entry.under(ARGUMENTS).into_iter().flat_map(Node::items) {
        *out += &format!("{}.arg {}\n", INDENTS[1], argument(&own.unpacked()));
        out.turn();
    }
}

fn argument(argument: &Value) -> String {
    let word = |names: &Glossary, key: Key| get(argument, key).and_then(|it| word_among(names, it));
    // What the metadata leaves out, or CLRX has no name for, is the first of its kind.
    let spelled = |names: &Glossary, key: Option<&str>| {
        let words = key.map_or_else(
            || names.on(ANYWHERE).next().map_or(&[][..], |it| it.1),
            |key| names.words(key, ANYWHERE),
        );
        words.iter().take(1).copied().collect::<String>()
    };
    let kind = word(&CLRX_VALUE_KINDS, VALUE_KIND).unwrap_or("hidden_none");
    let own_name = text(argument, NAME);
    let mut items = vec![
        if own_name.is_empty() { String::new() } else { name(own_name) },
        quoted(text(argument, TYPE_NAME)),
        number(get(argument, SIZE)),
        number(get(argument, PLACE)),
        spelled(&CLRX_VALUE_KINDS, Some(kind)),
        spelled(&CLRX_VALUE_TYPES, word(&CLRX_VALUE_TYPES, VALUE_TYPE)),
    ];
    items.extend(DETAILS.iter().filter(|(.., kinds)| kinds.contains(&kind)).map(
        |&(key, names, _)| match names {
            Some(names) => spelled(names, word(names, key)),
            None => number(get(argument, key)),
        },
    ));
    let flags =
        FLAGS.iter().filter(|(_, key)| get(argument, *key).and_then(Value::as_bool) == Some(true));
    flags.fold(items.join(", "), |text, (flag, _)| text + " " + flag)
}
