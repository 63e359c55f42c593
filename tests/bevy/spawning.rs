use bevy_ecs::system::RunSystemOnce;

use crate::game::*;

#[test]
fn fibers_spawned_at_startup_start_in_the_first_frame_in_order() {
    let mut game = Game::new();
    game.app.add_systems(Startup, |mut commands: Commands| {
        commands.spawn_fiber(|cx| note(cx, "free"));
        commands.spawn_empty().spawn_fiber(ticker("a")).spawn_fiber(ticker("b"));
    });
    assert_eq!(game.play(1), "free@1 a@1 b@1");
}

#[test]
fn a_system_ordered_before_the_set_starts_its_fiber_in_the_same_frame() {
    let starts =
        |name| move |mut commands: Commands| commands.spawn_fiber(move |cx| note(cx, name));
    let mut game = Game::new();
    game.app.add_systems(Update, starts("early").run_if(run_once).before(SinewSystems));
    game.app.add_systems(Update, starts("late").run_if(run_once).after(SinewSystems));
    assert_eq!(game.play(2), "early@1 late@2");
}

#[test]
fn a_system_that_a_fiber_runs_starts_fibers_in_the_same_run() {
    fn reinforce(mut commands: Commands) {
        commands.spawn_fiber(|cx| note(cx, "free"));
        commands.spawn_empty().spawn_fiber(ticker("owned"));
    }
    let mut game = Game::new();
    game.spawn_fiber(|cx| {
        cx.world().run_system_once(reinforce).unwrap();
        note(cx, "caller");
    });
    assert_eq!(game.play(1), "caller@1 free@1 owned@1");
}

#[test]
fn commands_that_a_fiber_queues_are_applied_when_its_phase_ends() {
    let mut game = Game::new();
    game.app.add_systems(Update, says("after").after(SinewSystems));
    game.spawn_fiber(|cx| {
        cx.world().commands().queue(says("command"));
        cx.world().commands().spawn_fiber_with(Phase::Late, |cx| note(cx, "queued"));
    });
    assert_eq!(game.play(1), "command after queued@1");
}

#[test]
fn an_entitys_fiber_is_given_its_entity_and_its_options() {
    let mut game = Game::new();
    let entity = game.spawn_empty().id();
    game.commands().entity(entity).spawn_fiber_with(Phase::Late, |cx, me| {
        note(cx, format!("{me} {:?}", cx.phase()));
    });
    assert_eq!(game.play(1), format!("{entity} Late@1"));
}

#[test]
fn errors_reach_the_handler_with_the_line_of_the_spawn() {
    let mut game = Game::new();
    let first = line!() + 1;
    game.spawn_fallible_fiber("world", |_| Err("no".into()));
    game.spawn_empty().spawn_fiber(|_, _| panic!("no"));
    game.play(1);
    assert_eq!(spawn_sites(&game), [(file!(), first), (file!(), first + 1)]);
}

#[test]
fn commands_keep_the_line_of_the_spawn() {
    let mut game = Game::new();
    let first = line!() + 1;
    game.commands().spawn_fiber(|_| panic!("no"));
    game.commands().spawn_empty().spawn_fallible_fiber("owned", |_, _| Err("no".into()));
    game.play(1);
    assert_eq!(spawn_sites(&game), [(file!(), first), (file!(), first + 1)]);
}

fn spawn_sites(game: &Game) -> Vec<(&'static str, u32)> {
    let sites = game.failures().into_iter().map(|failure| failure.spawn_site());
    sites.map(|site| (site.file(), site.line())).collect()
}

#[test]
fn a_system_can_spawn_on_the_scheduler_and_keep_the_handle() {
    let mut game = Game::new();
    let spawn = |scheduler: NonSend<Scheduler<World>>| scheduler.spawn(|cx| cx.frame());
    let handle: sinew::Handle<u64> = game.run_system_once(spawn).unwrap();
    game.play(1);
    assert_eq!(handle.take().unwrap().unwrap(), 1);
}

#[test]
fn an_entitys_group_is_named_for_it() {
    let mut game = Game::new();
    let named = game.spawn(Name::new("Ada")).spawn_fiber(ticker("a")).id();
    let plain = game.actor(ticker("b"));
    let name = |entity| game.get::<Fibers>(entity).unwrap().group().name();
    assert_eq!(name(named), format!("Ada {named}"));
    assert_eq!(name(plain), format!("entity {plain}"));
}

#[test]
fn entities_can_be_put_inside_a_larger_group() {
    let mut game = Game::new();
    let enemies = game.scheduler().root().child("enemies");
    game.spawn(Fibers::new(enemies.child("wolf"))).spawn_fiber(ticker("wolf"));
    game.actor(ticker("hero"));
    assert_eq!(game.play(1), "wolf@1 hero@1");
    enemies.cancel();
    assert_eq!(game.play(1), "-wolf hero@2");
}

#[test]
#[should_panic = "add `SinewPlugin`"]
fn a_world_without_the_plugin_is_told_what_to_add() {
    World::new().spawn_fiber(|_| ());
}
