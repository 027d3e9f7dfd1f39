//! Makes constants of what the spec says of containers, so that a missing entry stops the build. No
//! part of the stable interface.

use gfxisa_core::containers::{Figure, Glossary, Record};

/// The value of a figure that is the same on all processors.
pub const fn fixed(figure: &Figure) -> u32 {
    figure.0[0].1
}

/// The largest value of a field of at most 32 bits. Only for constants.
pub const fn largest(record: &Record, field: &str) -> u32 {
    let mut place = 0;
    while !record.fields[place].name.eq_ignore_ascii_case(field) {
        place += 1;
    }
    u32::MAX >> (u32::BITS - record.fields[place].width as u32)
}

/// The words of an entry that is the same on all processors. Only for constants.
pub const fn words_in(glossary: &Glossary, key: &str) -> &'static [&'static str] {
    let mut place = 0;
    while !glossary.0[place].0.eq_ignore_ascii_case(key) {
        place += 1;
    }
    glossary.0[place].2
}

/// The number that is the first word of such an entry. Only for constants.
pub const fn number_in(glossary: &Glossary, key: &str) -> u32 {
    number(words_in(glossary, key)[0]).expect("this entry is no number")
}

/// A number as the spec writes it in a glossary.
pub const fn number(text: &str) -> Option<u32> {
    let parsed = match text.as_bytes() {
        [b'0', b'x', ..] => u32::from_str_radix(text.split_at(2).1, 16),
        _ => u32::from_str_radix(text, 10),
    };
    if let Ok(number) = parsed { Some(number) } else { None }
}
