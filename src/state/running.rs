//! A machine at work: the order of one update, and its turns between updates.
//!
//! Any hook may switch states, ask for a reset or cancel the machine's fiber. So the stack is
//! consistent after every hook, and `look` runs before the next one.

use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::StateKey;
use super::closures::Hook;
use super::departure::{Decision, Departure, From, Move, decide};
use super::shared::{Locked, Run, Shared};
use super::stack::{Level, Stack};
use super::transitions::Rule;
use crate::{Cx, Phase};

/// `Break` means that the stack has changed.
type Flow = ControlFlow<()>;

/// How often an update starts over because a hook has changed the stack. Only a state that resets
/// its machine whenever it is entered uses them all.
const FRESH_STARTS: usize = 8;

/// Dropping it exits every state.
pub(super) struct Running<'a, 'fiber, W: 'static, K: StateKey> {
    cx: &'a mut Cx<'fiber, W>,
    stack: &'a mut Stack<W, K>,
    shared: Arc<Shared<K>>,
    /// The fiber's home before the run.
    old_home: Phase,
    /// The frame of the last update, and the stack's count of changes when that began.
    last_update: Option<u64>,
    changes_before: u64,
}

/// Turns.
impl<'a, 'fiber, W: 'static, K: StateKey> Running<'a, 'fiber, W, K> {
    #[track_caller]
    pub fn new(cx: &'a mut Cx<'fiber, W>, stack: &'a mut Stack<W, K>) -> Self {
        cx.current.begin_wait("its next update");
        cx.current.note_suspension();
        let old_home = cx.fiber().home();
        cx.current.set_home(cx.phase());
        let shared = stack.shared().clone();
        shared.lock().run = Run::UnderWay(cx.fiber().waker(), cx.phase());
        stack.rules_from_any_state().iter_mut().for_each(Rule::open);
        Self { cx, stack, shared, old_home, last_update: None, changes_before: 0 }
    }

    #[track_caller]
    pub fn run(&mut self) {
        let phase = self.cx.phase();
        loop {
            self.shared.begin_turn();
            let frame = Some(self.cx.fiber().now(phase.frame_clock()));
            if self.shared.has_news() && self.serve_switch() {
                // The fiber that asked goes on before any update.
            } else if self.last_update == frame {
                self.answer_body();
            } else if self.cx.phase() == phase {
                self.last_update = frame;
                self.update();
            }
            if self.shared.end_turn() {
                return;
            }
            if self.last_update == frame {
                self.cx.current.next_frame_or_wake();
            } else {
                self.cx.current.requeue();
            }
        }
    }

    /// Switches for a fiber that waits for that. Says whether there was one.
    #[inline(never)]
    fn serve_switch(&mut self) -> bool {
        let Some(switch) = self.shared.news(|it| it.switch.take()) else { return false };
        _ = self.look();
        self.ready_states_again();
        let is_made = self.stack.switch_or_ask(self.cx, switch.requester, switch.key);
        switch.is_made.store(is_made, Relaxed);
        true
    }

    /// Makes the transition that a fiber has asked for since the update, if that made none.
    fn answer_body(&mut self) {
        let is_asked = self.shared.news(|it| it.requests.is_top_asked_to_leave());
        if is_asked && self.stack.changes() == self.changes_before && self.look().is_continue() {
            _ = self.try_transition();
        }
    }

    #[inline]
    fn update(&mut self) {
        self.changes_before = self.stack.changes();
        // A reset here leaves the whole update for what follows it.
        _ = self.look();
        while let Some(key) = self.shared.news(|it| it.requests.next_push()) {
            self.stack.note_move(self.cx, Move::Push(key), None);
            self.push(key);
        }
        let is_unchanged = self.ready_states().is_continue() && self.try_transition().is_continue();
        let is_ready = is_unchanged || self.ready_states_again();
        let Some(top) = self.stack.len().checked_sub(1).filter(|_| is_ready) else { return };
        self.stack.level(top).last_update = self.last_update;
        if self.hook(top, Hook::Update).is_break() {
            self.ready_states_again();
        } else if is_unchanged {
            _ = self.try_transition();
        }
    }

    /// Gives each state the hooks that come before the top state's `update`.
    #[inline(always)]
    fn ready_states(&mut self) -> Flow {
        let mut level = 0;
        while level < self.stack.len() {
            if !self.ensure_entered(level)? {
                continue;
            }
            let is_covered = level + 1 < self.stack.len();
            if std::mem::replace(&mut self.stack.level(level).is_covered, is_covered) != is_covered
            {
                let hook = if is_covered { Hook::EnterBackground } else { Hook::ExitBackground };
                self.cold_hook(level, hook)?;
            }
            if is_covered && self.stack.level(level).last_update != self.last_update {
                self.stack.level(level).last_update = self.last_update;
                self.cold_hook(level, Hook::BackgroundUpdate)?;
            }
            level += 1;
        }
        Continue(())
    }

    /// The same after a change to the stack. Says whether it has come to rest.
    #[inline(never)]
    fn ready_states_again(&mut self) -> bool {
        (0..FRESH_STARTS).any(|_| self.ready_states().is_continue())
    }
}

/// Hooks.
impl<W: 'static, K: StateKey> Running<'_, '_, W, K> {
    /// Reports refusals, and serves a reset.
    #[inline(always)]
    fn look(&mut self) -> Flow {
        // This costs no frame, and unwinds if a hook has cancelled this fiber.
        self.cx.wait_frames(0);
        if self.shared.has_news() { self.look_at_news() } else { Continue(()) }
    }

    #[inline(never)]
    fn look_at_news(&mut self) -> Flow {
        let mut flow = Continue(());
        loop {
            let take = |it: &mut Locked<K>| (it.requests.take_refusals(), it.requests.take_reset());
            let (refusals, reset) = self.shared.news(take);
            refusals.into_iter().for_each(|refusal| self.cx.report(refusal.message()));
            let Some(reset) = reset else { return flow };
            self.stack.note_move(self.cx, reset.successor.map_or(Move::Pop, Move::ResetTo), None);
            self.stack.leave_all(self.cx);
            reset.successor.into_iter().for_each(|key| self.push(key));
            flow = Break(());
        }
    }

    fn push(&mut self, key: K) {
        match self.stack.new_visit(self.cx, key, self.stack.len()) {
            Ok(visit) => self.stack.push(visit),
            Err(refusal) => self.cx.report(refusal.message()),
        }
    }

    /// Says whether the state is still on the stack.
    #[inline(always)]
    fn ensure_entered(&mut self, level: usize) -> ControlFlow<(), bool> {
        if self.stack.level(level).is_entered { Continue(true) } else { self.enter(level) }
    }

    #[inline(never)]
    fn enter(&mut self, level: usize) -> ControlFlow<(), bool> {
        let depth = self.stack.len();
        let changes = self.stack.changes();
        self.stack.enter(self.cx, level);
        let is_undone = self.stack.len() < depth;
        let has_changed = self.stack.changes() != changes;
        self.look()?;
        // A state that is undone on top uncovers the one below.
        let is_in_the_middle = is_undone && level < self.stack.len();
        if has_changed && !is_in_the_middle { Break(()) } else { Continue(!is_undone) }
    }

    #[inline(always)]
    fn hook(&mut self, level: usize, hook: Hook) -> Flow {
        let changes = self.stack.changes();
        self.stack.hook(self.cx, level, hook);
        self.look()?;
        if self.stack.changes() == changes { Continue(()) } else { Break(()) }
    }

    #[inline(never)]
    fn cold_hook(&mut self, level: usize, hook: Hook) -> Flow {
        self.hook(level, hook)
    }
}

/// Transitions.
impl<W: 'static, K: StateKey> Running<'_, '_, W, K> {
    /// Makes the top state's transition, if it has one.
    #[inline(always)]
    fn try_transition(&mut self) -> Flow {
        if self.shared.has_news() || self.stack.has_rules() {
            self.decide_and_move()
        } else {
            Continue(())
        }
    }

    #[inline(never)]
    fn decide_and_move(&mut self) -> Flow {
        let Some(top) = self.stack.len().checked_sub(1) else { return Continue(()) };
        let (departure, is_locked) = self.shared.news(|Locked { requests, .. }| {
            requests.forget_events();
            (requests.departure(), requests.is_locked())
        });
        let is_stopping = departure == Some(Departure::Stop);
        let test = Test { top_state: self.stack.level(top).state, is_locked, is_stopping };
        let Some(decision) = decide(departure, |from| self.first_that_holds(from, test)) else {
            return Continue(());
        };
        self.carry_out(decision, test.top_state);
        Break(())
    }

    /// It passes over those that are refused. A panic in a condition pops the state.
    #[inline(always)]
    fn first_that_holds(&mut self, from: From, test: Test) -> Option<Decision<K>> {
        let rules = self.stack.rules(from, test.top_state);
        for (position, rule) in rules.iter_mut().enumerate() {
            if test.is_locked && !rule.is_for_a_stop() {
                if from == From::TopState {
                    rule.forget_firings();
                }
                continue;
            }
            match self.cx.catch(|cx| rule.holds(cx.peek(), test.is_stopping)) {
                Ok(false) => continue,
                Ok(true) => {}
                Err(panic) => {
                    self.cx.report(panic);
                    return Some(Decision { then: Move::Pop, transition: None });
                }
            }
            let (has_arrived, allowed) = self.shared.read(|Locked { requests, .. }| {
                (
                    from == From::AnyState && requests.has_arrived(rule.then),
                    requests.check(rule.then),
                )
            });
            match allowed {
                _ if has_arrived => {}
                Ok(()) => {
                    return Some(Decision { then: rule.then, transition: Some((from, position)) });
                }
                Err(_) if rule.is_reported => {}
                Err(refusal) => {
                    rule.is_reported = true;
                    self.cx.report(refusal.message());
                }
            }
        }
        None
    }

    #[inline(never)]
    fn carry_out(&mut self, Decision { then, transition }: Decision<K>, top_state: usize) {
        let top = self.stack.len() - 1;
        if matches!(transition, Some((From::AnyState, _))) && !matches!(then, Move::Push(_)) {
            self.shared.lock().requests.forget_requests_to_leave();
        }
        self.stack.note_move(self.cx, then, transition);
        match then {
            Move::GoTo(key) => {
                let successor = self.admitted(key, top);
                self.stack.leave(self.cx, top, Some(successor));
            }
            Move::Pop => self.stack.leave(self.cx, top, None),
            Move::Push(key) => self.push(key),
            Move::ResetTo(key) => {
                self.stack.leave_all(self.cx);
                self.push(key);
            }
        }
        if let Some((from, position)) = transition {
            let rule = &mut self.stack.rules(from, top_state)[position];
            if let Err(panic) = self.cx.catch(|cx| rule.deliver_payload(cx.world())) {
                self.cx.report(panic);
            }
        }
        _ = self.look();
        self.ready_states_again();
    }

    fn admitted(&mut self, key: K, below: usize) -> Level<K> {
        let visit = self.stack.new_visit(self.cx, key, below);
        visit.ok().expect("a move is checked before it is decided")
    }
}

/// What a transition is tested against, apart from the world.
#[derive(Clone, Copy)]
struct Test {
    /// Its position among the machine's states.
    top_state: usize,
    is_locked: bool,
    is_stopping: bool,
}

impl<W: 'static, K: StateKey> Drop for Running<'_, '_, W, K> {
    fn drop(&mut self) {
        self.shared.begin_turn();
        self.stack.leave_all(self.cx);
        self.stack.rules_from_any_state().iter_mut().for_each(Rule::close);
        self.cx.current.set_home(self.old_home);
        let mut locked = self.shared.lock();
        locked.requests.end_run();
        locked.run = Run::Finished;
        locked.switch = None;
        let refusals = locked.requests.take_refusals();
        drop(locked);
        self.shared.end_turn();
        refusals.into_iter().for_each(|refusal| self.cx.report(refusal.message()));
    }
}
