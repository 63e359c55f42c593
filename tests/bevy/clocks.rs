use std::time::Duration;

use bevy_time::TimeUpdateStrategy;

use crate::game::*;

/// A game with a wait of one second begun on each clock, at time zero.
fn three_waits() -> Game {
    let mut game = Game::new();
    game.spawn_fiber(|cx| {
        cx.wait_seconds(1.0);
        note(cx, "game");
    });
    game.spawn_fiber(|cx| {
        cx.wait_realtime(1.0);
        note(cx, "real");
    });
    game.spawn_fiber(|cx| {
        cx.move_to(Phase::Fixed);
        cx.wait_seconds(0.95);
        note(cx, "fixed");
    });
    game.play(1);
    game
}

#[test]
fn the_clocks_agree_at_normal_speed() {
    assert_eq!(three_waits().play(30), "fixed@11 game@11 real@11");
}

#[test]
fn relative_speed_slows_game_and_fixed_time_but_not_real() {
    let mut game = three_waits();
    game.resource_mut::<Time<Virtual>>().set_relative_speed(0.5);
    assert_eq!(game.play(30), "real@11 fixed@21 game@21");
}

#[test]
fn pausing_virtual_time_stops_game_and_fixed_time_but_not_real() {
    let mut game = three_waits();
    game.resource_mut::<Time<Virtual>>().pause();
    assert_eq!(game.play(20), "real@11");
    game.resource_mut::<Time<Virtual>>().unpause();
    assert_eq!(game.play(20), "fixed@31 game@31");
}

#[test]
fn frames_go_on_while_virtual_time_is_paused() {
    let mut game = Game::new();
    game.resource_mut::<Time<Virtual>>().pause();
    game.actor(ticker("a"));
    assert_eq!(game.play(3), "a@1 a@2 a@3");
}

#[test]
fn a_long_frame_is_capped_in_game_time_alone() {
    let mut game = Game::new();
    game.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(3)));
    game.spawn_fiber(|cx| {
        cx.next_frame();
        note(cx, format!("{} {}", cx.time(), cx.real_time()));
    });
    assert_eq!(game.play(2), "0.25 3@2");
}

#[test]
fn fixed_steps_follow_bevys_timestep_as_it_changes() {
    let mut game = Game::new();
    game.spawn_fiber_with(Phase::Fixed, |cx| {
        loop {
            assert_eq!(cx.time(), cx.peek().resource::<Time<Fixed>>().elapsed_secs_f64());
            note(cx, cx.delta());
            cx.next_frame();
        }
    });
    assert_eq!(game.play(2), "0.05@2 0.05@2");
    game.resource_mut::<Time<Fixed>>().set_timestep_hz(5.0);
    assert_eq!(game.play(4), "0.2@4 0.2@6");
}

#[test]
fn bevy_alone_limits_the_fixed_steps_in_a_frame() {
    let mut game = Game::new();
    game.insert_resource(Time::<Fixed>::from_hz(1000.0));
    game.spawn_fiber_with(Phase::Fixed, |cx| {
        cx.wait_frames(99);
        note(cx, "hundredth");
    });
    assert_eq!(game.play(2), "hundredth@2");
    assert_eq!(game.scheduler().stats().dropped_steps(), 0);
}

#[test]
fn a_fixed_update_run_by_hand_is_one_timestep() {
    let mut game = Game::new();
    game.spawn_fiber_with(Phase::Fixed, |cx| note(cx, cx.delta()));
    game.run_schedule(FixedUpdate);
    assert_eq!(game.play(0), "0.05@0");
}

#[test]
fn an_entitys_group_has_its_own_time_scale() {
    let mut game = Game::new();
    let slow = game.actor(|cx, _| {
        cx.wait_seconds(0.2);
        note(cx, "slow");
    });
    game.get::<Fibers>(slow).unwrap().group().set_time_scale(0.5);
    assert_eq!(game.play(9), "slow@5");
}
