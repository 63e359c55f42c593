//! Parts that have a name and a result, and no parts inside them.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{ChangesNoLocal, Script};
use crate::error::{Error, catch};
use crate::save::journal::{Activity, Part, SavedPart, Unheard, Use, nameless};
use crate::save::replay::{Lookup, Mode, Naming, Stage, wait_for_turn};
use crate::save::value::unit;
use crate::scheduler::place::{NextTurn, Queued, end_branches};
use crate::scheduler::{Cx, Reason};
use crate::wait::items::Wait;

/// A leaf that has not finished.
pub(in crate::save) struct OpenLeaf {
    pub position: usize,
    /// If the save was made in it. Its fiber has then yet to pass its gate.
    pub turn: Option<NextTurn>,
    /// Whether it was in fiber code that waited for time or frames, as a skip must know.
    pub waits_for_time: bool,
    pub unheard: Unheard,
}

/// The general leaf.
impl<W: 'static> Script<'_, '_, W> {
    /// Calls `body`, unless the part is in the past.
    #[inline]
    #[track_caller]
    pub(in crate::save) fn leaf<T: Serialize + DeserializeOwned>(
        &mut self,
        name: &str,
        naming: Naming,
        activity: Option<Activity>,
        body: impl FnOnce(&mut Self, OpenLeaf) -> T,
    ) -> T {
        if let Some(result) = self.cursor.past.and_then(|it| self.cursor.recall_next(it, name)) {
            return result;
        }
        let lookup = self.cursor.look_up(self.cx, name, naming);
        self.leaf_after(lookup, name, activity, body)
    }

    /// `activity` is `None` for a part that cannot wait.
    #[inline]
    #[track_caller]
    pub(in crate::save) fn leaf_after<T: Serialize + DeserializeOwned>(
        &mut self,
        lookup: Lookup,
        name: &str,
        activity: Option<Activity>,
        body: impl FnOnce(&mut Self, OpenLeaf) -> T,
    ) -> T {
        let (saved, unheard) = match lookup {
            Lookup::Behind => return self.cursor.skip(self.cx, name),
            Lookup::Found(SavedPart::Unfinished(was, unheard), Some(saved))
                if Some(was) == activity =>
            {
                (Some(saved), unheard)
            }
            Lookup::Ahead | Lookup::Found(SavedPart::Unfinished(..), _) => {
                self.cursor.go_live(self.cx);
                (None, Unheard::default())
            }
            Lookup::Found(part, _) => return self.cursor.recall(name, part),
        };
        let position = self.cursor.add(name, Part::Unfinished(activity.unwrap_or(Activity::Step)));
        let turn = saved.map(|saved| saved.turn);
        let waits_for_time = saved.is_some_and(|saved| saved.left > 0);
        // Fiber code has the part in its fiber's name, so that a failure has it too.
        let is_shown = !matches!(activity, None | Some(Activity::Step | Activity::Wait));
        if is_shown {
            self.cx.fiber().set_part(name);
        }
        let value = body(self, OpenLeaf { position, turn, waits_for_time, unheard });
        if is_shown {
            self.cx.fiber().set_part("");
        }
        self.cursor.finish(position, name, value)
    }

    /// For a leaf that looks at the world once a frame: after a load, waits for its turn.
    #[track_caller]
    pub(super) fn begin_looking(&mut self, leaf: &OpenLeaf, reason: Reason) {
        self.cursor.run.pass_gate(self.cx, leaf.turn);
        self.cursor.suspend_in(self.cx, leaf.position, None);
        if let Some(turn) = leaf.turn {
            wait_for_turn(self.cx, turn, reason);
        }
    }

    /// The same for one that something wakes. It has a turn to wait for only if it was woken.
    #[track_caller]
    pub(in crate::save) fn begin_sleeping(&mut self, leaf: &OpenLeaf) {
        self.cursor.run.pass_gate(self.cx, leaf.turn);
        self.cursor.suspend_in(self.cx, leaf.position, None);
        if let Some(turn) = leaf.turn.filter(|turn| turn.queued != Queued::No) {
            wait_for_turn(self.cx, turn, Reason::Frame);
        }
    }

    /// A condition that gives a value.
    #[track_caller]
    pub(super) fn look<T: Serialize + DeserializeOwned>(
        &mut self,
        name: &str,
        naming: Naming,
        look: impl FnMut(&W) -> Option<T>,
    ) -> T {
        self.leaf(name, naming, Some(Activity::Condition), |s, leaf| {
            s.begin_looking(&leaf, Reason::Condition);
            s.cx.look_each_frame(look)
        })
    }

    /// Ordinary fiber code, which starts again after a load.
    #[track_caller]
    fn fiber_code<T: Serialize + DeserializeOwned>(
        &mut self,
        name: &str,
        activity: Activity,
        body: impl FnOnce(&mut Cx<'_, W>) -> T,
    ) -> T {
        self.leaf(name, Naming::Unique, Some(activity), |s, leaf| {
            s.name_fiber(Some(name));
            s.begin_looking(&leaf, if leaf.waits_for_time { Reason::Frame } else { Reason::Phase });
            s.cursor.trace(name);
            let start = s.cx.fiber().wait_start();
            let is_rewindable = s.cx.fiber().kernel().is_rewindable();
            let value = if is_rewindable { s.without_waiting(name, body) } else { body(s.cx) };
            end_branches(&mut s.cx.current, start);
            s.name_fiber(None);
            value
        })
    }

    /// Runs fiber code in a scope that is stopped already, so that its first wait ends it.
    #[inline(never)]
    fn without_waiting<T>(&mut self, name: &str, body: impl FnOnce(&mut Cx<'_, W>) -> T) -> T {
        self.cx.current.open_cancel_scope().fire();
        let result = catch(|| body(self.cx));
        self.cx.current.close_scope(result).unwrap_or_else(|| {
            self.cursor.fail(
                name,
                "ordinary fiber code cannot be rolled back to the middle of a wait, so with \
                 rollback a `step` cannot wait, and there is no `wait_for`; use the script's own \
                 waits, such as `each_frame`, `wait_until` or `receive`",
            )
        })
    }
}

/// Effects, and waits with a name.
impl<W: 'static> Script<'_, '_, W> {
    /// Calls `effect` exactly once, however often the game is saved and loaded. It is also
    /// the way to read the world.
    #[track_caller]
    pub fn act<T: Serialize + DeserializeOwned>(
        &mut self,
        name: impl AsRef<str>,
        effect: impl FnOnce(&mut W) -> T + ChangesNoLocal,
    ) -> T {
        self.leaf(name.as_ref(), Naming::Unique, None, |s, _| effect(s.cx.world()))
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
        body: impl FnOnce(&mut Cx<'_, W>) -> T + ChangesNoLocal,
    ) -> T {
        self.fiber_code(name.as_ref(), Activity::Step, body)
    }

    /// See [`Cx::each_frame`]. The closure cannot change what it captures, so its progress is in
    /// the world, and a load neither adds a call nor loses one.
    ///
    /// ```
    /// # fn walk(s: &mut sinew::save::Script<f32>) {
    /// s.each_frame("walk", |x, dt| {
    ///     *x += 1.5 * dt;
    ///     (*x >= 300.0).then_some(())
    /// });
    /// # }
    /// ```
    #[track_caller]
    pub fn each_frame<T: Serialize + DeserializeOwned>(
        &mut self,
        name: impl AsRef<str>,
        work: impl Fn(&mut W, f32) -> Option<T>,
    ) -> T {
        self.leaf(name.as_ref(), Naming::Unique, Some(Activity::EachFrame), |s, leaf| {
            s.begin_looking(&leaf, Reason::EachFrame);
            s.cx.each_frame(work)
        })
    }

    /// See [`Cx::wait_until`].
    #[track_caller]
    pub fn wait_until(&mut self, name: impl AsRef<str>, condition: impl Fn(&W) -> bool) {
        let naming = Naming::OnceNameless(nameless::CONDITION);
        self.look(name.as_ref(), naming, move |world| condition(world).then_some(()));
    }

    /// Waits for any [`Wait`], and records its result.
    ///
    /// Sinew cannot see inside a `Wait`, so after a load it begins again, in the next tick. That is
    /// exact for one that asks the world. Time and events have waits of their own, which keep more.
    #[track_caller]
    pub fn wait_for<T: Serialize + DeserializeOwned>(
        &mut self,
        name: impl AsRef<str>,
        wait: impl Wait<W, Output = T>,
    ) -> T {
        let site = std::panic::Location::caller();
        self.fiber_code(name.as_ref(), Activity::Wait, |cx| cx.wait_at(site, wait))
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
        cleanup: impl FnOnce(&mut W) + ChangesNoLocal,
        body: impl FnOnce(&mut Script<'_, '_, W>) -> T,
    ) -> T {
        let name = name.as_ref();
        let mut guard = Cleanup { script: self, name, cleanup: Some(cleanup) };
        let value = body(guard.script);
        guard.script.leaf(name, Naming::Unique, None, |s, _| {
            if let Some(cleanup) = guard.cleanup.take() {
                cleanup(s.cx.world());
            }
        });
        guard.cleanup = None;
        value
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
        let Script { cx, cursor } = &mut *self.script;
        let Some(cleanup) = self.cleanup.take() else { return };
        cursor.end_row();
        let has_run = cursor.past.is_some_and(|past| {
            let own = past.find(Some(cursor.past_arm), self.name.as_bytes());
            let left_over =
                || past.find(None, self.name.as_bytes()).filter(|&it| past.at(it).is_left_over());
            own.or_else(left_over).inspect(|&it| past.set_use(it, Use::Taken)).is_some()
        });
        let is_playing = cursor.mode() == Mode::Live && cursor.run.stage() == Stage::Playing;
        if has_run || is_playing {
            cursor.add(self.name, Part::Finished(Ok(unit())));
        }
        if is_playing
            && !has_run
            && let Err(payload) = catch(|| cx.try_world().map(cleanup))
        {
            cx.fiber().report(Error::panicked(payload));
        }
    }
}
