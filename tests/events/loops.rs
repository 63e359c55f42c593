//! A fiber that waits on an emitter again hears what came between its waking and its turn.

use std::sync::Arc;

use sinew::wait::{first, forever, frames, seconds};
use sinew::{Cx, Either, Emitter, Group, Reaction};

use crate::fixture::elsewhere;
use crate::rig::{Rig, World, note};

type Coin = Emitter<i64>;

/// A rig with one fiber, in `group`, that adds up what `hear` gives.
fn collecting(hear: fn(&mut Cx<World>, &Coin) -> i64) -> (Rig, Coin, Group) {
    let mut rig = Rig::new();
    rig.expect_to_be_outlived();
    let coin = Coin::new();
    let group = rig.root().child("collector");
    let heard = coin.clone();
    rig.spawn_with(&group, move |cx| {
        loop {
            let value = hear(cx, &heard);
            cx.world().count += value;
        }
    });
    rig.step();
    (rig, coin, group)
}

fn plainly(cx: &mut Cx<World>, coin: &Coin) -> i64 {
    cx.wait_for(coin)
}

fn in_a_race(cx: &mut Cx<World>, coin: &Coin) -> i64 {
    or_zero(cx.race(|cx| cx.wait_for(coin), |cx| cx.wait_seconds(9.0)))
}

fn or_zero(winner: Either<i64, ()>) -> i64 {
    if let Either::Left(value) = winner { value } else { 0 }
}

const WAYS_TO_HEAR: [fn(&mut Cx<World>, &Coin) -> i64; 8] = [
    plainly,
    in_a_race,
    |cx, coin| cx.wait_for(coin.clone()),
    |cx, coin| or_zero(cx.wait_for(first(coin, seconds(9.0)))),
    |cx, coin| cx.timeout(9.0, |cx| cx.wait_for(coin)).unwrap(),
    |cx, coin| cx.race_each([9.0, 0.0], |cx, delay| in_a_race_after(cx, coin, delay)).unwrap().1,
    |cx, coin| {
        cx.interruptible(&Coin::new(), |cx| cx.wait_for(coin), |_, _| Reaction::Resume).unwrap()
    },
    |cx, coin| {
        cx.wait_until(|_| true);
        cx.wait_for(coin)
    },
];

fn in_a_race_after(cx: &mut Cx<World>, coin: &Coin, delay: f64) -> i64 {
    if delay > 0.0 {
        cx.wait_seconds(delay);
    }
    in_a_race(cx, coin)
}

fn fire_all(coin: &Coin, values: impl IntoIterator<Item = i64>) {
    values.into_iter().for_each(|value| coin.fire(value));
}

#[test]
fn every_way_to_wait_hears_three_firings_in_one_frame() {
    for (way, hear) in WAYS_TO_HEAR.into_iter().enumerate() {
        let (mut rig, coin, _) = collecting(hear);
        for total in [60, 120] {
            fire_all(&coin, [10, 20, 30]);
            rig.step();
            assert_eq!(rig.world.count, total, "way {way}");
        }
    }
}

#[test]
fn firings_come_in_order_to_each_of_several_loops() {
    let (mut rig, coin) = (Rig::new(), Coin::new());
    for name in ["a", "b"] {
        let coin = coin.clone();
        rig.spawn(move |cx| {
            loop {
                let value = cx.wait_for(&coin);
                cx.world().say(format!("{name}{value}"));
            }
        });
    }
    rig.spawn(move |_| fire_all(&coin, [1, 2, 3]));
    rig.step();
    assert_eq!(rig.log(), "a1 a2 a3 b1 b2 b3");
}

#[test]
fn the_loser_of_a_first_or_a_race_is_heard_next() {
    type Choose = fn(&mut Cx<World>, &Coin, &Coin) -> Either<i64, i64>;
    let ways: [Choose; 2] = [
        |cx, left, right| cx.wait_for(first(left, right)),
        |cx, left, right| cx.race(|cx| cx.wait_for(left), |cx| cx.wait_for(right)),
    ];
    for choose in ways {
        let (mut rig, [gold, gems]) = (Rig::new(), [Coin::new(), Coin::new()]);
        let heard = [gold.clone(), gems.clone()];
        rig.spawn(move |cx| {
            loop {
                let (Either::Left(value) | Either::Right(value)) = choose(cx, &heard[0], &heard[1]);
                cx.world().say(value);
            }
        });
        rig.step();
        fire_all(&gems, [3, 4]);
        fire_all(&gold, [1, 2]);
        rig.steps(2);
        assert_eq!(rig.log(), "1 2 3 4");
    }
}

#[test]
fn a_firing_between_an_arms_end_and_its_callers_turn_is_heard() {
    let (mut rig, coin, _) = collecting(in_a_race);
    let echo = coin.clone();
    rig.spawn(move |cx| {
        cx.wait_for(&echo);
        echo.fire(5);
    });
    rig.step();
    coin.fire(10);
    rig.step();
    assert_eq!(rig.world.count, 15);
}

#[test]
fn a_fiber_does_not_hear_its_own_firing() {
    fn echoing(cx: &mut Cx<World>, coin: &Coin) -> i64 {
        let value = cx.wait_for(coin);
        coin.fire(1000);
        value
    }
    let in_an_arm = |cx: &mut Cx<World>, coin: &Coin| {
        or_zero(cx.race(|cx| echoing(cx, coin), |cx| cx.wait_for(forever())))
    };
    for hear in [echoing, in_an_arm] {
        let (mut rig, coin, _) = collecting(hear);
        fire_all(&coin, [10, 20, 30]);
        rig.steps(3);
        assert_eq!(rig.world.count, 60);
    }
}

#[test]
fn a_loop_with_a_cooldown_ignores_what_came_before_that_ended() {
    let (mut rig, coin, _) = collecting(|cx, coin| {
        cx.wait_for(frames(2));
        cx.wait_for(coin)
    });
    rig.steps(2);
    for _ in 0..3 {
        fire_all(&coin, [10, 20, 30]);
        rig.step();
    }
    rig.steps(5);
    assert_eq!(rig.world.count, 10);
}

#[test]
fn an_arm_that_ends_long_before_its_caller_leaves_it_nothing() {
    let (mut rig, coin, _) =
        collecting(|cx, coin| cx.all(|cx| cx.wait_for(coin), |cx| cx.wait_frames(3)).0);
    fire_all(&coin, [10, 20, 30]);
    rig.steps(10);
    assert_eq!(rig.world.count, 10);
}

#[test]
fn of_the_firings_during_a_pause_only_the_first_is_kept() {
    for hear in WAYS_TO_HEAR {
        let (mut rig, coin, group) = collecting(hear);
        let pause = group.pause();
        for _ in 0..100 {
            fire_all(&coin, [1, 1000]);
            rig.step();
        }
        drop(pause);
        fire_all(&coin, [10, 20]);
        rig.steps(2);
        assert_eq!(rig.world.count, 31);
    }
}

#[test]
fn firings_that_came_before_a_pause_are_heard_after_it() {
    let (mut rig, coin, group) = collecting(plainly);
    fire_all(&coin, [10, 20, 30]);
    let pause = group.pause();
    for _ in 0..100 {
        rig.step();
        coin.fire(1000);
    }
    drop(pause);
    rig.steps(2);
    assert_eq!(rig.world.count, 60);
}

/// Fires three clones of a token, and gives it.
fn fire_tokens(emitter: &Emitter<Arc<()>>) -> Arc<()> {
    let token = Arc::new(());
    (0..3).for_each(|_| emitter.fire(token.clone()));
    token
}

#[test]
fn no_firing_is_held_past_the_next_suspension() {
    let next_waits: [fn(&mut Cx<World>); 6] = [
        |cx| cx.next_frame(),
        |cx| cx.wait_seconds(9.0),
        |cx| cx.wait_until(|_| false),
        |cx| cx.wait_for(Emitter::new()),
        |cx| _ = cx.race(|cx| cx.next_frame(), |cx| cx.next_frame()),
        |_| (),
    ];
    for next_wait in next_waits {
        let (mut rig, emitter) = (Rig::new(), Emitter::new());
        let heard = emitter.clone();
        rig.spawn(move |cx| {
            cx.wait_for(&heard);
            next_wait(cx);
        });
        rig.step();
        let token = fire_tokens(&emitter);
        rig.step();
        assert_eq!(Arc::strong_count(&token), 1);
    }
}

#[test]
fn a_paused_fiber_holds_none_of_the_firings_that_others_go_on_hearing() {
    let (mut rig, emitter) = (Rig::new(), Emitter::new());
    let paused = rig.root().child("paused");
    for group in [&paused, rig.root()] {
        let heard = emitter.clone();
        rig.spawn_with(group, move |cx| {
            loop {
                cx.wait_for(&heard);
            }
        });
    }
    rig.step();
    let _pause = paused.pause();
    let tokens = [(); 3].map(|()| {
        let token = fire_tokens(&emitter);
        rig.step();
        token
    });
    assert_eq!(tokens.each_ref().map(Arc::strong_count), [2, 1, 1]);
}

#[test]
fn what_another_thread_fires_during_the_turn_is_heard_in_the_next_frame() {
    let (mut rig, coin, _) = collecting(|cx, coin| {
        let value = cx.wait_for(coin);
        note(cx, value);
        if value == 1 {
            coin.fire(99);
            elsewhere(|| fire_all(coin, [3, 4]));
            coin.fire(99);
        }
        value
    });
    fire_all(&coin, [1, 2]);
    rig.steps(3);
    assert_eq!(rig.log(), "1@2 2@2 3@3 4@3");
}

#[test]
fn loops_that_answer_each_firing_with_two_meet_the_resume_limit() {
    let (mut rig, [ping, pong]) = (Rig::new(), [Coin::new(), Coin::new()]);
    rig.set_resume_limit(1000);
    for (heard, answer) in [(ping.clone(), pong.clone()), (pong, ping.clone())] {
        rig.spawn(move |cx| {
            loop {
                cx.wait_for(&heard);
                cx.world().count += 1;
                fire_all(&answer, [0, 0]);
            }
        });
    }
    rig.step();
    ping.fire(0);
    rig.step();
    assert!(rig.world.count <= 1001, "{} turns", rig.world.count);
    let [runaway] = &rig.failures()[..] else { panic!("one phase ran away") };
    assert!(runaway.to_string().contains("set_resume_limit"));
}
