use crate::session::Session;

#[test]
fn one_key_opens_and_closes_it() {
    let mut game = Session::at_title(1);
    let open = [(); 3].map(|()| {
        game.press(|buttons| &buttons.inspect);
        game.world.inspector.is_some()
    });
    assert_eq!(open, [true, false, true]);
}

#[test]
fn it_folds_the_bullets_into_a_line() {
    let mut game = Session::at_title(1);
    game.press(|buttons| &buttons.inspect);
    let text = game.world.inspector.as_deref().unwrap();
    assert_eq!(text.matches("bullet (").count(), 1, "{text}");
    assert!(text.contains("12 x bullet ("), "{text}");
}

#[test]
fn the_straight_bullets_are_one_crowd() {
    let mut game = Session::in_play(1);
    game.autoplay();
    game.until(|game| game.world.tally.bullets_fired > 0);
    let text = game.scheduler.snapshot().to_string();
    assert_eq!(text.matches("bullets (").count(), 1, "{text}");
    assert!(text.contains("is a crowd of 5;"), "{text}");
}

#[test]
fn an_enemy_is_listed_under_its_own_name() {
    let mut game = Session::in_play(1);
    game.until(|game| game.world.enemies.iter().count() == 1);
    game.press(|buttons| &buttons.inspect);
    let text = game.world.inspector.as_deref().unwrap();
    // One has arrived, and two are warping in.
    assert_eq!(text.matches("drone (").count(), 3, "{text}");
}

#[test]
fn it_keeps_up_while_play_is_paused() {
    let mut game = Session::in_play(1);
    game.press(|buttons| &buttons.inspect);
    game.press(|buttons| &buttons.pause);
    game.steps(15);
    let text = game.world.inspector.as_deref().unwrap();
    assert!(text.contains("state Play [paused]"), "{text}");
}
