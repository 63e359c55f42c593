//! Tells whether the compiler is one whose fault with exceptions can be mended.

use std::ffi::OsString;
use std::process::Command;

use anyhow::{Context, Result};

use crate::transform::Compiler;

/// The last LLVM that is known to have the fault.
const FAULTY_LLVM: [u32; 3] = [22, 1, 2];

/// `arguments` are those of a compilation. They begin with the compiler, and any wrapper of it.
pub fn ask(arguments: &[OsString]) -> Result<Compiler> {
    let is_program = |word: &&OsString| !matches!(word.as_encoded_bytes(), [b'-' | b'@', ..]);
    let output = Command::new(&arguments[0])
        .args(arguments[1..].iter().take_while(is_program))
        .arg("-vV")
        .output()
        .with_context(|| format!("cannot run {:?}", arguments[0]))?;
    Ok(classify(&String::from_utf8_lossy(&output.stdout)))
}

/// Rust adds patches to its LLVM without a change of version, so its own release counts too.
pub fn classify(version: &str) -> Compiler {
    let field = |name| version.lines().find_map(|line| line.strip_prefix(name));
    let numbers = |text: &str| text.split('.').map(str::parse).collect::<Result<Vec<u32>, _>>();
    let is_faulty = field("release: ") == Some("1.95.0")
        && field("LLVM version: ")
            .is_some_and(|it| numbers(it).is_ok_and(|it| *it <= FAULTY_LLVM[..]));
    if is_faulty { Compiler::Faulty } else { Compiler::Unknown }
}
