//! Patches to the part that the save was made in, and to what is around it.

use std::ops::ControlFlow::Continue;

use sinew::Either;
use sinew::save::Script;

use super::{PLAIN, assert_patched, assert_refused, fight, patched};
use crate::game::{Game, Quest, World, say, wait};

#[test]
fn when_it_is_removed_or_renamed_the_script_goes_on_after_its_last_part() {
    let removed: Quest = |s| {
        say(s, "a");
        say(s, "b");
        say(s, "reward");
    };
    assert_patched(PLAIN, removed, "reward@4", "moved on from `dragon`");
    let renamed: Quest = |s| {
        say(s, "a");
        say(s, "b");
        wait(s, "wyrm");
        let (loot, outcome) = s.act("loot", |_| (vec![Some(3)], Either::<u8, ()>::Left(1)));
        say(s, &format!("{loot:?} {outcome:?}"));
        s.forever("idle", |s| s.wait_seconds(99.0));
    };
    assert_patched(PLAIN, renamed, "[Some(3)] Left(1)@10", "moved on from `dragon`");
}

#[test]
fn a_script_with_nothing_left_ends_in_the_first_tick() {
    let mut game = Game::playing(PLAIN, 3)
        .reloaded_as(|s| {
            say(s, "a");
            say(s, "b");
        })
        .unwrap();
    assert_eq!((game.scheduler.len(), game.play(1).as_str(), game.scheduler.len()), (1, "", 0));
}

#[test]
fn when_another_record_does_not_match_either_the_load_is_refused() {
    let new: Quest = |s| {
        say(s, "a");
        say(s, "bee");
        say(s, "reward");
    };
    assert_refused(PLAIN, new, "b", "nor to `dragon`");
    let says_so: Quest = |s| {
        say(s, "a");
        say(s, "bee");
        s.removed("dragon");
        say(s, "reward");
    };
    assert_patched(PLAIN, says_so, "reward@4", "skipped `bee`, ignored `b`");
}

#[test]
fn an_endless_loop_beyond_it_does_not_hang_the_load() {
    let new: Quest = |s| {
        loop {
            s.next_frame();
        }
    };
    assert_refused(PLAIN, new, "a pause", "goes round a loop");
}

#[test]
fn it_can_be_wrapped_in_a_section_or_in_any_arm() {
    let section: Quest = |s| s.section("cave", PLAIN);
    assert_patched(PLAIN, section, "reward@10", "");
    let timeout: Quest = |s| {
        let outcome = s.timeout("limit", 0.2, PLAIN);
        say(s, &format!("{outcome:?}"));
    };
    assert_patched(PLAIN, timeout, "Err(TimedOut)@6", "");
    let race: Quest = |s| _ = s.race("or", |s| s.wait_for_event("e", |it| &it.events[0]), PLAIN);
    assert_patched(PLAIN, race, "reward@10", "");
    let timeout: Quest = |s| _ = s.timeout("limit", 0.5, PLAIN);
    assert_patched(timeout, PLAIN, "reward@10", "moved on from `limit`, moved on from `a pause`");
}

#[test]
fn a_new_section_with_the_same_names_does_not_make_them_run_again() {
    let twice: Quest = |s| {
        s.section("practice", PLAIN);
        say(s, "a");
        say(s, "b");
    };
    assert_eq!(patched(PLAIN, twice).0, "reward@10");
}

const CAVE: Quest = |s| {
    s.section("cave", PLAIN);
    say(s, "out");
};

#[test]
fn a_section_that_the_save_is_in_cannot_be_renamed_or_removed_without_a_word() {
    let cavern: Quest = |s| s.section("cavern", PLAIN);
    assert_refused(CAVE, cavern, "cave", "write `s.renamed(\"cave\", new)`");
    assert_refused(CAVE, PLAIN, "cave", "write `s.removed(\"cave\")`");
    let renamed: Quest = |s| {
        s.renamed("cave", "cavern");
        s.section("cavern", PLAIN);
    };
    assert_patched(CAVE, renamed, "reward@10", "");
    assert_patched(
        CAVE,
        |s| {
            s.removed("cave");
            say(s, "out");
        },
        "out@4",
        "",
    );
}

#[test]
fn an_open_section_cannot_become_another_kind_of_part() {
    let kinds: [Quest; 4] = [
        |s| s.act("cave", |_| ()),
        |s| s.step("cave", |_| ()),
        |s| s.repeat("cave", (), |_, ()| Continue(())),
        |s| _ = s.timeout("cave", 1.0, |_| ()),
    ];
    kinds.into_iter().for_each(|new| assert_refused(CAVE, new, "cave", "keep its kind"));
}

#[test]
fn the_arms_of_a_finished_race_cannot_change_places() {
    fn loser(s: &mut Script<World>) {
        wait(s, "slow");
    }
    let old: Quest = |s| {
        s.race("duel", loser, |s| say(s, "quick"));
        fight(s);
    };
    let new: Quest = |s| {
        s.race("duel", |s| say(s, "quick"), loser);
        fight(s);
    };
    assert_refused(old, new, "slow", "keep the arms of a fork in their order");
}

#[test]
fn nor_can_they_when_they_hold_only_pauses() {
    fn duel(s: &mut Script<World>, left: Quest, right: Quest) {
        let winner = s.race("duel", left, right);
        fight(s);
        say(s, &format!("{winner:?}"));
    }
    const QUICK: Quest = |s| s.wait_seconds(0.1);
    const SLOW: Quest = |s| s.wait_seconds(0.2);
    let old: Quest = |s| duel(s, QUICK, SLOW);
    assert_refused(old, |s| duel(s, SLOW, QUICK), "duel", "keep the arms of a fork in their order");

    let log = "reward@10 Left(())@10";
    assert_patched(old, |s| duel(s, |s| s.wait_seconds(7.0), SLOW), log, "");
    assert_patched(old, |s| duel(s, QUICK, QUICK), log, "");
    assert_patched(old, |s| duel(s, |s| s.next_frame(), |s| s.section("slow", QUICK)), log, "");
}
