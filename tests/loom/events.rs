//! Emitters, subscriptions and latches.

use std::sync::Arc;
use std::sync::mpsc::channel;

use loom::thread::JoinHandle;
use sinew::{Emitter, Error, Latch};

use crate::model::{Drops, Game, check, outcomes, thread};

fn fire<T: Clone + Send + 'static>(emitter: &Emitter<T>, payload: T) -> JoinHandle<()> {
    let emitter = emitter.clone();
    thread(move || emitter.fire(payload))
}

#[test]
fn a_wait_gets_a_firing_exactly_if_it_began_first() {
    let results = outcomes(|| {
        let (mut game, hit) = (Game::new(), Emitter::new());
        let hit_me = hit.clone();
        let waiter = game.spawn(move |cx| cx.wait_for(hit_me));
        game.race([fire(&hit, 1)]);
        let still_waiting = hit.has_listeners();
        hit.fire(2);
        game.step();
        (still_waiting, waiter.take().expect("it was woken").unwrap())
    });
    assert_eq!(results, [(false, 1), (true, 2)]);
}

#[test]
fn two_waiters_get_the_same_one_of_two_racing_firings() {
    let logs = outcomes(|| {
        let (mut game, hit) = (Game::new(), Emitter::new());
        for hit in [hit.clone(), hit.clone()] {
            game.spawn(move |cx| {
                let damage = cx.wait_for(hit);
                cx.world().push(damage);
            });
        }
        game.step();
        let other = fire(&hit, 1);
        hit.fire(2);
        game.race([other]);
        game.log
    });
    assert_eq!(logs, [[1, 1], [2, 2]]);
}

#[test]
fn a_waiter_cancelled_during_a_firing_costs_the_next_nothing_and_keeps_no_payload() {
    check(|| {
        let (mut game, hit, drops) = (Game::new(), Emitter::new(), Drops::default());
        let [cancelled, next] =
            [hit.clone(), hit.clone()].map(|hit| game.spawn(move |cx| drop(cx.wait_for(hit))));
        game.step();
        cancelled.cancel();
        game.race([fire(&hit, Arc::new(drops.probe()))]);
        assert_eq!((next.take(), drops.count(), hit.has_listeners()), (Some(Ok(())), 1, false));
    });
}

#[test]
fn listeners_hear_racing_firings_once_each_and_in_one_order() {
    let logs = outcomes(|| {
        let (hit, (tell, told)) = (Emitter::new(), channel());
        for tell in [tell.clone(), tell] {
            hit.listen(move |&number| tell.send(number).unwrap());
        }
        let other = fire(&hit, 1);
        hit.fire(2);
        other.join().unwrap();
        told.try_iter().collect::<Vec<_>>()
    });
    assert_eq!(logs, [[1, 1, 2, 2], [2, 2, 1, 1]]);
}

#[test]
fn a_listener_removed_during_another_threads_firing_stays_removed() {
    let logs = outcomes(|| {
        let (hit, (tell, told)) = (Emitter::new(), channel());
        let id = hit.listen(move |&number| tell.send(number).unwrap());
        let other = fire(&hit, 1);
        assert!(hit.remove_listener(id));
        other.join().unwrap();
        hit.fire(2);
        told.try_iter().collect::<Vec<_>>()
    });
    assert_eq!(logs, [vec![], vec![1]]);
}

#[test]
fn a_firing_stops_a_body_under_cancel_on_exactly_if_the_body_began_first() {
    let results = outcomes(|| {
        let (mut game, stop) = (Game::new(), Emitter::new());
        let stop_me = stop.clone();
        let fiber = game.spawn(move |cx| cx.cancel_on(&stop_me, |cx| cx.wait_frames(9)));
        game.race([fire(&stop, ())]);
        (fiber.is_finished(), stop.has_listeners())
    });
    assert_eq!(results, [(false, true), (true, false)]);
}

#[test]
fn a_subscription_gives_every_firing_and_then_the_end() {
    check(|| {
        let (mut game, hit) = (Game::new(), Emitter::new());
        let hits = hit.subscribe();
        let reader = game.spawn(move |cx| [(); 3].map(|()| cx.wait_for(&hits)));
        game.race([thread(move || (1..=2).for_each(|number| hit.fire(number)))]);
        assert_eq!(reader.take(), Some(Ok([Ok(1), Ok(2), Err(Error::Abandoned)])));
    });
}

#[test]
fn a_subscription_dropped_during_a_firing_keeps_no_payload() {
    check(|| {
        let (hit, drops) = (Emitter::new(), Drops::default());
        let hits = hit.subscribe();
        let other = fire(&hit, Arc::new(drops.probe()));
        drop(hits);
        other.join().unwrap();
        assert_eq!((drops.count(), hit.has_listeners()), (1, false));
    });
}

#[test]
fn of_two_threads_that_fire_a_latch_one_wins_and_the_waiter_gets_its_value() {
    let results = outcomes(|| {
        let (mut game, loaded) = (Game::new(), Latch::new());
        let rivals = [(1, loaded.clone()), (2, loaded.clone())];
        let waiter = game.spawn(move |cx| cx.wait_for(loaded));
        let rivals = rivals.map(|(number, loaded)| thread(move || loaded.fire(number)));
        game.step();
        let won = rivals.map(|rival| rival.join().unwrap());
        game.step();
        (waiter.take().expect("it was woken").unwrap(), won)
    });
    assert_eq!(results, [(1, [true, false]), (2, [false, true])]);
}
