//! A machine's states, and the visits to them: entering, leaving, and calling hooks.

use std::rc::Rc;

use super::StateKey;
use super::board::{Departure, VisitId};
use super::closures::{Behaviour, Hook};
use super::control::{Control, Speaker};
use super::hooks::{Identity, State, Switch, Visit};
use super::wiring::{TransitionFrom, Wire, expect_state};
use crate::{Cx, Pause};

/// A state and the ways out of it.
struct Definition<W, K> {
    behaviour: Behaviour<W, K>,
    wires: Vec<Wire<W, K>>,
    /// Whether its `enter` is running.
    is_entering: bool,
}

/// One entry on the stack.
pub(super) struct Stay<K> {
    identity: Rc<Identity<K>>,
    /// Its position among the machine's states.
    state: usize,
    is_entered: bool,
    is_covered: bool,
    pause: Option<Pause>,
}

pub(super) struct Stack<W, K> {
    states: Vec<Definition<W, K>>,
    from_any: Vec<Wire<W, K>>,
    control: Control<K>,
    stays: Vec<Stay<K>>,
    /// The state whose wires are listening.
    open: Option<usize>,
    /// How many visits there have been, in all runs.
    visits: VisitId,
    changes: u64,
}

/// States.
impl<W, K> Stack<W, K> {
    pub fn new(control: Control<K>) -> Self {
        let (states, from_any, stays) = Default::default();
        Self { states, from_any, control, stays, open: None, visits: 0, changes: 0 }
    }

    pub fn control(&self) -> &Control<K> {
        &self.control
    }

    pub fn len(&self) -> usize {
        self.stays.len()
    }

    /// Goes up whenever a visit begins or ends.
    pub fn changes(&self) -> u64 {
        self.changes
    }

    pub fn is_entered(&self, level: usize) -> bool {
        self.stays[level].is_entered
    }

    /// Says whether that is news.
    pub fn set_covered(&mut self, level: usize, is_covered: bool) -> bool {
        std::mem::replace(&mut self.stays[level].is_covered, is_covered) != is_covered
    }

    /// Those of the state at this position, or those from any state.
    pub fn wires(&mut self, state: Option<usize>) -> &mut [Wire<W, K>] {
        state.map_or(&mut self.from_any, |state| &mut self.states[state].wires)
    }

    /// Whether any wire leads out of the top state.
    pub fn is_top_wired(&self) -> bool {
        let has_own = |top: &Stay<K>| !self.states[top.state].wires.is_empty();
        !self.from_any.is_empty() || self.stays.last().is_some_and(has_own)
    }

    pub fn state_at(&self, level: usize) -> usize {
        self.stays[level].state
    }
}

impl<W: 'static, K: StateKey> Stack<W, K> {
    #[track_caller]
    pub fn define(&mut self, key: K, behaviour: Behaviour<W, K>) -> &mut Behaviour<W, K> {
        let is_new = self.control.read(|it| it.board.admit(key, 0).is_err());
        assert!(
            is_new,
            "cannot add state {key:?}: the machine has one already; give each state its own key"
        );
        self.control.shared().board.add_key(key);
        let definition = Definition { behaviour, wires: Vec::new(), is_entering: false };
        &mut self.states.push_mut(definition).behaviour
    }

    #[track_caller]
    pub fn wire(&mut self, from: Option<K>) -> TransitionFrom<'_, W, K> {
        let wires = match from {
            Some(key) => &mut self.states[expect_state(&self.control, key)].wires,
            None => &mut self.from_any,
        };
        TransitionFrom::new(wires, &self.control, from)
    }
}

/// Visits.
impl<W: 'static, K: StateKey> Stack<W, K> {
    /// A visit to `key` that would lie on `below` states, or why there can be none.
    pub fn new_stay(&mut self, cx: &Cx<'_, W>, key: K, below: usize) -> Result<Stay<K>, String> {
        let admitted = self.control.read(|it| it.board.admit(key, below));
        let state =
            admitted.map_err(|why| format!("cannot enter state {key:?}: {}", why.explain(key)))?;
        self.visits += 1;
        let (id, group) = (self.visits, cx.group().child(format!("state {key:?}")));
        let control = self.control.speaking_for(Speaker::Hook(id));
        let identity = Rc::new(Identity { id, key, group, control });
        Ok(Stay { identity, state, is_entered: false, is_covered: false, pause: None })
    }

    pub fn push(&mut self, stay: Stay<K>) {
        if let Some(below) = self.stays.last_mut()
            && self.states[below.state].behaviour.pauses_when_covered()
        {
            below.pause = Some(below.identity.group.pause());
        }
        self.replace(self.len(), Some(stay));
    }

    /// Calls a visit's `enter`, and undoes the visit if that panics.
    pub fn enter(&mut self, cx: &mut Cx<'_, W>, level: usize) {
        let (state, id) = (self.stays[level].state, self.stays[level].identity.id);
        self.stays[level].is_entered = true;
        self.states[state].wires.iter_mut().for_each(|wire| wire.is_reported = false);
        self.open_top_wires();
        self.states[state].is_entering = true;
        let has_returned = self.call(cx, level, Hook::Enter);
        self.states[state].is_entering = false;
        if !has_returned && !self.has_left(id) {
            self.stays[level].is_entered = false;
            self.leave(cx, level, None);
        }
    }

    /// Calls a hook, unless the visit has failed. A panic makes it fail.
    #[inline]
    pub fn hook(&mut self, cx: &mut Cx<'_, W>, level: usize, hook: Hook) {
        let has_failed = self.control.news(|it| it.board.has_failed(level));
        let id = self.stays[level].identity.id;
        if !has_failed && !self.call(cx, level, hook) {
            self.control.speaking_for(Speaker::Hook(id)).leave(Departure::Fail);
        }
    }

    /// Ends a visit, and puts its successor in its place in one step.
    pub fn leave(&mut self, cx: &mut Cx<'_, W>, level: usize, successor: Option<Stay<K>>) {
        if self.unwind(cx, level) {
            self.call(cx, level, Hook::Exit);
        }
        self.replace(level, successor);
    }

    pub fn leave_all(&mut self, cx: &mut Cx<'_, W>) {
        while let Some(top) = self.len().checked_sub(1) {
            self.leave(cx, top, None);
        }
    }

    /// Switches on the spot for a fiber, or else makes its request in the usual way.
    pub fn switch_for(&mut self, cx: &mut Cx<'_, W>, speaker: Speaker, key: K) -> bool {
        let from = match (speaker, self.stays.last()) {
            (Speaker::Hook(visit) | Speaker::Body(visit), _) => visit,
            (Speaker::Machine, top) => top.map_or(0, |top| top.identity.id),
        };
        let has_switched = self.try_switch(cx, from, key, None);
        if !has_switched {
            self.control.speaking_for(speaker).go_to(key);
        }
        has_switched
    }

    fn try_switch(
        &mut self,
        cx: &mut Cx<'_, W>,
        from: VisitId,
        to: K,
        own: Option<&mut dyn State<W, K>>,
    ) -> bool {
        let is_free = self.control.read(|it| it.board.is_on_top(from) && !it.board.is_locked());
        let Some(top) = self.len().checked_sub(1).filter(|_| is_free) else { return false };
        let Ok(successor) = self.new_stay(cx, to, top) else { return false };
        let Definition { behaviour, is_entering, .. } = &self.states[successor.state];
        if *is_entering || matches!(behaviour, Behaviour::Typed(None)) {
            return false;
        }
        match own {
            None => self.leave(cx, top, Some(successor)),
            Some(state) => {
                if self.unwind(cx, top) {
                    self.with_visit(cx, top, |visit| state.exit(visit));
                }
                self.replace(top, Some(successor));
            }
        }
        self.enter(cx, top);
        true
    }

    /// Unwinds a visit's fibers, and says whether its `exit` is due.
    fn unwind(&mut self, cx: &mut Cx<'_, W>, level: usize) -> bool {
        self.control.shared().board.begin_exit(level);
        cx.cancel_now(&self.stays[level].identity.group);
        self.stays[level].is_entered && cx.try_world().is_some()
    }

    /// Removes the visit at `level`, if there is one, and puts `new` there.
    fn replace(&mut self, level: usize, new: Option<Stay<K>>) {
        self.changes += 1;
        if let Some(state) = self.open.take() {
            self.states[state].wires.iter_mut().for_each(Wire::close);
        }
        let shown = new.as_ref().map(|it| &it.identity).map(|it| (it.id, it.key, it.group.clone()));
        self.stays.splice(level..self.len().min(level + 1), new);
        self.control.change(|board| board.replace(level, shown));
        if let Some(top) = self.stays.last_mut() {
            top.pause = None;
        }
        self.open_top_wires();
    }

    fn open_top_wires(&mut self) {
        if let Some(top) = self.stays.last().filter(|top| top.is_entered) {
            self.states[top.state].wires.iter_mut().for_each(Wire::open);
            self.open = Some(top.state);
        }
    }

    /// Says whether the hook returned. If not, its panic has been reported.
    fn call(&mut self, cx: &mut Cx<'_, W>, level: usize, hook: Hook) -> bool {
        let state = self.stays[level].state;
        let Some(mut code) = self.states[state].behaviour.take(hook) else { return true };
        let has_returned = self.with_visit(cx, level, |visit| code.call(hook, visit));
        self.states[state].behaviour.put_back(hook, code);
        has_returned
    }

    fn with_visit(
        &mut self,
        cx: &mut Cx<'_, W>,
        level: usize,
        hook: impl FnOnce(&mut Visit<'_, '_, W, K>),
    ) -> bool {
        let identity = self.stays[level].identity.clone();
        let result = cx.catch(|cx| hook(&mut Visit::new(cx, &identity, self)));
        result.map_err(|panic| cx.report(panic)).is_ok()
    }
}

impl<W: 'static, K: StateKey> Switch<W, K> for Stack<W, K> {
    fn switch(
        &mut self,
        cx: &mut Cx<'_, W>,
        from: VisitId,
        to: K,
        own: Option<&mut dyn State<W, K>>,
    ) -> bool {
        let stay = self.stays.iter().rev().find(|stay| stay.identity.id == from);
        let is_typed =
            |it: &Stay<K>| matches!(self.states[it.state].behaviour, Behaviour::Typed(_));
        assert!(
            own.is_some() || !stay.is_some_and(is_typed),
            "cannot switch to {to:?}: this state's `exit` needs the state itself; call \
             `visit.switch_from(self, key)`"
        );
        let own = own.filter(|_| stay.is_some_and(is_typed));
        let has_switched = self.try_switch(cx, from, to, own);
        if !has_switched {
            self.control.speaking_for(Speaker::Hook(from)).go_to(to);
        }
        has_switched
    }

    fn has_left(&self, visit: VisitId) -> bool {
        !self.stays.iter().rev().any(|stay| stay.identity.id == visit)
    }
}
