//! Endless loops, state machines, selectors and interrupts. Each is a loop and a race.
//!
//! The names of their inner parts are in saves, so they belong to the format.

use std::cell::Cell;
use std::ops::ControlFlow::{Break, Continue};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::fork::Shape;
use super::listening::Freezes;
use super::{Inbox, Script, SharesNoLocal};
use crate::emitter::Emitter;
use crate::flow::Reaction;
use crate::save::journal::ForkKind;
use crate::save::replay::{Lookup, Mode, Naming};
use crate::scheduler::Group;
use crate::wait::items::Either;

/// Behaviours. After a load, each goes on where it was.
impl<W: 'static> Script<'_, '_, W> {
    /// Runs `lap` again and again, as [`repeat`](Self::repeat) does, until the script is cancelled
    /// or a race around it ends.
    ///
    /// ```
    /// # fn bells(s: &mut sinew::save::Script<u32>) {
    /// s.forever("bells", |s| {
    ///     s.wait_seconds(240.0);
    ///     s.act("ring", |rings| *rings += 1);
    /// });
    /// # }
    /// ```
    #[track_caller]
    pub fn forever(&mut self, name: impl AsRef<str>, lap: impl Fn(&mut Script<'_, '_, W>)) {
        self.machine(name, (), |s, ()| lap(s));
    }

    /// A state machine: runs `visit` for a state, and then for the state that it gives, for ever.
    /// Each visit is a [section](Self::section). For a machine that ends, use
    /// [`repeat`](Self::repeat).
    ///
    /// ```
    /// # use sinew::save::Script;
    /// # struct Game { sees_player: bool }
    /// # fn patrol(_: &mut Script<Game>) {}
    /// # fn chase(_: &mut Script<Game>) {}
    /// #[derive(serde::Serialize, serde::Deserialize)]
    /// enum Guard {
    ///     Patrolling,
    ///     Chasing,
    /// }
    ///
    /// fn guard(s: &mut Script<Game>) {
    ///     s.machine("guard", Guard::Patrolling, |s, state| match state {
    ///         Guard::Patrolling => {
    ///             let rounds = |s: &mut Script<Game>| s.forever("rounds", patrol);
    ///             s.race("watch", |s| s.wait_until("seen", |game| game.sees_player), rounds);
    ///             Guard::Chasing
    ///         }
    ///         Guard::Chasing => {
    ///             let _ = s.timeout("give up", 10.0, chase);
    ///             Guard::Patrolling
    ///         }
    ///     });
    /// }
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn machine<State: Serialize + DeserializeOwned>(
        &mut self,
        name: impl AsRef<str>,
        first: State,
        visit: impl Fn(&mut Script<'_, '_, W>, State) -> State,
    ) {
        let name = name.as_ref();
        let lookup = self.cursor.look_up(self.cx, name, Naming::Unique);
        if matches!(lookup, Lookup::Behind) && self.cursor.mode() == Mode::Seeking {
            // No bookmark lies beyond an endless loop.
            self.cursor.miss_bookmark(self.cx);
        }
        self.repeat_after(lookup, name, first, |s, state| Continue::<(), _>(visit(s, state)));
        self.cursor.survey_beyond(self.cx, name);
    }

    /// A [selector](crate::Selector): runs `behaviour` for what `choose` gives, and unwinds it as
    /// soon as that changes.
    ///
    /// So each behaviour is as one added with [`when`](crate::Selector::when). For one that must run
    /// to its end, as with [`start_when`](crate::Selector::start_when), have it set a flag in the
    /// world that `choose` looks at, and clear that in [`with_cleanup`](Self::with_cleanup).
    ///
    /// `choose` is called once a frame, before the behaviour has its turn. When that returns, the
    /// choice is made again: at once, or in the next frame if it took none.
    ///
    /// ```
    /// # use sinew::save::Script;
    /// # struct Deer { sees_wolf: bool }
    /// # fn flee(_: &mut Script<Deer>) {}
    /// # fn graze(_: &mut Script<Deer>) {}
    /// #[derive(Clone, PartialEq, serde::Serialize, serde::Deserialize)]
    /// enum Urge {
    ///     Flee,
    ///     Graze,
    /// }
    ///
    /// fn brain(s: &mut Script<Deer>) {
    ///     let choose = |deer: &Deer| if deer.sees_wolf { Urge::Flee } else { Urge::Graze };
    ///     s.select("brain", choose, |s, urge| match urge {
    ///         Urge::Flee => flee(s),
    ///         Urge::Graze => graze(s),
    ///     });
    /// }
    /// ```
    #[track_caller]
    pub fn select<Choice: Serialize + DeserializeOwned + Clone + PartialEq>(
        &mut self,
        name: impl AsRef<str>,
        choose: impl Fn(&W) -> Choice,
        behaviour: impl Fn(&mut Script<'_, '_, W>, Choice),
    ) {
        self.machine(name, None, |s, next: Option<Choice>| {
            let choice = next.unwrap_or_else(|| s.act("(choice)", |world| choose(world)));
            let watch = |s: &mut Script<'_, '_, W>| {
                s.next_frame();
                let change = |world: &W| Some(choose(world)).filter(|now| *now != choice);
                s.look("(change)", Naming::Unique, change)
            };
            let behave = |s: &mut Script<'_, '_, W>| {
                s.both("(behaviour)", |s| behaviour(s, choice.clone()), |s| s.next_frame())
            };
            match s.race_shaped("(selection)", Shape::new(ForkKind::Race, 2), watch, behave) {
                Either::Left(next) => Some(next),
                Either::Right(_) => None,
            }
        });
    }

    /// See [`Cx::interruptible`](crate::Cx::interruptible). A body that is frozen at a save is
    /// frozen after the load, and the firings that are queued are kept. Each run of `handler` is a
    /// [section](Self::section).
    ///
    /// ```
    /// # use sinew::{Emitter, Reaction, save::Script};
    /// # struct Game { hit: Emitter<u32> }
    /// # fn attack(_: &mut Script<Game>) {}
    /// # fn fight(s: &mut Script<Game>) {
    /// s.interruptible("stagger", |game| &game.hit, attack, |s, damage| {
    ///     s.wait_seconds(0.5);
    ///     if damage > 20 { Reaction::Abandon } else { Reaction::Resume }
    /// });
    /// # }
    /// ```
    #[track_caller]
    pub fn interruptible<Payload: Serialize + DeserializeOwned + Clone + Send + 'static, T>(
        &mut self,
        name: impl AsRef<str>,
        emitter: impl FnOnce(&W) -> &Emitter<Payload>,
        body: impl FnOnce(&mut Script<'_, '_, W>) -> T + SharesNoLocal,
        handler: impl Fn(&mut Script<'_, '_, W>, Payload) -> Reaction + SharesNoLocal,
    ) -> Option<T> {
        let name = name.as_ref();
        self.interrupt(name, emitter, body, |s, firings, freezer| {
            s.repeat(format!("{name} (handler)"), (), |s, ()| {
                let (payload, _freeze) = s.receive_firing("(firing)", firings);
                let _pause = freezer.pause();
                match handler(s, payload) {
                    Reaction::Resume => Continue(()),
                    Reaction::Abandon => Break(()),
                }
            })
        })
    }

    /// Like [`interruptible`](Self::interruptible), but a new firing unwinds the handler and starts
    /// it again, so three stuns of a second do not last three. See
    /// [`Cx::interruptible_restarting`](crate::Cx::interruptible_restarting).
    #[track_caller]
    pub fn interruptible_restarting<
        Payload: Serialize + DeserializeOwned + Clone + Send + 'static,
        T,
    >(
        &mut self,
        name: impl AsRef<str>,
        emitter: impl FnOnce(&W) -> &Emitter<Payload>,
        body: impl FnOnce(&mut Script<'_, '_, W>) -> T + SharesNoLocal,
        handler: impl Fn(&mut Script<'_, '_, W>, Payload) -> Reaction + SharesNoLocal,
    ) -> Option<T> {
        let name = name.as_ref();
        self.interrupt(name, emitter, body, |s, firings, freezer| {
            // It lasts from one run of the handler into the next.
            let pause = Cell::new(None);
            s.repeat(format!("{name} (restarting handler)"), None, |s, next: Option<Payload>| {
                let (payload, _freeze) =
                    next.map_or_else(|| s.receive_firing("(firing)", firings), |it| (it, None));
                pause.set(Some(freezer.pause()));
                match s.handle_until_next(firings, |s| handler(s, payload)) {
                    Either::Left(Reaction::Resume) => {
                        pause.take();
                        Continue(None)
                    }
                    Either::Left(Reaction::Abandon) => Break(()),
                    Either::Right(next) => Continue(Some(next)),
                }
            })
        })
    }

    /// Races a handler against the next firing, which wins a tie. If that is there already, the
    /// handler must come first, so that it runs up to its first wait.
    fn handle_until_next<Payload: Serialize + DeserializeOwned>(
        &mut self,
        firings: &Inbox<Payload>,
        handle: impl FnOnce(&mut Script<'_, '_, W>) -> Reaction,
    ) -> Either<Reaction, Payload> {
        let listen = |s: &mut Script<'_, '_, W>| s.receive("(next firing)", firings);
        let race = Shape::new(ForkKind::Race, 2);
        if self.act("(is queued)", |_| !firings.is_empty()) {
            return self.race_shaped("(run)", race, handle, listen);
        }
        match self.race_shaped("(run)", race, listen, handle) {
            Either::Left(next) => Either::Right(next),
            Either::Right(reaction) => Either::Left(reaction),
        }
    }

    /// `handle` is given the firings and the group that the body is in. It returns to abandon that.
    #[inline(always)]
    #[track_caller]
    fn interrupt<Payload: Serialize + DeserializeOwned + Clone + Send + 'static, T>(
        &mut self,
        name: &str,
        emitter: impl FnOnce(&W) -> &Emitter<Payload>,
        body: impl FnOnce(&mut Script<'_, '_, W>) -> T,
        handle: impl FnOnce(&mut Script<'_, '_, W>, &Inbox<Payload>, &Group),
    ) -> Option<T> {
        let (firings, freezer) =
            self.open_inbox(&format!("{name} (firings)"), emitter, Freezes::Body);
        let freezer = freezer.expect("it was asked for");
        let race = Shape::new(ForkKind::Race, 2);
        let shape = Shape { helper: Some(1), first_group: Some(&freezer), ..race };
        match self.race_shaped(name, shape, body, |s| handle(s, &firings, &freezer)) {
            Either::Left(value) => Some(value),
            Either::Right(()) => None,
        }
    }
}
