use crate::game::{Enemy, Game, Vec2};
use crate::session::Session;

fn first_enemy(game: &Game) -> &Enemy {
    &game.world.enemies[0]
}

/// With a drone that outlasts the test.
fn facing_a_drone() -> Session {
    let mut game = Session::in_play(1);
    game.until(|game| game.world.enemies.iter().count() == 1);
    game.world.enemies[0].health = 1000;
    game
}

#[test]
fn the_walls_stop_it() {
    let mut game = Session::in_play(1);
    game.world.controls.steer = Vec2::new(0.0, 1.0);
    game.steps(90);
    assert_eq!(game.world.ship.at, Vec2::new(0.0, 344.0));
}

#[test]
fn hits_cost_one_shield_in_two_seconds() {
    let mut game = Session::in_play(1);
    let mut frames_to = |shields| {
        game.until(|game| {
            game.world.ship.hit.fire(());
            game.world.ship.shields == shields
        })
    };
    assert_eq!([frames_to(4), frames_to(3)], [1, 121]);
}

#[test]
fn slow_motion_quarters_the_pace_of_enemies_and_not_of_the_ship() {
    let mut game = facing_a_drone();
    game.world.controls.slow = true;
    game.world.controls.steer = Vec2::new(1.0, 0.0);
    game.steps(10);
    let (ship, drone) = (game.world.ship.at, first_enemy(&game).at);
    game.steps(1);
    let speed = |from: Vec2, to| (60.0 * from.distance(to)).round();
    assert_eq!(speed(ship, game.world.ship.at), 270.0);
    assert_eq!(speed(drone, first_enemy(&game).at), 28.0);
}

#[test]
fn slow_motion_ends_when_focus_runs_out() {
    let mut game = Session::in_play(1);
    game.world.controls.slow = true;
    game.until(|game| game.world.ship.focus == 0.0);
    assert_eq!(game.world.ship.slowness, 1.0);
    assert_eq!(game.until(|game| game.world.ship.slowness == 0.0), 18);
}

#[test]
fn a_pulse_freezes_an_enemy_for_two_seconds() {
    let mut game = facing_a_drone();
    game.until(|game| first_enemy(game).is_within(250.0, game.world.ship.at));
    game.world.controls.pulse = true;
    game.until(|game| first_enemy(game).stunned);
    let frozen_at = first_enemy(&game).at;
    assert_eq!(game.until(|game| first_enemy(game).at != frozen_at), 121);
}

#[test]
fn the_pulse_takes_twelve_seconds_to_charge() {
    let mut game = Session::in_play(1);
    game.world.controls.pulse = true;
    game.steps(1);
    game.world.controls.pulse = false;
    assert_eq!(game.until(|game| game.world.ship.charge == 1.0), 12 * 60);
}
