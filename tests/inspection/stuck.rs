//! Waits that can never end are marked, and no others.

use std::cell::OnceCell;
use std::rc::Rc;

use sinew::wait::{first, forever, seconds};
use sinew::{Cx, Emitter, Latch, Watch};

use crate::idle;
use crate::rig::{Rig, World};

type Body = fn(&mut Cx<World>);

fn verdicts(rig: &Rig) -> Vec<bool> {
    rig.snapshot().fibers().map(|fiber| fiber.is_stuck()).collect()
}

fn hopeless(cx: &mut Cx<World>) {
    cx.wait_for(Emitter::<()>::new());
}

#[test]
fn waiters_are_stuck_once_theirs_are_the_only_clones() {
    let mut rig = Rig::new();
    let emitter = Emitter::<()>::new();
    let latch = Latch::<()>::new();
    for _ in 0..2 {
        let (emitter, latch) = (emitter.clone(), latch.clone());
        rig.spawn(|cx| cx.wait_for(emitter));
        rig.spawn(|cx| cx.wait_for(latch));
    }
    rig.step();
    assert_eq!(verdicts(&rig), [false; 4]);
    drop(emitter);
    assert_eq!(verdicts(&rig), [true, false, true, false]);
    drop(latch);
    assert_eq!(rig.snapshot().to_string().matches("[stuck: nothing is left").count(), 4);
}

#[test]
#[cfg(not(target_family = "wasm"))]
fn a_borrow_of_the_fibers_own_clone_is_stuck_too() {
    let mut rig = Rig::new();
    let emitter = Emitter::<()>::new();
    let latch = Latch::<()>::new();
    rig.spawn(move |cx| cx.wait_for(&emitter));
    rig.spawn(move |cx| cx.wait_for(&latch));
    rig.step();
    assert_eq!(verdicts(&rig), [true; 2]);
}

#[test]
fn no_wait_that_may_yet_end_is_marked() {
    let bodies: [Body; 7] = [
        idle,
        |cx| cx.wait_for(forever()),
        |cx| _ = cx.timeout(9.0, hopeless),
        |cx| _ = cx.wait_for(first(Emitter::<()>::new(), seconds(9.0))),
        |cx| _ = cx.wait_for(cx.spawn(idle)),
        |cx| {
            let emitter = Emitter::<()>::new();
            cx.all(|cx| cx.wait_for(&emitter), |cx| (cx.wait_seconds(9.0), emitter.fire(())));
        },
        |cx| {
            let shared = Rc::new(Emitter::<()>::new());
            let other = shared.clone();
            cx.spawn_after(9.0, move |_| other.fire(()));
            cx.wait_for(&*shared);
        },
    ];
    for body in bodies {
        let mut rig = Rig::new();
        rig.spawn(body);
        rig.step();
        assert!(!verdicts(&rig).contains(&true), "{}", rig.snapshot());
    }
}

#[test]
fn whoever_waits_only_for_the_stuck_is_stuck() {
    let cases: [(Body, &[bool]); 3] = [
        (|cx| _ = cx.wait_for(cx.spawn(hopeless)), &[true, true]),
        (|cx| _ = cx.race(hopeless, hopeless), &[true, true, true]),
        (|cx| _ = cx.race(hopeless, idle), &[false, true, false]),
    ];
    for (body, expected) in cases {
        let mut rig = Rig::new();
        rig.spawn(body);
        rig.step();
        assert_eq!(verdicts(&rig), expected);
    }
}

#[test]
fn fibers_that_wait_for_each_other_are_stuck_until_one_is_cancelled() {
    let mut rig = Rig::new();
    let last = Rc::new(OnceCell::<Watch>::new());
    let known = last.clone();
    let first = rig.spawn(move |cx| cx.wait_for(known.get().unwrap()));
    let mut watch = first.watch();
    for _ in 0..2 {
        watch = rig.spawn(|cx| cx.wait_for(watch)).watch();
    }
    last.set(watch).unwrap();
    rig.step();
    assert_eq!(
        rig.snapshot().to_string().matches("[stuck: fibers wait for each other]").count(),
        3
    );
    first.cancel();
    assert_eq!(verdicts(&rig), [false; 3]);
}

#[test]
#[cfg(not(target_family = "wasm"))]
fn a_waiter_whose_firing_is_on_its_way_from_another_thread_is_not_stuck() {
    let mut rig = Rig::new();
    let loaded = Emitter::new();
    let own = loaded.clone();
    rig.spawn(|cx| cx.wait_for(own));
    rig.step();
    std::thread::spawn(move || loaded.fire(())).join().unwrap();
    assert_eq!(verdicts(&rig), [false]);
}
