//! A machine's states, and the visits to them: entering, leaving, and calling hooks.

use std::fmt;
use std::rc::Rc;
use std::sync::Arc;

use super::StateKey;
use super::closures::{Behaviour, Hook};
use super::control::Control;
use super::departure::{From, Move};
use super::hooks::{GROUP_PREFIX, Identity, Machine, Visit};
use super::label::CauseLabel;
use super::requests::{Entry, Refusal, Request, Requester, VisitId};
use super::shared::Shared;
use super::transitions::{Rule, TransitionFrom, expect_state};
use crate::{Cx, Pause};

/// A state and the ways out of it.
struct Definition<W, K> {
    behaviour: Behaviour<W, K>,
    rules: Vec<Rule<W, K>>,
    group_name: String,
    /// Whether its `enter` is running.
    is_entering: bool,
}

/// A visit, as the machine keeps it.
pub(super) struct Level<K> {
    identity: Rc<Identity<K>>,
    /// Its position among the machine's states.
    pub state: usize,
    pub is_entered: bool,
    pub is_covered: bool,
    /// The frame of its last `update` or `background_update`.
    pub last_update: Option<u64>,
    /// Whether one of its hooks has panicked.
    has_failed: bool,
    /// For a state that pauses when it is covered.
    pause: Option<Pause>,
}

pub(super) struct Stack<W, K> {
    states: Vec<Definition<W, K>>,
    from_any_state: Vec<Rule<W, K>>,
    shared: Arc<Shared<K>>,
    levels: Vec<Level<K>>,
    /// The state whose transitions are listening.
    listening: Option<usize>,
    /// A switch that a [`State`](super::State) has asked for, to be made when its hook returns.
    switch_after_hook: Option<(VisitId, K)>,
    /// How many visits there have been, in all runs.
    visits: VisitId,
    changes: u64,
}

/// States.
impl<W: 'static, K: StateKey> Stack<W, K> {
    pub fn new() -> Self {
        Self {
            states: Vec::new(),
            from_any_state: Vec::new(),
            shared: Shared::new(),
            levels: Vec::new(),
            listening: None,
            switch_after_hook: None,
            visits: 0,
            changes: 0,
        }
    }

    #[track_caller]
    pub fn define(&mut self, key: K, behaviour: Behaviour<W, K>) -> &mut Behaviour<W, K> {
        let is_new = self.shared.read(|it| it.requests.admit(key, 0).is_err());
        assert!(
            is_new,
            "cannot add state {key:?}: the machine has one already; give each state its own key"
        );
        self.shared.lock().requests.add_key(key);
        let group_name = format!("{GROUP_PREFIX}{key:?}");
        let definition =
            Definition { behaviour, rules: Vec::new(), group_name, is_entering: false };
        &mut self.states.push_mut(definition).behaviour
    }

    /// `None` is for any state.
    #[track_caller]
    pub fn transition_from(&mut self, from: Option<K>) -> TransitionFrom<'_, W, K> {
        let rules = match from {
            Some(key) => &mut self.states[expect_state(&self.shared, key)].rules,
            None => &mut self.from_any_state,
        };
        TransitionFrom::new(rules, &self.shared, from)
    }

    pub fn shared(&self) -> &Arc<Shared<K>> {
        &self.shared
    }

    pub fn keys(&self) -> Vec<K> {
        self.levels.iter().map(|level| level.identity.key).collect()
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.levels.len()
    }

    #[inline]
    pub fn level(&mut self, level: usize) -> &mut Level<K> {
        &mut self.levels[level]
    }

    /// Goes up whenever a visit begins or ends.
    #[inline]
    pub fn changes(&self) -> u64 {
        self.changes
    }

    /// `top_state` is a position among the machine's states.
    #[inline]
    pub fn rules(&mut self, from: From, top_state: usize) -> &mut [Rule<W, K>] {
        match from {
            From::AnyState => self.rules_from_any_state(),
            From::TopState => &mut self.states[top_state].rules,
        }
    }

    /// Each state's name and transitions, in the order in which they were added.
    pub fn definitions(&self) -> impl Iterator<Item = (&str, &[Rule<W, K>])> {
        self.states.iter().map(|it| (&it.group_name[GROUP_PREFIX.len()..], &it.rules[..]))
    }

    pub fn any_state(&self) -> &[Rule<W, K>] {
        &self.from_any_state
    }

    /// Tells the history of a move that is about to be made, and of its transition if it has one.
    pub fn note_move(&self, cx: &Cx<'_, W>, then: Move<K>, transition: Option<(From, usize)>) {
        let top = self.levels.last();
        let label = transition.zip(top).map(|((from, position), top)| match from {
            From::AnyState => &self.from_any_state[position].label,
            From::TopState => &self.states[top.state].rules[position].label,
        });
        let change = fmt::from_fn(|f| {
            match (top.map(|top| top.identity.key), then) {
                (Some(from), Move::GoTo(to)) => write!(f, "goes from {from:?} to {to:?}")?,
                (Some(from), Move::Push(to)) => write!(f, "pushes {to:?} on {from:?}")?,
                (Some(from), Move::ResetTo(to)) => write!(f, "resets from {from:?} to {to:?}")?,
                (None, Move::GoTo(to) | Move::Push(to) | Move::ResetTo(to)) => {
                    write!(f, "enters {to:?}")?;
                }
                (Some(from), Move::Pop) => write!(f, "leaves {from:?}")?,
                (None, Move::Pop) => f.write_str("stops")?,
            }
            label.map_or(Ok(()), |label| write!(f, ", {label}"))
        });
        cx.fiber().note_transition(|| label.and_then(CauseLabel::site_unless_shown), &change);
    }

    pub fn rules_from_any_state(&mut self) -> &mut [Rule<W, K>] {
        &mut self.from_any_state
    }

    /// Whether any transition leads out of the top state.
    #[inline]
    pub fn has_rules(&self) -> bool {
        let has_own = |top: &Level<K>| !self.states[top.state].rules.is_empty();
        !self.from_any_state.is_empty() || self.levels.last().is_some_and(has_own)
    }
}

/// Visits.
impl<W: 'static, K: StateKey> Stack<W, K> {
    /// A visit to `key` that would lie on `below` states. Its group is inside the machine's own,
    /// so whatever freezes the machine freezes its states.
    pub fn new_visit(
        &mut self,
        cx: &Cx<'_, W>,
        key: K,
        below: usize,
    ) -> Result<Level<K>, Refusal<K>> {
        let state = self.shared.read(|it| it.requests.admit(key, below))?;
        self.visits += 1;
        let id = self.visits;
        let group = cx.fiber().own_group().child(self.states[state].group_name.clone());
        let control = Control::new(self.shared.clone(), Requester::Hook(id));
        Ok(Level {
            identity: Rc::new(Identity { id, key, group, control }),
            state,
            is_entered: false,
            is_covered: false,
            last_update: None,
            has_failed: false,
            pause: None,
        })
    }

    pub fn push(&mut self, visit: Level<K>) {
        if let Some(below) = self.levels.last_mut()
            && self.states[below.state].behaviour.pauses_when_covered()
        {
            below.pause = Some(below.identity.group.pause());
        }
        self.replace(self.len(), Some(visit));
    }

    /// Calls a visit's `enter`, and undoes the visit if that panics.
    pub fn enter(&mut self, cx: &mut Cx<'_, W>, level: usize) {
        let state = self.levels[level].state;
        let id = self.levels[level].identity.id;
        self.levels[level].is_entered = true;
        self.states[state].rules.iter_mut().for_each(|rule| rule.is_reported = false);
        self.listen_for_top();
        self.states[state].is_entering = true;
        let has_returned = self.call(cx, level, Hook::Enter);
        self.states[state].is_entering = false;
        if !has_returned && !self.has_left(id) {
            self.levels[level].is_entered = false;
            self.leave(cx, level, None);
        }
    }

    /// Calls a hook, unless the visit has failed. A panic makes it fail.
    #[inline]
    pub fn hook(&mut self, cx: &mut Cx<'_, W>, level: usize, hook: Hook) {
        let id = self.levels[level].identity.id;
        let has_failed =
            self.levels[level].has_failed || self.shared.news(|it| it.requests.has_failed(level));
        if !has_failed && !self.call(cx, level, hook) && !self.has_left(id) {
            self.levels[level].has_failed = true;
            self.shared.request(Requester::Hook(id), Request::Fail);
        }
    }

    /// Unwinds a visit's fibers, calls its `exit`, and puts its successor in its place.
    pub fn leave(&mut self, cx: &mut Cx<'_, W>, level: usize, successor: Option<Level<K>>) {
        self.shared.lock().requests.begin_exit(level);
        cx.cancel_now(&self.levels[level].identity.group);
        if self.levels[level].is_entered && cx.try_world().is_some() {
            self.call(cx, level, Hook::Exit);
        }
        self.replace(level, successor);
    }

    pub fn leave_all(&mut self, cx: &mut Cx<'_, W>) {
        while let Some(top) = self.len().checked_sub(1) {
            self.leave(cx, top, None);
        }
    }

    /// Switches on the spot, or else makes the request in the usual way. Says which.
    pub fn switch_or_ask(&mut self, cx: &mut Cx<'_, W>, requester: Requester, key: K) -> bool {
        let from = match requester {
            Requester::Hook(visit) | Requester::Body(visit) => Some(visit),
            Requester::Anyone => self.levels.last().map(|top| top.identity.id),
        };
        let has_switched = from.is_some_and(|from| self.try_switch(cx, from, key));
        if !has_switched {
            self.shared.request(requester, Request::GoTo(key));
        }
        has_switched
    }

    fn try_switch(&mut self, cx: &mut Cx<'_, W>, from: VisitId, to: K) -> bool {
        if !self.shared.read(|it| it.requests.is_on_top(from) && !it.requests.is_locked()) {
            return false;
        }
        let top = self.len() - 1;
        let successor = self.new_visit(cx, to, top).ok();
        let Some(successor) = successor.filter(|it| !self.states[it.state].is_entering) else {
            return false;
        };
        self.note_move(cx, Move::GoTo(to), None);
        self.leave(cx, top, Some(successor));
        self.enter(cx, top);
        true
    }

    /// Removes the visit at `level`, if there is one, and puts `new` there.
    fn replace(&mut self, level: usize, new: Option<Level<K>>) {
        self.changes += 1;
        if let Some(state) = self.listening.take() {
            self.states[state].rules.iter_mut().for_each(Rule::close);
        }
        let entry = new.as_ref().map(|Level { identity, .. }| {
            Entry::new(identity.id, identity.key, identity.group.clone())
        });
        let old = (level < self.len()).then(|| self.levels.remove(level));
        if let Some(new) = new {
            self.levels.insert(level, new);
        }
        let old_entry = self.shared.lock().requests.replace(level, entry);
        drop((old, old_entry));
        if let Some(top) = self.levels.last_mut() {
            top.pause = None;
        }
        self.listen_for_top();
    }

    fn listen_for_top(&mut self) {
        if let Some(top) = self.levels.last().filter(|top| top.is_entered) {
            self.states[top.state].rules.iter_mut().for_each(Rule::open);
            self.listening = Some(top.state);
        }
    }

    /// Says whether the hook returned. If not, its panic has been reported.
    #[inline]
    fn call(&mut self, cx: &mut Cx<'_, W>, level: usize, hook: Hook) -> bool {
        let state = self.levels[level].state;
        let Some(mut code) = self.states[state].behaviour.take(hook) else { return true };
        let identity = self.levels[level].identity.clone();
        let result = cx.catch(|cx| code.call(hook, &mut Visit::new(cx, &identity, self)));
        self.states[state].behaviour.put_back(hook, code);
        if let Some((from, to)) = self.switch_after_hook.take() {
            self.switch_or_ask(cx, Requester::Hook(from), to);
        }
        result.map_err(|panic| cx.report(panic)).is_ok()
    }
}

impl<W: 'static, K: StateKey> Machine<W, K> for Stack<W, K> {
    fn switch(&mut self, cx: &mut Cx<'_, W>, from: VisitId, to: K) -> bool {
        let level = self.levels.iter().rev().find(|level| level.identity.id == from);
        if level.is_some_and(|it| matches!(self.states[it.state].behaviour, Behaviour::Typed(_))) {
            self.switch_after_hook.get_or_insert((from, to));
            return false;
        }
        self.switch_or_ask(cx, Requester::Hook(from), to)
    }

    #[inline]
    fn has_left(&self, visit: VisitId) -> bool {
        !self.levels.iter().rev().any(|level| level.identity.id == visit)
    }
}
