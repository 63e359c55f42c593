//! Membership of groups, cancellation, and the order of unwinding.

use sinew::{Cx, Emitter, Error, Group};

use crate::rig::{Rig, World, note, panic_text};
use crate::script::*;

#[test]
fn a_fiber_from_outside_is_in_the_root() {
    play(|cx| assert_eq!(&cx.group(), cx.root()));
}

#[test]
fn spawn_joins_the_callers_group_unless_told_another() {
    let mut rig = Rig::new();
    let name = |cx: &mut Cx<World>| note(cx, cx.group().name());
    let other = rig.root().child("other");
    rig.spawn_with(&rig.root().child("own"), move |cx| {
        cx.spawn(name);
        cx.spawn_with(&other, name);
    });
    rig.step();
    assert_eq!(rig.log(), "own@1 other@1");
}

#[test]
fn cancel_takes_inner_groups_and_spares_the_rest() {
    let mut rig = Rig::new();
    let outer = rig.root().child("outer");
    let middle = outer.child("middle");
    rig.spawn_with(&outer, |cx| hold(cx, "outer"));
    rig.spawn_with(&outer.child("sibling"), |cx| hold(cx, "sibling"));
    rig.spawn_with(&middle.child("inner"), |cx| hold(cx, "inner"));
    rig.step();
    middle.cancel();
    rig.step();
    assert_eq!((rig.log().as_str(), rig.len()), ("~inner", 2));
    assert!(middle.child("late").is_cancelled() && !outer.is_cancelled());
}

#[test]
fn cancel_only_marks_and_the_unwind_comes_in_the_same_tick() {
    let mut rig = Rig::new();
    let group = rig.root().child("group");
    let victim = rig.spawn_with(&group, |cx| hold(cx, "victim"));
    rig.spawn(move |cx| {
        group.cancel();
        note(cx, "cancelled");
    });
    rig.step();
    assert_eq!(rig.log(), "cancelled@1 ~victim");
    assert_eq!(victim.take(), Some(Err(Error::Cancelled)));
}

#[test]
fn inner_groups_unwind_before_outer_ones() {
    let mut rig = Rig::new();
    let outer = rig.root().child("outer");
    let middle = outer.child("middle");
    rig.spawn_with(&middle, |cx| hold(cx, "middle"));
    rig.spawn_with(&outer, |cx| hold(cx, "outer"));
    rig.spawn_with(&middle.child("inner"), |cx| hold(cx, "inner"));
    rig.step();
    outer.cancel();
    rig.step();
    assert_eq!(rig.log(), "~inner ~middle ~outer");
}

#[test]
fn branches_and_arms_unwind_before_their_parent() {
    let mut rig = Rig::new();
    let parent = rig.spawn(|cx| {
        cx.branch(|cx| {
            cx.branch(|cx| hold(cx, "twig"));
            hold(cx, "branch");
        });
        tidy(cx, "parent", |cx| cx.all(|cx| hold(cx, "left"), |cx| hold(cx, "right")));
    });
    rig.step();
    parent.cancel();
    rig.step();
    assert_eq!(rig.log(), "~twig ~branch ~left ~right ~parent");
}

#[test]
fn stopping_a_dialogue_stops_its_branches_but_not_what_it_spawned() {
    let mut rig = Rig::new();
    let dialogue = rig.spawn(|cx| {
        cx.branch(|cx| note_after(cx, 1, "gesture"));
        cx.spawn(|cx| note_after(cx, 1, "music"));
        note_after(cx, 1, "line");
    });
    rig.step();
    dialogue.cancel();
    rig.run_out();
    assert_eq!(rig.log(), "music@2");
}

#[test]
fn a_branch_ends_with_its_parent_even_in_another_group() {
    let log = play(|cx| {
        cx.branch_with(&cx.root().child("elsewhere"), |cx| hold(cx, "branch"));
        note_after(cx, 1, "parent");
    });
    assert_eq!(log, "parent@2 ~branch");
}

#[test]
fn cancelling_a_fiber_between_two_steps_leaves_only_the_first() {
    let mut rig = Rig::new();
    let adder = rig.spawn(|cx| {
        cx.world().count += 1;
        cx.wait_seconds(0.2);
        cx.world().count += 1;
    });
    rig.spawn(move |cx| {
        cx.wait_seconds(0.1);
        adder.cancel();
    });
    rig.run_out();
    assert_eq!((rig.world.count, rig.frame()), (1, 7));
}

#[test]
fn of_two_that_cancel_each_other_in_one_frame_one_survives() {
    let mut rig = Rig::new();
    let (worker, watchdog) = (rig.root().child("worker"), rig.root().child("watchdog"));
    for (own, rival) in [(&worker, watchdog.clone()), (&watchdog, worker.clone())] {
        rig.spawn_with(own, move |cx| {
            cx.wait_seconds(0.1);
            rival.cancel();
            note_after(cx, 1, cx.group().name());
        });
    }
    rig.run_out();
    assert_eq!(rig.log(), "worker@8");
}

#[test]
fn a_fiber_that_cancels_its_own_group_runs_to_its_next_wait() {
    let mut rig = Rig::new();
    rig.spawn_with(&rig.root().child("own"), |cx| {
        cx.group().cancel();
        note(cx, "still here");
        tidy(cx, "self", |cx| note_after(cx, 1, "never"));
    });
    rig.step();
    assert_eq!(rig.log(), "still here@1 ~self");
}

#[test]
fn a_fiber_spawned_into_a_cancelled_group_never_starts() {
    let mut rig = Rig::new();
    let group = rig.root().child("group");
    group.cancel();
    let late = rig.spawn_with(&group.child("inner"), |cx| note(cx, "never"));
    rig.step();
    assert_eq!((rig.log().as_str(), late.take()), ("", Some(Err(Error::Cancelled))));
}

#[test]
fn cancelling_the_root_ends_every_fiber_and_leaves_groups_usable() {
    let mut rig = Rig::new();
    let group = rig.root().child("group");
    rig.spawn(|cx| hold(cx, "root"));
    rig.spawn_with(&group, |cx| hold(cx, "inner"));
    rig.step();
    rig.root().cancel();
    rig.spawn_with(&group, |cx| note(cx, "fresh"));
    rig.step();
    assert_eq!(rig.log(), "~inner ~root fresh@2");
}

#[test]
fn dropping_a_group_lets_its_fibers_run_and_frees_it_after_them() {
    let mut rig = Rig::new();
    rig.spawn_with(&rig.root().child("outer").child("inner"), |cx| note_after(cx, 2, "done"));
    rig.step();
    assert_eq!(rig.stats().groups(), 2);
    rig.run_out();
    assert_eq!((rig.log().as_str(), rig.stats().groups()), ("done@3", 0));
}

#[test]
fn dropping_a_guard_cancels_its_group_from_any_thread() {
    let mut rig = Rig::new();
    let guard = rig.root().child("entity").cancel_on_drop();
    rig.spawn_with(&guard, |cx| hold(cx, "behaviour"));
    rig.step();
    std::thread::spawn(move || drop(guard)).join().unwrap();
    assert_eq!(rig.log(), "");
    rig.step();
    assert_eq!(rig.log(), "~behaviour");
}

#[test]
fn a_guard_dropped_by_an_unwind_cancels_in_the_same_tick() {
    let mut rig = Rig::new();
    let guard = rig.root().child("pet").cancel_on_drop();
    rig.spawn_with(&guard, |cx| hold(cx, "pet"));
    let owner = rig.spawn(move |cx| {
        let _pet = guard;
        hold(cx, "owner");
    });
    rig.step();
    owner.cancel();
    rig.step();
    assert_eq!(rig.log(), "~owner ~pet");
}

#[test]
fn a_cancelled_fiber_is_not_resumed_by_a_wake_up_it_already_had() {
    let mut rig = Rig::new();
    let (group, bell) = (rig.root().child("group"), Emitter::new());
    let heard = bell.clone();
    rig.spawn_with(&group, move |cx| {
        cx.wait_for(&heard);
        note(cx, "never");
    });
    rig.step();
    bell.fire(());
    group.cancel();
    rig.step();
    assert_eq!((rig.log().as_str(), rig.len()), ("", 0));
}

/// A group, with a fiber in it and one in an inner group. Both have started.
fn crowd(cx: &mut Cx<World>) -> Group {
    let group = cx.root().child("crowd");
    cx.spawn_with(&group, |cx| hold(cx, "outer"));
    cx.spawn_with(&group.child("inner"), |cx| hold(cx, "inner"));
    cx.next_frame();
    group
}

#[test]
fn cancel_now_unwinds_before_it_returns() {
    let log = play(|cx| {
        let crowd = crowd(cx);
        cx.cancel_now(&crowd);
        note(cx, "returned");
    });
    assert_eq!(log, "~inner ~outer returned@2");
}

#[test]
fn cancel_now_unwinds_a_group_that_is_paused_or_marked_already() {
    let log = play(|cx| {
        let crowd = crowd(cx);
        let _pause = crowd.pause();
        crowd.cancel();
        cx.cancel_now(&crowd);
        note(cx, "returned");
    });
    assert_eq!(log, "~inner ~outer returned@2");
}

/// Calls `cancel_now` when dropped, and lends the `Cx` until then.
struct Closer<'a, 'fiber>(Group, &'a mut Cx<'fiber, World>);

impl Drop for Closer<'_, '_> {
    fn drop(&mut self) {
        self.1.cancel_now(&self.0);
        note(self.1, "returned");
    }
}

#[test]
fn cancel_now_works_while_the_caller_panics() {
    let mut rig = Rig::new();
    rig.spawn(|cx| panic_after(Closer(crowd(cx), cx).1, 1, "boom"));
    rig.steps(3);
    assert_eq!(rig.log(), "~inner ~outer returned@3");
    assert_eq!(reported(&rig), ["it panicked: boom"]);
}

#[test]
fn cancel_now_works_while_the_caller_is_cancelled() {
    let mut rig = Rig::new();
    let caller = rig.spawn(|cx| forever(Closer(crowd(cx), cx).1));
    rig.steps(2);
    caller.cancel();
    rig.step();
    assert_eq!(rig.log(), "~inner ~outer returned@3");
}

#[test]
fn cancel_now_on_the_callers_own_group_stops_it_at_its_next_wait() {
    let mut rig = Rig::new();
    let group = rig.root().child("group");
    rig.spawn_with(&group, |cx| hold(cx, "peer"));
    rig.spawn_with(&group, |cx| {
        let arm = |cx: &mut Cx<World>| {
            cx.cancel_now(&cx.group());
            note(cx, "returned");
            hold(cx, "arm");
        };
        tidy(cx, "parent", |cx| cx.all(|cx| hold(cx, "sibling"), arm));
    });
    rig.step();
    assert_eq!(rig.log(), "~peer ~sibling returned@1 ~arm ~parent");
}

#[test]
fn a_group_of_another_scheduler_is_refused() {
    let (rig, other) = (Rig::new(), Rig::new());
    let text = panic_text(|| rig.spawn_with(&other.root().child("stray"), forever));
    assert!(text.contains("\"stray\" here: it belongs to another scheduler"), "{text}");
}
