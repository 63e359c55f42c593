//! Sinew in a headless Bevy app. Two guards patrol until an alarm is raised, an archer shoots
//! one of them down with burning arrows, and the app exits.
//!
//! `cargo run --example bevy --features bevy_0_20`

use std::time::Duration;

use bevy_app::{ScheduleRunnerPlugin, prelude::*};
use bevy_ecs::prelude::*;
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use sinew::bevy_0_20::{Listen, SinewApp, SinewPlugin, SpawnEntityFiber, SpawnFiber, until};
use sinew::{Cx, Reaction, wait};

#[derive(Component)]
struct Position(f32);

#[derive(Component)]
struct Guard;

#[derive(Component)]
struct Burning;

#[derive(Resource, Default)]
struct Score(u32);

#[derive(Message, Clone)]
struct Alarm;

#[derive(EntityEvent, Clone)]
struct Hit {
    entity: Entity,
    damage: i32,
}

/// What the narrator has said.
#[derive(Resource, Default)]
pub struct Story(pub Vec<String>);

/// What the screen has shown.
#[derive(Resource, Default)]
pub struct Hud(pub Vec<String>);

fn main() -> AppExit {
    app().run()
}

/// An app whose frames count as 0.1 s each, however fast they run.
pub fn app() -> App {
    let mut app = App::new();
    app.add_plugins((ScheduleRunnerPlugin::default(), TimePlugin, SinewPlugin))
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(100)))
        .init_resource::<Story>()
        .init_resource::<Hud>()
        .init_resource::<Score>()
        .add_message::<Alarm>()
        .add_behaviour::<Guard>(guard)
        .add_behaviour::<Burning>(burn)
        .add_systems(Startup, setup);

    let music = app.root_group().child("music");
    app.pause_fibers_when(&music, any_with_component::<Burning>);
    app.world_mut().spawn_after_with(&music, 5.2, |world| show(world, "the tune ends".into()));
    app
}

fn setup(mut commands: Commands) {
    for (name, x) in [("Ada", 0.0), ("Bors", 10.0)] {
        commands.spawn((Name::new(name), Position(x), Guard)).spawn_fiber(take_hits);
    }
    commands.spawn_fallible_fiber("archer", archer);
    commands.spawn_fiber_with("score", show_score);
}

fn guard(cx: &mut Cx<World>, me: Entity) {
    let name = name_of(cx, me);
    // This runs however the fiber ends: by a despawn, or when the app exits.
    let cx = &mut cx.defer(|world| tell(world, format!("{name}'s watch ends")));

    let alarm = cx.message_emitter::<Alarm>();
    cx.cancel_on(&alarm, |cx| patrol(cx, me));
    tell(cx.world(), format!("{name} hears the alarm"));
    walk_to(cx, me, 5.0);
    tell(cx.world(), format!("{name} holds the gate"));

    let hit = cx.event_emitter_on::<Hit>(me);
    cx.interruptible(&hit, |cx| cx.wait_for(wait::forever()), |cx, _| stagger(cx, me));
}

fn stagger(cx: &mut Cx<World>, me: Entity) -> Reaction {
    walk_to(cx, me, 5.5);
    Reaction::Resume
}

/// It runs for as long as the entity has the component, and starts over on a second arrow.
fn burn(cx: &mut Cx<World>, me: Entity) {
    for _ in 0..2 {
        cx.wait_seconds(0.2);
        cx.world().resource_mut::<Score>().0 += 10;
    }
    cx.world().entity_mut(me).remove::<Burning>();
}

fn show_score(cx: &mut Cx<World>) {
    let mut change = until::resource_changes::<Score>();
    loop {
        cx.wait_for(&mut change);
        let line = format!("score {}", cx.peek().resource::<Score>().0);
        show(cx.world(), line);
    }
}

fn patrol(cx: &mut Cx<World>, me: Entity) {
    let post = cx.peek().get::<Position>(me).unwrap().0;
    loop {
        walk_to(cx, me, post + 2.0);
        cx.wait_seconds(0.5);
        walk_to(cx, me, post);
        cx.wait_seconds(0.5);
    }
}

fn walk_to(cx: &mut Cx<World>, me: Entity, goal: f32) {
    cx.each_frame(|world, dt| {
        // A despawn cancels this fiber before it next runs, so the entity is there.
        let x = &mut world.get_mut::<Position>(me).unwrap().0;
        *x += (goal - *x).clamp(-4.0 * dt, 4.0 * dt);
        ((goal - *x).abs() < 0.01).then_some(())
    });
}

fn take_hits(cx: &mut Cx<World>, me: Entity) {
    let (name, mut health) = (name_of(cx, me), 100);
    let hits = cx.events_on::<Hit>(me);
    while let Ok(hit) = cx.wait_for(&hits) {
        health -= hit.damage;
        tell(cx.world(), format!("{name} is hit, and has {health} left"));
        match health {
            ..=0 => _ = cx.world().despawn(me),
            _ => _ = cx.world().entity_mut(me).insert(Burning),
        }
    }
}

fn archer(cx: &mut Cx<World>) -> Result {
    cx.wait_seconds(2.0);
    cx.world().write_message(Alarm);
    cx.wait_seconds(1.0);

    let entity = cx.wait_for(until::system(westernmost));
    let name = cx.peek().get::<Name>(entity).ok_or("the target has no name")?.clone();
    show(cx.world(), format!("aiming at {name}"));
    cx.wait_seconds(2.0);
    while cx.peek().entities().contains_spawned(entity) {
        cx.world().trigger(Hit { entity, damage: 50 });
        cx.wait_seconds(0.5);
    }
    cx.world().write_message(AppExit::Success);
    Ok(())
}

fn westernmost(guards: Query<(Entity, &Position)>) -> Option<Entity> {
    guards.iter().min_by(|a, b| a.1.0.total_cmp(&b.1.0)).map(|(entity, _)| entity)
}

fn name_of(cx: &Cx<World>, entity: Entity) -> Name {
    cx.peek().get::<Name>(entity).cloned().unwrap_or_default()
}

fn tell(world: &mut World, line: String) {
    print(&line);
    world.resource_mut::<Story>().0.push(line);
}

fn show(world: &mut World, line: String) {
    print(&format!("[{line}]"));
    world.resource_mut::<Hud>().0.push(line);
}

#[cfg(any(test, not(target_family = "wasm")))]
fn print(line: &str) {
    println!("{line}");
}

#[cfg(all(not(test), target_family = "wasm"))]
#[wasm_bindgen::prelude::wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = console, js_name = log)]
    fn print(line: &str);
}
