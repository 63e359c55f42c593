//! The loading screen, the menu and the pause. Each is a fiber on an entity that ends with its state.

use bevy::prelude::*;
use sinew::bevy_0_20::{SpawnEntityFiber, until};
use sinew::{Cx, Either, wait};

use crate::saves::{self, LastSave};
use crate::view::{self, Bar};
use crate::{Play, Screen, village};

pub fn plugin(app: &mut App) {
    app.add_systems(OnEnter(Screen::Loading), |mut commands: Commands| {
        commands.spawn((view::loading_bar(), DespawnOnExit(Screen::Loading))).spawn_fiber(load);
    });
    app.add_systems(OnEnter(Screen::Menu), |mut commands: Commands| {
        commands.spawn((view::title(), DespawnOnExit(Screen::Menu))).spawn_fiber(bob);
        commands.spawn((view::notice(), DespawnOnExit(Screen::Menu))).spawn_fiber(menu);
    });
    app.add_systems(OnEnter(Play::Running), |mut commands: Commands| {
        commands.spawn(DespawnOnExit(Play::Running)).spawn_fiber(watch_for_pause);
    });
    app.add_systems(OnEnter(Play::Paused), |mut commands: Commands| {
        commands.spawn((view::notice(), DespawnOnExit(Play::Paused))).spawn_fiber(pause);
    });
}

/// Reads the save on another thread, while the trees are planted one a frame.
fn load(cx: &mut Cx<World>, bar: Entity) {
    let reading = cx.try_background(|_| saves::read());
    for tree in 1..=view::TREES {
        view::plant_tree(cx.world(), tree);
        cx.world().entity_mut(bar).insert(Bar(tree as f32 / view::TREES as f32));
        cx.next_frame();
    }
    match cx.wait_for(reading) {
        Ok(save) => cx.world().insert_resource(LastSave(save)),
        Err(error) => error!("cannot read the save, so there is nothing to continue: {error}"),
    }
    go_to(cx, Screen::Menu);
}

fn menu(cx: &mut Cx<World>, notice: Entity) {
    let Some(save) = cx.peek().resource::<LastSave>().0.clone() else {
        show(cx, notice, "[N] New game");
        cx.wait_for(until::pressed(KeyCode::KeyN));
        return start_new_game(cx);
    };
    show(cx, notice, "[C] Continue    [N] New game");
    match cx.wait_for(wait::first(until::pressed(KeyCode::KeyC), until::pressed(KeyCode::KeyN))) {
        Either::Left(()) => saves::load(cx.world(), save),
        Either::Right(()) => start_new_game(cx),
    }
}

fn start_new_game(cx: &mut Cx<World>) {
    village::populate(cx.world());
    go_to(cx, Screen::Village);
}

/// Ping-pong is a loop of two tweens, and any of Bevy's curves eases them.
fn bob(cx: &mut Cx<World>, title: Entity) {
    loop {
        for (from, to) in [(120.0, 140.0), (140.0, 120.0)] {
            let height = EasingCurve::new(from, to, EaseFunction::SineInOut);
            cx.tween(1.2, |world, t| {
                world.get_mut::<Transform>(title).unwrap().translation.y = height.sample_clamped(t);
            });
        }
    }
}

fn watch_for_pause(cx: &mut Cx<World>, _: Entity) {
    cx.wait_for(until::pressed(KeyCode::KeyP));
    go_to(cx, Play::Paused);
}

fn pause(cx: &mut Cx<World>, notice: Entity) {
    show(cx, notice, "Paused    [P] Play on    [M] Menu    [Q] Quit");
    let keys = [KeyCode::KeyP, KeyCode::KeyM, KeyCode::KeyQ];
    let (choice, ()) = cx.wait_for(wait::first_of(keys.map(until::pressed)));
    match keys[choice] {
        KeyCode::KeyP => go_to(cx, Play::Running),
        KeyCode::KeyM => {
            saves::save(cx.world());
            go_to(cx, Screen::Menu);
        }
        _ => _ = cx.world().write_message(AppExit::Success),
    }
}

fn show(cx: &mut Cx<World>, notice: Entity, text: &str) {
    info!("{text}");
    cx.world().entity_mut(notice).insert(Text::new(text));
}

fn go_to<S: bevy::state::state::FreelyMutableState>(cx: &mut Cx<World>, state: S) {
    cx.world().resource_mut::<NextState<S>>().set(state);
}
