//! The native backtrace of a sleeping fiber.

use std::backtrace::Backtrace;
use std::hint::black_box;
use std::rc::Rc;

use sinew::{Cx, Emitter, Error, FiberInfo, Options};

use crate::rig::SMALLEST_STACK;
use crate::rig::{OnDrop, Rig, World, note};
use crate::{dig, idle, oldest};

/// `black_box` after a call keeps it from becoming a jump, which leaves no frame.
#[inline(never)]
fn quest_outer(cx: &mut Cx<World>) {
    quest_fetch(cx);
    quest_deliver(cx);
    black_box(cx);
}

#[inline(never)]
fn quest_fetch(cx: &mut Cx<World>) {
    cx.wait_frames(2);
    black_box(cx);
}

#[inline(never)]
fn quest_deliver(cx: &mut Cx<World>) {
    cx.wait_until(|world| world.flag);
    black_box(cx);
}

/// The `quest_` functions in a backtrace, innermost first.
fn quest_frames(backtrace: Option<Backtrace>) -> Vec<&'static str> {
    let text = backtrace.expect("the fiber is asleep").to_string();
    let known = |line: &str| {
        let names = ["quest_outer", "quest_fetch", "quest_deliver"];
        names.into_iter().find(|name| line.ends_with(name))
    };
    text.lines().filter_map(known).collect()
}

#[test]
fn it_names_the_calls_that_led_to_the_present_wait() {
    let mut rig = Rig::new();
    let hero = rig.spawn(quest_outer);
    rig.step();
    assert_eq!(quest_frames(hero.backtrace()), ["quest_fetch", "quest_outer"]);
    rig.steps(2);
    assert_eq!(quest_frames(oldest(&rig, FiberInfo::backtrace)), ["quest_deliver", "quest_outer"]);
}

#[test]
fn a_fiber_can_take_anothers_while_it_holds_the_world() {
    let mut rig = Rig::new();
    let hero = rig.spawn(quest_outer);
    let inspector = rig.spawn(move |cx| {
        let world = cx.world();
        let backtrace = hero.backtrace();
        world.count += 1;
        backtrace
    });
    rig.step();
    assert_eq!(quest_frames(inspector.take().unwrap().unwrap()), ["quest_fetch", "quest_outer"]);
}

#[test]
fn an_arm_and_a_paused_fiber_have_one() {
    let mut rig = Rig::new();
    rig.spawn(|cx| cx.race(idle, quest_outer));
    rig.step();
    let _pause = rig.root().pause();
    rig.step();
    let frames: Vec<_> = rig.snapshot().fibers().map(|f| quest_frames(f.backtrace())).collect();
    assert_eq!(frames, [vec![], vec![], vec!["quest_fetch", "quest_outer"]]);
}

#[test]
fn taking_one_every_frame_changes_no_wait_order_or_total() {
    let run = |probed: bool| {
        let (mut rig, hit) = (Rig::new(), Emitter::new());
        let hit_me = hit.clone();
        rig.spawn(move |cx| (cx.wait_for(hit_me), note(cx, "event")));
        rig.spawn(|cx| (cx.wait_seconds(0.05), note(cx, "timer")));
        rig.spawn(|cx| (cx.next_frame(), note(cx, "frame"), hit.fire(()), drop(hit)));
        rig.spawn(|cx| (cx.tween(0.05, |world, _| world.count += 1), note(cx, "tween")));
        rig.spawn(|cx| (cx.timeout(0.05, idle), note(cx, "timeout")));
        while !rig.is_empty() {
            rig.step();
            assert!(!probed || rig.snapshot().fibers().all(|fiber| fiber.backtrace().is_some()));
            let totals = format!("{}/{}", rig.stats().resumed(), rig.world.count);
            rig.world.say(totals);
        }
        rig.log()
    };
    assert_eq!(run(true), run(false));
}

#[test]
fn it_does_not_resume_a_fiber_that_is_ready_or_unwind_one_that_is_cancelled() {
    let (mut rig, hit) = (Rig::new(), Emitter::new());
    let (hit_me, probe) = (hit.clone(), rig.drop_probe());
    let ready = rig.spawn(move |cx| cx.wait_for(hit_me));
    let cancelled = rig.spawn(move |cx| (idle(cx), drop(probe)).0);
    rig.step();
    hit.fire(());
    cancelled.cancel();
    assert!(ready.backtrace().is_some() && cancelled.backtrace().is_some());
    assert_eq!((rig.len(), rig.drops()), (2, 0));
    rig.step();
    assert_eq!([ready.take(), cancelled.take()], [Some(Ok(())), Some(Err(Error::Cancelled))]);
}

#[test]
fn a_destructor_can_take_one_while_its_own_fiber_unwinds() {
    let (mut rig, (tell, told)) = (Rig::new(), std::sync::mpsc::channel());
    let hero = Rc::new(rig.spawn(|cx| cx.wait_frames(3)));
    let watched = hero.clone();
    rig.spawn(move |cx| {
        let _last_words = OnDrop(|| tell.send(watched.backtrace().is_some()).unwrap());
        cx.exit()
    });
    rig.run_out();
    assert_eq!((told.try_recv(), hero.take(), rig.frame()), (Ok(true), Some(Ok(())), 4));
}

#[test]
fn there_is_none_before_the_start_while_running_or_after_the_end() {
    let mut rig = Rig::new();
    let has_own = |cx: &Cx<World>| cx.snapshot().fibers().any(|me| me.backtrace().is_some());
    let fiber = rig.spawn(move |cx| (cx.next_frame(), has_own(cx)).1);
    assert!(fiber.backtrace().is_none());
    rig.run_out();
    assert!(fiber.backtrace().is_none());
    assert_eq!(fiber.take(), Some(Ok(false)));
}

#[test]
fn an_old_snapshot_never_gives_the_backtrace_of_a_later_fiber() {
    let mut rig = Rig::new();
    rig.spawn(|cx| cx.next_frame());
    rig.step();
    let old = rig.snapshot();
    rig.step();
    rig.spawn(idle);
    rig.step();
    assert!(old.fibers().next().unwrap().backtrace().is_none());
}

#[test]
fn the_smallest_stack_has_room_for_one_unless_it_is_nearly_full() {
    let mut rig = Rig::new();
    let small = Options::new().stack_size(SMALLEST_STACK);
    let depths = [1, SMALLEST_STACK / 1024 * 5 / 8];
    let fiber =
        rig.spawn_with(small, move |cx| depths.map(|kib| dig(kib, &mut || cx.next_frame())));
    let had_room = [(); 2].map(|()| {
        rig.step();
        fiber.backtrace().is_some()
    });
    assert_eq!(had_room, [true, false]);
}
