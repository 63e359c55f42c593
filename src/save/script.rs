//! What a script is written against.

use std::fmt::{self, Debug};
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::cursor::{CHANGED_KIND, Cursor, OpenWait};
use super::fork::Fork;
use super::journal::{Journal, Part, Progress, Record};
use super::record::{Encoded, ForkKind, Key};
use super::roster::{ScriptId, Stage};
use super::value::encode;
use super::{MAX_DEPTH, waits};
use crate::emitter::Emitter;
use crate::error::{Error, catch};
use crate::scheduler::{Cx, Reason, place};
use crate::time::{Seconds, wait_length};
use crate::wait::Timed;
use crate::wait::items::Either;

/// A script's way to its parts and its waits. See the [module's guide](super).
///
/// It has no `world()`, so an effect can happen only in a part, which a load does not repeat.
/// Pass it down to helpers as `&mut Script<W>`.
///
/// ```compile_fail,E0599
/// # fn cheat(s: &mut sinew::save::Script<u32>) {
/// *s.world() += 100;
/// # }
/// ```
///
/// Nor can a part return what cannot be saved, such as a fiber's handle:
///
/// ```compile_fail,E0277
/// # fn helper(s: &mut sinew::save::Script<u32>) {
/// let helper = s.step("spawn", |cx| cx.spawn(|_| ()));
/// # }
/// ```
pub struct Script<'a, 'fiber, W> {
    cx: &'a mut Cx<'fiber, W>,
    cursor: Cursor<'a>,
}

/// Parts.
impl<'a, 'fiber, W: 'static> Script<'a, 'fiber, W> {
    pub(super) fn new(cx: &'a mut Cx<'fiber, W>, cursor: Cursor<'a>) -> Self {
        Self { cx, cursor }
    }

    /// Calls `effect` exactly once, however often the game is saved and loaded. It is also
    /// the way to read the world.
    #[track_caller]
    pub fn act<T: Serialize + DeserializeOwned>(
        &mut self,
        name: impl AsRef<str>,
        effect: impl FnOnce(&mut W) -> T,
    ) -> T {
        self.at_once(name.as_ref(), |script| effect(script.cx.world()))
    }

    /// Runs ordinary fiber code, which may wait. Its branches end with it.
    ///
    /// A load skips a step that has finished, and starts one that has not from its beginning,
    /// in the next tick. So a step should take its progress from the world, as one that walks
    /// to a goal does, and leave an effect that must not repeat to an [`act`](Self::act).
    #[track_caller]
    pub fn step<T: Serialize + DeserializeOwned>(
        &mut self,
        name: impl AsRef<str>,
        body: impl FnOnce(&mut Cx<'_, W>) -> T,
    ) -> T {
        let ((cx, cursor), name) = (self.parts(), name.as_ref());
        let position = cursor.begin_part(cx, name);
        if let Some(value) = cursor.result_of_leaf(position, name) {
            return value;
        }
        cursor.with_progress(position, |progress| *progress = Progress::Unfinished);
        let saved = cursor.take_suspension(position);
        if saved.is_none() {
            cursor.go_live(cx);
        }
        cx.set_name(cursor.path_to(name));
        waits::enter_poll(cursor, cx, OpenWait { position, saved }, Reason::EachFrame);
        let began = cx.fiber().mark();
        let value = cursor.finish_part(position, body(cx));
        place::end_branches(&mut cx.current, began);
        cx.set_name(cursor.path.clone());
        value
    }

    /// Runs `body`, whose parts are counted apart from those around it. Once it ends, only its
    /// result is kept, and a load does not call it again.
    #[track_caller]
    pub fn section<T: Serialize + DeserializeOwned>(
        &mut self,
        name: impl AsRef<str>,
        body: impl FnOnce(&mut Script<'_, '_, W>) -> T,
    ) -> T {
        self.nest(name.as_ref(), None, |script, _, _| body(script))
    }

    /// Runs `lap` until it breaks, each time with the state that the last gave. Each lap is a
    /// [section](Self::section), and only the present one is kept, so an endless loop's save
    /// does not grow.
    ///
    /// ```
    /// # use std::ops::ControlFlow::{Break, Continue};
    /// fn harvest(s: &mut sinew::save::Script<u32>) {
    ///     s.repeat("days", 1, |s, day: u32| {
    ///         s.wait_seconds(600.0);
    ///         s.act("reap", |grain| *grain += day);
    ///         if day < 30 { Continue(day + 1) } else { Break(()) }
    ///     })
    /// }
    /// ```
    #[track_caller]
    pub fn repeat<State: Serialize + DeserializeOwned, T: Serialize + DeserializeOwned>(
        &mut self,
        name: impl AsRef<str>,
        state: State,
        mut lap: impl FnMut(&mut Script<'_, '_, W>, State) -> ControlFlow<T, State>,
    ) -> T {
        let (outer, name) = (self.cursor.branch(self.cx), name.as_ref());
        self.nest(name, Some(encode(&state)), |script, position, saved_state| {
            let mut state = saved_state.map_or(state, |saved| outer.decode(name, &saved));
            let first = script.cursor;
            loop {
                state = match lap(script, state) {
                    ControlFlow::Break(value) => return value,
                    ControlFlow::Continue(state) => state,
                };
                script.cursor.end_waits(script.cx);
                // A patch must not let a load run lap after lap.
                first.go_live(script.cx);
                first.journal.clear();
                script.cursor = first;
                let begun = Progress::Open(first.journal.clone(), Some(encode(&state)));
                outer.with_progress(position, |progress| *progress = begun);
            }
        })
    }

    /// Runs `body`, and then `cleanup` as an [`act`](Self::act): when it returns, panics, is
    /// cancelled or loses a race. It does not run when a load replaces the script.
    ///
    /// ```
    /// # struct Boss { shielded: bool }
    /// # fn shield(s: &mut sinew::save::Script<Boss>) {
    /// s.act("raise shield", |boss| boss.shielded = true);
    /// s.with_cleanup("drop shield", |boss| boss.shielded = false, |s| s.wait_seconds(3.0));
    /// # }
    /// ```
    #[track_caller]
    pub fn with_cleanup<T>(
        &mut self,
        name: impl AsRef<str>,
        cleanup: impl FnOnce(&mut W),
        body: impl FnOnce(&mut Script<'_, '_, W>) -> T,
    ) -> T {
        let mut guard = Cleanup { script: self, name: name.as_ref(), cleanup: Some(cleanup) };
        let value = body(guard.script);
        guard.script.act(guard.name, |world| _ = guard.cleanup.take().map(|it| it(world)));
        guard.cleanup = None;
        value
    }

    #[track_caller]
    pub(super) fn at_once<T: Serialize + DeserializeOwned>(
        &mut self,
        name: &str,
        effect: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let position = self.cursor.begin_part(self.cx, name);
        if let Some(value) = self.cursor.result_of_leaf(position, name) {
            return value;
        }
        self.cursor.go_live(self.cx);
        let value = effect(self);
        self.cursor.finish_part(position, value)
    }

    pub(super) fn parts(&mut self) -> (&mut Cx<'fiber, W>, &mut Cursor<'a>) {
        (self.cx, &mut self.cursor)
    }

    /// Runs a section, or a loop if it has a `state`. `body` is given its record's position,
    /// and the state that a save had.
    #[track_caller]
    fn nest<T: Serialize + DeserializeOwned>(
        &mut self,
        name: &str,
        state: Option<Encoded>,
        body: impl FnOnce(&mut Script<'_, '_, W>, usize, Option<Encoded>) -> T,
    ) -> T {
        let (cx, cursor) = self.parts();
        let position = cursor.begin_part(cx, name);
        if let Some(value) = cursor.result(position, name) {
            return value;
        }
        let saved = cursor.with_progress(position, |progress| match progress {
            Progress::Open(journal, state) => Some((journal.clone(), state.clone())),
            _ => None,
        });
        if saved.is_none() || cursor.is_loser {
            cursor.go_live(cx);
        }
        if saved.as_ref().is_some_and(|saved| saved.1.is_some() != state.is_some()) {
            cursor.fail(name, CHANGED_KIND);
        }
        if cursor.depth == MAX_DEPTH {
            cursor.fail(name, format_args!("sections nest over {MAX_DEPTH} deep; use `repeat`"));
        }
        let (journal, saved_state) = saved.unwrap_or_else(|| {
            let journal = Journal::new();
            cursor.with_progress(position, |it| *it = Progress::Open(journal.clone(), state));
            (journal, None)
        });
        let path = cursor.path_to(name);
        cx.set_name(path.clone());
        let inner = Cursor::new(cursor.turns, &journal, &path, cursor.depth + 1);
        let value = body(&mut Script::new(cx, inner), position, saved_state);
        cx.set_name(cursor.path.clone());
        cursor.finish_part(position, value)
    }
}

/// Runs a cleanup whose body is unwound.
struct Cleanup<'s, 'a, 'fiber, W, F: FnOnce(&mut W)> {
    script: &'s mut Script<'a, 'fiber, W>,
    name: &'s str,
    cleanup: Option<F>,
}

impl<W, F: FnOnce(&mut W)> Drop for Cleanup<'_, '_, '_, W, F> {
    fn drop(&mut self) {
        let (Script { cx, cursor }, name) = (&mut *self.script, self.name);
        let Some(cleanup) = self.cleanup.take() else { return };
        let is_playing = cursor.turns.roster.stage() == Stage::Playing && !cursor.is_loser;
        let position = cursor.claim_part(cx, name).unwrap_or_else(|| cursor.add_part(name));
        if is_playing && !cursor.with_progress(position, |it| matches!(it, Progress::Finished(_))) {
            cursor.finish_part(position, ());
            if let Err(payload) = catch(|| cx.try_world().map(cleanup)) {
                cx.fiber().report(Error::panicked(payload));
            }
        }
    }
}

/// Waits. After a load, each goes on with what was left of it.
impl<W: 'static> Script<'_, '_, W> {
    /// See [`Cx::next_frame`].
    #[inline(always)]
    #[track_caller]
    pub fn next_frame(&mut self) {
        self.wait_frames(1);
    }

    /// See [`Cx::wait_frames`].
    #[inline(always)]
    #[track_caller]
    pub fn wait_frames(&mut self, count: impl TryInto<u64> + Copy + Debug) {
        waits::timed(&mut self.cursor, self.cx, Timed::frames(count));
    }

    /// See [`Cx::wait_seconds`].
    #[inline]
    #[track_caller]
    pub fn wait_seconds(&mut self, length: impl Seconds) {
        waits::timed(&mut self.cursor, self.cx, Timed::Game(wait_length(length)));
    }

    /// See [`Cx::wait_realtime`]. No time passes between a save and its load.
    #[track_caller]
    pub fn wait_realtime(&mut self, length: impl Seconds) {
        waits::timed(&mut self.cursor, self.cx, Timed::Real(wait_length(length)));
    }

    /// See [`Cx::tween`].
    #[track_caller]
    pub fn tween(&mut self, length: impl Seconds, step: impl FnMut(&mut W, f32)) {
        waits::tween(&mut self.cursor, self.cx, wait_length(length), step);
    }

    /// See [`Cx::wait_until`].
    #[track_caller]
    pub fn wait_until(&mut self, condition: impl FnMut(&W) -> bool) {
        waits::until(&mut self.cursor, self.cx, condition);
    }

    /// Waits for the next firing of an emitter in the world, and gives its payload. It is a
    /// part, with a name, since it has a result.
    ///
    /// A loop of these hears every firing, as [a fiber's](Emitter) does. The firings between the
    /// last tick and the save are saved, and after a load the wait is in place before the first
    /// tick.
    ///
    /// ```
    /// # struct Game { killed: sinew::Emitter<String> }
    /// # fn hunt(s: &mut sinew::save::Script<Game>) {
    /// while s.wait_for_event("kill", |game| &game.killed) != "wolf" {}
    /// # }
    /// ```
    #[track_caller]
    pub fn wait_for_event<T: Serialize + DeserializeOwned + 'static>(
        &mut self,
        name: impl AsRef<str>,
        emitter: impl FnOnce(&W) -> &Emitter<T>,
    ) -> T {
        let ((cx, cursor), name) = (self.parts(), name.as_ref());
        let position = cursor.begin_part(cx, name);
        if let Some(payload) = cursor.result_of_leaf(position, name) {
            return payload;
        }
        let payload = waits::for_event(cursor, cx, position, name, emitter);
        cursor.finish_part(position, payload)
    }

    /// Waits for another script to end in any way. Returns at once if it has.
    #[track_caller]
    pub fn wait_for_script(&mut self, id: ScriptId) {
        waits::for_script(&mut self.cursor, self.cx, id);
    }
}

/// Structure.
impl<W: 'static> Script<'_, '_, W> {
    /// See [`Cx::race`].
    #[track_caller]
    pub fn race<A, B>(
        &mut self,
        left: impl FnOnce(&mut Script<'_, '_, W>) -> A,
        right: impl FnOnce(&mut Script<'_, '_, W>) -> B,
    ) -> Either<A, B> {
        Fork::begin(&mut self.cursor, self.cx, ForkKind::Race).race(
            self.cx,
            |cx, cursor| left(&mut Script::new(cx, cursor)),
            |cx, cursor| right(&mut Script::new(cx, cursor)),
        )
    }

    /// See [`Cx::all`].
    #[track_caller]
    pub fn all<A, B>(
        &mut self,
        left: impl FnOnce(&mut Script<'_, '_, W>) -> A,
        right: impl FnOnce(&mut Script<'_, '_, W>) -> B,
    ) -> (A, B) {
        Fork::begin(&mut self.cursor, self.cx, ForkKind::All).all(
            self.cx,
            |cx, cursor| left(&mut Script::new(cx, cursor)),
            |cx, cursor| right(&mut Script::new(cx, cursor)),
        )
    }

    /// [Races](Self::race) `body` against `length` of game time. The body wins a tie.
    ///
    /// # Errors
    ///
    /// [`Error::TimedOut`].
    #[track_caller]
    pub fn timeout<T>(
        &mut self,
        length: impl Seconds,
        body: impl FnOnce(&mut Script<'_, '_, W>) -> T,
    ) -> Result<T, Error> {
        let length = Timed::Game(wait_length(length));
        match self.race(body, |s| waits::timed(&mut s.cursor, s.cx, length)) {
            Either::Left(value) => Ok(value),
            Either::Right(()) => Err(Error::TimedOut),
        }
    }

    /// See [`Cx::skippable`]. A skip that is under way is saved.
    #[track_caller]
    pub fn skippable<Payload, T>(
        &mut self,
        skip: impl FnOnce(&W) -> &Emitter<Payload>,
        body: impl FnOnce(&mut Script<'_, '_, W>) -> T,
    ) -> T {
        let (cx, cursor) = self.parts();
        let (journal, strand, inner) = (cursor.journal, cursor.strand, cursor.branch(cx));
        let position = journal.claim(Key::Skippable(strand), strand).unwrap_or_else(|| {
            let region = Part::Skippable { is_skipped: Arc::default(), is_finished: false };
            journal.add(Record::new(strand, region))
        });
        let is_skipped = match &journal.at(position).part {
            Part::Skippable { is_skipped, is_finished: false } => Some(is_skipped.clone()),
            _ => None,
        };
        let Some(is_skipped) = is_skipped.filter(|_| !cursor.is_loser) else {
            return body(&mut Script::new(cx, inner));
        };
        let (was_skipped, relay) = (is_skipped.load(Relaxed), Emitter::new());
        let trigger = relay.clone();
        let _hook = skip(cx.peek()).hook_once(move |_| {
            is_skipped.store(true, Relaxed);
            trigger.fire(());
        });
        let value = cx.skippable(&relay, |cx| {
            if was_skipped {
                relay.fire(());
            }
            body(&mut Script::new(cx, inner))
        });
        if let Part::Skippable { is_finished, .. } = &mut journal.at(position).part {
            *is_finished = true;
        }
        value
    }

    /// See [`Cx::unskippable`].
    pub fn unskippable<T>(&mut self, body: impl FnOnce(&mut Script<'_, '_, W>) -> T) -> T {
        let inner = self.cursor.branch(self.cx);
        self.cx.unskippable(|cx| body(&mut Script::new(cx, inner)))
    }
}

impl<W> Drop for Script<'_, '_, W> {
    fn drop(&mut self) {
        self.cursor.end_waits(self.cx);
    }
}

impl<W> Debug for Script<'_, '_, W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Script").field(self.cursor.path).finish()
    }
}
