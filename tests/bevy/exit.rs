use bevy_app::OnAppExitSystems;
use bevy_ecs::entity_disabling::Disabled;
use bevy_time::TimePlugin;
use sinew::save::Save;

use crate::game::*;

fn quit(mut exit: MessageWriter<AppExit>) {
    exit.write(AppExit::Success);
}

#[test]
fn exit_runs_cleanup_with_the_world_after_every_system() {
    let mut game = Game::new();
    game.app.add_systems(Update, quit).add_systems(Last, says("saved").after(OnAppExitSystems));
    game.spawn_empty().spawn_fiber_with(Phase::EndOfFrame, ticker("a"));
    assert_eq!(game.play(1), "a@1 saved -a");
    assert!(game.scheduler().is_empty());
}

#[derive(Resource)]
struct SaveFile(Save);

fn save_on_exit(app: &mut App) {
    let save = |world: &mut World| {
        let save = world.non_send::<Scheduler<World>>().save_scripts().unwrap();
        world.insert_resource(SaveFile(save));
    };
    app.add_systems(Last, save.run_if(on_message::<AppExit>).in_set(OnAppExitSystems));
}

#[test]
fn a_save_on_exit_has_every_script_in_either_order_of_plugins() {
    let register = |scheduler: &Scheduler<World>| {
        scheduler.register_script("quest", |s, ()| s.wait_seconds(60.0));
    };
    for saver_comes_first in [true, false] {
        let mut app = App::new();
        if saver_comes_first {
            app.add_plugins((TimePlugin, save_on_exit, SinewPlugin.with(register)));
        } else {
            app.add_plugins((TimePlugin, SinewPlugin.with(register), save_on_exit));
        }
        app.world().non_send::<Scheduler<World>>().start_script("quest", ()).unwrap();
        app.add_systems(Update, quit).update();

        let mut next_day = Scheduler::new();
        register(&next_day);
        next_day.load_scripts(&mut World::new(), &app.world().resource::<SaveFile>().0).unwrap();
        assert_eq!(next_day.scripts_named("quest").len(), 1);
    }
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

#[test]
fn cleanup_runs_when_a_sub_app_asks_to_exit() {
    #[derive(bevy_app::AppLabel, Clone, Debug, PartialEq, Eq, Hash)]
    struct Renderer;
    let mut game = Game::new();
    let mut renderer = bevy_app::SubApp::new();
    renderer.set_extract(|main, _| _ = main.write_message(AppExit::error()));
    game.app.insert_sub_app(Renderer, renderer);
    game.app.finish();
    game.app.cleanup();
    game.actor(ticker("a"));
    assert_eq!(game.play(1), "a@1 -a");
}
