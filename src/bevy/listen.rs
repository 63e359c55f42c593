//! A fiber's way to Bevy's messages and events.

use bevy_ecs::event::EventPattern;
use bevy_ecs::prelude::*;

use super::events::Audience;
use super::sealed::Sealed;
use super::{events, messages};
use crate::{Cx, Emitter, Subscription};

/// Gives a fiber Bevy's messages and observed events as [`Emitter`]s.
///
/// Wait for one, or pass it to [`cancel_on`](Cx::cancel_on),
/// [`interruptible`](Cx::interruptible), [`skippable`](Cx::skippable) or a
/// [transition](crate::TransitionFrom::on). [Subscribe](Emitter::subscribe) to it to keep each
/// firing, however long the fiber is busy or paused:
///
/// ```
/// # use bevy_ecs::prelude::*;
/// use sinew::Cx;
/// use sinew::bevy_0_20::Listen;
///
/// #[derive(Message, Clone)]
/// struct Toast(String);
///
/// fn show_toasts(cx: &mut Cx<World>) {
///     let toasts = cx.message_emitter::<Toast>().subscribe();
///     while let Ok(Toast(text)) = cx.wait_for(&toasts) {
///         println!("{text}");
///         cx.wait_seconds(2.0);
///     }
/// }
/// ```
pub trait Listen: Sealed {
    /// An emitter that fires with each message written from now on.
    ///
    /// They are collected as each phase starts. So one that a fiber writes in
    /// `Update` reaches another `Update` fiber in the next frame; an event takes
    /// no frame. Like a `MessageReader`, it misses any that a system drains first.
    ///
    /// ```
    /// # use {bevy_ecs::prelude::*, sinew::{Cx, bevy_0_20::Listen}};
    /// # #[derive(Message, Clone)] struct SkipPressed;
    /// # fn intro(_: &mut Cx<World>) {}
    /// # fn opening(cx: &mut Cx<World>) {
    /// let skip = cx.message_emitter::<SkipPressed>();
    /// cx.skippable(&skip, intro);
    /// # }
    /// ```
    ///
    /// # Panics
    ///
    /// If the type has not been registered with `App::add_message`.
    #[track_caller]
    fn message_emitter<M: Message + Clone>(&mut self) -> Emitter<M>;

    /// An emitter that fires with each event that a global observer of `E` would see. `E` is an
    /// event, or a pattern such as `Add<Player>`.
    ///
    /// All who ask share one observer. When nobody holds or listens to the emitter, it is
    /// despawned in the next frame, or a few later if hundreds are in use.
    fn event_emitter<E: EventPattern<Event: Clone>>(&mut self) -> Emitter<E::Event>;

    /// Like [`event_emitter`](Self::event_emitter), for the events that target `entity` or
    /// propagate to it.
    fn event_emitter_on<E: EventPattern<Event: EntityEvent + Clone>>(
        &mut self,
        entity: Entity,
    ) -> Emitter<E::Event>;

    /// Subscribes to an entity's events for as long as it lives. Once it is gone and they have
    /// all been read, a wait gives [`Error::Abandoned`](crate::Error::Abandoned), whoever still
    /// holds an emitter of them.
    ///
    /// ```
    /// # use {bevy_ecs::prelude::*, sinew::{Cx, bevy_0_20::Listen}};
    /// #[derive(EntityEvent, Clone)]
    /// struct Pulled(Entity);
    ///
    /// fn trapdoor(cx: &mut Cx<World>, lever: Entity) {
    ///     let pulls = cx.events_on::<Pulled>(lever);
    ///     while cx.wait_for(&pulls).is_ok() {
    ///         println!("the floor opens");
    ///     }
    /// }
    /// ```
    fn events_on<E: EventPattern<Event: EntityEvent + Clone>>(
        &mut self,
        entity: Entity,
    ) -> Subscription<E::Event>;
}

impl Sealed for Cx<'_, World> {}

impl Listen for Cx<'_, World> {
    fn events_on<E: EventPattern<Event: EntityEvent + Clone>>(
        &mut self,
        entity: Entity,
    ) -> Subscription<E::Event> {
        events::emitter::<E>(self.world(), Some(entity), Audience::Subscribers).subscribe()
    }

    fn message_emitter<M: Message + Clone>(&mut self) -> Emitter<M> {
        messages::emitter(self.world())
    }

    fn event_emitter<E: EventPattern<Event: Clone>>(&mut self) -> Emitter<E::Event> {
        events::emitter::<E>(self.world(), None, Audience::Holders)
    }

    fn event_emitter_on<E: EventPattern<Event: EntityEvent + Clone>>(
        &mut self,
        entity: Entity,
    ) -> Emitter<E::Event> {
        events::emitter::<E>(self.world(), Some(entity), Audience::Holders)
    }
}
