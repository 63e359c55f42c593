//! Emitters, guards and spawners as components of a `hecs::World`.

use std::cell::Cell;

use hecs::{Entity, World};
use sinew::{
    Completer, Cx, Emitter, FiberGuard, Group, GroupGuard, Latch, Pause, Scheduler, Spawner,
    Subscription, Task,
};

use crate::fixture::elsewhere;
use crate::rig::DT;

struct Health(i32);
struct Hit(Emitter<i32>);

struct Game {
    scheduler: Scheduler<World>,
    world: World,
}

impl Game {
    fn new() -> Self {
        let scheduler = Scheduler::new();
        scheduler.on_error(|failure| panic!("{failure}"));
        Self { scheduler, world: World::new() }
    }

    /// An entity that loses health when hit, and owns the fiber that sees to it.
    fn goblin(&mut self) -> Entity {
        let hit = Emitter::new();
        let hits = hit.subscribe();
        let goblin = self.world.spawn((Health(10), Hit(hit)));
        let brain = self.scheduler.spawn(move |cx| take_hits(cx, goblin, &hits));
        self.world.insert_one(goblin, brain.cancel_on_drop()).unwrap();
        goblin
    }

    fn hit(&self, entity: Entity, damage: i32) {
        self.world.get::<&Hit>(entity).unwrap().0.fire(damage);
    }

    fn health(&self, entity: Entity) -> Option<i32> {
        self.world.get::<&Health>(entity).ok().map(|health| health.0)
    }

    fn step(&mut self) {
        self.scheduler.tick(&mut self.world, DT);
    }
}

fn take_hits(cx: &mut Cx<World>, me: Entity, hits: &Subscription<i32>) {
    loop {
        let damage = cx.wait_for(hits).expect("it is cancelled before its emitter is missed");
        let health = cx.world().query_one_mut::<&mut Health>(me).expect("it is alive");
        health.0 -= damage;
        if health.0 <= 0 {
            cx.world().despawn(me).unwrap();
        }
    }
}

fn bleed(cx: &mut Cx<World>, me: Entity) {
    loop {
        cx.world().query_one_mut::<&mut Health>(me).expect("it is alive").0 -= 1;
        cx.next_frame();
    }
}

/// `Cell` is `Send` and not `Sync`.
const _: () = {
    const fn is_component<T: hecs::Component>() {}
    is_component::<(Emitter<Cell<u8>>, Latch<Cell<u8>>, Subscription<Cell<u8>>)>();
    is_component::<(Task<Cell<u8>>, Completer<Cell<u8>>, Spawner<std::rc::Rc<u8>>)>();
    is_component::<(Group, GroupGuard, FiberGuard, Pause)>();
};

#[test]
fn an_entitys_emitter_reaches_its_own_fiber_only() {
    let mut game = Game::new();
    let [near, far] = [game.goblin(), game.goblin()];
    game.hit(near, 3);
    game.hit(near, 4);
    game.step();
    assert_eq!([game.health(near), game.health(far)], [Some(3), Some(10)]);
}

#[test]
fn a_parallel_system_can_fire_from_a_query() {
    let mut game = Game::new();
    let goblins = [game.goblin(), game.goblin()];
    game.step();
    let world = &game.world;
    elsewhere(|| world.query::<&Hit>().iter().for_each(|hit| hit.0.fire(4)));
    game.step();
    assert_eq!(goblins.map(|goblin| game.health(goblin)), [Some(6); 2]);
}

#[test]
fn despawning_cancels_the_fiber_before_it_reads_a_firing() {
    let mut game = Game::new();
    let goblin = game.goblin();
    game.step();
    game.hit(goblin, 1);
    game.world.despawn(goblin).unwrap();
    game.step();
    assert_eq!(game.scheduler.len(), 0);
}

#[test]
fn a_fiber_that_despawns_its_entity_stops_at_its_next_wait_though_more_is_unread() {
    let mut game = Game::new();
    let goblin = game.goblin();
    game.hit(goblin, 10);
    game.hit(goblin, 1);
    game.step();
    assert_eq!((game.health(goblin), game.scheduler.len()), (None, 0));
}

#[test]
fn a_fiber_that_despawns_another_entity_stops_that_ones_group_within_the_frame() {
    let mut game = Game::new();
    let victim = game.world.spawn((Health(10),));
    let fibers = game.scheduler.root().child("victim").cancel_on_drop();
    game.scheduler.spawn(move |cx| {
        cx.next_frame();
        cx.world().despawn(victim).unwrap();
    });
    (0..3).for_each(|_| _ = game.scheduler.spawn_with(&fibers, move |cx| bleed(cx, victim)));
    game.world.insert_one(victim, fibers).unwrap();
    game.step();
    assert_eq!(game.health(victim), Some(7));
    game.step();
    assert_eq!(game.scheduler.len(), 0);
}

#[test]
fn replacing_the_guard_replaces_the_behaviour() {
    let mut game = Game::new();
    let goblin = game.goblin();
    let poisoned = game.scheduler.spawn(move |cx| bleed(cx, goblin));
    game.world.insert_one(goblin, poisoned.cancel_on_drop()).unwrap();
    game.hit(goblin, 5);
    game.step();
    assert_eq!((game.health(goblin), game.scheduler.len()), (Some(9), 1));
}

#[test]
fn a_pause_component_stuns_until_it_is_removed() {
    let mut game = Game::new();
    let fibers = game.scheduler.root().child("troll");
    let troll = game.world.spawn((Health(10), fibers.pause()));
    game.scheduler.spawn_with(&fibers, move |cx| bleed(cx, troll));
    game.step();
    assert_eq!(game.health(troll), Some(10));
    drop(game.world.remove_one::<Pause>(troll).unwrap());
    game.step();
    assert_eq!(game.health(troll), Some(9));
}

#[test]
fn a_system_that_has_only_the_world_spawns_through_a_component() {
    let mut game = Game::new();
    let trap = game.world.spawn((Health(10), game.scheduler.spawner()));
    for (entity, spawner) in game.world.query_mut::<(Entity, &Spawner<World>)>() {
        spawner.spawn(move |cx| bleed(cx, entity));
    }
    game.step();
    assert_eq!(game.health(trap), Some(9));
}

#[test]
fn clearing_the_world_ends_every_entitys_fiber() {
    let mut game = Game::new();
    (0..100).for_each(|_| _ = game.goblin());
    game.step();
    game.world.clear();
    game.step();
    assert_eq!(game.scheduler.len(), 0);
}
