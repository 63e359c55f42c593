//! Buffered firings.

use std::rc::Rc;
use std::sync::Arc;

use sinew::wait::first;
use sinew::{Either, Emitter, Error, Subscription};

use crate::fixture::elsewhere;
use crate::rig::{Rig, note};

/// Spawns a fiber that logs each firing and rests for `frames`, until the end.
fn read(rig: &Rig, hits: Subscription<u32>, frames: u32) {
    rig.spawn(move |cx| {
        loop {
            match cx.wait_for(&hits) {
                Ok(damage) => note(cx, damage),
                Err(error) => return note(cx, format!("{error:?}")),
            }
            cx.wait_frames(frames);
        }
    });
}

#[test]
fn three_firings_in_a_frame_are_all_read_in_that_frame() {
    let (mut rig, hit) = (Rig::new(), Emitter::new());
    read(&rig, hit.subscribe(), 0);
    rig.step();
    (1..=3).for_each(|damage| hit.fire(damage));
    rig.step();
    assert_eq!(rig.log(), "1@2 2@2 3@2");
}

#[test]
fn a_busy_fiber_misses_nothing() {
    let (mut rig, hit) = (Rig::new(), Emitter::new());
    read(&rig, hit.subscribe(), 3);
    for damage in 1..=3 {
        hit.fire(damage);
        rig.step();
    }
    rig.steps(9);
    assert_eq!(rig.log(), "1@1 2@4 3@7");
}

#[test]
fn each_subscription_keeps_the_firings_after_its_own_start() {
    let hit = Emitter::new();
    hit.fire(1);
    let early = hit.subscribe();
    hit.fire(2);
    let late = hit.subscribe();
    hit.fire(3);
    assert_eq!(format!("{early:?}"), "Subscription { unread: 2 }");
    assert_eq!([early.take(), early.take(), early.take()], [Some(2), Some(3), None]);
    assert_eq!([late.take(), late.take()], [Some(3), None]);
}

#[test]
fn the_waiter_is_told_when_the_last_emitter_is_dropped() {
    let (mut rig, hit) = (Rig::new(), Emitter::new());
    let last = hit.clone();
    read(&rig, hit.subscribe(), 0);
    rig.step();
    drop(hit);
    rig.step();
    drop(last);
    rig.step();
    assert_eq!(rig.log(), "Abandoned@3");
}

#[test]
fn unread_firings_come_before_the_end() {
    let (mut rig, hit) = (Rig::new(), Emitter::new());
    read(&rig, hit.subscribe(), 1);
    rig.step();
    elsewhere(move || (1..=2).for_each(|damage| hit.fire(damage)));
    rig.run_out();
    assert_eq!(rig.log(), "1@2 2@3 Abandoned@4");
}

#[test]
fn dropping_it_unsubscribes_and_drops_what_is_unread() {
    let (hit, payload) = (Emitter::new(), Arc::new(()));
    let hits = hit.subscribe();
    hit.fire(payload.clone());
    assert_eq!((hit.has_listeners(), Arc::strong_count(&payload)), (true, 2));
    drop(hits);
    assert_eq!((hit.has_listeners(), Arc::strong_count(&payload)), (false, 1));
}

#[test]
fn cancelling_its_reader_unsubscribes() {
    let (mut rig, hit) = (Rig::new(), Emitter::new());
    read(&rig, hit.subscribe(), 0);
    rig.step();
    rig.root().cancel();
    rig.step();
    assert!(!hit.has_listeners());
}

#[test]
fn a_wait_that_loses_takes_nothing() {
    let (mut rig, hit, alarm) = (Rig::new(), Emitter::new(), Emitter::new());
    let (hits, alarm_me) = (hit.subscribe(), alarm.clone());
    let reader = rig.spawn(move |cx| (cx.wait_for(first(alarm_me, &hits)), hits.take()));
    rig.step();
    hit.fire(1);
    alarm.fire(());
    rig.step();
    assert_eq!(reader.take(), Some(Ok((Either::Left(()), Some(1)))));
}

#[test]
fn a_wait_that_timed_out_can_be_made_again() {
    let (mut rig, hit) = (Rig::new(), Emitter::new());
    let hits = hit.subscribe();
    let reader = rig.spawn(move |cx| [0.5, 9.0].map(|s| cx.timeout(s, |cx| cx.wait_for(&hits))));
    rig.steps(60);
    hit.fire(1);
    rig.step();
    assert_eq!(reader.take(), Some(Ok([Err(Error::TimedOut), Ok(Ok(1))])));
}

#[test]
fn fibers_that_share_one_get_a_firing_each_oldest_first() {
    let (mut rig, order) = (Rig::new(), Emitter::new());
    let orders = Rc::new(order.subscribe());
    let cooks = [(); 3].map(|()| {
        let orders = orders.clone();
        rig.spawn(move |cx| (cx.wait_for(&*orders).unwrap(), cx.frame()))
    });
    rig.step();
    for dish in ['a', 'b', 'c'] {
        order.fire(dish);
        rig.step();
    }
    assert_eq!(cooks.map(|cook| cook.take().unwrap().unwrap()), [('a', 2), ('b', 3), ('c', 4)]);
}

/// Spawns a fiber in `group` that takes one value.
fn taker(rig: &Rig, group: &sinew::Group, name: &'static str, values: &Rc<Subscription<u32>>) {
    let values = values.clone();
    rig.spawn_with(group, move |cx| {
        let value = cx.wait_for(&*values).unwrap();
        cx.world().say(format!("{name}{value}"));
    });
}

#[test]
fn a_firing_wakes_one_of_the_fibers_that_share_a_subscription() {
    let (mut rig, orders) = (Rig::new(), Emitter::new());
    let values = Rc::new(orders.subscribe());
    ["a", "b", "c"].into_iter().for_each(|name| taker(&rig, rig.root(), name, &values));
    rig.step();
    for order in 1..=3 {
        orders.fire(order);
        rig.step();
        assert_eq!(rig.stats().resumed(), 1);
    }
    assert_eq!(rig.log(), "a1 b2 c3");
}

#[test]
fn a_value_goes_to_the_next_fiber_if_the_first_is_cancelled_or_paused() {
    for (cancels, fires_first) in [(true, true), (false, true), (false, false)] {
        let (mut rig, orders) = (Rig::new(), Emitter::new());
        let values = Rc::new(orders.subscribe());
        let first = rig.root().child("first");
        taker(&rig, &first, "a", &values);
        taker(&rig, rig.root(), "b", &values);
        rig.step();
        fires_first.then(|| orders.fire(1));
        let _pause = first.pause();
        cancels.then(|| first.cancel());
        (!fires_first).then(|| orders.fire(1));
        rig.step();
        assert_eq!(rig.log(), "b1");
    }
}

#[test]
fn a_fiber_whose_value_was_taken_keeps_its_place_in_the_line() {
    let (mut rig, orders) = (Rig::new(), Emitter::new());
    let values = Rc::new(orders.subscribe());
    ["a", "b"].into_iter().for_each(|name| taker(&rig, rig.root(), name, &values));
    rig.step();
    orders.fire(1);
    assert_eq!(values.take(), Some(1));
    rig.step();
    orders.fire(2);
    rig.step();
    assert_eq!(rig.log(), "a2");
}

#[test]
fn heavy_a_value_gets_past_a_long_line_of_paused_fibers() {
    let (mut rig, orders) = (Rig::new(), Emitter::new());
    let values = Rc::new(orders.subscribe());
    let asleep = rig.root().child("asleep");
    (0..20_000).for_each(|_| taker(&rig, &asleep, "a", &values));
    taker(&rig, rig.root(), "b", &values);
    rig.step();
    let _pause = asleep.pause();
    orders.fire(1);
    rig.step();
    assert_eq!(rig.log(), "b1");
}
