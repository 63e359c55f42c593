//! A machine at work: the order of one update, and its turns between updates.
//!
//! Any hook may switch states, ask for a reset or cancel the machine's fiber. So the
//! stack is consistent after every hook, and `look` runs before the next one.

use std::ops::ControlFlow::{self, Break, Continue};

use super::StateKey;
use super::board::{Asked, Board};
use super::closures::Hook;
use super::control::{Control, Run, Shared};
use super::stack::{Stack, Stay};
use super::wiring::{Move, Wire};
use crate::Cx;

/// `Break` ends the update.
type Flow = ControlFlow<()>;

/// A move that has been chosen, and cannot be refused.
enum Change<K> {
    Replace(Option<Stay<K>>),
    Push(Stay<K>),
    Reset(Stay<K>),
}

/// The state that a wire leads out of, unless it is from any, and the wire's position.
type WirePlace = (Option<usize>, usize);

/// Dropping it exits every state.
pub(super) struct Running<'a, 'fiber, W: 'static, K: StateKey> {
    cx: &'a mut Cx<'fiber, W>,
    stack: &'a mut Stack<W, K>,
    control: Control<K>,
    /// The stack's count of changes when the last update began.
    changes_before: u64,
}

/// Turns.
impl<'a, 'fiber, W: 'static, K: StateKey> Running<'a, 'fiber, W, K> {
    pub fn new(cx: &'a mut Cx<'fiber, W>, stack: &'a mut Stack<W, K>) -> Self {
        let control = stack.control().clone();
        control.shared().run = Run::UnderWay(cx.fiber().prompt());
        stack.wires(None).iter_mut().for_each(Wire::open);
        Self { cx, stack, control, changes_before: 0 }
    }

    #[track_caller]
    pub fn run(&mut self) {
        let (phase, mut last_update) = (self.cx.phase(), None);
        loop {
            let frame = Some(self.cx.fiber().now(phase.frame_clock()));
            let is_due = self.cx.phase() == phase && last_update != frame;
            // A caller goes on before the update, which then comes later in the phase.
            match self.serve_callers() {
                true => {}
                false if is_due => {
                    last_update = frame;
                    self.update();
                }
                false => self.answer_body(),
            }
            if self.control.end_turn() {
                return;
            }
            self.cx.current.stand_by(phase, last_update != frame);
        }
    }

    /// Switches for the fibers that wait for that. Says whether there were any.
    #[inline]
    fn serve_callers(&mut self) -> bool {
        let mut has_served = false;
        while let Some(caller) = self.control.news(|it| it.callers.pop_front()) {
            let _ = self.look();
            self.enter_top();
            let has_switched = self.stack.switch_for(self.cx, caller.speaker, caller.key);
            caller.answer(self.cx, has_switched);
            has_served = true;
        }
        has_served
    }

    /// Makes the transition that a fiber has asked for since the update, if that made none.
    fn answer_body(&mut self) {
        let is_asked = self.control.news(|it| it.board.is_top_asked());
        if is_asked && self.stack.changes() == self.changes_before && self.look().is_continue() {
            let _ = self.try_transition();
        }
    }

    fn update(&mut self) {
        self.changes_before = self.stack.changes();
        // A reset here leaves the whole update for what follows it.
        let _ = self.look();
        while let Some(key) = self.control.news(|it| it.board.next_push()) {
            match self.stack.new_stay(self.cx, key, self.stack.len()) {
                Ok(stay) => self.stack.push(stay),
                Err(refusal) => self.cx.report(refusal),
            }
        }
        if self.update_states().is_break() {
            self.enter_top();
        }
    }

    fn update_states(&mut self) -> Flow {
        let mut level = 0;
        while level + 1 < self.stack.len() {
            if self.ensure_entered(level)? {
                self.set_covered(level, true)?;
                self.hook(level, Hook::BackgroundUpdate)?;
                level += 1;
            }
        }
        if self.stack.len() > 0 && self.ensure_entered(level)? {
            self.set_covered(level, false)?;
            self.try_transition()?;
            self.hook(level, Hook::Update)?;
            self.try_transition()?;
        }
        Continue(())
    }
}

/// Hooks.
impl<W: 'static, K: StateKey> Running<'_, '_, W, K> {
    /// Serves a reset, which is a `Break`.
    #[inline(always)]
    fn look(&mut self) -> Flow {
        // This costs no frame, and unwinds if a hook has cancelled this fiber.
        self.cx.wait_frames(0);
        if self.control.has_news() { self.serve_resets() } else { Continue(()) }
    }

    #[inline(never)]
    fn serve_resets(&mut self) -> Flow {
        let mut flow = Continue(());
        while let Some(reset) = self.control.news(|it| it.board.take_reset()) {
            self.stack.leave_all(self.cx);
            match reset.successor.map(|key| self.stack.new_stay(self.cx, key, 0)) {
                Some(Ok(stay)) => self.stack.push(stay),
                Some(Err(refusal)) => self.cx.report(refusal),
                None => {}
            }
            flow = Break(());
        }
        flow
    }

    /// Says whether the state is still on the stack.
    fn ensure_entered(&mut self, level: usize) -> ControlFlow<(), bool> {
        if self.stack.is_entered(level) {
            return Continue(true);
        }
        let (depth, changes) = (self.stack.len(), self.stack.changes());
        self.stack.enter(self.cx, level);
        let is_undone = self.stack.len() < depth;
        let has_switched = !is_undone && self.stack.changes() != changes;
        self.look()?;
        if has_switched { Break(()) } else { Continue(!is_undone) }
    }

    fn enter_top(&mut self) {
        if let Some(top) = self.stack.len().checked_sub(1) {
            let _ = self.ensure_entered(top);
        }
    }

    fn set_covered(&mut self, level: usize, is_covered: bool) -> Flow {
        if !self.stack.set_covered(level, is_covered) {
            return Continue(());
        }
        self.hook(level, if is_covered { Hook::EnterBackground } else { Hook::ExitBackground })
    }

    fn hook(&mut self, level: usize, hook: Hook) -> Flow {
        let changes = self.stack.changes();
        self.stack.hook(self.cx, level, hook);
        self.look()?;
        if self.stack.changes() == changes { Continue(()) } else { Break(()) }
    }
}

/// Transitions.
impl<W: 'static, K: StateKey> Running<'_, '_, W, K> {
    /// Makes the top state's transition, if it has one, and ends the update.
    #[inline]
    fn try_transition(&mut self) -> Flow {
        if !self.control.has_news() && !self.stack.is_top_wired() {
            return Continue(());
        }
        self.make_transition()
    }

    #[inline(never)]
    fn make_transition(&mut self) -> Flow {
        let (was_alerted, asked, is_locked) = self.control.news(|Shared { board, .. }| {
            (board.take_alert(), board.top_asked(), board.is_locked())
        });
        let Some((change, wire)) = self.choose_transition(asked, is_locked) else {
            if was_alerted {
                self.control.change(|_| ());
            }
            return Continue(());
        };
        match change {
            Change::Replace(successor) => {
                self.stack.leave(self.cx, self.stack.len() - 1, successor)
            }
            Change::Push(stay) => self.stack.push(stay),
            Change::Reset(stay) => {
                self.stack.leave_all(self.cx);
                self.stack.push(stay);
            }
        }
        if let Some((state, position)) = wire {
            let wire = &mut self.stack.wires(state)[position];
            if let Err(panic) = self.cx.catch(|cx| wire.deliver_payload(cx.world())) {
                self.cx.report(panic);
            }
        }
        let _ = self.look();
        self.enter_top();
        Break(())
    }

    fn choose_transition(
        &mut self,
        asked: Asked<K>,
        is_locked: bool,
    ) -> Option<(Change<K>, Option<WirePlace>)> {
        if let Some(chosen) = self.test_wires(None, is_locked, asked.is_stopping) {
            if !matches!(chosen.0, Change::Push(_)) {
                self.control.shared().board.forget_departures();
            }
            return Some(chosen);
        }
        if let Some(key) = asked.going_to {
            match self.prepare(Move::GoTo(key)) {
                Ok(change) => return Some((change, None)),
                Err(refusal) => self.cx.report(refusal),
            }
            self.control.change(Board::refuse_go_to);
        }
        let pop = (Change::Replace(None), None);
        if asked.has_failed {
            return Some(pop);
        }
        let state = Some(self.stack.state_at(self.stack.len() - 1));
        self.test_wires(state, is_locked, asked.is_stopping).or(asked.is_stopping.then_some(pop))
    }

    /// The first that holds and is not refused. A panic in a condition pops the state.
    #[inline(always)]
    fn test_wires(
        &mut self,
        state: Option<usize>,
        is_locked: bool,
        is_stopping: bool,
    ) -> Option<(Change<K>, Option<WirePlace>)> {
        for position in 0..self.stack.wires(state).len() {
            let wire = &mut self.stack.wires(state)[position];
            let then = wire.then;
            if is_locked && !wire.is_for_a_stop() {
                if state.is_some() {
                    wire.forget_firings();
                }
                continue;
            }
            match self.cx.catch(|cx| wire.holds(cx.peek(), is_stopping)) {
                Ok(false) => continue,
                Ok(true)
                    if state.is_none() && self.control.read(|it| then.has_arrived(&it.board)) =>
                {
                    continue;
                }
                Ok(true) => {}
                Err(panic) => {
                    self.cx.report(panic);
                    return Some((Change::Replace(None), None));
                }
            }
            match self.prepare(then) {
                Ok(change) => return Some((change, Some((state, position)))),
                Err(refusal) => {
                    let is_reported = &mut self.stack.wires(state)[position].is_reported;
                    if !std::mem::replace(is_reported, true) {
                        self.cx.report(refusal);
                    }
                }
            }
        }
        None
    }

    fn prepare(&mut self, then: Move<K>) -> Result<Change<K>, String> {
        let depth = self.stack.len();
        Ok(match then {
            Move::GoTo(key) => {
                Change::Replace(Some(self.stack.new_stay(self.cx, key, depth - 1)?))
            }
            Move::Push(key) => Change::Push(self.stack.new_stay(self.cx, key, depth)?),
            Move::Pop => Change::Replace(None),
            Move::ResetTo(key) => Change::Reset(self.stack.new_stay(self.cx, key, 0)?),
        })
    }
}

impl<W: 'static, K: StateKey> Drop for Running<'_, '_, W, K> {
    fn drop(&mut self) {
        self.stack.leave_all(self.cx);
        self.stack.wires(None).iter_mut().for_each(Wire::close);
        let mut shared = self.control.shared();
        shared.board.end_run();
        shared.run = Run::Finished;
        let callers = std::mem::take(&mut shared.callers);
        drop(shared);
        callers.into_iter().for_each(|caller| caller.answer(self.cx, false));
    }
}
