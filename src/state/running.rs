//! A machine at work: its stack, and the order of one update.
//!
//! Any hook may ask for a force-stop or cancel the machine's fiber. So the stack
//! is consistent after every hook, and `listen` runs before the next one.

use std::collections::VecDeque;
use std::ops::ControlFlow::{self, Break, Continue};

use super::StateKey;
use super::closures::Hook;
use super::control::{Control, Departure, Request, Subject};
use super::hooks::Visit;
use super::wiring::{Definition, Move, position};
use crate::{Cx, Group, Pause};

/// One entry on the stack.
struct Stay<K> {
    id: u64,
    key: K,
    /// Its position among the machine's states.
    state: usize,
    group: Group,
    control: Control<K>,
    entered: bool,
    covered: bool,
    pause: Option<Pause>,
    going_to: Option<K>,
    stopping: bool,
    failed: bool,
}

impl<K> Stay<K> {
    fn ask_to_leave(&mut self, departure: Departure<K>) {
        match departure {
            Departure::GoTo(key) => drop(self.going_to.get_or_insert(key)),
            Departure::Stop => self.stopping = true,
            Departure::Fail => self.failed = true,
        }
    }

    fn is_leaving(&self) -> bool {
        self.going_to.is_some() || self.stopping || self.failed
    }
}

/// `Break` ends the update.
type Flow = ControlFlow<()>;

/// Dropping it exits every state.
pub(super) struct Running<'a, 'fiber, W: 'static, K: StateKey> {
    pub cx: &'a mut Cx<'fiber, W>,
    states: &'a mut [Definition<W, K>],
    control: &'a Control<K>,
    visits: &'a mut u64,
    stack: Vec<Stay<K>>,
    /// Requests that wait for the start of an update, in order.
    queue: VecDeque<Request<K>>,
    /// Whether this run has had a request to act on.
    begun: bool,
}

impl<'a, 'fiber, W: 'static, K: StateKey> Running<'a, 'fiber, W, K> {
    pub fn new(
        cx: &'a mut Cx<'fiber, W>,
        states: &'a mut [Definition<W, K>],
        control: &'a Control<K>,
        visits: &'a mut u64,
    ) -> Self {
        let (stack, queue) = Default::default();
        Self { cx, states, control, visits, stack, queue, begun: false }
    }

    /// `Break` means that the run is over.
    pub fn update(&mut self) -> Flow {
        // A force-stop here leaves the whole update for what was pushed after it.
        let _ = self.listen();
        self.serve_queue();
        let _ = self.update_states();
        if self.begun && self.stack.is_empty() && self.queue.is_empty() {
            return Break(());
        }
        Continue(())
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
        if !self.stack.is_empty() && self.ensure_entered(level)? {
            self.set_covered(level, false)?;
            self.try_transition(level)?;
            self.hook(level, Hook::Update)?;
            self.try_transition(level)?;
        }
        Continue(())
    }

    /// Says whether the state is still on the stack.
    fn ensure_entered(&mut self, level: usize) -> ControlFlow<(), bool> {
        if self.stack[level].entered {
            return Continue(true);
        }
        self.states[self.stack[level].state].forget_firings();
        let entered = self.call(level, Hook::Enter);
        self.stack[level].entered = entered;
        if !entered {
            self.leave(level, None);
        }
        self.listen().map_continue(|()| entered)
    }

    fn set_covered(&mut self, level: usize, covered: bool) -> Flow {
        if std::mem::replace(&mut self.stack[level].covered, covered) == covered {
            return Continue(());
        }
        self.hook(level, if covered { Hook::EnterBackground } else { Hook::ExitBackground })
    }

    /// Makes the top state's transition, if it has one, and ends the update.
    fn try_transition(&mut self, top: usize) -> Flow {
        let Some(transition) = self.choose_transition(top) else { return Continue(()) };
        match transition {
            Move::Pop => self.leave(top, None),
            Move::Push(key) => self.push(key),
            Move::GoTo(key) => match self.new_stay(key, top) {
                None if !self.stack[top].stopping => {}
                successor => self.leave(top, successor),
            },
        }
        self.listen()?;
        if let Some(top) = self.stack.len().checked_sub(1) {
            self.ensure_entered(top)?;
        }
        Break(())
    }

    fn choose_transition(&mut self, top: usize) -> Option<Move<K>> {
        let stay = &mut self.stack[top];
        if let Some(key) = stay.going_to.take() {
            return Some(Move::GoTo(key));
        }
        if stay.failed {
            return Some(Move::Pop);
        }
        let (state, stopping) = (&mut self.states[stay.state], stay.stopping);
        match self.cx.catch(|cx| state.test(cx.peek(), stopping)) {
            Ok(wired) => wired.or(stopping.then_some(Move::Pop)),
            Err(panic) => {
                self.cx.report(panic);
                Some(Move::Pop)
            }
        }
    }
}

/// Requests.
impl<W: 'static, K: StateKey> Running<'_, '_, W, K> {
    /// Takes in the requests made so far. `Break` means a force-stop.
    fn listen(&mut self) -> Flow {
        // This costs no frame, and unwinds if a hook has cancelled this fiber.
        self.cx.wait_frames(0);
        let mut flow = Continue(());
        loop {
            let requests = std::mem::take(&mut self.control.shared.lock().requests);
            if requests.is_empty() {
                return flow;
            }
            for request in requests {
                match request {
                    Request::ForceStop => {
                        self.begun |= !self.queue.is_empty();
                        self.queue.clear();
                        self.leave_all();
                        flow = Break(());
                    }
                    Request::Leave(Subject::Visit(id), departure) => (self.stack.iter_mut())
                        .filter(|stay| stay.id == id)
                        .for_each(|stay| stay.ask_to_leave(departure)),
                    _ => self.queue.push_back(request),
                }
            }
        }
    }

    fn serve_queue(&mut self) {
        while !self.stack.last().is_some_and(Stay::is_leaving)
            && let Some(request) = self.queue.pop_front()
        {
            match (request, self.stack.last_mut()) {
                (Request::Leave(Subject::Key(key), departure), _) => (self.stack.iter_mut())
                    .filter(|stay| stay.key == key)
                    .for_each(|stay| stay.ask_to_leave(departure)),
                (Request::Leave(_, departure), Some(top)) => top.ask_to_leave(departure),
                (Request::Push(key) | Request::Leave(_, Departure::GoTo(key)), _) => self.push(key),
                _ => {}
            }
        }
    }
}

/// The stack.
impl<W: 'static, K: StateKey> Running<'_, '_, W, K> {
    /// A visit to `key` that would lie on `below` states, or a report of why not.
    fn new_stay(&mut self, key: K, below: usize) -> Option<Stay<K>> {
        let state = match self.stack[..below].iter().any(|stay| stay.key == key) {
            true => Err("it is on the stack already; stop it first".to_owned()),
            false => position(self.states, key),
        };
        let refuse = |cause| self.cx.report(format!("cannot enter state {key:?}: {cause}"));
        let state = state.map_err(refuse).ok()?;
        *self.visits += 1;
        Some(Stay {
            id: *self.visits,
            key,
            state,
            group: self.cx.group().child(format!("state {key:?}")),
            control: self.control.for_visit(*self.visits),
            entered: false,
            covered: false,
            pause: None,
            going_to: None,
            stopping: false,
            failed: false,
        })
    }

    fn push(&mut self, key: K) {
        self.begun = true;
        if let Some(stay) = self.new_stay(key, self.stack.len()) {
            if let Some(below) = self.stack.last_mut()
                && self.states[below.state].behaviour.pauses_when_covered()
            {
                below.pause = Some(below.group.pause());
            }
            self.stack.push(stay);
            self.publish();
        }
    }

    /// Ends a visit, and puts its successor in its place in one step.
    fn leave(&mut self, level: usize, successor: Option<Stay<K>>) {
        self.cx.cancel_now(&self.stack[level].group);
        if self.stack[level].entered && self.cx.try_world().is_some() {
            self.call(level, Hook::Exit);
        }
        self.stack.splice(level..=level, successor);
        self.publish();
        if let Some(top) = self.stack.last_mut() {
            top.pause = None;
            self.states[top.state].forget_firings();
        }
    }

    fn leave_all(&mut self) {
        while let Some(top) = self.stack.len().checked_sub(1) {
            self.leave(top, None);
        }
    }

    fn publish(&self) {
        let mut shared = self.control.shared.lock();
        shared.previous = shared.stack.last().copied().or(shared.previous);
        shared.stack.clear();
        shared.stack.extend(self.stack.iter().map(|stay| stay.key));
    }

    fn hook(&mut self, level: usize, hook: Hook) -> Flow {
        if !self.stack[level].failed {
            self.stack[level].failed = !self.call(level, hook);
        }
        self.listen()
    }

    /// Says whether the hook returned. If not, its panic has been reported.
    fn call(&mut self, level: usize, hook: Hook) -> bool {
        let Stay { key, state, ref group, ref control, .. } = self.stack[level];
        let behaviour = &mut self.states[state].behaviour;
        let call =
            |cx: &mut Cx<'_, W>| behaviour.call(hook, &mut Visit { cx, key, group, control });
        self.cx.catch(call).map_err(|panic| self.cx.report(panic)).is_ok()
    }
}

impl<W: 'static, K: StateKey> Drop for Running<'_, '_, W, K> {
    fn drop(&mut self) {
        self.leave_all();
    }
}
