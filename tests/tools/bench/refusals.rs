//! Measures what it takes to refuse a source that is past a limit.

use std::fs;
use std::time::Instant;

use anyhow::{Result, ensure};

use super::{Bench, MEGABYTE};
use crate::process;

/// What each source is, and its text. The later ones work their way up to a limit.
fn sources() -> [(&'static str, String); 10] {
    let nested = |body: &str| format!(".rept 100000\n.rept 1000\n{body}\n.endr\n.endr");
    [
        ("an endless macro", ".macro m\nm\n.endm\nm".into()),
        ("a file that includes itself", ".include \"refused.s\"".into()),
        (".rept 4000000000", ".rept 4000000000\ns_nop 0\n.endr".into()),
        ("a huge .fill", ".fill 4000000000, 8, 1".into()),
        ("200,000 brackets", format!(".long {}", "(".repeat(200_000))),
        (
            "a macro that calls itself twice",
            ".macro m n\n.if \\n\nm \\n-1\nm \\n-1\n.endif\n.endm\nm 60".into(),
        ),
        ("repeats within repeats", nested("v_mov_b32 v0, v1 row_shl:1")),
        ("uses of a later symbol without end", nested(".long later") + "\nlater = 1"),
        ("macros without end", ".macro m\n.macro m\\@\n.endm\n.endm\n".to_owned() + &nested("m")),
        ("an endless loop in CLRX's dialect", ".rawcode\n.while 1\ns_nop 0\n.endr".into()),
    ]
}

impl Bench {
    pub(super) fn refusals(&self) -> Result<()> {
        println!("{:<36}{:>10}{:>10}", "Refusal of", "seconds", "peak MB");
        for (name, source) in sources() {
            fs::write(self.folder.join("refused.s"), source)?;
            let mut command = self.ours("asm", &["refused.s", "-o", "refused.bin"]);
            let start = Instant::now();
            let ended = command.output()?;
            let seconds = start.elapsed().as_secs_f64();
            ensure!(ended.status.code() == Some(1), "{name} ended with {}", ended.status);
            let peak = process::peak_memory(&command)? as f64 / MEGABYTE;
            let message = String::from_utf8_lossy(&ended.stderr);
            let cause = message.lines().find(|line| line.starts_with("error")).unwrap_or_default();
            println!("  {name:<34}{seconds:>10.2}{peak:>10.0}   {cause}");
        }
        Ok(())
    }
}
