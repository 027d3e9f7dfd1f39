//! Lists what an ELF file of a driver's binary has besides the program.

use std::fmt::{self, Write};

use gfxisa_isa::Target;
use gfxisa_object::compact::Scratch;
use gfxisa_object::driver::{Kernel, Platform, Shell, catalyst};
use gfxisa_object::elf::{Header, Section};

use super::{data, layout};
use crate::clrx::listing::name;
use crate::program::{SECTION_FLAGS, SECTION_TYPES};
use crate::tokens::quoted;

/// A shell, with the directive that chooses its file and the usual header of that.
#[derive(Clone, Debug)]
pub struct Remainder {
    pub directive: String,
    pub shell: Shell,
    pub usual: Header,
}

impl Remainder {
    pub fn write(&self, out: &mut dyn Write, target: Target) -> fmt::Result {
        let Self { directive, shell, usual } = self;
        if !shell.extras.is_empty() || shell.frame.is_some() {
            writeln!(out, "\n\t{directive}")?;
        }
        shell.extras.each().try_for_each(|extra| write_extra(out, &extra))?;
        if let Some(frame) = &shell.frame {
            writeln!(
                out,
                "; How this ELF file is laid out. Without that it gets the standard layout."
            )?;
            layout::write_frame(out, frame, *usual, target);
        }
        Ok(())
    }
}

fn write_extra(out: &mut dyn Write, extra: &Section) -> fmt::Result {
    let flags: String = SECTION_FLAGS.iter().filter(|it| extra.has(it.1)).map(|it| it.0).collect();
    let kind = SECTION_TYPES.iter().find(|it| it.1 == extra.kind).map_or("", |it| it.0);
    writeln!(out, "\t.section {},\"{flags}\",@{kind}", quoted(&extra.name))?;
    if extra.alignment > 1 {
        writeln!(out, "\t.p2align {}", extra.alignment.ilog2())?;
    }
    let contents = extra.contents();
    let (bytes, mut offset) = (contents.read(0, contents.size() as usize).unwrap_or_default(), 0);
    while offset < bytes.len() {
        let (text, size) = data::statement(&bytes[offset..], offset);
        writeln!(out, "\t{text}")?;
        offset += size;
    }
    let mut zeros = extra.zeros;
    while zeros > 0 {
        // A size has a sign.
        let size = zeros.min(i64::MAX as u64);
        writeln!(out, "\t.zero {size}")?;
        zeros -= size;
    }
    Ok(())
}

/// The text of the shells of a Catalyst binary's kernels. Unlike those, it can wait in a scratch file whole.
#[derive(Clone, Debug, Default)]
pub struct KernelShells {
    text: Section,
    /// Where that of each kernel ends.
    ends: Vec<u64>,
    scratch: Option<Scratch>,
}

impl KernelShells {
    pub fn new(scratch: Option<Scratch>) -> Self {
        Self { scratch, ..Self::default() }
    }

    /// Takes the shell of the next kernel.
    pub fn add(&mut self, kernel: &mut Kernel<'_>, platform: Platform) {
        let (directive, shell) =
            (format!(".kernel {}", name(&kernel.name)), std::mem::take(&mut kernel.shell));
        // This writer cannot fail.
        _ = Remainder { directive, shell, usual: catalyst::header(platform, true) }
            .write(self, platform.target);
        self.ends.push(self.text.size());
    }

    /// Shows that of the kernel with this number, a piece at a time.
    pub fn show(&self, kernel: usize, mut out: impl FnMut(&str)) {
        const AT_ONCE: u64 = 1 << 16;
        let Some(&end) = self.ends.get(kernel) else { return };
        let mut start = self.ends[..kernel].last().copied().unwrap_or(0);
        while start < end {
            let bytes = self.text.contents().read(start, (end - start).min(AT_ONCE) as usize);
            let whole = bytes.as_deref().unwrap_or_default().utf8_chunks().next();
            let text = whole.map_or("", |it| it.valid());
            out(text);
            start += text.len().max(1) as u64;
        }
    }
}

impl Write for KernelShells {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.text.gather(text.as_bytes().into(), self.scratch.as_ref());
        Ok(())
    }
}
