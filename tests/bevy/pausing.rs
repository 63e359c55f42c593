//! Pauses and states.

use bevy_state::app::StatesPlugin;
use bevy_state::prelude::*;
use sinew::Options;

use crate::game::*;

#[derive(States, Clone, Debug, PartialEq, Eq, Hash)]
enum Screen {
    Play,
    Menu,
}

fn with_states() -> Game {
    let mut game = Game::new();
    game.app.add_plugins(StatesPlugin).insert_state(Screen::Play);
    game
}

fn go_to(game: &mut Game, screen: Screen) {
    game.resource_mut::<NextState<Screen>>().set(screen);
}

#[test]
fn a_bullet_is_paused_with_its_shooter_and_outlives_it() {
    type Fly = fn(&mut EntityWorldMut);
    let flights: [Fly; 2] = [
        |bullet| _ = bullet.spawn_fiber(|cx, _| cx.each_frame(|it, _| (say(it, "flies"), None).1)),
        |bullet| _ = bullet.spawn_tween(9.0, |world, _, _| say(world, "flies")),
    ];
    for (fly, has_own_group) in flights.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let mut game = Game::new();
        let gameplay = game.app.root_group().child("gameplay");
        let shoot = move |cx: &mut Cx<World>, _| fly(&mut cx.world().spawn_empty());
        let enemy = if has_own_group {
            game.spawn(Fibers::new(gameplay.child("enemy"))).spawn_fiber(shoot).id()
        } else {
            game.spawn_empty().spawn_fiber_with(&gameplay, shoot).id()
        };
        assert_eq!(game.play(1), "flies");
        let pause = gameplay.pause();
        assert_eq!(game.play(2), "");
        drop(pause);
        game.despawn(enemy);
        assert_eq!(game.play(2), "flies flies");
    }
}

#[test]
fn a_condition_that_bevy_skips_pauses_nothing() {
    #[derive(Component)]
    struct Dialog;
    let mut game = Game::new();
    let group = game.app.root_group().child("gameplay");
    game.app.pause_fibers_when(&group, |_: Single<&Dialog>| true);
    let dialog = game.spawn(Dialog).id();
    game.play(1);
    assert!(group.is_paused());
    game.despawn(dialog);
    game.play(1);
    assert!(!group.is_paused());
}

#[test]
fn time_stands_still_while_a_run_condition_holds_the_fibers_back() {
    #[derive(Resource)]
    struct Menu;
    let mut game = Game::new();
    game.app.configure_sets(Update, SinewSystems.run_if(not(resource_exists::<Menu>)));
    game.spawn_tween(10.0, |world, t| say(world, format!("{t:.2}")));
    assert!(game.play(11).ends_with("0.10"));
    game.insert_resource(Menu);
    assert_eq!(game.play(50), "");
    game.remove_resource::<Menu>();
    assert_eq!(game.play(2), "0.11 0.12");
}

#[test]
fn late_comes_before_every_system_that_has_not_asked_to_come_first() {
    let mut app = App::new();
    app.add_systems(PostUpdate, (says("camera"), says("animation").before(SinewSystems)));
    let mut game = Game::of(app);
    game.app.add_systems(PostUpdate, says("camera"));
    game.spawn_fiber_with(Options::new().phase(Phase::Late), |cx| say(cx.world(), "late"));
    assert_eq!(game.play(1), "animation late camera camera");
}

#[test]
fn cleanup_comes_before_the_next_states_entry() {
    let mut game = with_states();
    let gameplay = game.app.root_group().child("gameplay");
    game.app.cancel_fibers_on_exit(&gameplay, Screen::Play);
    game.app.add_systems(OnEnter(Screen::Menu), says("menu"));
    game.spawn(DespawnOnExit(Screen::Play)).spawn_fiber(ticker("a"));
    game.spawn_empty().spawn_fiber_with(&gameplay, ticker("b"));
    game.play(1);
    go_to(&mut game, Screen::Menu);
    let log = game.play(1);
    assert!(log == "-a -b menu" || log == "-b -a menu", "{log}");
}

#[test]
fn a_second_new_game_has_one_quest() {
    let mut game = with_states();
    let gameplay = game.app.root_group().child("gameplay");
    game.app.cancel_fibers_on_exit(&gameplay, Screen::Play).add_script("quest", |s, ()| {
        s.forever("laps", |s| (s.act("lap", |world| say(world, "quest")), s.next_frame()).1);
    });
    let new_game = move |mut commands: Commands| commands.start_script_with(&gameplay, "quest", ());
    game.app.add_systems(OnEnter(Screen::Play), new_game);
    let logs = [Screen::Menu, Screen::Play].map(|screen| {
        game.play(1);
        go_to(&mut game, screen);
        game.play(1)
    });
    assert_eq!(logs, ["", "quest"]);
}

#[test]
fn a_wait_for_a_state_ends_in_the_frame_of_the_transition() {
    let mut game = with_states();
    game.spawn_fiber(|cx| {
        for screen in [Screen::Play, Screen::Menu] {
            cx.wait_for(until::state(screen.clone()));
            note(cx, format!("{screen:?}"));
        }
    });
    assert_eq!(game.play(2), "Play@1");
    go_to(&mut game, Screen::Menu);
    assert_eq!(game.play(1), "Menu@3");
}
