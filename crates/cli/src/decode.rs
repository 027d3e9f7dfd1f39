//! `gfxisa decode`.

use anyhow::Result;
use gfxisa_isa::{Instruction, Isa};

use crate::target::TargetOptions;
use crate::{json, lines, messages};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    target: TargetOptions,
    /// Print a JSON object for each instruction, with its operands and effects
    #[arg(long)]
    json: bool,
    /// Bytes in memory order, with or without spaces, commas and 0x; without any, each line of
    /// standard input is one instruction
    #[arg(value_name = "HEX")]
    hex: Vec<String>,
}

pub fn run(options: &Options) -> Result<()> {
    let isa = options.target.isa();
    let show = |instruction: &Instruction| match options.json {
        true => json::instruction(instruction).to_string(),
        false => instruction.to_string(),
    };
    // The shell splits `00 00 81 bf` into pieces that are no instructions by themselves.
    let is_split = options
        .hex
        .iter()
        .any(|piece| bytes(piece).is_ok_and(|bytes| bytes.len() < size_of::<u32>()));
    let arguments = if is_split { vec![options.hex.join(" ")] } else { options.hex.clone() };
    // Manuals write a word so, with its bytes the other way round.
    if let Some(word) = options.hex.iter().find(|it| it.starts_with("0x") && it.len() == 10) {
        messages::warning(format_args!(
            "`{word}` is read as four bytes in memory order, not as a number"
        ));
    }
    lines::answer_each(&arguments, |text| {
        let instructions = decode_all(&isa, &bytes(text)?)?;
        if let ([first, _, ..], []) = (instructions.as_slice(), options.hex.as_slice()) {
            return Err(format!(
                "more than one instruction: the first ends after {} bytes",
                first.size()
            ));
        }
        Ok(instructions.iter().map(show).collect::<Vec<_>>().join("\n"))
    })
}

fn decode_all(isa: &Isa, code: &[u8]) -> Result<Vec<Instruction>, String> {
    let decoded = isa.instructions(code).map(|(offset, instruction)| {
        instruction.map_err(|error| {
            format!(
                "{} at byte {offset}: {error} on {}",
                hex::encode(&code[offset..][..error.skip()]),
                isa.target()
            )
        })
    });
    decoded.collect()
}

fn bytes(text: &str) -> Result<Vec<u8>, String> {
    let pieces =
        text.split(|character: char| character.is_whitespace() || ",[]".contains(character));
    pieces.filter(|piece| !piece.is_empty()).try_fold(Vec::new(), |mut bytes, piece| {
        let digits = match piece.strip_prefix("0x").or(piece.strip_prefix("0X")) {
            Some(digit) if digit.len() <= 1 => &format!("0{digit}"),
            digits => digits.unwrap_or(piece),
        };
        bytes.extend(
            hex::decode(digits)
                .map_err(|error| format!("`{}` is not hex: {error}", piece.escape_debug()))?,
        );
        Ok(bytes)
    })
}
