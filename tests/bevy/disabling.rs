use bevy_ecs::entity_disabling::Disabled;

use crate::game::*;

#[derive(Component)]
struct Pooled;

#[test]
fn a_disabled_entitys_fibers_pause_until_it_is_enabled() {
    let mut game = Game::new();
    let entity = game.actor(ticker("a"));
    game.actor(ticker("b"));
    game.play(1);
    game.entity_mut(entity).insert(Disabled);
    assert_eq!(game.play(2), "b@2 b@3");
    game.entity_mut(entity).remove::<Disabled>();
    assert_eq!(game.play(1), "b@4 a@4");
}

#[test]
fn time_spent_disabled_does_not_count() {
    let mut game = Game::new();
    let entity = game.actor(|cx, _| {
        cx.wait_seconds(0.3);
        note(cx, "rang");
    });
    game.play(2);
    game.entity_mut(entity).insert(Disabled);
    game.play(10);
    game.entity_mut(entity).remove::<Disabled>();
    assert_eq!(game.play(5), "rang@14");
}

#[test]
fn a_fiber_spawned_on_a_disabled_entity_waits_to_start() {
    let mut game = Game::new();
    game.play(1);
    let entity = game.spawn(Disabled).spawn_fiber(ticker("a")).id();
    assert_eq!(game.play(2), "");
    game.entity_mut(entity).remove::<Disabled>();
    assert_eq!(game.play(1), "a@4");
}

#[test]
fn an_entity_disabled_or_enabled_before_the_first_frame_is_noticed() {
    let mut game = Game::new();
    game.spawn_empty().spawn_fiber(ticker("off")).insert(Disabled);
    game.spawn(Disabled).spawn_fiber(ticker("on")).remove::<Disabled>();
    assert_eq!(game.play(2), "on@1 on@2");
}

#[test]
fn a_fiber_that_disables_itself_stops_at_its_next_wait_and_its_sibling_at_once() {
    let mut game = Game::new();
    let entity = game.actor(|cx, me| {
        cx.world().entity_mut(me).insert(Disabled);
        ticker("self")(cx, me);
    });
    game.entity_mut(entity).spawn_fiber(ticker("sibling"));
    assert_eq!(game.play(3), "self@1");
}

#[test]
fn despawning_a_disabled_entity_cancels_without_a_last_turn() {
    let mut game = Game::new();
    let entity = game.actor(ticker("a"));
    game.play(1);
    game.entity_mut(entity).insert(Disabled);
    game.play(1);
    game.despawn(entity);
    assert_eq!(game.play(2), "-a");
}

#[test]
fn fibers_stay_paused_until_every_disabling_component_is_gone() {
    let mut game = Game::new();
    let entity = game.actor(ticker("a"));
    game.register_disabling_component::<Pooled>();
    game.play(1);
    game.entity_mut(entity).insert((Disabled, Pooled)).remove::<Disabled>();
    assert_eq!(game.play(1), "");
    game.entity_mut(entity).insert(Disabled).remove::<(Disabled, Pooled)>();
    assert_eq!(game.play(1), "a@3");
}

#[test]
fn a_disabling_component_registered_late_is_honoured() {
    let mut game = Game::new();
    let entity = game.spawn(Pooled).spawn_fiber(ticker("a")).id();
    assert_eq!(game.play(1), "a@1");
    game.register_disabling_component::<Pooled>();
    assert_eq!(game.play(1), "");
    game.entity_mut(entity).remove::<Pooled>();
    assert_eq!(game.play(1), "a@3");
}

#[test]
fn enabling_does_not_end_the_users_own_pause() {
    let mut game = Game::new();
    let entity = game.actor(ticker("a"));
    game.play(1);
    let _pause = game.get::<Fibers>(entity).unwrap().group().pause();
    game.entity_mut(entity).insert(Disabled).remove::<Disabled>();
    assert_eq!(game.play(1), "");
}
