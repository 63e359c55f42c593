use std::sync::Arc;

use crate::game::*;

/// A game one frame in, and an entity whose ticker `a` has run once.
fn one_ticker() -> (Game, Entity) {
    let mut game = Game::new();
    let entity = game.actor(ticker("a"));
    assert_eq!(game.play(1), "a@1");
    (game, entity)
}

#[test]
fn despawning_only_marks_and_the_cleanup_runs_in_the_next_phase() {
    let (mut game, entity) = one_ticker();
    game.actor(ticker("b"));
    game.despawn(entity);
    assert_eq!(game.play(0), "");
    assert_eq!(game.play(1), "-a b@2");
}

#[test]
fn a_fiber_despawned_earlier_in_the_run_loses_its_turn() {
    let mut game = Game::new();
    let victim = game.spawn_empty().id();
    game.spawn_fiber(move |cx| {
        cx.next_frame();
        cx.world().despawn(victim);
        note(cx, "killer");
    });
    game.entity_mut(victim).spawn_fiber(ticker("a"));
    assert_eq!(game.play(3), "a@1 killer@2 -a");
}

#[test]
fn a_fiber_that_despawns_itself_stops_at_its_next_wait() {
    let mut game = Game::new();
    let entity = game.actor(|cx, me| {
        cx.next_frame();
        cx.world().despawn(me);
        note(cx, "gone");
        cx.next_frame();
        note(cx, "never");
    });
    game.entity_mut(entity).spawn_fiber(ticker("sibling"));
    assert_eq!(game.play(3), "sibling@1 gone@2 -sibling");
    assert!(game.scheduler().is_empty());
}

#[test]
fn despawning_a_parent_cancels_its_descendants_fibers() {
    let (mut game, grandchild) = one_ticker();
    let child = game.spawn_empty().add_child(grandchild).id();
    let parent = game.spawn_empty().add_child(child).id();
    game.despawn(parent);
    assert_eq!(game.play(1), "-a");
}

#[test]
fn what_an_entitys_fiber_spawns_ends_with_the_entity() {
    let mut game = Game::new();
    let entity = game.actor(|cx, me| {
        cx.spawn(move |cx| ticker("owned")(cx, me));
        cx.world().spawn_fiber(move |cx| ticker("free")(cx, me));
    });
    game.play(1);
    game.despawn(entity);
    assert_eq!(game.play(1), "-owned free@2");
}

#[test]
fn removing_the_component_cancels_and_leaves_room_for_new_fibers() {
    let (mut game, entity) = one_ticker();
    game.commands().entity(entity).remove::<Fibers>().spawn_fiber(ticker("b"));
    assert_eq!(game.play(1), "-a b@2");
}

#[test]
fn taking_the_component_cancels_though_it_is_not_dropped() {
    let (mut game, entity) = one_ticker();
    let _kept = game.entity_mut(entity).take::<Fibers>();
    assert_eq!(game.play(1), "-a");
}

#[test]
fn replacing_the_component_cancels_the_old_fibers_alone() {
    let (mut game, entity) = one_ticker();
    let fibers = Fibers::new(game.scheduler().root().child("new"));
    game.entity_mut(entity).insert(fibers).spawn_fiber(ticker("b"));
    assert_eq!(game.play(1), "-a b@2");
}

#[test]
fn clear_entities_cancels_though_it_skips_hooks() {
    let (mut game, entity) = one_ticker();
    let group = game.get::<Fibers>(entity).unwrap().group().clone();
    game.clear_entities();
    assert!(group.is_cancelled());
}

#[test]
fn a_fiber_whose_entity_goes_before_it_starts_never_runs() {
    let mut game = Game::new();
    game.commands().spawn_empty().spawn_fiber(ticker("a")).despawn();
    assert_eq!(game.play(2), "");
    assert!(game.scheduler().is_empty());
}

#[test]
fn spawning_on_an_entity_that_is_gone_drops_the_body() {
    let (mut game, captured) = (Game::new(), Arc::new(()));
    let (entity, share) = (game.spawn_empty().id(), captured.clone());
    game.despawn(entity);
    game.commands().entity(entity).spawn_fiber(move |cx, _| note(cx, format!("{share:?}")));
    assert_eq!(game.play(1), "");
    assert_eq!(Arc::strong_count(&captured), 1);
}

#[test]
fn an_entity_that_an_observer_despawns_at_once_gets_no_fibers() {
    let mut game = Game::new();
    game.add_observer(|add: On<Add<Fibers>>, mut commands: Commands| {
        commands.entity(add.entity).despawn();
    });
    game.spawn_empty().spawn_fiber(ticker("a")).spawn_fiber(ticker("b"));
    assert_eq!(game.play(1), "");
}

#[test]
fn a_clone_neither_gets_nor_ends_the_originals_fibers() {
    let (mut game, entity) = one_ticker();
    let clone = game.entity_mut(entity).clone_and_spawn();
    assert!(!game.entity(clone).contains::<Fibers>());
    game.despawn(clone);
    assert_eq!(game.play(1), "a@2");
}

#[test]
fn despawned_entities_leave_no_groups_behind() {
    let mut game = Game::new();
    let before = game.scheduler().stats().groups();
    for _ in 0..100 {
        game.actor(|cx, me| {
            cx.world().despawn(me);
            cx.next_frame();
        });
    }
    game.play(1);
    assert_eq!((game.scheduler().len(), game.scheduler().stats().groups()), (0, before));
}
