//! Whole games. Sines differ between platforms, so the score and the frame of
//! victory do too, and these assert neither.

use crate::game::{Enemy, Game, Kind, Screen};
use crate::session::Session;

fn autoplayed() -> Session {
    let game = Session::at_title(1);
    game.autoplay();
    game
}

fn boss(game: &Game) -> Option<&Enemy> {
    game.world.enemies.iter().find(|enemy| enemy.kind == Kind::BOSS)
}

#[test]
fn autoplay_wins_through_thousands_of_bullets_that_all_return() {
    let (mut game, mut stages, mut most_bullets) = (autoplayed(), Vec::new(), 0);
    game.until(|game| {
        stages.push((game.screen(), game.world.wave));
        most_bullets = most_bullets.max(game.world.bullets.iter().count());
        matches!(game.screen(), Screen::Victory | Screen::GameOver)
    });
    stages.dedup();
    let waves = (0..=4).map(|wave| (Screen::Play, wave));
    let expected = [(Screen::Title, 0)].into_iter().chain(waves).chain([(Screen::Victory, 4)]);
    assert_eq!(stages, expected.collect::<Vec<_>>());
    assert!(most_bullets > 2000, "only {most_bullets} at once");
    assert_eq!(game.world.tally.bullets_spent, game.world.tally.bullets_fired);
}

#[test]
fn a_stunned_boss_holds_its_fire_and_its_bullets_fly_on() {
    let mut game = autoplayed();
    game.until(|game| boss(game).is_some_and(|boss| boss.vigour() < 0.2 && !boss.stunned));
    boss(&game).unwrap().stun.fire(());
    game.steps(1);
    let before = game.world.tally.clone();
    game.steps(119);
    assert_eq!(game.world.tally.bullets_fired, before.bullets_fired);
    assert!(game.world.tally.bullets_spent > before.bullets_spent);
    game.until(|game| game.world.tally.bullets_fired > before.bullets_fired);
}
