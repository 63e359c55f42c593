//! Picks the crates through whose indirect calls a wait may pass: Sinew, those
//! that depend on it, the user's own, and any that `--follow` names.
//!
//! Each crate leaves a list of those among itself and its dependencies beside
//! its library, so the list is whole by the time that the game is linked.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::Result;

use super::invocation::Invocation;

const EXTENSION: &str = "sinew-web";

pub struct Followed(BTreeSet<String>);

impl Followed {
    /// Call it before rustc, since cargo starts a crate's dependents before rustc ends.
    pub fn record(invocation: &Invocation, named: &[String]) -> Result<Self> {
        let mut crates: BTreeSet<_> = named.iter().cloned().collect();
        for (_, library) in invocation.values("--extern").filter_map(|it| it.split_once('=')) {
            // A procedural macro has no list.
            let list = fs::read_to_string(Path::new(library).with_extension(EXTENSION));
            crates.extend(list.unwrap_or_default().lines().map(String::from));
        }
        let name = invocation.value("--crate-name").unwrap_or_default();
        // Cargo caps the lints of every crate but the user's own.
        if name == "sinew" || crates.contains("sinew") || invocation.value("--cap-lints").is_none()
        {
            crates.insert(name.to_owned());
        }
        if let Some(path) = invocation.output("lib", EXTENSION) {
            fs::write(path, Vec::from_iter(crates.iter().cloned()).join("\n"))?;
        }
        Ok(Self(crates))
    }

    pub fn includes(&self, name: &str) -> bool {
        self.0.contains(name)
    }

    /// Tells whether a symbol is of code from one of these crates, or of a
    /// generic function that one of them instantiated. Rust's `v0` symbols name
    /// all of those. Any other symbol, as of C code, could be from anywhere.
    pub fn symbol_test(&self) -> impl Fn(&str) -> bool + Send + use<> {
        let marks: Vec<_> = self.0.iter().map(|name| mark(name)).collect();
        move |symbol| !symbol.starts_with("_R") || marks.iter().any(|mark| symbol.contains(mark))
    }
}

/// How a symbol spells a crate's name, after the crate's hash.
fn mark(name: &str) -> String {
    let separator = if name.starts_with('_') { "_" } else { "" };
    format!("_{}{separator}{name}", name.len())
}
