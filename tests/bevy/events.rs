use sinew::Subscription;

use crate::game::*;

#[derive(Event, Clone)]
struct Bell(u32);

#[derive(EntityEvent, Clone)]
#[entity_event(propagate, auto_propagate)]
struct Poke(Entity);

/// Logs each event until the subscription ends.
fn log_all<E>(cx: &mut Cx<World>, events: Subscription<E>, text: impl Fn(E) -> String) {
    loop {
        match cx.wait_for(&events) {
            Ok(event) => note(cx, text(event)),
            Err(error) => return note(cx, format!("{error:?}")),
        }
    }
}

fn hear_bells(cx: &mut Cx<World>, _: Entity) {
    let bells = cx.event_emitter::<Bell>().subscribe();
    log_all(cx, bells, |bell| format!("bell{}", bell.0));
}

fn watch(game: &mut Game, target: Entity, name: &'static str) {
    game.spawn_fiber(move |cx| {
        let pokes = cx.events_on::<Poke>(target);
        log_all(cx, pokes, |_| name.into());
    });
}

fn observers(game: &Game) -> Vec<Entity> {
    let observers = game.iter_entities().filter(EntityRef::contains::<Observer>);
    observers.map(|observer| observer.id()).collect()
}

/// A game one frame in, and the observers that it has without any subscription.
fn started() -> (Game, Vec<Entity>) {
    let mut game = Game::new();
    game.play(1);
    let observers = observers(&game);
    (game, observers)
}

#[test]
fn a_subscriber_gets_every_event_after_it_subscribed() {
    let mut game = Game::new();
    game.trigger(Bell(0));
    game.actor(hear_bells);
    game.play(1);
    (1..=3).for_each(|number| game.trigger(Bell(number)));
    assert_eq!(game.play(0), "");
    assert_eq!(game.play(2), "bell1@2 bell2@2 bell3@2");
}

#[test]
fn an_event_from_a_fiber_arrives_in_the_same_run() {
    let mut game = Game::new();
    game.actor(hear_bells);
    game.spawn_fiber(|cx| cx.world().trigger(Bell(1)));
    assert_eq!(game.play(1), "bell1@1");
}

#[test]
fn an_entitys_subscriber_gets_its_own_events_and_those_that_propagate_to_it() {
    let mut game = Game::new();
    let [parent, stranger] = [(); 2].map(|()| game.spawn_empty().id());
    let child = game.spawn(ChildOf(parent)).id();
    watch(&mut game, parent, "parent");
    watch(&mut game, child, "child");
    watch(&mut game, stranger, "stranger");
    game.play(1);
    game.trigger(Poke(child));
    game.trigger(Poke(parent));
    assert_eq!(game.play(1), "child@2 parent@2 parent@2");
}

#[test]
fn patterns_of_one_event_are_kept_apart() {
    #[derive(Component)]
    struct Wet;
    let mut game = Game::new();
    game.spawn_fiber(|cx| {
        let (_named, wet) = (
            cx.event_emitter::<Add<Name>>().subscribe(),
            cx.event_emitter::<Add<Wet>>().subscribe(),
        );
        log_all(cx, wet, |add| add.entity.to_string());
    });
    game.play(1);
    game.spawn(Name::new("dry"));
    let wet = game.spawn(Wet).id();
    assert_eq!(game.play(1), format!("{wet}@2"));
}

#[test]
fn despawning_the_target_ends_the_subscription_after_its_last_event() {
    let mut game = Game::new();
    let target = game.spawn_empty().id();
    watch(&mut game, target, "poked");
    game.play(1);
    game.trigger(Poke(target));
    game.despawn(target);
    assert_eq!(game.play(1), "poked@2 Abandoned@2");
}

#[test]
fn a_subscription_on_an_entity_that_is_gone_has_ended() {
    let mut game = Game::new();
    let target = game.spawn_empty().id();
    game.despawn(target);
    watch(&mut game, target, "poked");
    assert_eq!(game.play(1), "Abandoned@1");
}

#[test]
fn subscribers_share_an_observer_which_goes_with_the_last() {
    let (mut game, idle) = started();
    let [first, second] = [(); 2].map(|()| game.actor(hear_bells));
    game.play(1);
    assert_eq!(observers(&game).len(), idle.len() + 1);
    game.despawn(first);
    game.play(2);
    game.trigger(Bell(1));
    assert_eq!(game.play(1), "bell1@5");
    game.despawn(second);
    game.play(2);
    assert_eq!(observers(&game), idle);
}

#[test]
fn a_thousand_dropped_subscriptions_leave_no_observers() {
    let (mut game, idle) = started();
    game.spawn_fiber(|cx| {
        let targets: Vec<_> = cx.world().spawn_batch([(); 1000]).collect();
        let _held: Vec<_> = targets.into_iter().map(|it| cx.events_on::<Poke>(it)).collect();
    });
    game.play(17);
    assert_eq!(observers(&game), idle);
}

#[test]
fn brief_subscriptions_do_not_pile_up_within_a_frame() {
    let (mut game, idle) = started();
    game.spawn_fiber(|cx| {
        for _ in 0..1000 {
            let target = cx.world().spawn_empty().id();
            drop(cx.events_on::<Poke>(target));
        }
    });
    game.play(1);
    assert_eq!(observers(&game).len(), idle.len() + 1);
}

#[test]
fn an_observer_despawned_by_the_user_is_replaced_for_the_next_subscriber() {
    let (mut game, idle) = started();
    game.actor(hear_bells);
    game.play(1);
    let ours = observers(&game).into_iter().find(|observer| !idle.contains(observer)).unwrap();
    game.despawn(ours);
    game.actor(hear_bells);
    assert_eq!(game.play(1), "Abandoned@3");
    game.trigger(Bell(1));
    assert_eq!(game.play(1), "bell1@4");
}
