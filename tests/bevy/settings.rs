//! What an app sets up: settings, diagnostics, pausing, and the order of systems.

use bevy_diagnostic::DiagnosticsStore;
use bevy_transform::prelude::*;
use sinew::Options;

use crate::game::*;

fn despawn_from_a_fiber<M>(plugin: impl bevy_app::Plugins<M>, levels: usize) {
    let mut app = App::new();
    app.add_plugins(bevy_time::TimePlugin).add_plugins(plugin);
    let top = app.world_mut().spawn_empty().id();
    let leaf = (0..levels).fold(top, |parent, _| app.world_mut().spawn(ChildOf(parent)).id());
    app.world_mut().spawn_fiber(move |cx| _ = cx.world().despawn(top));
    app.update();
    assert!(app.world().get_entity(leaf).is_err());
}

#[test]
fn a_fiber_despawns_a_hierarchy_of_a_thousand_levels() {
    despawn_from_a_fiber(SinewPlugin, 1_000);
}

#[test]
fn an_app_wide_stack_lets_it_despawn_a_deeper_one() {
    despawn_from_a_fiber(SinewPlugin.with(|it| it.set_stack_size(16 << 20)), 4_000);
}

#[test]
fn the_totals_are_diagnostics() {
    let mut game = Game::new();
    game.app.add_plugins(SinewDiagnosticsPlugin);
    game.actor(ticker("a"));
    (0..2).for_each(|_| game.spawn_fiber(|cx| cx.wait_seconds(9.0)));
    game.play(2);
    let value = |path| game.resource::<DiagnosticsStore>().get(&path).unwrap().value().unwrap();
    type Paths = SinewDiagnosticsPlugin;
    assert_eq!(
        [Paths::FIBERS, Paths::RESUMED, Paths::TIMERS, Paths::GROUPS].map(value),
        [3.0, 1.0, 2.0, 1.0]
    );
}

#[test]
fn a_late_fibers_move_is_propagated_in_the_same_frame() {
    let mut game = Game::new();
    game.app.add_plugins(TransformPlugin).add_systems(PostUpdate, (|| ()).before(SinewSystems));
    let camera = game.spawn(Transform::default()).id();
    game.entity_mut(camera).spawn_each_frame_with(Phase::Late, |world, me, _| {
        world.get_mut::<Transform>(me).unwrap().translation.x += 1.0;
        None
    });
    game.play(3);
    assert_eq!(game.get::<GlobalTransform>(camera).unwrap().translation().x, 3.0);
}

#[test]
fn a_tween_that_a_condition_pauses_goes_on_from_where_it_was() {
    #[derive(Resource)]
    struct Menu;

    let mut game = Game::new();
    let gameplay = game.app.root_group().child("gameplay");
    game.app.pause_fibers_when(&gameplay, resource_exists::<Menu>);
    game.spawn_tween_with(&gameplay, 0.5, |world, t| say(world, format!("{t:.1}")));
    assert_eq!(game.play(2), "0.0 0.2");
    game.insert_resource(Menu);
    assert_eq!(game.play(20), "");
    game.remove_resource::<Menu>();
    assert_eq!(game.play(9), "0.4 0.6 0.8 1.0");
}

#[test]
fn a_spawn_site_is_kept_through_commands() {
    let (mut game, site) = (Game::new(), std::panic::Location::caller());
    game.commands().spawn_fiber_with(Options::new().spawn_site(site), |_| ());
    game.commands().spawn_empty().spawn_fiber_with(Options::new().spawn_site(site), |_, _| ());
    game.flush();
    let sites: Vec<_> = game.scheduler().snapshot().fibers().map(|it| it.spawn_site()).collect();
    assert_eq!(sites, [site; 2]);
}

#[test]
fn a_script_starts_from_commands() {
    let mut game = Game::new();
    game.scheduler()
        .register_script("say", |s, text: String| s.act("say", |world| say(world, text)));
    game.commands().start_script("say", "hello");
    game.flush();
    assert_eq!(game.play(1), "hello");
}
