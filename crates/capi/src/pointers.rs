//! Turns what C passes into Rust's types. Each pointer must keep the crate's rules.

use std::ffi::{CStr, c_char};
use std::ptr::NonNull;
use std::slice;

use crate::{Failure, GFXISA_ERROR_ARGUMENT, GFXISA_ERROR_BUFFER};

/// The pointer that the header calls `name`.
pub fn not_null<T>(name: &str, pointer: *const T) -> Result<NonNull<T>, Failure> {
    NonNull::new(pointer.cast_mut())
        .ok_or_else(|| Failure::new(GFXISA_ERROR_ARGUMENT, format!("`{name}` is null")))
}

pub unsafe fn string<'a>(name: &str, start: *const c_char) -> Result<&'a str, Failure> {
    let text = unsafe { CStr::from_ptr(not_null(name, start)?.as_ptr()) };
    text.to_str().map_err(|cause| {
        let message = format!("`{name}` is not UTF-8 at byte {}", cause.valid_up_to());
        Failure::new(GFXISA_ERROR_ARGUMENT, message)
    })
}

/// The start of `size` bytes. It may be null if there are none, as that of an empty vector is.
fn start_of(name: &str, start: *const u8, size: usize) -> Result<NonNull<u8>, Failure> {
    if size == 0 { Ok(NonNull::dangling()) } else { not_null(name, start) }
}

pub unsafe fn bytes<'a>(name: &str, start: *const u8, size: usize) -> Result<&'a [u8], Failure> {
    if isize::try_from(size).is_err() {
        let message = format!("`{name}` cannot have {size} bytes");
        return Err(Failure::new(GFXISA_ERROR_ARGUMENT, message));
    }
    Ok(unsafe { slice::from_raw_parts(start_of(name, start, size)?.as_ptr(), size) })
}

/// Stores what `make` gives in the caller's buffer, and its size in `needed` whether it fits or not.
pub unsafe fn deliver(
    buffer: *mut u8,
    capacity: usize,
    needed: *mut usize,
    make: impl FnOnce() -> Result<Vec<u8>, Failure>,
) -> Result<(), Failure> {
    let needed = not_null("needed", needed)?;
    unsafe { needed.write(0) };
    let (buffer, result) = (start_of("buffer", buffer, capacity)?, make()?);
    unsafe { needed.write(result.len()) };
    if result.len() > capacity {
        let message =
            format!("the result needs {} bytes, and the buffer has {capacity}", result.len());
        return Err(Failure::new(GFXISA_ERROR_BUFFER, message));
    }
    unsafe { buffer.as_ptr().copy_from_nonoverlapping(result.as_ptr(), result.len()) };
    Ok(())
}
