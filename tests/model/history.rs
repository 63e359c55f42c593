//! Watching a random program changes nothing, and what is seen of it hangs together.

use proptest::prelude::*;
use sinew::history::{History, Kind};

use crate::{config, difference, for_all_programs, subject};

#[test]
fn heavy_a_history_changes_no_program_and_tells_each_fibers_whole_life() {
    let cases = if std::env::var_os("PROPTEST_CASES").is_some() { config().cases } else { 400 };
    for_all_programs(ProptestConfig { cases, ..config() }, |program| {
        let mut last = None;
        let [watched] = subject::run_observed([&program], |scheduler| {
            if last.is_none() {
                scheduler.keep_history(100_000);
            }
            last = Some((scheduler.history(), scheduler.snapshot().fibers().count()));
        });
        let alone = subject::run(&program);
        prop_assert!(watched == alone, "{}", difference(&watched, &alone));
        let (history, alive) = last.unwrap();
        prop_assert_eq!(unfinished_lives(&history), alive, "{}", history);
        Ok(())
    });
}

/// Checks each life, and counts those that have not ended.
fn unfinished_lives(history: &History) -> usize {
    let mut unfinished = 0;
    for track in history.tracks() {
        let words: Vec<_> = track.slices.iter().map(|(_, it)| it.what().to_string()).collect();
        let count = |start: &str| words.iter().filter(|it| it.starts_with(start)).count();
        let ends = count("returns") + count("has unwound") + count("fails");
        let has_ended =
            ["returns", "has unwound", "fails"].map(|it| words[words.len() - 1].starts_with(it));
        assert_eq!((track.slices[0].1.kind(), count("is spawned")), (Kind::Spawn, 1), "{history}");
        assert_eq!(ends, usize::from(has_ended.contains(&true)), "{history}");
        assert!((count("has unwound")..=1).contains(&count("is cancelled")), "{history}");
        let waits = track.slices.iter().filter(|(_, event)| event.kind() == Kind::Wait);
        assert!(waits.flat_map(|(span, _)| [span.start, span.end]).is_sorted(), "{history}");
        unfinished += 1 - ends;
    }
    unfinished
}
