//! Sinew in a Bevy 0.20 app. It needs the feature `bevy_0_20`.
//!
//! Add [`SinewPlugin`], and spawn fibers through `Commands`. A fiber takes a
//! `&mut Cx<World>`, whose world is Bevy's own.
//!
//! ```
//! # use {bevy_app::prelude::*, bevy_ecs::prelude::*, bevy_time::TimePlugin};
//! use sinew::Cx;
//! use sinew::bevy_0_20::{SinewPlugin, SpawnEntityFiber};
//!
//! #[derive(Component)]
//! struct Lit;
//!
//! fn setup(mut commands: Commands) {
//!     commands.spawn(Name::new("lamp")).spawn_fiber(blink);
//! }
//!
//! fn blink(cx: &mut Cx<World>, lamp: Entity) {
//!     loop {
//!         cx.world().entity_mut(lamp).insert(Lit);
//!         cx.wait_seconds(0.5);
//!         cx.world().entity_mut(lamp).remove::<Lit>();
//!         cx.wait_seconds(0.5);
//!     }
//! }
//!
//! App::new().add_plugins((TimePlugin, SinewPlugin)).add_systems(Startup, setup).run();
//! ```
//!
//! | To | Use |
//! |---|---|
//! | spawn a free fiber, one with no stack, or a script that is saved | [`SpawnFiber`] |
//! | spawn one that ends with its entity | [`SpawnEntityFiber`] |
//! | run one for as long as an entity has a component | [`SinewApp::add_behaviour`] |
//! | stop, pause or slow an entity's fibers | [`Fibers`] |
//! | pause or end fibers by `State` | [`SinewApp::pause_fibers_when`], [`SinewApp::cancel_fibers_on_exit`] |
//! | wait for a key, a state, a system, a run condition, a query or a change | [`until`] |
//! | wait for messages and observed events, or be interrupted by them | [`Listen`] |
//! | save and load scripts; give them messages and events | `SaveScripts`; `emitter` |
//! | run a system once | `cx.world().run_system_cached(system)` |
//! | order a system around the fibers | [`SinewSystems`] |
//! | change a setting, or see the totals | [`SinewPlugin::with`], [`SinewDiagnosticsPlugin`] |
//! | load an asset, await an animation, ease, save a scene | [`recipes`] |
//!
//! The `bevy` crate itself needs Rust 1.97.1. The parts of it that this plugin uses build
//! with 1.95. The repository's `examples/village` is a whole game to copy from.
//!
//! # Phases and clocks
//!
//! | [`Phase`](crate::Phase) | Schedule | Its seconds |
//! |---|---|---|
//! | `Fixed` | `FixedUpdate` | `Time<Fixed>` |
//! | `Update` | `Update` | `Time<Virtual>` |
//! | `Late` | `PostUpdate` | `Time<Virtual>` |
//! | `EndOfFrame` | `Last` | `Time<Virtual>` |
//!
//! A frame begins in `First`, once Bevy has advanced its clocks. Real-time waits
//! follow `Time<Real>`. While `Time<Virtual>` is paused, seconds and fixed steps
//! stand still and frames go on; [pause a group](crate::Group::pause) to stop
//! those too.
//!
//! Set the game's speed and the fixed step on Bevy's clocks. The root group's
//! time scale does not reach them, so it leaves fixed steps as they are.
//!
//! # The scheduler
//!
//! The [`Scheduler<World>`](crate::Scheduler) is non-send data in the world. Use
//! it for settings, snapshots, the root group, and spawns that give a handle.
//!
//! ```
//! # use {bevy_app::prelude::*, bevy_ecs::prelude::*, bevy_time::TimePlugin};
//! use sinew::Scheduler;
//!
//! fn inspect(scheduler: NonSend<Scheduler<World>>) {
//!     println!("{}", scheduler.snapshot());
//! }
//!
//! let mut app = App::new();
//! app.add_plugins((TimePlugin, sinew::bevy_0_20::SinewPlugin)).add_systems(Last, inspect);
//! app.world().non_send::<Scheduler<World>>().on_error(|failure| panic!("{failure}"));
//! app.update();
//! ```
//!
//! It is out of the world while fibers run, so a system or observer that a fiber
//! runs cannot ask for it. `Commands` can spawn fibers there as anywhere.
//!
//! # Failures
//!
//! A failure that no fiber receives goes to Bevy's error handler, unless you have set
//! [Sinew's own](crate::Scheduler::on_error). A panic, like a system's, ends the app by
//! default. An error from [`spawn_fallible_fiber`](SpawnFiber::spawn_fallible_fiber) has its
//! own `Severity`, as a system's does. Any other is logged as an error.
//!
//! # Systems inside fibers
//!
//! Systems, observers and hooks that a fiber sets off run on that fiber's stack. Bevy
//! despawns a hierarchy by recursion, and in a debug build the default stack has room for
//! a thousand levels. For more, raise the stack size [for the app](SinewPlugin::with) or
//! [for one fiber](crate::Options::stack_size).
//!
//! A panic in a system ends the fiber, and Bevy then drops that system if it was registered
//! or cached, so later calls to it return an error.
//!
//! All fibers share one cached system, with its `Local`s and message readers, so do not poll
//! `run_system_cached`; use [`until`]. Change detection is each fiber's own: `is_resource_changed`
//! tells of changes since its last turn, or since the last frame if it has slept.
//!
//! # Background jobs
//!
//! [`Cx::background`](crate::Cx::background) uses Sinew's own threads, so a job that blocks
//! holds up none of Bevy's task pools.
//!
//! # Hot reload
//!
//! Turn on Bevy's feature `hotpatching` and Sinew's `subsecond_0_7`, and run the game with
//! `dx serve --hot-patch`. Each patch for which Bevy sends `HotPatched` then moves the running
//! scripts to the new code, on their entities. There is nothing to call.
//!
//! # Exit
//!
//! In the frame in which an `AppExit` is written, the scheduler is
//! [shut down](crate::Scheduler::shutdown): every fiber is cancelled, its
//! [`defer`](crate::Cx::defer) closures run with the world, and background jobs are waited for.
//! That happens after `Last`, so a system in `OnAppExitSystems` can still save every script. An
//! app that is dropped with no `AppExit` runs its fibers' destructors only.

mod app;
mod behaviours;
mod diagnostics;
mod entity;
mod events;
mod exit;
mod failures;
#[cfg(feature = "save")]
mod kept;
mod listen;
mod loan;
mod messages;
mod ordering;
mod plugin;
mod runs;
#[cfg(feature = "save")]
mod saves;
mod spawn;
mod spawn_on_entity;
mod turns;
pub mod until;

pub use app::SinewApp;
pub use diagnostics::SinewDiagnosticsPlugin;
pub use entity::Fibers;
#[cfg(feature = "save")]
pub use kept::emitter;
pub use listen::Listen;
pub use plugin::{SinewPlugin, SinewSystems};
#[cfg(feature = "save")]
pub use saves::SaveScripts;
pub use spawn::SpawnFiber;
pub use spawn_on_entity::SpawnEntityFiber;

/// Ways to use Sinew with other parts of Bevy.
///
/// # Loading an asset
#[doc = concat!("```ignore\n", include_str!("recipes/asset.rs"), "```")]
/// # Pausing by `State`
#[doc = concat!("```ignore\n", include_str!("recipes/state.rs"), "```")]
/// # An animation's end
#[doc = concat!("```ignore\n", include_str!("recipes/animation.rs"), "```")]
/// # Easing, repeating and ping-pong
#[doc = concat!("```ignore\n", include_str!("recipes/easing.rs"), "```")]
/// # A scene that is saved
#[doc = concat!("```ignore\n", include_str!("recipes/saved.rs"), "```")]
pub mod recipes {}

mod sealed {
    /// Keeps the extension traits free to grow.
    pub trait Sealed {}
}
