//! Picks the code through whose indirect calls a wait may pass: that of the crates
//! that depend on Sinew, of the user's own, and of any that `--follow` names.
//!
//! Each crate leaves a list of those among itself and its dependencies beside
//! its library, so the list is whole by the time that the game is linked.
//!
//! A wait needs a `Cx` or a `Yielder`. Both are generic, so the code that has one
//! is compiled in the game's crates, and what Sinew compiles itself passes no
//! wait on. To follow that too would take in most of the scheduler, and every
//! destructor that can reach it. The Bevy plugin is the exception, since it
//! knows its world's type.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::Result;

use super::invocation::Invocation;

const EXTENSION: &str = "sinew-web";

const SINEW: &str = "sinew";
/// In the symbol of whatever belongs to the plugin, or has Bevy's world.
const BEVY: &str = "bevy_";

pub struct Followed {
    crates: BTreeSet<String>,
    /// On request, and in Sinew's own unit tests.
    follows_all_of_sinew: bool,
}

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
        if name == SINEW || crates.contains(SINEW) || invocation.value("--cap-lints").is_none() {
            crates.insert(name.to_owned());
        }
        if let Some(path) = invocation.output("lib", EXTENSION) {
            fs::write(path, Vec::from_iter(crates.iter().cloned()).join("\n"))?;
        }
        let follows_all_of_sinew = name == SINEW || named.iter().any(|named| named == SINEW);
        Ok(Self { crates, follows_all_of_sinew })
    }

    pub fn includes(&self, name: &str) -> bool {
        self.crates.contains(name)
    }

    /// Tells whether a symbol is of code from one of these crates, or of a
    /// generic function that one of them instantiated. Rust's `v0` symbols name
    /// all of those. Any other symbol, as of C code, could be from anywhere.
    pub fn symbol_test(&self) -> impl Fn(&str) -> bool + Send + use<> {
        let whole = self.crates.iter().filter(|&name| name != SINEW || self.follows_all_of_sinew);
        let (marks, sinew): (Vec<_>, _) = (whole.map(|name| mark(name)).collect(), mark(SINEW));
        move |symbol| {
            !symbol.starts_with("_R")
                || marks.iter().any(|mark| symbol.contains(mark))
                || (symbol.contains(&sinew) && symbol.contains(BEVY))
        }
    }
}

/// How a symbol spells a crate's name, after the crate's hash.
fn mark(name: &str) -> String {
    let separator = if name.starts_with('_') { "_" } else { "" };
    format!("_{}{separator}{name}", name.len())
}
