//! Run these with Bevy's `multi_threaded` feature too.

use std::sync::mpsc;
use std::thread;

use crate::game::*;

/// Runs frames until no fiber is left, and gives the log.
fn play_out(game: &mut Game) -> String {
    while !game.scheduler().is_empty() {
        game.app.update();
        thread::yield_now();
    }
    game.play(0)
}

/// Bevy's own pools do not grow, so a few blocked jobs would stop them for the whole app.
#[test]
fn a_job_runs_on_sinews_pool() {
    let mut game = Game::new();
    game.app.add_plugins(TaskPoolPlugin::default());
    game.spawn_fiber(|cx| {
        let worker = cx.wait_for(cx.background(thread::current)).unwrap();
        say(cx.world(), worker.name().unwrap());
    });
    let worker = play_out(&mut game);
    assert!(worker.starts_with("sinew worker"), "{worker}");
}

#[test]
fn frames_go_on_while_a_job_is_blocked() {
    let (mut game, (sender, receiver)) = (Game::new(), mpsc::channel());
    game.app.add_plugins(TaskPoolPlugin::default());
    let main = thread::current().id();
    game.spawn_fiber(move |cx| {
        let job = cx.background(move || (thread::current().id() != main).then(|| receiver.recv()));
        let answer = cx.wait_for(job).unwrap();
        say(cx.world(), format!("{answer:?}"));
    });
    assert_eq!(game.play(3), "");
    sender.send(7).unwrap();
    assert_eq!(play_out(&mut game), "Some(Ok(7))");
}

#[test]
fn a_panic_in_a_job_reaches_its_waiter() {
    let mut game = Game::new();
    game.app.add_plugins(TaskPoolPlugin::default());
    game.spawn_fiber(|cx| {
        let result = cx.wait_for(cx.background(|| panic!("boom")));
        say(cx.world(), matches!(result, Err::<(), _>(Error::Panicked(_))));
    });
    assert_eq!(play_out(&mut game), "true");
}
