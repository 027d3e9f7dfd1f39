//! Times disassembly and assembly of a million compiled instructions beside the peers.

use std::fs;
use std::process::Command;

use anyhow::{Result, ensure};
use gfxisa_tests::isas;

use super::chart::{OURS, Race};
use super::{Bench, INSTRUCTIONS};
use crate::{llvm, process};

const PROGRAMS: [&str; 3] = [OURS, "LLVM 22", "CLRX"];

impl Bench {
    pub(super) fn text(&self, code: &[u8]) -> Result<Vec<Race>> {
        llvm::require(&[llvm::MC, llvm::OBJDUMP])?;
        fs::write(self.folder.join("wrap.s"), ".incbin \"code.bin\"\n")?;
        process::run(&mut self.llvm_assembler("wrap.s", "code.o"))?;
        let clrx = |program: &str, arguments: &[&str]| {
            let mut command = self.here(Command::new(program), arguments);
            command.args(["-g", self.isa.target().name()]);
            command
        };
        let clrx_lists = || clrx("clrxdisasm", &["--raw", "code.bin"]);
        let clrx_assembles = || clrx("clrxasm", &["-w", "-b", "raw", "clrx.s", "-o", "clrx.bin"]);
        // It may be missing, or not know the target.
        let has_clrx = process::run(&mut self.writing(clrx_lists(), "clrx.s")?).is_ok()
            && process::run(&mut clrx_assembles()).is_ok();
        let peers = if has_clrx { 3 } else { 2 };

        let listing = process::best(self.runs, || {
            let all = [
                self.writing(self.ours("disasm", &["--raw", "code.bin"]), "ours.s"),
                self.writing(self.here(llvm::objdump(self.isa), &["code.o"]), "llvm.s"),
                self.writing(clrx_lists(), "clrx.s"),
            ];
            all.into_iter().take(peers).collect()
        })?;
        // LLVM reads our listing, since its own does not assemble.
        let assembly = process::best(self.runs, || {
            let ours = self.ours("asm", &["--raw", "ours.s", "-o", "ours.bin"]);
            let all = [ours, self.llvm_assembler("ours.s", "llvm.o"), clrx_assembles()];
            Ok(all.into_iter().take(peers).collect())
        })?;
        let object = process::best(self.runs, || {
            Ok(vec![self.writing(self.ours("disasm", &["code.o"]), "object.s")?])
        })?;
        self.check(code)?;

        let object = vec![object[0], listing[1]];
        let races = [("Disassemble", listing), ("List the object", object), ("Assemble", assembly)];
        let races = races.map(|(work, times)| Race {
            work: format!("{work}, {}", isas::name(self.isa)),
            seconds: PROGRAMS
                .into_iter()
                .zip(times.iter().map(|it| it.cpu.as_secs_f64()))
                .collect(),
        });
        println!("CPU time for {INSTRUCTIONS} compiled instructions, best of {}", self.runs);
        races.iter().for_each(Race::print);
        if has_clrx {
            self.dialect()?;
        }
        Ok(races.into())
    }

    /// The same jobs in CLRX's dialect, which loses the bits that CLRX loses.
    fn dialect(&self) -> Result<()> {
        let command = |job: &str, from: &str, to: &str| {
            self.ours(job, &["--raw", "--syntax", "clrx", from, "-o", to])
        };
        let times = process::best(self.runs, || {
            Ok(vec![
                command("disasm", "code.bin", "dialect.s"),
                command("asm", "dialect.s", "dialect.bin"),
            ])
        })?;
        ensure!(self.read("dialect.bin")? == self.read("clrx.bin")?, "CLRX gives other bytes");
        let [listing, assembly] = [0, 1].map(|job| times[job].cpu.as_secs_f64());
        println!("  In CLRX's dialect: disassemble {listing:.3} s, assemble {assembly:.3} s");
        Ok(())
    }

    /// A time counts only if the work was done, and done right.
    fn check(&self, code: &[u8]) -> Result<()> {
        let listing = String::from_utf8(self.read("ours.s")?)?;
        let lines = listing.lines().filter_map(|it| it.strip_prefix('\t'));
        let listed = lines.filter(|line| !line.starts_with('.')).count();
        ensure!(listed == INSTRUCTIONS, "our listing has {listed} instructions");
        ensure!(self.read("ours.bin")? == code, "we assembled other bytes");
        let theirs = llvm::text_section(&self.folder.join("llvm.o"))?;
        ensure!(theirs == code, "LLVM makes other bytes of our listing");
        process::run(&mut self.ours("asm", &["object.s", "-o", "again.o"]))?;
        ensure!(self.read("again.o")? == self.read("code.o")?, "the object does not come back");
        Ok(())
    }

    fn llvm_assembler(&self, source: &str, object: &str) -> Command {
        self.here(llvm::mc(self.isa), &["--filetype=obj", source, "-o", object])
    }
}
