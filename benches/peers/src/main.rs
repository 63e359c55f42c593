//! Runs Sinew and its peers on the same work, and prints the ratios.
//!
//! `cargo run --release [-- SECTION...]`

#[cfg(feature = "bevy")]
mod bevy_patrol;
mod executor;
mod harness;
mod hitches;
mod lifecycle;
mod memory;
mod patrol;
mod scaling;
mod sleep;
mod steps;
mod switch;
mod world;

use std::process::ExitCode;

const SECTIONS: &[(&str, fn())] = &[
    ("switch", switch::run),
    ("patrol", patrol::run),
    #[cfg(feature = "bevy")]
    ("bevy", bevy_patrol::run),
    ("steps", steps::run),
    ("sleep", sleep::run),
    ("lifecycle", lifecycle::run),
    ("scaling", scaling::run),
    ("hitches", hitches::run),
    ("memory", memory::run),
];

fn main() -> ExitCode {
    if memory::serve_as_child() {
        return ExitCode::SUCCESS;
    }
    let names: Vec<_> = SECTIONS.iter().map(|(name, _)| *name).collect();
    let chosen: Vec<_> = std::env::args().skip(1).collect();
    if let Some(unknown) = chosen.iter().find(|name| !names.contains(&name.as_str())) {
        eprintln!("there is no section {unknown:?}; choose from {}", names.join(", "));
        return ExitCode::FAILURE;
    }
    harness::print_header();
    for (name, run) in SECTIONS {
        if chosen.is_empty() || chosen.iter().any(|chosen| chosen == name) {
            run();
            sinew::stacks::trim();
        }
    }
    ExitCode::SUCCESS
}
