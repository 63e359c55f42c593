//! Handles, watches and guards.

use sinew::Error;

use crate::rig::{Rig, note};

#[test]
fn a_result_can_be_taken_once_after_the_end() {
    let mut rig = Rig::new();
    let handle = rig.spawn(|_| "loot".to_owned());
    assert_eq!((handle.is_finished(), handle.take()), (false, None));
    rig.step();
    assert_eq!(handle.take(), Some(Ok("loot".to_owned())));
    assert_eq!((handle.is_finished(), handle.take()), (true, None));
}

#[test]
fn captures_drop_when_the_fiber_ends_though_its_handle_lives() {
    let mut rig = Rig::new();
    let probe = rig.drop_probe();
    let handle = rig.spawn(move |_| size_of_val(&probe));
    rig.step();
    assert_eq!((rig.drops(), handle.is_finished()), (1, true));
}

#[test]
fn an_old_handle_keeps_its_result_and_cannot_touch_later_fibers() {
    let mut rig = Rig::new();
    let old = rig.spawn(|_| 1);
    rig.step();
    (0..10).for_each(|_| drop(rig.spawn(|cx| cx.wait_frames(9))));
    old.cancel();
    rig.step();
    assert_eq!((old.take(), rig.len()), (Some(Ok(1)), 10));
}

#[test]
fn a_result_that_nobody_takes_drops_with_the_handle() {
    let mut rig = Rig::new();
    let probe = rig.drop_probe();
    let handle = rig.spawn(|_| probe);
    rig.step();
    assert_eq!(rig.drops(), 0);
    drop(handle);
    assert_eq!(rig.drops(), 1);
}

#[test]
fn dropping_a_handle_lets_the_fiber_run_on() {
    let mut rig = Rig::new();
    let handle = rig.spawn(|cx| {
        cx.next_frame();
        note(cx, "done");
    });
    rig.step();
    drop(handle);
    rig.step();
    assert_eq!(rig.log(), "done@2");
}

#[test]
fn waiting_for_a_child_of_three_tenths_takes_three_tenths() {
    let mut rig = Rig::new();
    rig.spawn(|cx| {
        let child = cx.spawn(|cx| {
            cx.wait_seconds(0.3);
            "back"
        });
        let word = cx.wait_for(child).unwrap();
        note(cx, word);
    });
    rig.run_out();
    assert_eq!(rig.log(), "back@19");
}

#[test]
fn waiting_for_a_fiber_that_has_ended_returns_at_once() {
    let mut rig = Rig::new();
    let early = rig.spawn(|_| "early");
    rig.spawn(|cx| cx.wait_for(early).map(|word| note(cx, word)));
    rig.spawn(|cx| note(cx, "next"));
    rig.step();
    assert_eq!(rig.log(), "early@1 next@1");
}

#[test]
fn a_second_wait_for_a_value_finds_it_taken() {
    let mut rig = Rig::new();
    let child = rig.spawn(|_| 7);
    let waiter = rig.spawn(move |cx| [cx.wait_for(&child), cx.wait_for(&child)]);
    rig.step();
    assert_eq!(waiter.take(), Some(Ok([Ok(7), Err(Error::Taken)])));
}

#[test]
fn several_fibers_can_wait_for_one_end_and_leave_the_value() {
    let mut rig = Rig::new();
    let boss = rig.spawn(|cx| {
        cx.wait_frames(2);
        "gold"
    });
    for name in ["a", "b", "c"] {
        let watch = boss.watch();
        rig.spawn(move |cx| cx.wait_for(&watch).map(|()| note(cx, name)));
    }
    rig.run_out();
    assert_eq!((rig.log().as_str(), boss.take()), ("a@3 b@3 c@3", Some(Ok("gold"))));
}

#[test]
fn a_watch_can_cancel_and_every_waiter_hears_of_it() {
    let mut rig = Rig::new();
    let sleeper = rig.spawn(|cx| cx.wait_seconds(9.0));
    let (watch, other) = (sleeper.watch(), sleeper.watch());
    let waiters = [rig.spawn(|cx| cx.wait_for(sleeper)), rig.spawn(|cx| cx.wait_for(other))];
    rig.step();
    watch.cancel();
    rig.step();
    assert!(watch.is_finished());
    assert!(waiters.iter().all(|waiter| waiter.take() == Some(Ok(Err(Error::Cancelled)))));
}

#[test]
fn a_guard_cancels_its_fiber_when_dropped_on_any_thread() {
    let mut rig = Rig::new();
    let [here, there] = [(); 2].map(|()| rig.spawn(|cx| cx.wait_seconds(9.0)).cancel_on_drop());
    rig.step();
    assert_eq!(rig.len(), 2);
    drop(here);
    rig.step();
    assert_eq!(rig.len(), 1);
    std::thread::spawn(|| drop(there)).join().unwrap();
    rig.step();
    assert_eq!(rig.len(), 0);
}

#[test]
fn the_guard_of_a_fiber_that_has_ended_cancels_no_other() {
    let mut rig = Rig::new();
    let guard = rig.spawn(|_| ()).cancel_on_drop();
    rig.step();
    rig.spawn(|cx| cx.wait_frames(9));
    drop(guard);
    rig.step();
    assert_eq!(rig.len(), 1);
}
