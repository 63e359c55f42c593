//! Patches to a script that was saved in a pause, which has no name.

use sinew::save::Script;

use super::{PAUSED, assert_patched, assert_refused};
use crate::game::{Quest, World, say};

fn rest(s: &mut Script<World>, length: f64) {
    s.wait_seconds(length);
    say(s, "end");
}

#[test]
fn it_loses_no_frame_to_a_patch_behind_it() {
    assert_patched(PAUSED, PAUSED, "end@11", "");
    assert_patched(
        PAUSED,
        |s| {
            say(s, "new");
            PAUSED(s);
        },
        "end@11",
        "skipped `new`",
    );
    assert_patched(
        PAUSED,
        |s| {
            s.wait_seconds(1.0);
            PAUSED(s);
        },
        "end@11",
        "",
    );
    let renamed: Quest = |s| {
        say(s, "a");
        say(s, "bee");
        rest(s, 1.0);
    };
    assert_patched(PAUSED, renamed, "end@11", "skipped `bee`, ignored `b`");
    let moved: Quest = |s| {
        say(s, "a");
        rest(s, 1.0);
        say(s, "b");
    };
    assert_patched(PAUSED, moved, "end@11", "ignored `b`");
}

#[test]
fn the_time_that_has_passed_counts_towards_a_changed_length() {
    assert_patched(
        PAUSED,
        |s| {
            say(s, "a");
            say(s, "b");
            rest(s, 2.0);
        },
        "end@21",
        "",
    );
    assert_patched(
        PAUSED,
        |s| {
            say(s, "a");
            say(s, "b");
            rest(s, 0.1);
        },
        "end@4",
        "",
    );
}

const TALK: Quest = |s| {
    say(s, "a");
    s.next_frame();
    s.next_frame();
    say(s, "b");
    s.next_frame();
    say(s, "c");
    s.next_frame();
    say(s, "d");
};

#[test]
fn its_removal_loses_no_effect_though_the_next_pause_is_alike() {
    let new: Quest = |s| {
        say(s, "a");
        s.next_frame();
        s.next_frame();
        say(s, "b");
        say(s, "c");
        s.next_frame();
        say(s, "d");
    };
    assert_patched(TALK, new, "c@4 d@5", "moved on from `a pause`");
}

#[test]
fn in_a_series_of_like_pauses_a_new_name_is_not_taken_for_an_old() {
    let new: Quest = |s| {
        say(s, "a");
        s.next_frame();
        s.next_frame();
        say(s, "c");
        s.next_frame();
        say(s, "d");
    };
    assert_refused(TALK, new, "b", "s.removed(old)");
}

#[test]
fn a_new_one_does_not_take_an_old_ones_place() {
    let new: Quest = |s| {
        s.wait_seconds(0.5);
        PAUSED(s);
    };
    assert_patched(PAUSED, new, "end@11", "");
}

#[test]
fn it_can_move_into_an_arm_with_the_parts_before_it() {
    assert_patched(PAUSED, |s| _ = s.all("both", PAUSED, |_| ()), "end@11", "");
}

#[test]
fn the_parts_around_it_can_be_removed_or_change_their_order() {
    let reordered: Quest = |s| {
        say(s, "b");
        s.wait_seconds(1.0);
        say(s, "a");
        say(s, "end");
    };
    assert_patched(PAUSED, reordered, "end@11", "ignored `a`");
    let removed: Quest = |s| {
        say(s, "b");
        rest(s, 1.0);
    };
    assert_patched(PAUSED, removed, "end@11", "ignored `a`");
}

#[test]
fn effects_in_its_race_are_not_repeated_when_another_is_put_before_that() {
    const RACE: Quest = |s| _ = s.race("race", PAUSED, wait_long);
    fn wait_long(s: &mut Script<World>) {
        say(s, "c");
        s.wait_seconds(9.0);
    }
    let bare: Quest = |s| {
        s.race("new", |_| (), |_| ());
        RACE(s);
    };
    assert_refused(RACE, bare, "new", "in a `section` that returns `()`");
    let in_a_section: Quest = |s| {
        s.section("new", |s| _ = s.race("new", |_| (), |_| ()));
        RACE(s);
    };
    assert_patched(RACE, in_a_section, "end@11", "skipped `new`");
}
