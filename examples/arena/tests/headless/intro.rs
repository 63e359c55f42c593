use crate::game::{Screen, Vec2};
use crate::session::Session;

fn watched() -> Session {
    let mut game = Session::in_intro(1);
    assert_eq!(game.until(|game| game.world.wave == 1), 9 * 60);
    game
}

fn skipped_after(frames: u32) -> Session {
    let mut game = Session::in_intro(1);
    game.steps(frames);
    game.press(|buttons| &buttons.confirm);
    game
}

#[test]
fn it_puts_the_ship_in_place_and_charges_it() {
    let ship = watched().world.ship.clone();
    assert_eq!(
        (ship.at, ship.shields, ship.focus, ship.charge),
        (Vec2::new(0.0, 60.0), 5, 1.0, 1.0)
    );
}

#[test]
fn skipping_at_any_point_gives_the_same_world_in_one_frame() {
    let expected = watched().state();
    for frames in (0..9 * 60).step_by(49) {
        assert_eq!(skipped_after(frames).state(), expected, "skipped after {frames} frames");
    }
}

#[test]
fn the_fight_is_the_same_after_a_skip() {
    let mut games = [watched(), skipped_after(200)];
    games.iter_mut().for_each(|game| game.steps(600));
    assert_eq!(games[0].state(), games[1].state());
}

#[test]
fn a_skip_during_a_pause_waits_for_the_pause_to_end() {
    let mut game = Session::in_intro(1);
    game.press(|buttons| &buttons.pause);
    game.steps(1);
    let frozen = game.state();
    game.press(|buttons| &buttons.confirm);
    assert_eq!((game.screen(), game.state()), (Screen::Pause, frozen));
    game.press(|buttons| &buttons.pause);
    assert!(game.until(|game| game.world.wave == 1) <= 1);
}
