//! Which fibers a snapshot holds, and what it knows of each.

use sinew::{Emitter, FiberInfo, Options, Reaction, Snapshot, stacks};

use crate::rig::SMALLEST_STACK;
use crate::rig::{Rig, note, panic_text};
use crate::{dig, idle, oldest};

fn names(snapshot: &Snapshot) -> Vec<&str> {
    snapshot.fibers().map(|fiber| fiber.name().unwrap_or("?")).collect()
}

#[test]
fn a_fiber_that_has_not_started_has_a_name_a_spawn_site_and_no_wait_site() {
    let rig = Rig::new();
    let (_, line) = (rig.spawn_with("boss", idle), line!());
    oldest(&rig, |boss| {
        assert_eq!((boss.spawn_site().file(), boss.spawn_site().line()), (file!(), line));
        assert_eq!((boss.name(), boss.waits_for()), (Some("boss"), Some("its start")));
        assert_eq!((boss.wait_site(), boss.stack_used()), (None, 0));
    });
}

#[test]
fn fibers_come_group_by_group_oldest_first_without_those_that_ended() {
    let mut rig = Rig::new();
    let crew = rig.root().child("crew");
    rig.spawn_with(Options::new().name("c").group(&crew), idle);
    let _held = rig.spawn_with("ended", |_| ());
    rig.spawn_with("a", idle);
    rig.step();
    rig.spawn_with(Options::new().name("d").group(&crew), idle);
    rig.spawn_with("b", idle);
    assert_eq!(names(&rig.snapshot()), ["a", "b", "c", "d"]);
}

#[test]
fn a_snapshot_of_a_group_holds_its_inner_groups_and_nothing_else() {
    let rig = Rig::new();
    let [orc, elf] = ["orc", "elf"].map(|name| rig.root().child(name));
    for group in [rig.root(), &orc, &elf, &orc.child("axe")] {
        rig.spawn_with(Options::new().name(group.name().to_owned()).group(group), idle);
    }
    let snapshot = rig.snapshot_of(&orc);
    assert_eq!(names(&snapshot), ["orc", "axe"]);
    assert!(snapshot.fibers().all(|fiber| fiber.name() == Some(fiber.group().name())));
}

#[test]
fn a_group_of_another_scheduler_is_refused() {
    let (rig, other) = (Rig::new(), Rig::new());
    assert!(panic_text(|| rig.snapshot_of(other.root())).contains("belongs to another scheduler"));
}

#[test]
fn a_fiber_that_takes_a_snapshot_sees_itself_running() {
    let mut rig = Rig::new();
    rig.spawn(idle);
    let inspector = rig.spawn(|cx| {
        cx.next_frame();
        let seen = |fiber: &FiberInfo| (fiber.waits_for().is_some(), fiber.wait_site().is_some());
        cx.snapshot().fibers().map(seen).collect::<Vec<_>>()
    });
    rig.steps(2);
    assert_eq!(inspector.take(), Some(Ok(vec![(true, true), (false, false)])));
}

#[test]
fn a_fiber_is_paused_while_any_group_around_it_is() {
    let rig = Rig::new();
    let level = rig.root().child("level");
    rig.spawn_with(&level.child("orc"), idle);
    let pause = level.pause();
    assert!(oldest(&rig, FiberInfo::is_paused));
    drop(pause);
    assert!(!oldest(&rig, FiberInfo::is_paused));
}

#[test]
fn an_interrupted_body_is_paused_and_its_handler_is_not() {
    let (mut rig, hit) = (Rig::new(), Emitter::new());
    let hit_me = hit.clone();
    rig.spawn(move |cx| cx.interruptible(&hit_me, idle, |cx, ()| (idle(cx), Reaction::Resume).1));
    rig.step();
    hit.fire(());
    rig.step();
    let paused: Vec<_> = rig.snapshot().fibers().map(FiberInfo::is_paused).collect();
    assert_eq!(paused, [false, true]);
}

#[test]
fn the_stack_size_is_what_was_asked_for_rounded_up() {
    let rig = Rig::new();
    rig.spawn(idle);
    rig.spawn_with(Options::new().stack_size(1), idle);
    rig.spawn_with(Options::new().stack_size(600 * 1024), idle);
    let sizes: Vec<_> = rig.snapshot().fibers().map(FiberInfo::stack_size).collect();
    assert_eq!(sizes, [stacks::DEFAULT_SIZE, SMALLEST_STACK, 1024 * 1024]);
}

#[test]
fn stack_use_follows_the_depth_of_the_present_wait() {
    let mut rig = Rig::new();
    rig.spawn_with(Options::new().stack_size(256 * 1024), |cx| {
        [100, 1].map(|kib| dig(kib, &mut || cx.next_frame()))
    });
    let [deep, shallow] = [(); 2].map(|()| {
        rig.step();
        oldest(&rig, FiberInfo::stack_used) / 1024
    });
    assert!((100..128).contains(&deep) && (1..16).contains(&shallow), "{deep}, {shallow}");
}

#[test]
fn a_snapshot_stays_as_it_was_and_outlives_its_scheduler() {
    let mut rig = Rig::new();
    rig.spawn_with("boss", |cx| cx.wait_seconds(0.1));
    rig.step();
    let snapshot = rig.snapshot();
    let text = snapshot.to_string();
    rig.run_out();
    rig.spawn_with("successor", idle);
    drop(rig);
    assert_eq!((names(&snapshot), snapshot.to_string()), (vec!["boss"], text));
}

#[test]
fn a_snapshot_that_is_kept_keeps_no_fibers_locals() {
    let mut rig = Rig::new();
    let probe = rig.drop_probe();
    rig.spawn(|cx| (cx.next_frame(), probe));
    rig.step();
    let _kept = rig.snapshot();
    rig.step();
    assert_eq!((rig.len(), rig.drops()), (0, 1));
}

#[test]
fn taking_snapshots_changes_no_order() {
    let mut rig = Rig::new();
    for (name, frames) in [("a", 2), ("b", 1), ("c", 2)] {
        rig.spawn(move |cx| (cx.wait_frames(frames), note(cx, name)));
        rig.spawn(|cx| cx.snapshot().to_string());
    }
    for _ in 0..3 {
        rig.snapshot().to_string();
        rig.step();
    }
    assert_eq!(rig.log(), "b@2 a@3 c@3");
}
