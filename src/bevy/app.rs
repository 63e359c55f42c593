//! What an app sets up once.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use bevy_app::{App, RunFixedMainLoop, RunFixedMainLoopSystems};
use bevy_ecs::prelude::*;
use bevy_ecs::system::NonSendMarker;
use bevy_state::state::{OnExit, States};

use super::behaviours;
use super::sealed::Sealed;
use super::spawn::{sited, spawner};
use crate::{Cx, Group, Options, Pause};

/// Sets up fibers on an `App`, after [`SinewPlugin`](super::SinewPlugin).
pub trait SinewApp: Sealed {
    /// Runs `body` as a fiber on each entity, from when it is given a `C` until that is
    /// removed. Inserting another starts it over. What it spawns ends with it, and it is one of
    /// the entity's [`Fibers`](super::Fibers).
    ///
    /// ```
    /// # use {bevy_app::App, bevy_ecs::prelude::*, sinew::Cx, sinew::bevy_0_20::*};
    /// # #[derive(Component)] struct Health(u32);
    /// #[derive(Component)]
    /// struct Burning;
    ///
    /// fn burn(cx: &mut Cx<World>, me: Entity) {
    ///     for _ in 0..5 {
    ///         cx.wait_seconds(1.0);
    ///         cx.world().get_mut::<Health>(me).unwrap().0 -= 1;
    ///     }
    ///     cx.world().entity_mut(me).remove::<Burning>();
    /// }
    ///
    /// App::new().add_plugins(SinewPlugin).add_behaviour::<Burning>(burn);
    /// ```
    #[track_caller]
    fn add_behaviour<C: Component>(
        &mut self,
        body: impl Fn(&mut Cx<'_, World>, Entity) + Send + Sync + 'static,
    ) -> &mut Self {
        self.add_behaviour_with::<C>(std::any::type_name::<C>(), body)
    }

    /// Like [`add_behaviour`](Self::add_behaviour), with [`Options`].
    #[track_caller]
    fn add_behaviour_with<C: Component>(
        &mut self,
        options: impl Into<Options>,
        body: impl Fn(&mut Cx<'_, World>, Entity) + Send + Sync + 'static,
    ) -> &mut Self;

    /// The scheduler's outermost group, from which to make others.
    ///
    /// # Panics
    ///
    /// If the app has no `SinewPlugin` yet.
    #[track_caller]
    fn root_group(&self) -> Group;

    /// Keeps `group` [paused](Group::pause) while a run condition holds. That is tested once a
    /// frame, after state transitions. See the [recipe](super::recipes#pausing-by-state).
    fn pause_fibers_when<Marker>(
        &mut self,
        group: &Group,
        condition: impl SystemCondition<Marker>,
    ) -> &mut Self;

    /// Cancels the fibers and scripts in `group` whenever the app leaves `state`. Their cleanup
    /// runs before the next state's `OnEnter`, and the group can be used again.
    fn cancel_fibers_on_exit(&mut self, group: &Group, state: impl States) -> &mut Self;

    /// See [`Scheduler::register_script`](crate::Scheduler::register_script).
    #[cfg(feature = "save")]
    #[track_caller]
    fn add_script<A: serde::de::DeserializeOwned + 'static>(
        &mut self,
        name: impl Into<std::borrow::Cow<'static, str>>,
        script: impl Fn(&mut crate::save::Script<'_, '_, World>, A) + 'static,
    ) -> &mut Self;

    /// Adds a type of message, if need be, and lets scripts hear it through
    /// [`emitter`](super::emitter).
    #[cfg(feature = "save")]
    fn add_script_message<M: Message + Clone>(&mut self) -> &mut Self;

    /// Lets scripts hear what a global observer of `E` would, through [`emitter`](super::emitter).
    #[cfg(feature = "save")]
    fn add_script_event<E: Event + Clone>(&mut self) -> &mut Self;
}

impl Sealed for App {}

impl SinewApp for App {
    fn add_behaviour_with<C: Component>(
        &mut self,
        options: impl Into<Options>,
        body: impl Fn(&mut Cx<'_, World>, Entity) + Send + Sync + 'static,
    ) -> &mut Self {
        let component = self.world_mut().register_component::<C>();
        behaviours::add(
            self.world_mut(),
            component,
            sited(options).for_body(&body),
            Arc::new(body),
        );
        self
    }

    fn root_group(&self) -> Group {
        spawner(self.world()).root().clone()
    }

    fn pause_fibers_when<Marker>(
        &mut self,
        group: &Group,
        condition: impl SystemCondition<Marker>,
    ) -> &mut Self {
        let group = group.clone();
        // As a run condition, one that Bevy skips counts as false.
        let has_held = Arc::new(AtomicBool::new(false));
        let flag = has_held.clone();
        let note = (move || flag.store(true, Relaxed)).run_if(condition);
        let hold = move |mut pause: Local<Option<Pause>>| {
            let holds = has_held.swap(false, Relaxed);
            if holds != pause.is_some() {
                *pause = holds.then(|| group.pause());
            }
        };
        let systems = (note, hold).chain().in_set(RunFixedMainLoopSystems::BeforeFixedMainLoop);
        self.add_systems(RunFixedMainLoop, systems)
    }

    fn cancel_fibers_on_exit(&mut self, group: &Group, state: impl States) -> &mut Self {
        let group = group.clone();
        self.add_systems(OnExit(state), move |_: NonSendMarker| group.cancel_fibers())
    }

    #[cfg(feature = "save")]
    fn add_script<A: serde::de::DeserializeOwned + 'static>(
        &mut self,
        name: impl Into<std::borrow::Cow<'static, str>>,
        script: impl Fn(&mut crate::save::Script<'_, '_, World>, A) + 'static,
    ) -> &mut Self {
        spawner(self.world());
        self.world().non_send::<crate::Scheduler<World>>().register_script(name, script);
        self
    }

    #[cfg(feature = "save")]
    fn add_script_message<M: Message + Clone>(&mut self) -> &mut Self {
        super::kept::keep_message::<M>(self.add_message::<M>().world_mut());
        self
    }

    #[cfg(feature = "save")]
    fn add_script_event<E: Event + Clone>(&mut self) -> &mut Self {
        super::kept::keep_event::<E>(self.world_mut());
        self
    }
}
