//! What a machine shares with its controls: the stack as they see it, and what they have asked.
//!
//! This is plain data, used under a lock. Nothing here pauses a group or drops a pause.
//!
//! A request to leave becomes the top state's departure as soon as that has none. Only what must
//! wait for another state, or for the start of an update, stays in the queue.

use std::collections::VecDeque;

use super::StateKey;
use super::departure::{Departure, Move};
use crate::scheduler::{Group, Pause};

pub(super) type VisitId = u64;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Request<K> {
    GoTo(K),
    /// The same, unless that is where it is.
    Ensure(K),
    Stop,
    Fail,
    StopState(K),
    Push(K),
}

impl<K> Request<K> {
    /// Whether asking twice means no more than asking once.
    fn can_merge(&self) -> bool {
        matches!(self, Self::GoTo(_) | Self::Ensure(_) | Self::StopState(_))
    }
}

/// Whose request it is.
#[derive(Clone, Copy)]
pub(super) enum Requester {
    /// It is for whichever state is on top when its turn comes.
    Anyone,
    Hook(VisitId),
    /// A lock puts its request off, where it would drop a hook's.
    Body(VisitId),
}

/// Why a state cannot be entered.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Refusal<K> {
    OnTheStack(K),
    NoState(K),
}

impl<K: StateKey> Refusal<K> {
    pub fn cause(self) -> String {
        match self {
            Self::OnTheStack(_) => "it is on the stack already; stop it first".to_owned(),
            Self::NoState(key) => {
                format!("the machine has no state {key:?}; first give it one with `state` or `add`")
            }
        }
    }

    pub fn message(self) -> String {
        let (Self::OnTheStack(key) | Self::NoState(key)) = self;
        format!("cannot enter state {key:?}: {}", self.cause())
    }
}

pub(super) struct Entry<K> {
    id: VisitId,
    key: K,
    group: Group,
    departure: Option<Departure<K>>,
    /// Whether that counts only once the machine is unlocked.
    is_put_off: bool,
    /// Whether its fibers are being unwound, or its `exit` is running.
    is_exiting: bool,
    freeze: Option<Pause>,
}

impl<K: StateKey> Entry<K> {
    pub fn new(id: VisitId, key: K, group: Group) -> Self {
        Self { id, key, group, departure: None, is_put_off: false, is_exiting: false, freeze: None }
    }

    fn departure(&self) -> Option<Departure<K>> {
        self.departure.filter(|_| !self.is_put_off)
    }

    fn is_asked_to_leave(&self) -> bool {
        self.departure().is_some_and(|departure| departure != Departure::Event)
    }

    fn offer(&mut self, departure: Departure<K>) {
        if self.departure().is_none_or(|earlier| departure.overrules(&earlier)) {
            self.departure = Some(departure);
            self.is_put_off = false;
        }
    }
}

/// A request for every state to exit.
#[derive(Clone, Copy)]
pub(super) struct Reset<K> {
    pub successor: Option<K>,
}

/// What makes a visit's freeze agree with its departure.
pub(super) enum Adjustment {
    Freeze(VisitId, Group),
    Thaw(Pause),
}

pub(super) struct Requests<K> {
    /// Those that have a state, in the order in which they were given one.
    keys: Vec<K>,
    stack: Vec<Entry<K>>,
    previous: Option<K>,
    queue: VecDeque<Request<K>>,
    reset: Option<Reset<K>>,
    /// For the machine to report, each once.
    refusals: Vec<Refusal<K>>,
    locks: u64,
    /// Whether an event has come for which a transition from any state leaves.
    has_event_for_any_state: bool,
    /// Whether this run has had a request to act on.
    has_begun: bool,
}

/// The stack.
impl<K: StateKey> Requests<K> {
    pub fn new() -> Self {
        Self {
            keys: Vec::new(),
            stack: Vec::new(),
            previous: None,
            queue: VecDeque::new(),
            reset: None,
            refusals: Vec::new(),
            locks: 0,
            has_event_for_any_state: false,
            has_begun: false,
        }
    }

    pub fn add_key(&mut self, key: K) {
        self.keys.push(key);
    }

    /// The position of `key`'s state, if a visit to it can lie on `below` others.
    pub fn admit(&self, key: K, below: usize) -> Result<usize, Refusal<K>> {
        if self.stack[..below].iter().any(|entry| entry.key == key) {
            return Err(Refusal::OnTheStack(key));
        }
        self.keys.iter().position(|&it| it == key).ok_or(Refusal::NoState(key))
    }

    /// Whether the top state can make the move.
    pub fn check(&self, then: Move<K>) -> Result<(), Refusal<K>> {
        let depth = self.stack.len();
        match then {
            Move::GoTo(key) => self.admit(key, depth.saturating_sub(1)).map(drop),
            Move::Push(key) => self.admit(key, depth).map(drop),
            Move::ResetTo(key) => self.admit(key, 0).map(drop),
            Move::Pop => Ok(()),
        }
    }

    /// Whether a transition from any state has nothing to do.
    pub fn has_arrived(&self, then: Move<K>) -> bool {
        match then {
            Move::GoTo(key) | Move::Push(key) => self.keys_on_stack().any(|it| it == key),
            Move::ResetTo(key) => self.keys_on_stack().eq([key]),
            Move::Pop => false,
        }
    }

    pub fn keys_on_stack(&self) -> impl DoubleEndedIterator<Item = K> {
        self.stack.iter().map(|entry| entry.key)
    }

    pub fn previous(&self) -> Option<K> {
        self.previous
    }

    pub fn is_on_top(&self, id: VisitId) -> bool {
        self.stack.last().is_some_and(|top| top.id == id && !top.is_exiting)
    }

    pub fn begin_exit(&mut self, level: usize) {
        self.stack[level].is_exiting = true;
    }

    /// Removes the visit at `level`, if there is one, and puts `new` in its place. Dropping what
    /// this gives may run user code.
    pub fn replace(&mut self, level: usize, new: Option<Entry<K>>) -> Option<Entry<K>> {
        self.previous = self.stack.last().map(|top| top.key).or(self.previous);
        self.forget_tops_event();
        let old = (level < self.stack.len()).then(|| self.stack.remove(level));
        if let Some(new) = new {
            self.stack.insert(level, new);
        }
        self.serve_queue();
        old
    }
}

/// Requests, as they are made.
impl<K: StateKey> Requests<K> {
    /// Says whether it is a visit's own request, and that visit is on top and is to leave.
    pub fn add(&mut self, requester: Requester, request: Request<K>) -> bool {
        let (Requester::Hook(visit) | Requester::Body(visit)) = requester else {
            self.enqueue(request);
            return false;
        };
        let Some(level) = self.stack.iter().rposition(|entry| entry.id == visit) else {
            return false;
        };
        if !self.is_locked() || request == Request::Fail {
            self.ask(level, request);
        } else if matches!(requester, Requester::Body(_)) && self.stack[level].departure.is_none() {
            self.ask(level, request);
            self.stack[level].is_put_off = true;
        }
        self.is_on_top(visit) && self.stack[level].is_asked_to_leave()
    }

    /// A repeated request takes the place of the earlier one, so callers that ask in every frame
    /// build no backlog. The first of a row keeps its place, since the first wins.
    fn enqueue(&mut self, request: Request<K>) {
        if self.is_locked() {
            return;
        }
        if let Request::StopState(key) = request {
            self.stop_state(key);
        }
        if request.can_merge() {
            if self.is_repeat(request) {
                return;
            }
            let row = self.queue.iter().rev().take_while(|it| it.can_merge()).count();
            let from_back = self.queue.iter().rev().take(row).position(|&it| it == request);
            let earlier = from_back.map(|from_back| self.queue.len() - 1 - from_back);
            let is_first = |at| at > 0 && at == self.queue.len() - row;
            if let Some(earlier) = earlier.filter(|&at| !is_first(at)) {
                self.queue.remove(earlier);
            }
        }
        self.queue.push_back(request);
        self.serve_queue();
    }

    /// Whether it asks for just what the last request did.
    fn is_repeat(&self, request: Request<K>) -> bool {
        match (self.queue.back(), request, self.departure()) {
            (Some(&last), ..) => last == request,
            (None, Request::GoTo(key) | Request::Ensure(key), departure) => {
                departure == Some(Departure::GoTo(key))
            }
            // Only a state that is yet to be entered needs the queue.
            (None, Request::StopState(key), departure) => departure != Some(Departure::GoTo(key)),
            _ => false,
        }
    }

    fn stop_state(&mut self, key: K) {
        if let Some(level) = self.stack.iter().position(|entry| entry.key == key) {
            self.ask(level, Request::Stop);
        }
    }

    /// Turns a request into the departure of the visit at `level`, unless that has one.
    fn ask(&mut self, level: usize, request: Request<K>) {
        let departure = match request {
            Request::Ensure(key) if key == self.stack[level].key => return,
            Request::GoTo(_) | Request::Ensure(_) if self.stack[level].is_asked_to_leave() => {
                return;
            }
            Request::GoTo(key) | Request::Ensure(key) => match self.admit(key, level) {
                Ok(_) => Departure::GoTo(key),
                Err(refusal) => return self.refuse(refusal),
            },
            Request::Stop => Departure::Stop,
            Request::Fail => Departure::Fail,
            Request::StopState(_) | Request::Push(_) => unreachable!("it is not for one visit"),
        };
        self.stack[level].offer(departure);
    }

    fn refuse(&mut self, refusal: Refusal<K>) {
        if !self.refusals.contains(&refusal) {
            self.refusals.push(refusal);
        }
    }

    /// Gives the top state its departure from the queue, as far as the next push.
    fn serve_queue(&mut self) {
        let Some(top) = self.stack.len().checked_sub(1) else { return };
        if self.has_event_for_any_state && !self.is_locked() {
            self.stack[top].offer(Departure::Event);
        }
        while !self.stack[top].is_asked_to_leave() && !self.stack[top].is_exiting {
            match self.queue.pop_front_if(|it| !matches!(it, Request::Push(_))) {
                Some(Request::StopState(key)) => self.stop_state(key),
                Some(request) => self.ask(top, request),
                None => break,
            }
        }
    }

    pub fn request_reset(&mut self, successor: Option<K>) {
        self.has_begun |= !self.queue.is_empty() || successor.is_some();
        self.queue.clear();
        self.reset = Some(Reset { successor });
    }

    pub fn is_locked(&self) -> bool {
        self.locks > 0
    }

    pub fn lock(&mut self) {
        self.locks += 1;
    }

    pub fn unlock(&mut self) {
        self.locks -= 1;
        if !self.is_locked() {
            self.stack.iter_mut().for_each(|entry| entry.is_put_off = false);
        }
    }

    /// Notes an event whose transition makes this move.
    pub fn note_event(&mut self, then: Move<K>, is_from_any_state: bool) {
        let leaves = !matches!(then, Move::Push(_)) && self.check(then).is_ok();
        if !leaves || self.is_locked() || (is_from_any_state && self.has_arrived(then)) {
            return;
        }
        self.has_event_for_any_state |= is_from_any_state;
        if let Some(top) = self.stack.last_mut() {
            top.offer(Departure::Event);
        }
    }
}

/// Requests, as the machine takes them.
impl<K: StateKey> Requests<K> {
    pub fn take_reset(&mut self) -> Option<Reset<K>> {
        self.reset.take()
    }

    pub fn take_refusals(&mut self) -> Vec<Refusal<K>> {
        std::mem::take(&mut self.refusals)
    }

    /// The next key to push, unless the top state has been asked to leave.
    pub fn next_push(&mut self) -> Option<K> {
        loop {
            self.serve_queue();
            if self.is_top_asked_to_leave() {
                return None;
            }
            if let Request::Push(key) | Request::GoTo(key) | Request::Ensure(key) =
                self.queue.pop_front()?
            {
                self.has_begun = true;
                return Some(key);
            }
        }
    }

    /// That of the top state.
    pub fn departure(&self) -> Option<Departure<K>> {
        self.stack.last()?.departure()
    }

    pub fn is_top_asked_to_leave(&self) -> bool {
        self.stack.last().is_some_and(Entry::is_asked_to_leave)
    }

    pub fn has_failed(&self, level: usize) -> bool {
        self.stack[level].departure == Some(Departure::Fail)
    }

    /// For when the transitions are about to be tested, which takes their events.
    pub fn forget_events(&mut self) {
        self.has_event_for_any_state = false;
        self.forget_tops_event();
    }

    fn forget_tops_event(&mut self) {
        if let Some(top) = self.stack.last_mut() {
            top.departure.take_if(|departure| *departure == Departure::Event);
        }
    }

    /// For a transition that outranks them.
    pub fn forget_requests_to_leave(&mut self) {
        let leaves = |it: &mut Request<K>| !matches!(it, Request::Push(_) | Request::StopState(_));
        while self.queue.pop_front_if(leaves).is_some() {}
    }

    /// Whether it has a state, is not locked, and holds nothing for the machine to act on.
    pub fn is_idle(&self) -> bool {
        let has_requests =
            self.reset.is_some() || !self.queue.is_empty() || !self.refusals.is_empty();
        !self.stack.is_empty()
            && !self.is_locked()
            && !has_requests
            && self.stack.iter().all(|entry| entry.departure.is_none())
    }

    pub fn is_over(&self) -> bool {
        self.has_begun && self.stack.is_empty() && self.queue.is_empty() && self.reset.is_none()
    }

    pub fn end_run(&mut self) {
        self.has_begun = false;
        self.has_event_for_any_state = false;
    }
}

/// Freezing.
impl<K: StateKey> Requests<K> {
    /// The next change that is needed, if any.
    pub fn next_adjustment(&mut self) -> Option<Adjustment> {
        let is_resetting = self.reset.is_some();
        let is_wrong = |entry: &&mut Entry<K>| {
            let will_leave = is_resetting || entry.departure().is_some();
            !entry.is_exiting && will_leave != entry.freeze.is_some()
        };
        let entry = self.stack.iter_mut().rev().find(is_wrong)?;
        Some(match entry.freeze.take() {
            Some(pause) => Adjustment::Thaw(pause),
            None => Adjustment::Freeze(entry.id, entry.group.clone()),
        })
    }

    /// Gives back a pause that has no place.
    pub fn keep_freeze(&mut self, id: VisitId, pause: Pause) -> Option<Pause> {
        match self.stack.iter_mut().rev().find(|entry| entry.id == id) {
            Some(entry) => entry.freeze.replace(pause),
            None => Some(pause),
        }
    }
}
