//! A Bevy app that has Sinew's plugin and a script linked in, and runs no fiber.

use std::cell::RefCell;
use std::time::Duration;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::{Time, TimePlugin, TimeUpdateStrategy};
use sinew::Cx;
use sinew::bevy_0_20::{Listen, SinewPlugin, SpawnEntityFiber};
use wasm_bindgen::prelude::wasm_bindgen;

#[derive(Component)]
struct Position(f32);

#[derive(Component)]
struct Lifetime(u32);

#[derive(EntityEvent, Clone)]
struct Expired(Entity);

#[derive(Message, Clone)]
struct Alarm;

fn spawn(mut commands: Commands) {
    commands.spawn_batch((0..10).map(|_| (Position(0.0), Lifetime(100))));
}

fn walk(mut positions: Query<&mut Position>, time: Res<Time>) {
    for mut position in &mut positions {
        position.0 += time.delta_secs();
    }
}

fn age(mut commands: Commands, mut lifetimes: Query<(Entity, &mut Lifetime)>) {
    for (entity, mut lifetime) in &mut lifetimes {
        lifetime.0 -= 1;
        if lifetime.0 == 0 {
            commands.trigger(Expired(entity));
        }
    }
}

/// Waits behind `dyn`, so that the transform has to follow indirect calls.
fn guard(cx: &mut Cx<World>, me: Entity) {
    type Order<'a> = &'a dyn Fn(&mut Cx<World>);
    let alarms = cx.message_emitter::<Alarm>().subscribe();
    let orders: [Order; 3] = [
        &|cx| _ = cx.race(|cx| cx.wait_seconds(1.0), |cx| cx.wait_for(&alarms)),
        &|cx| cx.wait_until(move |world| world.get::<Position>(me).is_none()),
        &|cx| _ = cx.all(|cx| cx.next_frame(), |cx| cx.wait_frames(2)),
    ];
    for order in std::hint::black_box(orders) {
        order(cx);
    }
}

thread_local! {
    static APP: RefCell<App> = RefCell::default();
}

/// The benchmark asks for no guards, which the compiler cannot know.
#[wasm_bindgen]
pub fn start(guards: u32) {
    APP.with_borrow_mut(|app| {
        app.add_plugins((TaskPoolPlugin::default(), TimePlugin, SinewPlugin))
            .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(16)))
            .add_message::<Alarm>()
            .add_observer(|expired: On<Expired>, mut commands: Commands| {
                commands.entity(expired.0).despawn();
            })
            .add_systems(Update, (spawn, walk, age).chain());
        for _ in 0..guards {
            app.world_mut().commands().spawn(Position(0.0)).spawn_fiber(guard);
        }
        app.finish();
    });
}

#[wasm_bindgen]
pub fn frame() {
    APP.with_borrow_mut(App::update);
}

fn main() {}
