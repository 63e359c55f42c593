//! Random programs, run on Sinew and on a plain reference, must leave the same trace.
//!
//! The seed is fixed, so every run tries the same programs. For more, or others:
//!
//! ```text
//! PROPTEST_CASES=1000000 PROPTEST_RNG_SEED=7 cargo test --release --test model
//! ```
//!
//! Another thread may fire, but always ends before the program goes on.

mod coverage;
mod crowds;
mod generate;
mod history;
mod primitives;
mod program;
mod reference;
mod scenes;
mod subject;
mod trace;

use std::cell::RefCell;
use std::env;
use std::hash::{DefaultHasher, Hasher};

use proptest::prelude::*;
use proptest::test_runner::{
    RngAlgorithm, RngSeed, TestCaseResult, TestError, TestRng, TestRunner,
};

use crate::coverage::Case;
use crate::generate::programs;
use crate::program::Program;
use crate::trace::{Event, Line};

const DEFAULT_CASES: u32 = 3000;

#[test]
fn heavy_random_programs_match_the_reference() {
    for_all_programs(heavy_config(), compare);
}

#[test]
#[cfg(not(target_family = "wasm"))]
fn heavy_random_programs_in_which_other_threads_fire_match_the_reference() {
    for_all(generate::programs_with_threads(), heavy_config(), compare);
}

/// Short enough for emulators and memory checkers.
#[test]
fn a_hundred_random_programs_match_the_reference() {
    for_all_programs(ProptestConfig { cases: 100, ..config() }, compare);
}

/// `.ci/web` compares what this prints natively and on wasm.
#[test]
fn heavy_the_same_programs_leave_the_same_traces() {
    let digests = [(); 2].map(|()| {
        let hasher = RefCell::new(DefaultHasher::new());
        for_all_programs(ProptestConfig { cases: 300, ..config() }, |program| {
            hasher.borrow_mut().write(format!("{:?}", subject::run(&program)).as_bytes());
            Ok(())
        });
        hasher.into_inner().finish()
    });
    assert_eq!(digests[0], digests[1]);
    let line = format!("digest of the traces: {:016x}", digests[0]);
    cfg_select! {
        target_family = "wasm" => { web_harness::print(&line) }
        _ => { println!("{line}") }
    }
}

#[test]
fn heavy_random_programs_reach_every_case() {
    let reached = RefCell::new(Vec::new());
    for_all_programs(ProptestConfig { cases: DEFAULT_CASES, ..config() }, |program| {
        reached.borrow_mut().extend(reference::run(&program).1);
        Ok(())
    });
    let count = |case| reached.borrow().iter().filter(|&other| other == case).count();
    let mut counts: Vec<_> = Case::ALL.iter().map(|case| (case, count(case))).collect();
    println!("of {DEFAULT_CASES} programs: {counts:?}");
    counts.retain(|&(_, count)| count < DEFAULT_CASES as usize / 200);
    assert_eq!(counts, [], "fewer than one program in 200 reaches these");
}

fn config() -> ProptestConfig {
    ProptestConfig { failure_persistence: None, max_shrink_iters: 100_000, ..Default::default() }
}

/// On wasm, proptest ignores the seed in its configuration.
fn runner(config: ProptestConfig) -> TestRunner {
    let seed = match config.rng_seed {
        RngSeed::Fixed(seed) => seed,
        RngSeed::Random => 1,
    };
    let bytes =
        u128::from(seed).wrapping_mul(0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835).to_le_bytes();
    // The default generator would take most of the time.
    TestRunner::new_with_rng(config, TestRng::from_seed(RngAlgorithm::XorShift, &bytes))
}

fn heavy_config() -> ProptestConfig {
    let (config, is_chosen) = (config(), env::var_os("PROPTEST_CASES").is_some());
    ProptestConfig { cases: if is_chosen { config.cases } else { DEFAULT_CASES }, ..config }
}

fn for_all_programs(config: ProptestConfig, check: impl Fn(Program) -> TestCaseResult) {
    for_all(programs(), config, check);
}

fn for_all<T: std::fmt::Debug>(
    programs: impl Strategy<Value = T>,
    config: ProptestConfig,
    check: impl Fn(T) -> TestCaseResult,
) {
    match runner(config).run(&programs, check) {
        Ok(()) => {}
        Err(TestError::Fail(reason, program)) => panic!("{reason}\n{program:?}"),
        Err(TestError::Abort(reason)) => panic!("{reason}"),
    }
}

fn compare(program: Program) -> TestCaseResult {
    let (actual, (expected, _)) = (subject::run(&program), reference::run(&program));
    prop_assert!(actual == expected, "{}", difference(&actual, &expected));

    let (mut made, mut dropped) = (Vec::new(), Vec::new());
    for (_, event) in actual {
        match event {
            Event::Made(local) => made.push(local),
            Event::Dropped(local) => dropped.push(local),
            _ => {}
        }
    }
    dropped.sort_unstable();
    prop_assert_eq!(made, dropped, "each local is dropped once");
    Ok(())
}

/// The lines around the point where two traces part.
fn difference(actual: &[Line], expected: &[Line]) -> String {
    let same = actual.iter().zip(expected).take_while(|(left, right)| left == right).count();
    let show = |lines: &[Line]| -> String {
        lines.iter().take(8).map(|(frame, event)| format!("  frame {frame}: {event:?}\n")).collect()
    };
    format!(
        "the traces part.\nBoth:\n{}Then Sinew:\n{}But the reference:\n{}",
        show(&actual[same.saturating_sub(8)..same]),
        show(&actual[same..]),
        show(&expected[same..]),
    )
}
