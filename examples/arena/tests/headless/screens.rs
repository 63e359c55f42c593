use crate::game::{Game, Screen, Vec2};
use crate::session::Session;

/// Four seconds into the first wave, with enemies and shots in flight.
fn mid_fight() -> Session {
    let mut game = Session::in_play(1);
    game.steps(240);
    game
}

fn paused(mut game: Session) -> Session {
    game.press(|buttons| &buttons.pause);
    game.steps(1);
    game
}

#[test]
fn the_title_waits_for_a_key_and_takes_its_bullets_with_it() {
    let mut game = Session::at_title(1);
    game.steps(59);
    assert_eq!((game.screen(), game.world.tally.bullets_fired), (Screen::Title, 120));
    game.press(|buttons| &buttons.confirm);
    assert_eq!((game.screen(), game.world.bullets.iter().count()), (Screen::Play, 0));
}

#[test]
fn pause_freezes_play_whatever_keys_are_held() {
    let mut game = paused(mid_fight());
    let frozen = game.state();
    game.world.controls.steer = Vec2::new(1.0, 0.0);
    game.world.controls.pulse = true;
    game.steps(300);
    assert_eq!((game.screen(), game.state()), (Screen::Pause, frozen));
}

#[test]
fn play_goes_on_after_a_pause_as_if_there_had_been_none() {
    let (mut game, mut unbroken) = (paused(mid_fight()), mid_fight());
    game.steps(100);
    game.press(|buttons| &buttons.pause);
    game.until(|game| game.world.tally.bullets_fired >= 15);
    unbroken.until(|game| game.world.tally.bullets_fired >= 15);
    assert_eq!(game.state(), unbroken.state());
}

#[test]
fn quitting_from_a_pause_leaves_what_a_new_title_has() {
    let mut game = paused(mid_fight());
    game.press(|buttons| &buttons.quit);
    game.until_screen(Screen::Title);
    let new = Session::at_title(1);
    assert_eq!(game.fibers(), new.fibers());
    assert_eq!(game.things().len(), new.things().len());
    assert_eq!(game.scheduler.stats().groups(), 1);
}

#[test]
fn game_over_leaves_nothing_behind() {
    let mut game = Session::in_play(1);
    game.lose();
    game.steps(1);
    let stats = game.scheduler.stats();
    assert_eq!(game.things(), [""; 0]);
    assert_eq!(game.fibers(), ["screens", "inspector"]);
    assert_eq!((stats.timers(), stats.groups()), (0, 1));
    assert_eq!(game.world.tally.bullets_spent, game.world.tally.bullets_fired);
}

#[test]
fn a_restart_plays_like_a_first_game() {
    let mut game = Session::in_play(1);
    game.lose();
    game.press(|buttons| &buttons.confirm);
    game.press(|buttons| &buttons.confirm);
    game.steps(240);
    assert_eq!((game.state(), game.fibers()), (mid_fight().state(), mid_fight().fibers()));
}

#[test]
fn another_seed_gives_another_game() {
    let mut other = Session::in_play(2);
    other.steps(240);
    assert_ne!(other.things(), mid_fight().things());
}

#[test]
fn shutting_down_mid_fight_empties_the_world() {
    let mut game = mid_fight();
    let Game { scheduler, world, .. } = &mut *game;
    scheduler.shutdown(world);
    assert_eq!((game.things().len(), game.scheduler.len()), (0, 0));
}
