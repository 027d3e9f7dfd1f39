//! Handles, their targets and their messages.

use std::any::Any;
use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use gfxisa_asm::Assembler;
use gfxisa_isa::{ParseTargetError, WaveSize};

use crate::{
    Decoded, Failure, GFXISA_ERROR_ARGUMENT, GFXISA_ERROR_INTERNAL, GFXISA_ERROR_TARGET, GFXISA_OK,
    c_string, gfxisa_status, pointers,
};

/// A target, and the results of the last call. One thread at a time may use a handle, and
/// separate handles share nothing.
#[derive(Default)]
pub struct gfxisa_handle {
    assembler: Option<Assembler>,
    target: CString,
    error: CString,
    pub(crate) warnings: CString,
    pub(crate) decoded: Option<Decoded>,
}

impl gfxisa_handle {
    pub(crate) fn assembler(&mut self) -> Result<&mut Assembler, Failure> {
        let message = "there is no target: call gfxisa_set_target or gfxisa_set_gfxip first";
        self.assembler.as_mut().ok_or_else(|| Failure::new(GFXISA_ERROR_TARGET, message))
    }

    /// `asked` is what the caller called the target.
    fn choose(
        &mut self,
        asked: &str,
        found: Result<Assembler, ParseTargetError>,
        lanes: u32,
    ) -> Result<(), Failure> {
        let refuse = |cause: String| Failure::new(GFXISA_ERROR_TARGET, format!("{asked}: {cause}"));
        let mut isa = found.map_err(|cause| refuse(cause.to_string()))?.isa();
        if lanes != 0 {
            let own = isa.target().wave_sizes().find(|&it| Some(it) == WaveSize::from_lanes(lanes));
            isa = isa
                .wave_size(own.ok_or_else(|| refuse(format!("it has no waves of {lanes} lanes")))?);
        }
        (self.assembler, self.target) = (Some(Assembler::new(isa)), c_string(isa.target()));
        Ok(())
    }
}

// A handle may move to another thread between calls.
const _: fn(Assembler) -> Box<dyn Send> = |assembler| Box::new(assembler);

/// Does the work of a call, and keeps its error. A panic ends here.
pub(crate) unsafe fn call(
    handle: *mut gfxisa_handle,
    work: impl FnOnce(&mut gfxisa_handle) -> Result<(), Failure>,
) -> gfxisa_status {
    let Some(handle) = (unsafe { handle.as_mut() }) else { return GFXISA_ERROR_ARGUMENT };
    let result = catch_unwind(AssertUnwindSafe(|| work(handle))).unwrap_or_else(|panic| {
        // The assembler's caches may be half changed.
        handle.assembler = handle.assembler.take().map(|old| Assembler::new(old.isa()));
        Err(Failure::new(GFXISA_ERROR_INTERNAL, format!("gfxisa has a fault: {}", said(&*panic))))
    });
    let Failure { status, message } = result.err().unwrap_or_else(|| Failure::new(GFXISA_OK, ""));
    handle.error = c_string(message);
    status
}

fn said(panic: &dyn Any) -> &str {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    formatted.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic")
}

/// Panics within a call, for the test of that case.
#[doc(hidden)]
pub unsafe fn panic_within(handle: *mut gfxisa_handle) -> gfxisa_status {
    unsafe { call(handle, |_| panic!("on purpose")) }
}

/// A handle without a target. It is never null.
#[unsafe(no_mangle)]
pub extern "C" fn gfxisa_new() -> *mut gfxisa_handle {
    Box::into_raw(Box::default())
}

/// Frees a handle, and all that it has lent. Null is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfxisa_free(handle: *mut gfxisa_handle) {
    if !handle.is_null() {
        drop(unsafe { Box::from_raw(handle) });
    }
}

/// Chooses the target by a processor ("gfx900"), a target ID ("gfx90a:xnack-"), a chip ("Tahiti")
/// or a generation ("rdna3"), in any letter case. `wave_size` is 32, 64, or 0 for the target's
/// default. After an error the handle keeps its old target.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfxisa_set_target(
    handle: *mut gfxisa_handle,
    name: *const c_char,
    wave_size: u32,
) -> gfxisa_status {
    unsafe {
        call(handle, |handle| {
            let name = pointers::string("name", name)?;
            handle.choose(&format!("{name:?}"), Assembler::for_target(name), wave_size)
        })
    }
}

/// As `gfxisa_set_target`, by the version that a driver reports: 9, 0 and 10 for gfx90a.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfxisa_set_gfxip(
    handle: *mut gfxisa_handle,
    major: u32,
    minor: u32,
    stepping: u32,
    wave_size: u32,
) -> gfxisa_status {
    unsafe {
        call(handle, |handle| {
            let found = Assembler::for_gfxip([major, minor, stepping]);
            handle.choose(&format!("{major}.{minor}.{stepping}"), found, wave_size)
        })
    }
}

/// The handle's target ID, or "" if it has none. It lasts until the target is chosen again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfxisa_target(handle: *const gfxisa_handle) -> *const c_char {
    unsafe { handle.as_ref() }.map_or(c"", |handle| &handle.target).as_ptr()
}

/// The error of the last call that gave a status, or "" if that succeeded. It lasts until the next
/// such call. A source has a line for each error, as `LINE:COLUMN: MESSAGE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfxisa_error(handle: *const gfxisa_handle) -> *const c_char {
    unsafe { handle.as_ref() }.map_or(c"`handle` is null", |handle| &handle.error).as_ptr()
}
