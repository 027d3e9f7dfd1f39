//! Versions, and how a call ends.

use std::ffi::{CString, c_char};

/// The version of this interface. Later ones only add to it.
pub const GFXISA_ABI_VERSION: u32 = 1;

/// The `GFXISA_ABI_VERSION` of the library. A program needs at least that of its header.
#[unsafe(no_mangle)]
pub extern "C" fn gfxisa_abi_version() -> u32 {
    GFXISA_ABI_VERSION
}

/// The library's release, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn gfxisa_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// How a call ended. All but `GFXISA_OK` are errors, and later versions may add more.
pub type gfxisa_status = i32;

/// It succeeded.
pub const GFXISA_OK: gfxisa_status = 0;
/// A pointer is null, a size is impossible, or a string is not UTF-8.
pub const GFXISA_ERROR_ARGUMENT: gfxisa_status = 1;
/// There is no such target or wave size, or none has been chosen.
pub const GFXISA_ERROR_TARGET: gfxisa_status = 2;
/// The source has errors.
pub const GFXISA_ERROR_SOURCE: gfxisa_status = 3;
/// The buffer is too small. It is unchanged, and the size that is needed has been stored.
pub const GFXISA_ERROR_BUFFER: gfxisa_status = 4;
/// The code ends before the instruction does.
pub const GFXISA_ERROR_TRUNCATED: gfxisa_status = 5;
/// The code starts with no instruction of the target.
pub const GFXISA_ERROR_UNKNOWN: gfxisa_status = 6;
/// The library has a fault. The handle can still be used.
pub const GFXISA_ERROR_INTERNAL: gfxisa_status = 7;

pub(crate) struct Failure {
    pub status: gfxisa_status,
    pub message: String,
}

impl Failure {
    pub fn new(status: gfxisa_status, message: impl ToString) -> Self {
        Self { status, message: message.to_string() }
    }
}

/// A message may quote a zero from the source, which would end it early.
pub(crate) fn c_string(text: impl ToString) -> CString {
    CString::new(text.to_string().replace('\0', "\\0")).unwrap_or_default()
}
