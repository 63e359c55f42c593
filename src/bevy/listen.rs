//! A fiber's way to Bevy's messages and events.

use bevy_ecs::event::EventPattern;
use bevy_ecs::prelude::*;

use super::events::Audience;
use super::sealed::Sealed;
use super::{events, messages};
use crate::{Cx, Emitter, Subscription};

/// Subscribes a fiber to Bevy's messages and observed events.
///
/// A [`Subscription`] keeps a clone of each one from then on, however long its
/// fiber is busy or paused. Drop it to stop.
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
///     let toasts = cx.messages::<Toast>();
///     while let Ok(Toast(text)) = cx.wait_for(&toasts) {
///         println!("{text}");
///         cx.wait_seconds(2.0);
///     }
/// }
/// ```
pub trait Listen: Sealed {
    /// Subscribes to the messages written from now on.
    ///
    /// They are collected as each phase starts. So one that a fiber writes in
    /// `Update` reaches another `Update` fiber in the next frame; an event takes
    /// no frame. Like a `MessageReader`, it misses any that a system drains first.
    ///
    /// # Panics
    ///
    /// If the type has not been registered with `App::add_message`.
    #[track_caller]
    fn messages<M: Message + Clone>(&mut self) -> Subscription<M>;

    /// Subscribes to the events that a global observer of `E` would see. `E` is an
    /// event, or a pattern such as `Add<Player>`.
    ///
    /// Subscribers share one observer. When the last is dropped, it is despawned
    /// in the next frame, or a few later if hundreds are in use.
    fn events<E: EventPattern<Event: Clone>>(&mut self) -> Subscription<E::Event>;

    /// Like [`events`](Self::events), for those that target `entity` or propagate
    /// to it. Once the entity is gone and they have all been read, a wait gives
    /// [`Error::Abandoned`](crate::Error::Abandoned).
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

    /// An emitter that fires with each message, when [`messages`](Self::messages) would get
    /// it. Pass it to [`cancel_on`](Cx::cancel_on), [`interruptible`](Cx::interruptible),
    /// [`skippable`](Cx::skippable) or a [transition](crate::TransitionFrom::on).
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
    /// As `messages` does.
    #[track_caller]
    fn message_emitter<M: Message + Clone>(&mut self) -> Emitter<M>;

    /// The same for [`events`](Self::events).
    fn event_emitter<E: EventPattern<Event: Clone>>(&mut self) -> Emitter<E::Event>;

    /// The same for [`events_on`](Self::events_on).
    fn event_emitter_on<E: EventPattern<Event: EntityEvent + Clone>>(
        &mut self,
        entity: Entity,
    ) -> Emitter<E::Event>;
}

impl Sealed for Cx<'_, World> {}

impl Listen for Cx<'_, World> {
    fn messages<M: Message + Clone>(&mut self) -> Subscription<M> {
        self.message_emitter().subscribe()
    }

    fn events<E: EventPattern<Event: Clone>>(&mut self) -> Subscription<E::Event> {
        events::emitter::<E>(self.world(), None, Audience::Subscribers).subscribe()
    }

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
