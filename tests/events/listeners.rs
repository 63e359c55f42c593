//! Closures that hear an emitter.

use std::sync::{Arc, OnceLock};

use sinew::{Emitter, Error};

use crate::fixture::Heard;
use crate::rig::{OnDrop, Rig, panic_text};

fn setup() -> (Emitter<u32>, Heard) {
    Default::default()
}

#[test]
fn listeners_are_called_during_the_firing_oldest_first() {
    let (hit, heard) = setup();
    for name in ["a", "b", "c"] {
        hit.listen(heard.ear(name));
    }
    hit.fire(1);
    assert_eq!(heard.take(), "a1 b1 c1");
}

#[test]
fn one_function_added_twice_and_fired_twice_is_called_four_times() {
    let (hit, heard) = setup();
    let ear = heard.ear("a");
    hit.listen(ear.clone());
    hit.listen(ear);
    (1..=2).for_each(|n| hit.fire(n));
    assert_eq!(heard.take(), "a1 a1 a2 a2");
}

#[test]
fn one_that_listens_once_added_twice_and_fired_twice_is_called_twice() {
    let (hit, heard) = setup();
    let ear = heard.ear("a");
    hit.listen_once(ear.clone());
    hit.listen_once(ear);
    (1..=2).for_each(|n| hit.fire(n));
    assert_eq!((heard.take(), hit.has_listeners()), ("a1 a1".into(), false));
}

#[test]
fn listen_while_hears_the_firing_that_ends_it_and_no_more() {
    let (hit, heard) = setup();
    let ear = heard.ear("a");
    hit.listen_while(move |n| {
        ear(n);
        *n < 2
    });
    (1..=3).for_each(|n| hit.fire(n));
    assert_eq!(heard.take(), "a1 a2");
}

#[test]
fn a_listener_is_removed_once() {
    let (hit, heard) = setup();
    let [a, _] = ["a", "b"].map(|name| hit.listen(heard.ear(name)));
    assert_eq!([hit.remove_listener(a), hit.remove_listener(a)], [true, false]);
    hit.fire(1);
    assert_eq!(heard.take(), "b1");
}

#[test]
fn an_id_from_another_emitter_removes_nothing() {
    let ((hit, heard), other) = (setup(), Emitter::<()>::new());
    hit.listen(heard.ear("a"));
    assert!(!hit.remove_listener(other.listen(|()| ())));
    hit.fire(1);
    assert_eq!(heard.take(), "a1");
}

#[test]
fn a_listener_can_remove_itself_by_its_id() {
    let (hit, heard) = setup();
    let id = Arc::new(OnceLock::new());
    let (inner, own_id, log) = (hit.clone(), id.clone(), heard.clone());
    id.get_or_init(|| hit.listen(move |_| log.say(inner.remove_listener(*own_id.wait()))));
    hit.listen(heard.ear("b"));
    (1..=2).for_each(|n| hit.fire(n));
    assert_eq!(heard.take(), "true b1 b2");
}

#[test]
fn a_listener_removed_during_a_firing_is_not_called() {
    let (hit, heard) = setup();
    let id = Arc::new(OnceLock::new());
    let (inner, victim) = (hit.clone(), id.clone());
    hit.listen_once(move |_| assert!(inner.remove_listener(*victim.wait())));
    id.get_or_init(|| hit.listen(heard.ear("victim")));
    hit.listen(heard.ear("c"));
    hit.fire(1);
    assert_eq!(heard.take(), "c1");
}

#[test]
fn a_listener_added_during_a_firing_misses_it() {
    let (hit, heard) = setup();
    let (inner, late) = (hit.clone(), heard.ear("late"));
    hit.listen_once(move |_| _ = inner.listen(late));
    hit.listen(heard.ear("b"));
    (1..=2).for_each(|n| hit.fire(n));
    assert_eq!(heard.take(), "b1 b2 late2");
}

#[test]
fn a_firing_within_a_firing_is_delivered_after_it() {
    let (hit, heard) = setup();
    let inner = hit.clone();
    hit.listen(heard.ear("a"));
    hit.listen_once(move |_| (2..=3).for_each(|n| inner.fire(n)));
    hit.listen(heard.ear("c"));
    hit.fire(1);
    assert_eq!((heard.take(), hit.firings()), ("a1 c1 a2 c2 a3 c3".into(), 3));
}

#[test]
fn a_listener_misses_a_firing_that_was_made_before_it_but_not_yet_delivered() {
    let (hit, heard) = setup();
    let (inner, late) = (hit.clone(), heard.ear("late"));
    hit.listen_once(move |_| {
        inner.fire(2);
        inner.listen(late);
        inner.fire(3);
    });
    hit.fire(1);
    assert_eq!(heard.take(), "late3");
}

#[test]
fn a_long_chain_of_firings_within_firings_takes_no_stack() {
    let (mut rig, hit) = (Rig::new(), Emitter::<u32>::new());
    let inner = hit.clone();
    hit.listen_while(move |&left| left.checked_sub(1).map(|left| inner.fire(left)).is_some());
    let fiber = rig.spawn(move |_| {
        hit.fire(9_999);
        hit.firings()
    });
    rig.step();
    assert_eq!(fiber.take(), Some(Ok(10_000)));
}

#[test]
fn clearing_removes_listeners_and_keeps_waiters_and_subscriptions() {
    let (mut rig, (hit, heard)) = (Rig::new(), setup());
    let hits = hit.subscribe();
    hit.listen(heard.ear("a"));
    rig.waiter("waiter", hit.clone());
    rig.step();
    hit.clear_listeners();
    hit.fire(1);
    rig.step();
    assert_eq!((heard.take(), rig.log(), hits.take()), ("".into(), "waiter:1@2".into(), Some(1)));
}

#[test]
fn clearing_during_a_firing_stops_the_rest() {
    let (hit, heard) = setup();
    let inner = hit.clone();
    hit.listen(heard.ear("a"));
    hit.listen(move |_| inner.clear_listeners());
    hit.listen(heard.ear("c"));
    hit.fire(1);
    assert_eq!((heard.take(), hit.has_listeners()), ("a1".into(), false));
}

#[test]
fn a_listener_is_dropped_when_removed_spent_cleared_or_left_without_an_emitter() {
    let (rig, hit) = (Rig::new(), Emitter::<()>::new());
    let holder = || {
        let probe = rig.drop_probe();
        move |_: &()| _ = &probe
    };
    hit.remove_listener(hit.listen(holder()));
    assert_eq!(rig.drops(), 1);
    hit.listen_once(holder());
    hit.fire(());
    assert_eq!(rig.drops(), 2);
    hit.listen(holder());
    hit.clear_listeners();
    assert_eq!(rig.drops(), 3);
    hit.listen(holder());
    drop(hit);
    assert_eq!(rig.drops(), 4);
}

#[test]
fn the_destructor_of_a_removed_listener_may_fire() {
    let (hit, heard) = setup();
    let inner = hit.clone();
    let farewell = OnDrop(move || inner.fire(9));
    let id = hit.listen(move |_| _ = &farewell);
    hit.listen(heard.ear("b"));
    hit.remove_listener(id);
    assert_eq!(heard.take(), "b9");
}

#[test]
fn a_listener_that_panics_is_removed_and_the_rest_are_called_first() {
    let (hit, heard) = setup();
    hit.listen(|_| panic!("first"));
    hit.listen(|_| panic!("second"));
    hit.listen(heard.ear("c"));
    assert_eq!(panic_text(|| hit.fire(1)), "first");
    hit.fire(2);
    assert_eq!(heard.take(), "c1 c2");
}

#[test]
fn a_listeners_panic_ends_the_fiber_that_fired_and_not_the_waiters() {
    let (mut rig, hit) = (Rig::new(), Emitter::new());
    hit.listen(|_| panic!("deaf"));
    rig.waiter("waiter", hit.clone());
    rig.spawn_with("firer", move |_| hit.fire(1));
    rig.step();
    let [failure] = &rig.failures()[..] else { panic!("one fiber fails") };
    assert!(matches!(failure.error(), Error::Panicked(panic) if panic.message() == "deaf"));
    assert_eq!((failure.name(), rig.log()), (Some("firer"), "waiter:1@1".into()));
}

#[test]
fn a_listener_reaches_the_world_through_a_spawner() {
    let (mut rig, hit) = (Rig::new(), Emitter::new());
    let spawner = rig.spawner();
    hit.listen(move |&damage| spawner.spawn(move |cx| cx.world().count += damage));
    rig.spawn(move |_| [3, 4].map(|damage| hit.fire(damage)));
    rig.step();
    assert_eq!(rig.world.count, 7);
}
