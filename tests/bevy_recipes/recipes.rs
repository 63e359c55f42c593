//! Compiles and runs each recipe in the Bevy plugin's guide.

use std::time::Duration;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use sinew::bevy_0_20::*;
use sinew::{Cx, Scheduler};

/// Its frames last a quarter of a second, which is the most that Bevy allows by default.
fn app() -> App {
    let mut app = App::new();
    app.add_plugins((TaskPoolPlugin::default(), TimePlugin, SinewPlugin))
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(250)));
    app
}

fn scheduler(app: &App) -> &Scheduler<World> {
    app.world().non_send()
}

mod asset {
    use bevy_asset::RecursiveDependencyLoadState;
    use bevy_asset::prelude::*;

    use super::*;

    include!("../../src/bevy/recipes/asset.rs");

    #[derive(Asset, bevy_reflect::TypePath)]
    struct Level;

    #[test]
    fn a_missing_asset_is_an_error() {
        let mut app = app();
        app.add_plugins(AssetPlugin::default()).init_asset::<Level>();
        let fiber = scheduler(&app).spawn(|cx| load::<Level>(cx, "missing.level").is_err());
        while !fiber.is_finished() {
            app.update();
        }
        assert_eq!(fiber.take(), Some(Ok(true)));
    }
}

mod state {
    use bevy_state::app::StatesPlugin;
    use bevy_state::prelude::*;
    use sinew::Group;

    use super::*;

    include!("../../src/bevy/recipes/state.rs");

    #[test]
    fn the_group_is_paused_from_the_frame_of_the_transition() {
        let mut app = app();
        app.add_plugins((StatesPlugin, plugin));
        let paused = [Screen::Play, Screen::Menu, Screen::Play].map(|screen| {
            app.world_mut().resource_mut::<NextState<Screen>>().set(screen);
            app.update();
            app.world().resource::<Gameplay>().0.is_paused()
        });
        assert_eq!(paused, [false, true, false]);
    }
}

mod animation {
    use bevy_animation::ActiveAnimation;
    use bevy_animation::prelude::*;
    use bevy_asset::prelude::*;

    use super::*;

    include!("../../src/bevy/recipes/animation.rs");

    #[test]
    fn it_returns_when_the_clip_ends() {
        let mut app = app();
        app.add_plugins((AssetPlugin::default(), AnimationPlugin));
        let mut clip = AnimationClip::default();
        clip.set_duration(1.0);
        let (graph, node) = AnimationGraph::from_clip(app.world_mut().add_asset(clip));
        let graph = AnimationGraphHandle(app.world_mut().add_asset(graph));
        let me = app.world_mut().spawn((AnimationPlayer::default(), graph)).id();
        let fiber = scheduler(&app).spawn(move |cx| (play(cx, me, node), cx.frame()).1);
        (0..9).for_each(|_| app.update());
        assert_eq!(fiber.take(), Some(Ok(6)));
    }
}

mod easing {
    use bevy_curve::prelude::*;
    use bevy_math::Vec3;
    use bevy_transform::prelude::*;
    use sinew::Options;

    use super::*;

    include!("../../src/bevy/recipes/easing.rs");

    #[test]
    fn it_eases_there_and_back_and_keeps_its_beat() {
        let mut app = app();
        let mut entity = app.world_mut().spawn(Transform::default());
        let me = entity.spawn_fiber_with(Options::new().carry_time(), bob).id();
        let heights: Vec<_> = (0..250)
            .map(|_| (app.update(), app.world().get::<Transform>(me).unwrap().translation.y).1)
            .collect();
        // A quarter of a second is 5/12 of the way, and five laps take 24 frames.
        assert!((heights[1] - 2.0 * (5.0_f32 / 12.0).powi(2)).abs() < 1e-5, "{heights:?}");
        assert!(heights[3] < heights[2] && heights[4] < heights[3], "{heights:?}");
        assert!((heights[241] - heights[1]).abs() < 1e-5, "{heights:?}");
    }
}

mod saved {
    use serde::{Deserialize, Serialize};
    use sinew::save::{Save, Script};

    use super::*;

    include!("../../src/bevy/recipes/saved.rs");

    #[test]
    fn a_new_app_collects_the_toll_on_time() {
        let [mut first, mut second] = [app(), app()];
        first.add_plugins(plugin).add_systems(Startup, new_game);
        (0..199).for_each(|_| first.update());
        first.add_systems(Last, save).update();

        let file = first.world().resource::<SaveFile>().clone();
        second.world_mut().spawn_batch([(), (), ()]);
        second.add_plugins(plugin).add_systems(Startup, new_game).insert_resource(file).update();
        second.add_systems(Last, load.run_if(run_once)).update();
        let takings = [40, 1].map(|frames| {
            (0..frames).for_each(|_| second.update());
            let world = second.world_mut();
            world.query::<&Bridge>().single(world).unwrap().takings
        });
        assert_eq!(takings, [0, 5]);
    }
}
