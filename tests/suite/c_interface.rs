//! The C interface under careless use. `examples/c` has the usual use, from C and C++.

#![allow(unsafe_code, reason = "the interface takes raw pointers")]

use std::ffi::{CStr, c_char};
use std::ptr::{null, null_mut};

use gfxisa_capi::*;

struct Handle(*mut gfxisa_handle);

impl Handle {
    fn new(target: &CStr) -> Self {
        let handle = Self(gfxisa_new());
        assert_eq!(unsafe { gfxisa_set_target(handle.0, target.as_ptr(), 0) }, GFXISA_OK);
        handle
    }

    fn assemble(&self, source: &CStr, buffer: &mut [u8]) -> (gfxisa_status, usize) {
        let (mut needed, start) = (usize::MAX, buffer.as_mut_ptr());
        (
            unsafe { gfxisa_assemble(self.0, source.as_ptr(), start, buffer.len(), &mut needed) },
            needed,
        )
    }

    fn decode(&mut self, code: &[u8]) -> (gfxisa_status, &gfxisa_instruction) {
        let mut found = null();
        unsafe { (gfxisa_decode(self.0, code.as_ptr(), code.len(), &mut found), &*found) }
    }

    #[track_caller]
    fn refuses(&self, found: gfxisa_status, wanted: gfxisa_status, words: &str) {
        let message = text(unsafe { gfxisa_error(self.0) });
        assert!(found == wanted && message.contains(words), "{found}: {message}");
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        unsafe { gfxisa_free(self.0) }
    }
}

fn text(start: *const c_char) -> String {
    unsafe { CStr::from_ptr(start) }.to_str().unwrap().into()
}

#[test]
fn a_null_pointer_or_a_bad_string_is_an_error() {
    let (it, mut size, mut found) = (Handle::new(c"gfx900"), 0, null());
    let (handle, source, code) = (it.0, c"s_nop 0".as_ptr(), b"code".as_ptr());
    let refuses = |status, words| it.refuses(status, GFXISA_ERROR_ARGUMENT, words);
    unsafe {
        refuses(gfxisa_set_target(handle, null(), 0), "`name` is null");
        refuses(gfxisa_set_target(handle, c"gfx\xff".as_ptr(), 0), "not UTF-8 at byte 3");
        refuses(gfxisa_assemble(handle, null(), null_mut(), 0, &mut size), "`source` is null");
        refuses(gfxisa_assemble(handle, source, null_mut(), 4, &mut size), "`buffer` is null");
        refuses(gfxisa_assemble(handle, source, null_mut(), 0, null_mut()), "`needed` is null");
        refuses(it.assemble(c"s_nop 0 ; caf\xe9", &mut [0; 4]).0, "not UTF-8 at byte 13");
        refuses(gfxisa_decode(handle, null(), 4, &mut found), "`code` is null");
        refuses(gfxisa_decode(handle, code, usize::MAX, &mut found), "cannot have");
        refuses(gfxisa_decode(handle, code, 4, null_mut()), "`instruction` is null");
        refuses(gfxisa_print(handle, code, 4, null_mut(), 9, &mut size), "`buffer` is null");
        refuses(gfxisa_disassemble(handle, null(), 4, null_mut(), 0, &mut size), "`code` is null");

        let none = Handle(null_mut());
        none.refuses(none.assemble(c"", &mut []).0, GFXISA_ERROR_ARGUMENT, "`handle` is null");
        assert_eq!([gfxisa_target(none.0), gfxisa_warnings(none.0)].map(text), ["", ""]);
    }
}

#[test]
fn a_bad_target_is_refused_and_the_old_one_stays() {
    let it = Handle(gfxisa_new());
    let refuses = |status, words| it.refuses(status, GFXISA_ERROR_TARGET, words);
    unsafe {
        refuses(it.assemble(c"s_nop 0", &mut []).0, "there is no target");
        assert_eq!(gfxisa_set_gfxip(it.0, 11, 0, 0, 64), GFXISA_OK);
        refuses(gfxisa_set_target(it.0, c"gfx9000".as_ptr(), 0), "\"gfx9000\": no processor");
        refuses(gfxisa_set_target(it.0, c"gfx900".as_ptr(), 32), "no waves of 32 lanes");
        refuses(gfxisa_set_gfxip(it.0, 11, 0, 0, 16), "no waves of 16 lanes");
        refuses(gfxisa_set_gfxip(it.0, u32::MAX, 0, 0, 0), "GFXIP");
        assert_eq!(text(gfxisa_target(it.0)), "gfx1100");
    }
    assert_eq!(it.assemble(c"v_cmp_gt_f32 vcc, v1, v2", &mut [0; 4]), (GFXISA_OK, 4));
    assert_eq!(text(unsafe { gfxisa_error(it.0) }), "");
}

#[test]
fn a_short_buffer_is_unchanged_and_gets_the_size() {
    let (it, mut buffer, mut needed) = (Handle::new(c"gfx900"), [7; 9], 0);
    assert_eq!(it.assemble(c".rept 3\ns_nop 0\n.endr", &mut buffer), (GFXISA_ERROR_BUFFER, 12));
    assert_eq!(it.assemble(c"s_nop 0\nbad", &mut buffer), (GFXISA_ERROR_SOURCE, 0));
    let code = [0x00, 0x00, 0x81, 0xbf];
    let mut print = |capacity| unsafe {
        let start = buffer.as_mut_ptr().cast();
        (gfxisa_print(it.0, code.as_ptr(), 4, start, capacity, &mut needed), needed, buffer)
    };
    assert_eq!(print(8), (GFXISA_ERROR_BUFFER, 9, [7; 9]));
    assert_eq!(print(9), (GFXISA_OK, 9, *b"s_endpgm\0"));
}

#[test]
fn warnings_are_those_of_the_last_source() {
    let it = Handle::new(c"gfx900");
    for (source, warnings) in [(c".warning \"mind\"", "1:1: mind"), (c"", "")] {
        assert_eq!(it.assemble(source, &mut []), (GFXISA_OK, 0));
        assert_eq!(text(unsafe { gfxisa_warnings(it.0) }), warnings);
    }
}

#[test]
fn decoding_keeps_its_place() {
    let mut it = Handle::new(c"gfx700");
    let (status, add) = it.decode(&[0x01, 0x05, 0x00, 0x4a]);
    assert_eq!((status, add.operand_count), (GFXISA_OK, 4));
    assert_eq!([add.mnemonic, add.opcode].map(text), ["v_add_i32", "v_add_co_u32"]);
    let calls = GFXISA_FALLS_THROUGH | GFXISA_BRANCHES_INDIRECTLY | GFXISA_CALLS | GFXISA_CANONICAL;
    assert_eq!(it.decode(&[0x02, 0x21, 0x80, 0xbe]).1.flags, calls);
    for (code, wanted) in [
        (&[0x00, 0x00, 0xff, 0xbf, 0x00][..], (GFXISA_ERROR_UNKNOWN, 4)),
        (&[0xff, 0x03, 0x85, 0xbe, 0x00], (GFXISA_ERROR_TRUNCATED, 5)),
        (&[], (GFXISA_ERROR_TRUNCATED, 0)),
    ] {
        let (status, found) = it.decode(code);
        assert_eq!(((status, found.size), text(found.mnemonic)), (wanted, String::new()));
    }
}

#[test]
fn a_panic_becomes_an_error() {
    let it = Handle::new(c"gfx900");
    it.refuses(unsafe { panic_within(it.0) }, GFXISA_ERROR_INTERNAL, "on purpose");
    assert_eq!(it.assemble(c"s_endpgm", &mut [0; 4]), (GFXISA_OK, 4));
}
