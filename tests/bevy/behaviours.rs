//! Fibers that are tied to a component, or to an entity and a group at once.

use bevy_ecs::entity_disabling::Disabled;

use crate::game::*;

#[derive(Component)]
struct Burning;

fn with_burning() -> Game {
    let mut game = Game::new();
    game.app.add_behaviour::<Burning>(|cx, me| ticker("burn")(cx, me));
    game
}

fn despawn_everything(game: &mut Game) {
    let mut all = game.query_filtered::<Entity, Without<bevy_ecs::resource::IsResource>>();
    for entity in all.iter(game).collect::<Vec<_>>() {
        game.despawn(entity);
    }
}

#[test]
fn a_behaviour_runs_once_for_each_insert_until_the_removal() {
    let mut game = with_burning();
    let entity = game.spawn(Burning).id();
    assert_eq!(game.play(1), "burn@1");
    game.entity_mut(entity).remove::<Burning>();
    assert_eq!(game.play(1), "-burn");
    game.entity_mut(entity).insert(Burning).remove::<Burning>().insert(Burning);
    assert_eq!(game.play(1), "burn@3");
    game.entity_mut(entity).insert(Burning);
    assert_eq!(game.play(1), "-burn burn@4");
    game.entity_mut(entity).insert(Disabled);
    assert_eq!(game.play(1), "");
    game.despawn(entity);
    assert_eq!((game.play(1).as_str(), game.scheduler().stats().groups()), ("-burn", 0));
}

#[test]
fn behaviours_and_disabling_outlast_a_level_reset() {
    let mut game = with_burning();
    game.spawn(Burning);
    game.play(1);
    despawn_everything(&mut game);
    let entity = game.spawn(Burning).id();
    assert_eq!(game.play(1), "-burn burn@2");
    game.entity_mut(entity).insert(Disabled);
    assert_eq!(game.play(2), "");
    game.entity_mut(entity).remove::<(Disabled, Burning)>();
    assert_eq!(game.play(1), "-burn");
}

#[test]
fn a_fiber_with_a_group_obeys_that_and_its_entity() {
    let mut game = Game::new();
    let gameplay = game.app.root_group().child("gameplay");
    let entity =
        game.spawn_empty().spawn_fiber_with(&gameplay, ticker("a")).spawn_fiber(ticker("b")).id();
    assert_eq!(game.play(1), "a@1 b@1");
    let pause = gameplay.pause();
    assert_eq!(game.play(1), "b@2");
    drop(pause);
    game.entity_mut(entity)
        .insert(Disabled)
        .spawn_fiber_with(&gameplay.child("inner"), ticker("c"));
    assert_eq!(game.play(1), "");
    game.entity_mut(entity).remove::<Disabled>();
    assert_eq!(game.play(1).matches("@4").count(), 3);
    game.despawn(entity);
    assert_eq!(game.play(1), "-a -c -b");
    assert!(!gameplay.is_cancelled());
}

#[test]
fn fibers_with_no_stack_start_from_commands_and_end_with_their_entity() {
    let mut game = Game::new();
    let entity = game.spawn_empty().id();
    game.commands().spawn_after(0.2, |world| say(world, "late"));
    game.commands().spawn_tween(0.1, say);
    game.commands().spawn_each_frame(|world, _| (say(world, "once"), Some(())).1);
    (game.commands().entity(entity))
        .spawn_each_frame(|world, _, _| (say(world, "step"), None).1)
        .spawn_tween(9.0, |_, _, _| ())
        .spawn_after(0.1, |world, me| _ = world.despawn(me));
    game.flush();
    assert_eq!(game.play(4), "0 once step 1 step late");
    assert!(game.scheduler().is_empty());
}
