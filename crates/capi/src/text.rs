//! From text to code, and back.

use std::ffi::{CString, c_char};

use gfxisa_asm::{Diagnostic, Severity};

use crate::{
    Failure, GFXISA_ERROR_SOURCE, c_string, call, decode, gfxisa_handle, gfxisa_status, pointers,
};

/// Assembles `source` into bare machine code, and stores its size in `*needed`. The source may have
/// many lines, with labels and macros; it can read no file. To ask only for the size, pass a null
/// `buffer` and a `capacity` of 0. Macros that nest to their limit need a stack of 2 MiB.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfxisa_assemble(
    handle: *mut gfxisa_handle,
    source: *const c_char,
    buffer: *mut u8,
    capacity: usize,
    needed: *mut usize,
) -> gfxisa_status {
    unsafe {
        call(handle, |handle| {
            handle.warnings = CString::default();
            pointers::deliver(buffer, capacity, needed, || {
                let source = pointers::string("source", source)?;
                let result = handle.assembler()?.assemble(source);
                handle.warnings =
                    warnings(result.as_ref().map_or_else(|it| it.diagnostics(), |it| &it.warnings));
                Ok(result.map_err(|error| Failure::new(GFXISA_ERROR_SOURCE, error))?.code)
            })
        })
    }
}

fn warnings(all: &[Diagnostic]) -> CString {
    let warnings = all.iter().filter(|it| it.severity() == Severity::Warning);
    c_string(warnings.map(Diagnostic::to_string).collect::<Vec<_>>().join("\n"))
}

/// A line for each warning of the last `gfxisa_assemble`, or "". It lasts until the next.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfxisa_warnings(handle: *const gfxisa_handle) -> *const c_char {
    unsafe { handle.as_ref() }.map_or(c"", |handle| &handle.warnings).as_ptr()
}

/// Prints the instruction at the start of `code`, without a line break. `*needed` counts the zero
/// at the end of the text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfxisa_print(
    handle: *mut gfxisa_handle,
    code: *const u8,
    size: usize,
    buffer: *mut c_char,
    capacity: usize,
    needed: *mut usize,
) -> gfxisa_status {
    unsafe {
        call(handle, |handle| {
            pointers::deliver(buffer.cast(), capacity, needed, || {
                let code = pointers::bytes("code", code, size)?;
                let instruction = decode(handle.assembler()?.isa(), code).map_err(|(_, it)| it)?;
                Ok(c_string(instruction).into_bytes_with_nul())
            })
        })
    }
}

/// Lists all of `code`, with labels, as text that assembles to the same bytes, whatever they are.
/// `*needed` counts the zero at the end of the text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfxisa_disassemble(
    handle: *mut gfxisa_handle,
    code: *const u8,
    size: usize,
    buffer: *mut c_char,
    capacity: usize,
    needed: *mut usize,
) -> gfxisa_status {
    unsafe {
        call(handle, |handle| {
            pointers::deliver(buffer.cast(), capacity, needed, || {
                let code = pointers::bytes("code", code, size)?;
                let listing = gfxisa_asm::disassemble(handle.assembler()?.isa(), code);
                Ok(c_string(listing).into_bytes_with_nul())
            })
        })
    }
}
