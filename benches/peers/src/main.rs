//! Runs Sinew and its peers on the same work, and prints the ratios.
//!
//! `cargo run --release [-- SECTION...]`

mod arms;
mod bare;
#[cfg(feature = "bevy")]
mod bevy_patrol;
mod combat;
mod depth;
mod executor;
mod game;
mod growth;
mod harness;
mod hitches;
mod instructions;
mod lifecycle;
mod memory;
mod patrol;
mod polled;
mod rollback;
mod saves;
mod scaling;
mod sleep;
mod stackless;
mod steps;
mod switch;
mod world;

use std::process::{Command, ExitCode};

const CHILD: &str = "SINEW_PEERS_SECTION";

const SECTIONS: &[(&str, fn())] = &[
    ("game", game::run),
    ("combat", combat::run),
    ("switch", switch::run),
    ("patrol", patrol::run),
    ("depth", depth::run),
    ("arms", arms::run),
    #[cfg(feature = "bevy")]
    ("bevy", bevy_patrol::run),
    ("steps", steps::run),
    ("stackless", stackless::run),
    ("sleep", sleep::run),
    ("lifecycle", lifecycle::run),
    ("scaling", scaling::run),
    ("hitches", hitches::run),
    ("memory", memory::run),
    ("saves", saves::run),
    ("rollback", rollback::run),
];

/// These run only when they are named. The first takes about 12 GB, the last 4 GB, and the
/// others valgrind.
const ON_REQUEST: &[(&str, fn())] = &[
    ("million", million),
    ("instructions", instructions::run),
    ("growth", growth::run),
    ("largest-save", saves::run_largest),
];

fn million() {
    patrol::run_million();
    sleep::compare_idle(1_000_000);
}

fn main() -> ExitCode {
    if memory::serve_as_child()
        || instructions::serve_as_child()
        || growth::serve_as_child()
        || saves::serve_as_child()
    {
        return ExitCode::SUCCESS;
    }
    let names: Vec<_> = SECTIONS.iter().chain(ON_REQUEST).map(|(name, _)| *name).collect();
    let chosen: Vec<_> = std::env::args().skip(1).collect();
    if let Some(unknown) = chosen.iter().find(|name| !names.contains(&name.as_str())) {
        eprintln!("there is no section {unknown:?}; choose from {}", names.join(", "));
        return ExitCode::FAILURE;
    }
    let sections = SECTIONS.iter().chain(ON_REQUEST);
    if let Ok(own) = std::env::var(CHILD) {
        sections.filter(|(name, _)| *name == own).for_each(|(_, run)| run());
        return ExitCode::SUCCESS;
    }
    harness::print_header();
    let usual = SECTIONS.iter().map(|(name, _)| name.to_string()).collect();
    for name in if chosen.is_empty() { usual } else { chosen } {
        // A heap that other work has scattered would slow the peers, which box each entity.
        let child = Command::new(std::env::current_exe().unwrap()).env(CHILD, name).status();
        if !child.is_ok_and(|status| status.success()) {
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}
