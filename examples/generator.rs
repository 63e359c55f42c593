//! Lists a directory tree lazily, with a recursive function as the iterator.
//!
//! ```text
//! cargo run --example generator -- DIR
//! ```

use std::ffi::OsString;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use sinew::{Fiber, Generator, Yielder};

/// A path in the tree, or a folder that could not be read and why.
pub type Found = Result<PathBuf, (PathBuf, io::Error)>;

/// Everything under `root`, depth first. A folder is not read until the
/// iterator gets to it.
pub fn tree(root: PathBuf) -> Generator<Found> {
    // `Generator::new` gives about a MiB of stack, and folders can nest thousands deep.
    Fiber::builder().stack_size(16 << 20).build(move |y, ()| walk(y, &root)).into()
}

fn walk(y: &mut Yielder<(), Found>, folder: &Path) {
    let entries = match read_sorted(folder) {
        Ok(entries) => entries,
        Err(error) => return y.yield_(Err((folder.to_owned(), error))),
    };
    for (path, is_folder) in entries {
        y.yield_(Ok(path.clone()));
        if is_folder {
            walk(y, &path);
        }
    }
}

/// Each entry, and whether it is a folder. A link is not, so no walk can loop.
fn read_sorted(folder: &Path) -> io::Result<Vec<(PathBuf, bool)>> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        entries.push((entry.path(), entry.file_type()?.is_dir()));
    }
    entries.sort();
    Ok(entries)
}

/// Escapes what is not text, and what could break a line, reorder one or drive
/// the terminal.
pub fn printable(path: &Path) -> String {
    let mut text = String::new();
    for chunk in path.as_os_str().as_encoded_bytes().utf8_chunks() {
        for c in chunk.valid().chars() {
            if c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
                text.extend(c.escape_default());
            } else {
                text.push(c);
            }
        }
        text += &chunk.invalid().escape_ascii().to_string();
    }
    text
}

/// The whole program, with its arguments and streams passed in.
pub fn run(args: &[OsString], mut out: impl Write, mut err: impl Write) -> ExitCode {
    let [root] = args else {
        let _ = writeln!(err, "usage: generator DIR");
        return ExitCode::from(2);
    };
    let mut status = ExitCode::SUCCESS;
    for found in tree(root.into()) {
        match found.map(|path| writeln!(out, "{}", printable(&path))) {
            Ok(Ok(())) => {}
            // A reader such as `head` has had enough.
            Ok(Err(error)) if error.kind() == ErrorKind::BrokenPipe => break,
            Ok(Err(error)) => {
                let _ = writeln!(err, "cannot write the list: {error}");
                return ExitCode::FAILURE;
            }
            Err((folder, error)) => {
                let _ = writeln!(err, "cannot read the folder `{}`: {error}", printable(&folder));
                status = ExitCode::FAILURE;
            }
        }
    }
    status
}

fn main() -> ExitCode {
    let args: Vec<_> = env::args_os().skip(1).collect();
    run(&args, io::stdout().lock(), io::stderr())
}
