//! The patrol in a headless Bevy app. Each guard is an entity with a position.

use crate::harness::Contest;

const GUARDS: usize = 10_000;

/// Moves a position one step, or says that it has arrived.
fn step_towards(position: &mut i32, goal: i32) -> bool {
    let step = (goal - *position).signum();
    *position += step;
    step == 0
}

mod sinew_side {
    use bevy_app::App;
    use bevy_ecs::prelude::*;
    use sinew::Cx;
    use sinew::bevy_0_20::{SinewPlugin, SpawnEntityFiber};

    use super::*;
    use crate::harness::{Plain, Work};
    use crate::world::{checksum, reach};

    #[derive(Component)]
    struct Position(i32);

    fn walk_to(cx: &mut Cx<World>, guard: Entity, goal: i32) {
        while !step_towards(&mut cx.world().get_mut::<Position>(guard).unwrap().0, goal) {
            cx.next_frame();
        }
    }

    pub fn app() -> impl Work {
        let mut app = App::new();
        app.add_plugins((bevy_time::TimePlugin, SinewPlugin));
        let mut commands = app.world_mut().commands();
        let spawn = |id| {
            let mut guard = commands.spawn(Position(0));
            guard.spawn_fiber(move |cx, guard| {
                loop {
                    walk_to(cx, guard, -reach(id));
                    walk_to(cx, guard, reach(id));
                }
            });
            guard.id()
        };
        let guards: Vec<_> = (0..GUARDS).map(spawn).collect();
        app.world_mut().flush();
        Plain(
            (app, guards),
            |(app, _): &mut (App, _)| app.update(),
            |(app, guards)| {
                checksum(guards.iter().map(|&guard| app.world().get::<Position>(guard).unwrap().0))
            },
        )
    }
}

mod defer_side {
    use bevy::ecs as bevy_ecs;
    use bevy::prelude::*;
    use bevy_defer::{AccessResult, AsyncExtension, AsyncPlugin, AsyncWorld};

    use super::*;
    use crate::harness::{Plain, Work};
    use crate::world::{checksum, reach};

    #[derive(Component)]
    struct Position(i32);

    async fn walk_to(guard: Entity, goal: i32) -> AccessResult {
        let position = AsyncWorld.entity(guard).component::<Position>();
        while !position.get_mut(|position| step_towards(&mut position.0, goal))? {
            AsyncWorld.yield_now().await;
        }
        Ok(())
    }

    pub fn app() -> impl Work {
        let mut app = App::new();
        app.add_plugins((bevy::time::TimePlugin, bevy::diagnostic::FrameCountPlugin));
        app.add_plugins(AsyncPlugin::default_settings());
        let spawn = |id| {
            let guard = app.world_mut().spawn(Position(0)).id();
            app.spawn_task(async move {
                loop {
                    walk_to(guard, -reach(id)).await?;
                    walk_to(guard, reach(id)).await?;
                }
            });
            guard
        };
        let guards: Vec<_> = (0..GUARDS).map(spawn).collect();
        Plain(
            (app, guards),
            |(app, _): &mut (App, _)| app.update(),
            |(app, guards)| {
                checksum(guards.iter().map(|&guard| app.world().get::<Position>(guard).unwrap().0))
            },
        )
    }
}

pub fn run() {
    Contest::new("a patrol, of 10,000 in Bevy", GUARDS, sinew_side::app())
        .against("bevy_defer", None, defer_side::app())
        .run(50);
}
