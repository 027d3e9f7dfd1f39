//! A kernel's arguments, as `--arg` gives them.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::{io, panic, thread};

use anyhow::{Context, Result};
use gfxisa_emu::{Argument, Buffer};

use crate::files;

#[derive(Clone)]
pub enum Given {
    /// A buffer from a file, and the file that takes it afterwards.
    File(PathBuf, Option<PathBuf>),
    /// A buffer of zeros.
    Output(u64, PathBuf),
    Local(u32),
    Value(Vec<u8>),
    Integer(Vec<u8>),
    Float(Vec<u8>),
}

/// The buffer that each asks for, if any. With `side_by_side`, each file is read on a thread of its
/// own, since much of a short run goes on that.
pub fn buffers<'a>(all: &'a [Given], side_by_side: bool) -> Result<Vec<Option<Buffer>>> {
    thread::scope(|scope| {
        let start = |given: &'a Given| {
            let is_file =
                matches!(given, Given::File(path, _) if path.is_file() && path.as_os_str() != "-");
            let read = || thread::Builder::new().spawn_scoped(scope, move || given.buffer());
            (side_by_side && is_file).then(read).transpose().context("cannot start a thread")
        };
        let readers: Vec<_> = all.iter().map(start).collect::<Result<_>>()?;
        let buffers = all.iter().zip(readers).map(|(given, reader)| match reader {
            Some(reader) => reader.join().unwrap_or_else(|cause| panic::resume_unwind(cause)),
            None => given.buffer(),
        });
        buffers.collect()
    })
}

impl Given {
    pub fn parse(text: &str) -> Result<Self, String> {
        const KINDS: &str = "expected in:FILE, out:BYTES:FILE, inout:FILE:FILE, local:BYTES, bytes:HEX, \
                             or a number after u8, i8, u16, i16, u32, i32, u64, i64, f32 or f64 and a colon";
        let (kind, rest) =
            text.split_once(':').filter(|(_, rest)| !rest.is_empty()).ok_or(KINDS)?;
        let two = |form| {
            rest.split_once(':')
                .filter(|(one, other)| !one.is_empty() && !other.is_empty())
                .ok_or(format!("expected {form}"))
        };
        Ok(match kind.to_ascii_lowercase().as_str() {
            "in" => Self::File(rest.into(), None),
            "inout" => {
                two("inout:FILE:FILE").map(|(from, to)| Self::File(from.into(), Some(to.into())))?
            }
            "out" => {
                let (size, path) = two("out:BYTES:FILE")?;
                Self::Output(integer(size, 0, Buffer::MAX_SIZE.into())? as u64, path.into())
            }
            "local" => Self::Local(integer(rest, 0, u32::MAX.into())? as u32),
            "bytes" => Self::Value(
                hex::decode(rest).map_err(|cause| format!("`{rest}` is not hex: {cause}"))?,
            ),
            "f32" => Self::Float(float::<f32>(rest)?.to_le_bytes().into()),
            "f64" => Self::Float(float::<f64>(rest)?.to_le_bytes().into()),
            kind => {
                let bits = [8, 16, 32, 64]
                    .into_iter()
                    .find(|bits| [format!("u{bits}"), format!("i{bits}")].contains(&kind.into()));
                let bits: usize = bits.ok_or(KINDS)?;
                let least = if kind.starts_with('i') { -1 << (bits - 1) } else { 0 };
                Self::Integer(
                    integer(rest, least, least + (1 << bits) - 1)?.to_le_bytes()[..bits / 8].into(),
                )
            }
        })
    }

    /// The buffer that it asks for, if any.
    fn buffer(&self) -> Result<Option<Buffer>> {
        Ok(Some(match self {
            Self::File(path, _) => {
                let read = match path.as_os_str() == "-" {
                    true => Buffer::from_reader(io::stdin()),
                    false => File::open(path).and_then(Buffer::from_reader),
                };
                read.with_context(|| format!("cannot read {}", files::name(path)))?
            }
            Self::Output(size, _) => Buffer::zeroed(*size)?,
            Self::Local(_) | Self::Value(_) | Self::Integer(_) | Self::Float(_) => return Ok(None),
        }))
    }

    /// `buffer` is what [`buffers`] gave for it.
    pub fn argument<'a>(&self, buffer: Option<&'a Buffer>) -> Argument<'a> {
        match self {
            Self::Local(size) => Argument::Local(*size),
            Self::Value(bytes) => Argument::Value(bytes.clone()),
            Self::Integer(bytes) => Argument::Integer(bytes.clone()),
            Self::Float(bytes) => Argument::Float(bytes.clone()),
            Self::File(..) | Self::Output(..) => buffer.map_or(0u64.into(), Argument::Buffer),
        }
    }

    pub fn input(&self) -> Option<&Path> {
        if let Self::File(path, _) = self { Some(path) } else { None }
    }

    pub fn output(&self) -> Option<&Path> {
        match self {
            Self::File(_, path) => path.as_deref(),
            Self::Output(_, path) => Some(path),
            Self::Local(_) | Self::Value(_) | Self::Integer(_) | Self::Float(_) => None,
        }
    }
}

fn integer(text: &str, least: i128, most: i128) -> Result<i128, String> {
    let value = match text.to_ascii_lowercase().split_once("0x") {
        Some((sign @ ("" | "-"), digits)) if !digits.starts_with(['+', '-']) => {
            i128::from_str_radix(&format!("{sign}{digits}"), 16)
        }
        _ => text.parse(),
    };
    let value = value.ok().filter(|value| (least..=most).contains(value));
    value.ok_or_else(|| format!("`{text}` is no integer from {least} to {most}"))
}

fn float<F: FromStr + Into<f64> + Copy>(text: &str) -> Result<F, String> {
    match text.parse::<F>() {
        Ok(value) if value.into().is_infinite() && text.contains(char::is_numeric) => {
            Err(format!("`{text}` is too large for {} bits", 8 * size_of::<F>()))
        }
        parsed => parsed.map_err(|_| format!("`{text}` is no float")),
    }
}
