//! A snapshot as text.

use sinew::{Cx, Emitter, Group, Options, Phase, Reaction, Snapshot};

use crate::idle;
use crate::rig::{Rig, World};

/// The lines of a snapshot, without its sites, ages and stack figures.
pub fn lines(snapshot: &Snapshot) -> Vec<String> {
    let mut text = snapshot.to_string();
    for (from, to, kept) in [
        (" (tests", ")", ""),
        (" (made at", ")", ""),
        (" at tests", ";", ";"),
        ("; stack", "KiB", ""),
    ] {
        while let Some((before, rest)) = text.split_once(from) {
            text = [before.trim_end_matches(','), kept, rest.split_once(to).unwrap().1].concat();
        }
    }
    text.lines().map(str::to_owned).collect()
}

/// The line of a fiber called `a` that has run `body` for a frame.
fn line_of<T: 'static>(body: impl FnOnce(&mut Cx<World>) -> T + 'static) -> String {
    let mut rig = Rig::new();
    rig.spawn_with("a", body);
    rig.step();
    lines(&rig.snapshot())[1].trim().to_owned()
}

fn named(name: impl Into<String>, group: &Group) -> Options {
    Options::new().name(name.into()).group(group)
}

#[test]
fn a_line_says_who_waits_for_what_where_and_on_how_much_stack() {
    let mut rig = Rig::new();
    let boss = sinew::Options::from("boss").stack_size(256 * 1024);
    let spawned = line!() + 1;
    rig.spawn_with(boss, |cx| {
        cx.wait_seconds(1.5);
    });
    rig.step();
    let (snapshot, file, waits) = (rig.snapshot(), file!(), spawned + 1);
    let used = snapshot.fibers().next().unwrap().stack_used() as f64 / 1024.0;
    let expected = format!(
        "root\n  boss ({file}:{spawned}) waits for time, 1.5 s left, at {file}:{waits}, \
         0 s so far; stack {used:.1}/256 KiB\n"
    );
    assert_eq!([snapshot.to_string(), format!("{snapshot:?}")], [expected.as_str(); 2]);
}

#[test]
fn groups_and_branches_nest_and_a_spawned_fiber_does_not() {
    let mut rig = Rig::new();
    let level = rig.root().child("level");
    rig.spawn_with(named("brain", &level.child("orc")), |cx| {
        cx.spawn_with("arrow", |cx| cx.next_frame());
        cx.branch_with("eyes", |cx| cx.wait_until(|_| false));
        idle(cx);
    });
    rig.spawn_with(&level, (|cx| cx.wait_frames(9)) as fn(&mut Cx<World>));
    rig.step();
    let expected = [
        "root",
        "  level",
        "    fiber waits for frames, 9 frames left",
        "    orc",
        "      brain waits for an emitter",
        "        eyes waits for a condition",
        "      arrow waits for the next frame",
    ];
    assert_eq!(lines(&rig.snapshot()), expected);
}

#[test]
fn arms_go_under_their_caller() {
    let mut rig = Rig::new();
    rig.spawn_with("a", |cx| cx.race(idle, |cx| cx.wait_seconds(2.0)));
    rig.step();
    let expected = [
        "  a waits for its arms",
        "    idle waits for an emitter",
        "    closure in arms_go_under_their_caller waits for time, 2 s left",
    ];
    assert_eq!(lines(&rig.snapshot())[1..], expected);
}

#[test]
fn an_interrupted_body_goes_under_its_caller() {
    let (mut rig, hit) = (Rig::new(), Emitter::new());
    let hit_me = hit.clone();
    rig.spawn_with("a", move |cx| {
        cx.interruptible(&hit_me, idle, |cx, ()| (cx.wait_seconds(2.0), Reaction::Resume).1)
    });
    rig.spawn_with("b", move |cx| (cx.next_frame(), hit.fire(())));
    rig.steps(2);
    let expected = ["  a waits for time, 2 s left", "    idle waits for an emitter [paused]"];
    assert_eq!(lines(&rig.snapshot())[1..], expected);
}

#[test]
fn a_wait_for_a_fiber_says_which_and_the_next_wait_does_not() {
    let mut rig = Rig::new();
    let (door, line) = (rig.spawn_with("door", |cx| cx.next_frame()), line!());
    rig.spawn_with("a", |cx| (cx.wait_for(door), idle(cx)));
    rig.step();
    let expected = format!("  a waits for a fiber (door, {}:{line})", file!());
    assert_eq!(lines(&rig.snapshot())[2], expected);
    rig.step();
    assert_eq!(lines(&rig.snapshot())[1], "  a waits for an emitter");
}

#[test]
fn a_wait_for_a_phase_says_which() {
    assert_eq!(line_of(|cx| cx.wait_phase(Phase::Fixed)), "a waits for a phase (Fixed)");
}

#[test]
fn an_endless_wait_and_a_very_short_one_do_not_read_as_over() {
    assert_eq!(line_of(|cx| cx.wait_seconds(f64::INFINITY)), "a waits for ever");
    assert_eq!(line_of(|cx| cx.wait_seconds(0.001)), "a waits for time, 0.01 s left");
}

#[test]
fn a_line_shows_a_timeout_another_phase_and_a_running_fiber() {
    assert_eq!(line_of(|cx| cx.timeout(3.0, idle)), "a waits for an emitter; times out in 3 s");
    assert_eq!(
        line_of(|cx| (cx.move_to(Phase::Late), idle(cx))),
        "a waits for an emitter; in Late"
    );
    let mut rig = Rig::new();
    let inspector = rig.spawn_with("a", |cx| lines(&cx.snapshot()));
    rig.step();
    assert_eq!(inspector.take().unwrap().unwrap(), ["root", "  a is running"]);
}

#[test]
fn of_nested_timeouts_the_sooner_is_shown() {
    for (outer, inner) in [(9.0, 1.0), (1.0, 9.0)] {
        let line = line_of(move |cx| cx.timeout(outer, |cx| cx.timeout(inner, idle)));
        assert_eq!(line, "a waits for an emitter; times out in 1 s");
    }
}

#[test]
fn pauses_scales_and_marks_are_shown() {
    let mut rig = Rig::new();
    let [stunned, slowed] = ["stunned", "slowed"].map(|name| rig.root().child(name));
    rig.spawn_with(named("a", &stunned), idle);
    let doomed = rig.spawn_with(named("b", &slowed), idle);
    rig.step();
    let _pause = stunned.pause();
    slowed.set_time_scale(0.1_f32);
    doomed.cancel();
    let expected = [
        "  stunned [paused]",
        "    a waits for an emitter [paused]",
        "  slowed [time x0.1]",
        "    b waits for an emitter [cancelled]",
    ];
    assert_eq!(lines(&rig.snapshot())[1..], expected);
}

#[test]
fn the_snapshot_of_an_entity_shows_that_an_outer_group_holds_it_back() {
    let rig = Rig::new();
    let level = rig.root().child("level");
    let orc = level.child("orc");
    rig.root().set_time_scale(0.5);
    orc.set_time_scale(0.5);
    let _pause = level.pause();
    assert_eq!(lines(&rig.snapshot_of(&orc)), ["orc [time x0.25] [paused by level]"]);
}

#[test]
fn a_cancelled_group_is_shown_as_such() {
    let mut rig = Rig::new();
    let orc = rig.root().child("orc");
    orc.cancel();
    rig.step();
    assert_eq!(lines(&rig.snapshot_of(&orc)), ["orc [cancelled]"]);
}

#[test]
fn a_paused_fiber_whose_event_has_come_is_shown_as_woken() {
    let (mut rig, hit) = (Rig::new(), Emitter::new());
    let hit_me = hit.clone();
    rig.spawn_with("a", move |cx| cx.wait_for(hit_me));
    rig.step();
    let _pause = rig.root().pause();
    hit.fire(());
    rig.step();
    assert_eq!(lines(&rig.snapshot())[1], "  a waits for an emitter [woken] [paused]");
}

#[test]
fn control_characters_in_names_are_escaped_and_other_text_is_not() {
    let rig = Rig::new();
    rig.spawn_with(named("é\n\t\u{1b}[2J\u{202e}龍", &rig.root().child("a\r\0\u{85}")), idle);
    let expected = [r"  a\r\u{0}\u{85}", r"    é\n\t\u{1b}[2J\u{202e}龍 waits for its start"];
    assert_eq!(lines(&rig.snapshot())[1..], expected);
}

#[test]
fn thousands_of_like_fibers_fold_into_a_count_and_a_range() {
    let mut rig = Rig::new();
    for number in 0..2_000 {
        rig.spawn_with("guard", move |cx| cx.wait_seconds(f64::from(1 + (number + 1) % 3)));
    }
    rig.step();
    assert_eq!(lines(&rig.snapshot()), ["root", "  2000 x guard waits for time, 1 to 3 s left"]);
    assert_eq!(rig.snapshot().fibers().count(), 2_000);
}

#[test]
fn three_like_fibers_stay_apart_and_four_fold() {
    let rig = Rig::new();
    let counts = [1, 2, 3, 4].map(|number| {
        rig.spawn_with(format!("guard {number}"), idle);
        lines(&rig.snapshot()).len() - 1
    });
    assert_eq!(counts, [1, 2, 3, 1]);
}

#[test]
fn the_one_that_is_stuck_elsewhere_is_not_folded_away() {
    let mut rig = Rig::new();
    for number in 0..100 {
        rig.spawn_with(format!("guard {number}"), move |cx| {
            if number == 57 {
                cx.wait_frames(9);
            }
            cx.wait_frames(9);
        });
    }
    rig.step();
    let expected = [
        "  99 x guard # waits for frames, 9 frames left",
        "  guard 57 waits for frames, 9 frames left",
    ];
    assert_eq!(lines(&rig.snapshot())[1..], expected);
}

#[test]
fn like_groups_fold_with_their_fibers_and_a_paused_one_stays_apart() {
    let rig = Rig::new();
    let orcs = [(); 6].map(|()| rig.root().child("orc"));
    orcs.iter().for_each(|orc| _ = rig.spawn_with(named("brain", orc), idle));
    let _pause = orcs[3].pause();
    let expected = [
        "  5 x orc",
        "    5 x brain waits for its start",
        "  orc [paused]",
        "    brain waits for its start [paused]",
    ];
    assert_eq!(lines(&rig.snapshot())[1..], expected);
}

#[test]
fn a_very_deep_tree_prints_on_a_small_stack_with_short_lines() {
    let mut rig = Rig::new();
    let deepest = (0..3_000).fold(rig.root().clone(), |group, _| group.child("floor"));
    let options = Options::new().name("a").group(&deepest).stack_size(64 * 1024);
    let inspector = rig.spawn_with(options, |cx| lines(&cx.snapshot()));
    rig.step();
    let lines = inspector.take().unwrap().unwrap();
    assert_eq!((lines.len(), lines.iter().find(|line| line.len() > 100)), (3_002, None));
}

#[test]
fn the_rows_are_the_lines_with_none_folded() {
    let rig = Rig::new();
    let orcs = rig.root().child("orcs");
    (0..5).for_each(|_| _ = rig.spawn_with(&orcs, idle));
    let snapshot = rig.snapshot();
    let rows: Vec<_> = snapshot.rows().map(|row| (row.depth(), row.group().cloned())).collect();
    assert_eq!(rows[..3], [(0, Some(rig.root().clone())), (1, Some(orcs)), (2, None)]);
    let last = snapshot.rows().last().unwrap();
    assert!(rows.len() == 7 && snapshot.to_string().ends_with(&format!("5 x {last}\n")));
}
