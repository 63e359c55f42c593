//! What cannot go back is refused, with the remedy.

use sinew::Scheduler;

use super::WINDOW;
use crate::game::{Game, Quest, World, say};

fn assert_refused(game: &mut Game, remedy: &str) {
    assert_eq!(game.play(3), "");
    let failures = game.failures();
    assert!(failures.len() == 1 && failures[0].contains(remedy), "{failures:?}");
    assert!(game.scheduler.is_empty());
}

#[test]
fn a_plain_fiber_never_starts() {
    let spawns: [fn(&Scheduler<World>); 6] = [
        |it| _ = it.spawn(|cx| cx.world().say("ran")),
        |it| _ = it.spawn_each_frame(|world, _| (world.say("ran"), None::<()>).1),
        |it| _ = it.spawn_tween(1.0, |world, _| world.say("ran")),
        |it| _ = it.spawn_after(0.0, |world| world.say("ran")),
        |it| it.crowd("crowd").add(|world: &mut World, _| (world.say("ran"), None::<()>).1),
        |it| it.spawner().spawn(|cx| cx.world().say("ran")),
    ];
    for spawn in spawns {
        let mut game = Game::with_rollback();
        spawn(&game.scheduler);
        assert_refused(&mut game, "write it as a script");
    }
}

#[test]
fn a_step_can_neither_wait_nor_leave_a_fiber_or_a_job() {
    let quests: [(Quest, &str); 7] = [
        (|s| s.step("walk", |cx| cx.next_frame()), "part `walk`: ordinary fiber code"),
        (|s| s.step("walk", |cx| cx.wait_until(|_| true)), "use the script's own waits"),
        (|s| s.step("race", |cx| _ = cx.race(|_| (), |_| ())), "use the script's own waits"),
        (|s| s.wait_for("wait", sinew::wait::frames(2)), "there is no `wait_for`"),
        (|s| s.step("spawn", |cx| _ = cx.spawn(|cx| cx.world().say("ran"))), "as a script"),
        (|s| s.step("branch", |cx| _ = cx.branch(|cx| cx.world().say("ran"))), "as a script"),
        (|s| s.step("job", |cx| _ = cx.background(|| ())), "start it in a second scheduler"),
    ];
    for (quest, remedy) in quests {
        assert_refused(&mut Game::starting(&[quest]), remedy);
    }
}

#[test]
fn a_step_that_does_not_wait_runs() {
    let mut game = Game::starting(&[|s| {
        let frame = s.step("look", |cx| cx.frame());
        say(s, &frame.to_string());
    }]);
    assert_eq!(game.play(1), "1@1");
}

#[test]
fn a_checkpoint_that_cannot_be_restored_changes_nothing() {
    let clock: Quest = |s| s.forever("laps", |s| (s.next_frame(), say(s, "lap")).1);
    let mut game = Game::starting(&[clock]);
    let too_old = game.snapshot();
    game.play(1);
    let oldest = game.snapshot();
    game.play(2);
    let kept = game.snapshot();
    game.play(1);
    let undone = game.snapshot();
    game.go_back(&kept);
    game.play(WINDOW as u32 - 2);
    let foreign = Game::starting(&[clock]).snapshot();

    let before = game.checksum();
    let cases = [(too_old, "9 frames back"), (undone, "forgotten"), (foreign, "another scheduler")];
    for (snapshot, cause) in cases {
        let error = game.scheduler.restore(&mut game.world, &snapshot.checkpoint).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
        assert_eq!(game.checksum(), before);
    }
    game.go_back(&oldest);
    assert_eq!(game.play(1), "lap@2");
}

#[test]
fn a_load_forgets_the_checkpoints() {
    let mut game = Game::starting(&[|s| s.wait_seconds(9.0)]);
    let before = game.snapshot();
    game.load(&game.save()).unwrap();
    let error = game.scheduler.restore(&mut game.world, &before.checkpoint).unwrap_err();
    assert!(error.to_string().contains("on a load"), "{error}");
}

#[test]
fn a_game_that_stands_still_keeps_its_earlier_frames() {
    let mut game = Game::starting(&[|s| (s.wait_frames(2), say(s, "end")).1]);
    let start = game.snapshot();
    game.play(3);
    let first_of_many = game.snapshot();
    (0..100).for_each(|_| _ = game.snapshot());
    assert!(game.scheduler.restore(&mut game.world, &first_of_many.checkpoint).is_err());
    game.go_back(&start);
    assert_eq!(game.play(3), "end@3");
}

#[test]
fn a_scheduler_with_no_rollback_says_how_to_get_it() {
    let mut plain = Game::new();
    let checkpoint = Game::with_rollback().snapshot().checkpoint;
    let restored = plain.scheduler.restore(&mut plain.world, &checkpoint);
    for error in [plain.scheduler.checkpoint().unwrap_err(), restored.unwrap_err()] {
        assert!(error.to_string().contains("with_rollback"), "{error}");
    }
}
