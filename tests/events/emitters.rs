//! Fibers that wait for an emitter.

use std::sync::Arc;

use sinew::wait::{first, frames};
use sinew::{Emitter, Phase, Scheduler};

use crate::rig::{Rig, note, panic_text};

#[test]
fn every_waiter_gets_the_payload_oldest_first() {
    let (mut rig, hit) = (Rig::new(), Emitter::new());
    for name in ["a", "b", "c"] {
        rig.waiter(name, hit.clone());
    }
    rig.step();
    hit.fire(7);
    rig.step();
    assert_eq!(rig.log(), "a:7@2 b:7@2 c:7@2");
}

#[test]
fn firing_runs_no_fiber_code_and_the_waiter_resumes_in_the_same_run() {
    let (mut rig, hit) = (Rig::new(), Emitter::new());
    rig.waiter("waiter", hit.clone());
    rig.spawn(move |cx| {
        hit.fire(7);
        note(cx, "fired");
    });
    rig.spawn(|cx| note(cx, "bystander"));
    rig.step();
    assert_eq!(rig.log(), "fired@1 bystander@1 waiter:7@1");
}

#[test]
fn earlier_firings_do_not_end_a_wait() {
    let (mut rig, hit) = (Rig::new(), Emitter::new());
    hit.fire(1);
    rig.waiter("a", hit.clone());
    hit.fire(2);
    rig.steps(3);
    hit.fire(3);
    rig.step();
    assert_eq!(rig.log(), "a:3@4");
}

#[test]
fn a_loop_of_waits_sees_each_of_three_firings_in_a_frame() {
    let (mut rig, hit) = (Rig::new(), Emitter::new());
    let hit_me = hit.clone();
    rig.spawn(move |cx| {
        loop {
            let damage = cx.wait_for(&hit_me);
            note(cx, damage);
        }
    });
    rig.step();
    (1..=3).for_each(|damage| hit.fire(damage));
    rig.steps(2);
    hit.fire(4);
    rig.step();
    assert_eq!(rig.log(), "1@2 2@2 3@2 4@4");
}

#[test]
fn a_waiter_resumes_in_its_own_phase() {
    let (mut rig, hit) = (Rig::new(), Emitter::new());
    rig.waiter("update", hit.clone());
    let hit_me = hit.clone();
    let last = rig.spawn_with(Phase::EndOfFrame, move |cx| {
        cx.wait_for(hit_me);
        (cx.frame(), cx.phase())
    });
    rig.step();
    rig.spawn_with(Phase::Late, move |_| hit.fire(()));
    rig.steps(2);
    assert_eq!(last.take(), Some(Ok((2, Phase::EndOfFrame))));
    assert_eq!(rig.log(), "update:()@3");
}

#[test]
fn a_waiter_costs_no_resume_until_it_fires() {
    let (mut rig, hit) = (Rig::new(), Emitter::<()>::new());
    rig.waiter("a", hit);
    rig.steps(2);
    assert_eq!((rig.len(), rig.stats().resumed()), (1, 0));
}

#[test]
fn an_emitter_kept_in_the_world_is_waited_for_by_a_clone() {
    let (mut scheduler, mut alarm) = (Scheduler::<Emitter<char>>::new(), Emitter::new());
    let guard = scheduler.spawn(|cx| cx.wait_for(cx.peek().clone()));
    scheduler.spawn(|cx| cx.world().fire('!'));
    scheduler.tick(&mut alarm, 0.1);
    assert_eq!(guard.take(), Some(Ok('!')));
}

#[test]
fn firings_are_counted_across_clones_whether_heard_or_not() {
    let hit = Emitter::<()>::default();
    assert_eq!(hit.firings(), 0);
    hit.fire(());
    hit.clone().fire(());
    assert_eq!(hit.firings(), 2);
    assert_eq!(format!("{hit:?}"), "Emitter { firings: 2 }");
}

#[test]
fn a_fiber_counts_as_listening_from_its_wait_to_the_firing() {
    let (mut rig, hit) = (Rig::new(), Emitter::new());
    rig.waiter("a", hit.clone());
    let before = hit.has_listeners();
    rig.step();
    let during = hit.has_listeners();
    hit.fire(());
    assert_eq!([before, during, hit.has_listeners()], [false, true, false]);
}

#[test]
fn a_fiber_whose_owner_dies_is_never_resumed_and_leaves_the_emitter() {
    let (mut rig, lasting) = (Rig::new(), Emitter::new());
    let owner = rig.waiter("orphan", lasting.clone()).cancel_on_drop();
    rig.step();
    drop(owner);
    rig.step();
    assert!(!lasting.has_listeners());
    lasting.fire(());
    rig.step();
    assert_eq!((rig.len(), rig.log()), (0, String::new()));
}

#[test]
fn a_waiter_cancelled_after_the_firing_drops_its_payload_unread() {
    let (mut rig, hit, payload) = (Rig::new(), Emitter::new(), Arc::new(()));
    let waiter = rig.waiter("a", hit.clone());
    rig.step();
    hit.fire(payload.clone());
    assert_eq!(Arc::strong_count(&payload), 2);
    waiter.cancel();
    rig.step();
    assert_eq!((Arc::strong_count(&payload), rig.log()), (1, String::new()));
}

#[test]
fn cancelling_the_first_or_a_middle_waiter_leaves_the_rest_in_order() {
    let (mut rig, hit) = (Rig::new(), Emitter::new());
    let [a, _, c, _] = ["a", "b", "c", "d"].map(|name| rig.waiter(name, hit.clone()));
    rig.step();
    a.cancel();
    c.cancel();
    rig.waiter("e", hit.clone());
    rig.step();
    hit.fire(1);
    rig.step();
    assert_eq!(rig.log(), "b:1@3 d:1@3 e:1@3");
}

#[test]
fn a_wait_that_loses_is_withdrawn() {
    let (mut rig, hit) = (Rig::new(), Emitter::<()>::new());
    rig.waiter("a", first(hit.clone(), frames(2)));
    rig.steps(3);
    assert_eq!(rig.log(), "a:Right(())@3");
    assert!(!hit.has_listeners());
}

#[test]
fn two_emitters_that_end_one_wait_resume_it_once() {
    let (mut rig, left, right) = (Rig::new(), Emitter::new(), Emitter::new());
    let either = first(left.clone(), right.clone());
    let waiter = rig.spawn(move |cx| (cx.wait_for(either), cx.wait_frames(5), cx.frame()));
    rig.step();
    right.fire('r');
    left.fire('l');
    rig.run_out();
    assert_eq!(waiter.take(), Some(Ok((sinew::Either::Left('l'), (), 7))));
}

#[test]
fn a_paused_waiter_keeps_its_firing_for_later() {
    let (mut rig, hit) = (Rig::new(), Emitter::new());
    rig.waiter("a", hit.clone());
    rig.step();
    let pause = rig.root().pause();
    (1..=2).for_each(|damage| hit.fire(damage));
    rig.steps(3);
    drop(pause);
    rig.step();
    assert_eq!(rig.log(), "a:1@5");
}

#[test]
fn one_emitter_wakes_the_fibers_of_two_schedulers() {
    let (mut rigs, hit) = ([Rig::new(), Rig::new()], Emitter::new());
    for (rig, name) in rigs.iter_mut().zip(["a", "b"]) {
        rig.waiter(name, hit.clone());
        rig.step();
    }
    hit.fire(1);
    rigs.iter_mut().for_each(Rig::step);
    assert_eq!(rigs.each_mut().map(Rig::log), ["a:1@2", "b:1@2"]);
}

#[test]
fn dropping_the_scheduler_withdraws_its_waiters() {
    let (mut scheduler, hit) = (Scheduler::<()>::new(), Emitter::<()>::new());
    let hit_me = hit.clone();
    scheduler.spawn(move |cx| cx.wait_for(hit_me));
    scheduler.tick(&mut (), 0.1);
    drop(scheduler);
    assert!(!hit.has_listeners());
}

#[test]
fn one_firing_wakes_many_waiters_of_two_schedulers_in_order() {
    let hit = Emitter::new();
    let mut schedulers = [(); 2].map(|()| Scheduler::<Vec<usize>>::new());
    let is_in_second = |waiter: &usize| waiter % 7 < 2;
    for waiter in 0..50 {
        let scheduler = &mut schedulers[usize::from(is_in_second(&waiter))];
        let hit = hit.clone();
        scheduler.spawn(move |cx| {
            cx.wait_for(hit);
            cx.world().push(waiter);
        });
        scheduler.tick(&mut Vec::new(), 1.0);
    }
    hit.fire(());
    let [first, second] = schedulers.map(|mut scheduler| {
        let mut woken = Vec::new();
        scheduler.tick(&mut woken, 1.0);
        woken
    });
    assert_eq!((second, first), (0..50).partition(is_in_second));
}

#[test]
fn a_payload_that_fails_to_clone_leaves_the_waiter_for_the_next_firing() {
    #[derive(Debug)]
    struct Brittle(bool);
    impl Clone for Brittle {
        fn clone(&self) -> Self {
            assert!(self.0, "cracked");
            Self(true)
        }
    }
    let (mut rig, hit) = (Rig::new(), Emitter::new());
    rig.waiter("a", hit.clone());
    rig.step();
    assert_eq!(panic_text(|| hit.fire(Brittle(false))), "cracked");
    hit.fire(Brittle(true));
    rig.step();
    assert_eq!(rig.log(), "a:Brittle(true)@2");
}
