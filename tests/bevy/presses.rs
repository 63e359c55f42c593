//! One press, message or beat ends one wait.

use std::time::Duration;

use bevy_ecs::change_detection::Tick;
use bevy_input::ButtonInput;
use bevy_input::common_conditions::input_just_pressed;
use bevy_time::common_conditions::on_timer;
use sinew::Options;

use crate::game::*;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Space;

#[derive(Message)]
struct Next;

#[derive(Component)]
struct Enemy;

#[derive(Resource, Default)]
struct Score(u32);

type NewWait = fn() -> until::Until<()>;

fn press(game: &mut Game) -> String {
    game.resource_mut::<ButtonInput<Space>>().press(Space);
    let log = game.play(1);
    game.resource_mut::<ButtonInput<Space>>().reset_all();
    log + &game.play(2)
}

/// At most five laps, so that a failure is no hang.
fn loop_on(wait: NewWait, is_kept: bool) -> Game {
    let mut game = Game::new();
    game.app.init_resource::<ButtonInput<Space>>().add_message::<Next>();
    game.spawn_fiber(move |cx| {
        let mut kept = wait();
        for _ in 0..5 {
            if is_kept {
                cx.wait_for(&mut kept)
            } else {
                cx.wait_for(wait())
            }
            note(cx, "lap");
        }
    });
    game
}

#[test]
fn a_press_is_one_lap() {
    let waits: [NewWait; 2] =
        [|| until::pressed(Space), || until::condition(input_just_pressed(Space))];
    for (wait, is_kept) in waits.into_iter().flat_map(|wait| [(wait, false), (wait, true)]) {
        let mut game = loop_on(wait, is_kept);
        game.play(1);
        assert_eq!([press(&mut game), press(&mut game)], ["lap@2", "lap@5"]);
    }
}

#[test]
fn a_press_is_heard_once_however_many_fixed_steps_its_frame_has() {
    for hertz in [4.0, 40.0] {
        let mut game = Game::new();
        game.app
            .init_resource::<ButtonInput<Space>>()
            .insert_resource(Time::<Fixed>::from_hz(hertz));
        game.spawn_fiber_with(Options::new().phase(Phase::Fixed), |cx| {
            loop {
                cx.wait_for(until::pressed(Space));
                say(cx.world(), "jump");
            }
        });
        game.play(4);
        game.resource_mut::<ButtonInput<Space>>().press(Space);
        let log = game.play(1);
        game.resource_mut::<ButtonInput<Space>>().clear();
        assert_eq!(log + &game.play(6), "jump", "{hertz}");
    }
}

const MESSAGE_WAITS: [NewWait; 2] = [
    || until::condition(on_message::<Next>),
    || until::system(|mut reader: MessageReader<Next>| reader.read().last().map(drop)),
];

#[test]
fn a_message_is_one_lap() {
    for wait in MESSAGE_WAITS {
        let mut game = loop_on(wait, false);
        game.play(1);
        game.write_message(Next);
        assert_eq!(game.play(4), "lap@2");
    }
}

#[test]
fn a_message_from_long_before_the_wait_is_ignored() {
    for wait in MESSAGE_WAITS {
        let mut game = Game::new();
        game.app.add_message::<Next>();
        game.resource_mut::<Time<Virtual>>().pause();
        game.write_message(Next);
        game.play(600);
        game.spawn_fiber(move |cx| (cx.wait_for(wait()), note(cx, "heard")).1);
        assert_eq!(game.play(2), "");
        game.write_message(Next);
        assert_eq!(game.play(1), "heard@603");
    }
}

#[test]
fn a_kept_query_gives_each_new_entity() {
    let mut game = Game::new();
    game.spawn(Enemy);
    game.spawn_fiber(|cx| {
        let mut arrival = until::query::<Added<Enemy>>();
        loop {
            let enemy = cx.wait_for(&mut arrival);
            let name = cx.peek().get::<Name>(enemy).unwrap().clone();
            note(cx, name);
            cx.wait_frames(2);
        }
    });
    game.play(1);
    let [_, _, gone, _] =
        ["a", "b", "c", "d"].map(|name| game.spawn((Enemy, Name::new(name))).id());
    assert_eq!(game.play(1), "a@2");
    game.despawn(gone);
    assert_eq!(game.play(9), "b@4 d@6");
}

#[test]
fn a_kept_timer_beats_as_a_systems_does() {
    let beat = || on_timer(Duration::from_millis(300));
    let mut game = Game::new();
    game.app.add_systems(Update, says("system").run_if(beat()));
    game.spawn_fiber(move |cx| {
        let mut beat = until::condition(beat());
        loop {
            cx.wait_for(&mut beat);
            say(cx.world(), "fiber");
        }
    });
    let log = game.play(301);
    assert_eq!(["system", "fiber"].map(|who| log.matches(who).count()), [100, 100]);
}

#[test]
#[ignore = "it counts to 2^32, so only `.ci/bevy` runs it"]
fn a_kept_wait_sees_a_change_after_the_tick_has_wrapped() {
    let waits: [NewWait; 2] =
        [until::resource_changes::<Score>, || until::condition(resource_changed::<Score>)];
    let mut game = Game::new();
    game.init_resource::<Score>();
    for wait in waits {
        game.spawn_fiber(move |cx| {
            let mut change = wait();
            _ = cx.timeout(0.0, |cx| cx.wait_for(&mut change));
            cx.wait_frames(3);
            cx.wait_for(&mut change);
            note(cx, "changed");
        });
    }
    game.play(3);
    // It stops just short of a whole turn, so the change seems older than the waits' last looks.
    let before = game.change_tick().get();
    while game.change_tick().get().wrapping_sub(before) < u32::MAX - 200 {
        let left = u32::MAX - 200 - game.change_tick().get().wrapping_sub(before);
        pass_ticks(&mut game, left.min(Tick::MAX.get() / 6));
        game.check_change_ticks();
    }
    game.resource_mut::<Score>().0 += 1;
    pass_ticks(&mut game, 400);
    assert_eq!(game.play(3), "changed@5 changed@5");
}

fn pass_ticks(world: &mut World, count: u32) {
    for _ in 0..count {
        world.increment_change_tick();
    }
}

#[test]
fn a_change_by_any_fiber_is_seen_once() {
    for is_watcher_first in [true, false] {
        let mut game = Game::new();
        game.init_resource::<Score>();
        game.play(2);
        let watcher = |cx: &mut Cx<World>| {
            loop {
                cx.wait_until(|world| world.is_resource_changed::<Score>());
                say(cx.world(), "seen");
                cx.next_frame();
            }
        };
        let scorer = |cx: &mut Cx<World>| {
            for frame in 0..9 {
                if frame == 3 {
                    cx.world().resource_mut::<Score>().0 += 1;
                }
                cx.next_frame();
            }
        };
        let mut fibers: [fn(&mut Cx<World>); 2] = [scorer, watcher];
        fibers.rotate_left(is_watcher_first.into());
        fibers.into_iter().for_each(|fiber| game.spawn_fiber(fiber));
        assert_eq!(game.play(9), "seen", "{is_watcher_first}");
    }
}
