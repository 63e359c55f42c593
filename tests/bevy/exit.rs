use bevy_app::OnAppExitSystems;
use bevy_ecs::entity_disabling::Disabled;

use crate::game::*;

fn quit(mut exit: MessageWriter<AppExit>) {
    exit.write(AppExit::Success);
}

#[test]
fn exit_runs_cleanup_with_the_world_after_the_last_phase() {
    let mut game = Game::new();
    game.app.add_systems(Update, quit).add_systems(Last, says("saved").after(OnAppExitSystems));
    game.spawn_empty().spawn_fiber_with(Phase::EndOfFrame, ticker("a"));
    assert_eq!(game.play(1), "a@1 -a saved");
    assert!(game.scheduler().is_empty());
}

#[test]
fn an_exit_written_at_the_very_end_of_last_is_not_missed() {
    let mut game = Game::new();
    game.app.add_systems(Last, quit.after(OnAppExitSystems));
    game.actor(ticker("a"));
    assert_eq!(game.play(1), "a@1 -a");
}

#[test]
fn a_fiber_can_exit_the_app_and_paused_fibers_are_cleaned_up_too() {
    let mut game = Game::new();
    let sleeper = game.actor(ticker("a"));
    game.spawn_fiber(move |cx| {
        cx.world().entity_mut(sleeper).insert(Disabled);
        cx.world().write_message(AppExit::error());
    });
    assert_eq!(game.play(1), "a@1 -a");
    assert_eq!(game.app.should_exit(), Some(AppExit::error()));
}

#[test]
fn a_fiber_spawned_by_cleanup_at_exit_is_not_left_behind() {
    let mut game = Game::new();
    game.app.add_systems(Update, quit);
    game.spawn_fiber(|cx| {
        let cx = &mut cx.defer(|world| world.commands().spawn_fiber(|cx| note(cx, "never")));
        cx.wait_seconds(9.0);
    });
    assert_eq!(game.play(1), "");
    assert!(game.scheduler().is_empty());
}

#[test]
fn dropping_the_app_drops_locals_and_skips_cleanup() {
    let (mut game, (sender, receiver)) = (Game::new(), std::sync::mpsc::channel());
    game.actor(move |cx, _| {
        let cx = &mut cx.defer(|_| sender.send("cleanup").unwrap());
        cx.wait_seconds(9.0);
    });
    game.play(1);
    drop(game);
    assert_eq!(receiver.try_recv(), Err(std::sync::mpsc::TryRecvError::Disconnected));
}
