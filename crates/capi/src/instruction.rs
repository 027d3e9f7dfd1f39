//! What a decoded instruction is.

use std::ffi::{CString, c_char};
use std::ptr;

use gfxisa_isa::{DecodeError, Flow, Instruction, Isa};

use crate::{
    Failure, GFXISA_ERROR_TRUNCATED, GFXISA_ERROR_UNKNOWN, c_string, call, gfxisa_handle,
    gfxisa_status, pointers,
};

/// The wave may come to the next instruction, if only when a call or a trap returns.
pub const GFXISA_FALLS_THROUGH: u32 = 1;
/// It may go to `branch_distance`.
pub const GFXISA_BRANCHES: u32 = 2;
/// It may go to an address in registers.
pub const GFXISA_BRANCHES_INDIRECTLY: u32 = 4;
/// It saves the return address.
pub const GFXISA_CALLS: u32 = 8;
/// Some instruction's text gives its bits back. Otherwise it prints as `.long`.
pub const GFXISA_CANONICAL: u32 = 16;

/// A decoded instruction; of a dual-issue pair, the names and operands are the first half's. Only
/// the library makes one, so later versions may add members at its end.
#[repr(C)]
pub struct gfxisa_instruction {
    /// Its bytes, with its literal.
    pub size: usize,
    /// Its name on this target, without a suffix: "v_add_i32".
    pub mnemonic: *const c_char,
    /// Its operation's key, which is the same on every target: "v_add_co_u32".
    pub opcode: *const c_char,
    /// The text of each operand.
    pub operands: *const *const c_char,
    /// How many operands there are.
    pub operand_count: usize,
    /// With `GFXISA_BRANCHES`: the bytes from the start of this instruction to its target.
    pub branch_distance: i64,
    /// The flags from `GFXISA_FALLS_THROUGH` on. Later versions may add more.
    pub flags: u32,
}

/// An instruction, with all that it points to.
pub(crate) struct Decoded {
    lent: gfxisa_instruction,
    _texts: Vec<CString>,
    _pointers: Vec<*const c_char>,
}

impl Decoded {
    /// `texts` are the mnemonic, the key and the operands.
    fn new(size: usize, texts: Vec<CString>, branch_distance: i64, flags: u32) -> Self {
        let pointers: Vec<_> = texts.iter().map(|text| text.as_ptr()).collect();
        let (mnemonic, opcode, operands) = (pointers[0], pointers[1], &pointers[2..]);
        let (operands, operand_count) = (operands.as_ptr(), operands.len());
        let lent = gfxisa_instruction {
            size,
            mnemonic,
            opcode,
            operands,
            operand_count,
            branch_distance,
            flags,
        };
        Self { lent, _texts: texts, _pointers: pointers }
    }

    fn of(instruction: &Instruction) -> Self {
        let names = [instruction.form().mnemonic(), instruction.opcode().name()].map(c_string);
        let texts = names.into_iter().chain(instruction.operands().map(c_string)).collect();
        let (flow, target) = (instruction.flow(), instruction.branch_target(0));
        let is_indirect =
            matches!(flow, Flow::IndirectJump | Flow::IndirectBranch | Flow::IndirectCall);
        let flags = [
            (GFXISA_FALLS_THROUGH, flow.falls_through()),
            (GFXISA_BRANCHES, target.is_some()),
            (GFXISA_BRANCHES_INDIRECTLY, is_indirect),
            (GFXISA_CALLS, matches!(flow, Flow::Call | Flow::IndirectCall)),
            (GFXISA_CANONICAL, instruction.is_canonical()),
        ];
        let flags = flags.into_iter().filter_map(|(flag, is_set)| is_set.then_some(flag)).sum();
        Self::new(instruction.size(), texts, target.unwrap_or(0) as i64, flags)
    }
}

/// A failure comes with the bytes to step over.
pub(crate) fn decode(isa: Isa, code: &[u8]) -> Result<Instruction, (usize, Failure)> {
    isa.decode(code).map_err(|error| {
        let status = match error {
            DecodeError::Truncated { .. } => GFXISA_ERROR_TRUNCATED,
            _ => GFXISA_ERROR_UNKNOWN,
        };
        (error.skip(), Failure::new(status, error))
    })
}

/// Decodes the instruction at the start of `code`. `*instruction` then points into the handle, and
/// lasts until the handle's next `gfxisa_decode`.
///
/// With `GFXISA_ERROR_UNKNOWN` or `GFXISA_ERROR_TRUNCATED` its `size` says how many bytes to step
/// over, its strings are empty and its other numbers 0. After any other error it is null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfxisa_decode(
    handle: *mut gfxisa_handle,
    code: *const u8,
    size: usize,
    instruction: *mut *const gfxisa_instruction,
) -> gfxisa_status {
    unsafe {
        if !instruction.is_null() {
            instruction.write(ptr::null());
        }
        call(handle, |handle| {
            let out = pointers::not_null("instruction", instruction)?;
            let code = pointers::bytes("code", code, size)?;
            let (decoded, result) = match decode(handle.assembler()?.isa(), code) {
                Ok(found) => (Decoded::of(&found), Ok(())),
                Err((size, failure)) => {
                    (Decoded::new(size, vec![CString::default(); 2], 0, 0), Err(failure))
                }
            };
            out.write(&handle.decoded.insert(decoded).lent);
            result
        })
    }
}
