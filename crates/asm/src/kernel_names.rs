//! Messages with the names of a file's kernels, which the command line shares. No part of the
//! stable interface.

use crate::advice;

/// A library has thousands of kernels.
const MOST_NAMED: usize = 8;

/// Says that there is no kernel `name`, and which of the `known` ones may be meant.
pub fn no_such_kernel(name: &str, known: &[impl AsRef<str>]) -> String {
    let names = || known.iter().map(AsRef::as_ref);
    // People give a C++ kernel's name without its mangling, or a descriptor's symbol.
    let mut related = names().filter(|own| own.contains(name) || name.starts_with(own));
    let only_related = related.next().filter(|_| related.next().is_none());
    let rest = match advice::closest(name, names()).or(only_related) {
        Some(meant) => format!("; did you mean {}?", quoted(meant)),
        None if known.is_empty() => ", nor any other".into(),
        None => format!(", only {}", some_of(known)),
    };
    format!("there is no kernel {}{rest}", quoted(name))
}

/// The first few names, and how many more there are.
pub fn some_of(names: &[impl AsRef<str>]) -> String {
    let first: Vec<String> = names.iter().take(MOST_NAMED).map(|it| quoted(it.as_ref())).collect();
    match names.len() - first.len() {
        0 => first.join(", "),
        more => format!("{} and {more} more", first.join(", ")),
    }
}

fn quoted(name: &str) -> String {
    format!("`{}`", name.escape_debug())
}
