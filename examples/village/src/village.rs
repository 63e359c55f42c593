//! What is in the village, and the player's controls.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};
use sinew::bevy_0_20::{SinewSystems, SpawnEntityFiber, SpawnFiber};
use sinew::save::Script;

use crate::brains::Life;
use crate::quest::Cast;
use crate::{Gameplay, Play, Screen, view};

const PLAYER_SPEED: f32 = 150.0;
const REACH: f32 = 30.0;
const BOUNDS: Vec2 = Vec2::new(460.0, 250.0);

#[derive(Component, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[require(Remark, DespawnOnExit::<Screen>(Screen::Village))]
pub enum Thing {
    Player,
    Elder,
    Villager,
    Goose,
    Apple,
}

/// The words over something's head.
#[derive(Component, Clone, Default, Serialize, Deserialize)]
pub struct Remark(pub String);

#[derive(Resource, Clone, Default, Serialize, Deserialize)]
pub struct Progress {
    pub goal: String,
    pub gold: u32,
    /// What the dialogue box shows, if it is open.
    pub speech: Option<String>,
    /// Whether a cutscene is playing.
    pub is_watching: bool,
}

#[derive(Message, Clone, Serialize, Deserialize)]
pub struct Picked;

#[derive(Message, Clone)]
pub struct SkipPressed;

pub fn plugin(app: &mut App) {
    let is_free = |progress: Res<Progress>| !progress.is_watching;
    let controls = (skip, (steer, pick_apples).chain().run_if(is_free));
    app.init_resource::<Progress>()
        .add_systems(Update, controls.run_if(in_state(Play::Running)).before(SinewSystems));
}

/// Sets up a new game.
pub fn populate(world: &mut World) {
    let gameplay = world.resource::<Gameplay>().0.clone();
    let at = |x, y| Transform::from_xyz(x, y, 1.0);
    world.insert_resource(Progress::default());

    let player = world.spawn((Thing::Player, at(-400.0, 0.0))).id();
    let elder = world.spawn((Thing::Elder, at(-250.0, 110.0))).id();
    world.start_script_with(&gameplay, "apples", Cast { player, elder });

    let goose = world.spawn((Thing::Goose, at(300.0, -50.0))).id();
    world.entity_mut(goose).start_script_with(&gameplay, "goose", ());
    for x in view::COTTAGES {
        let home = Vec2::new(x, -190.0);
        let life = Life { home, field: Vec2::new(x + 70.0, -90.0), player, goose };
        world
            .spawn((Thing::Villager, at(x, home.y)))
            .start_script_with(&gameplay, "villager", life);
    }
    for x in [-80.0, 150.0, 380.0] {
        world.spawn((Thing::Apple, at(x, 10.0)));
    }
}

pub fn distance(world: &World, from: Entity, to: Entity) -> f32 {
    let place = |entity| world.get::<Transform>(entity).unwrap().translation;
    place(from).distance(place(to))
}

/// Its progress is in the world, so it can be saved anywhere.
pub fn walk_to(s: &mut Script<World>, name: &str, me: Entity, goal: Vec2, speed: f32) {
    s.each_frame(name, |world, dt| {
        let place = &mut world.get_mut::<Transform>(me).unwrap().translation;
        *place = place.xy().move_towards(goal, speed * dt).extend(place.z);
        (place.xy() == goal).then_some(())
    });
}

fn skip(keys: Res<ButtonInput<KeyCode>>, mut skips: MessageWriter<SkipPressed>) {
    if keys.just_pressed(KeyCode::Escape) {
        skips.write(SkipPressed);
    }
}

fn steer(
    keys: Res<ButtonInput<KeyCode>>,
    time: Res<Time>,
    things: Query<(&Thing, &mut Transform)>,
) {
    let axis = |less, more| f32::from(keys.pressed(more)) - f32::from(keys.pressed(less));
    let x = axis(KeyCode::ArrowLeft, KeyCode::ArrowRight);
    let y = axis(KeyCode::ArrowDown, KeyCode::ArrowUp);
    let step = Vec2::new(x, y).normalize_or_zero() * PLAYER_SPEED * time.delta_secs();
    for (_, mut player) in things.into_iter().filter(|(thing, _)| **thing == Thing::Player) {
        let place = &mut player.translation;
        *place = (place.xy() + step).clamp(-BOUNDS, BOUNDS).extend(place.z);
    }
}

fn pick_apples(
    mut commands: Commands,
    things: Query<(Entity, &Thing, &Transform)>,
    gameplay: Res<Gameplay>,
) {
    let all = |kind| things.iter().filter(move |(_, thing, _)| **thing == kind);
    let Some((_, _, player)) = all(Thing::Player).next() else { return };
    for (apple, _, &place) in all(Thing::Apple) {
        if place.translation.distance(player.translation) < REACH {
            commands.entity(apple).despawn();
            commands.write_message(Picked);
            // An effect need not be saved, so it is a plain fiber.
            commands
                .spawn((Text2d::new("+1"), place, DespawnOnExit(Screen::Village)))
                .spawn_fiber_with(&gameplay.0, float_away);
        }
    }
}

fn float_away(cx: &mut sinew::Cx<World>, me: Entity) {
    let start = cx.peek().get::<Transform>(me).unwrap().translation;
    let path = EasingCurve::new(start, start + Vec3::new(0.0, 60.0, 1.0), EaseFunction::CubicOut);
    cx.tween(1.0, |world, t| {
        world.get_mut::<Transform>(me).unwrap().translation = path.sample_clamped(t);
    });
    cx.world().despawn(me);
}
