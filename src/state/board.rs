//! What a machine shares with its controls: the stack as they see it, and their requests.
//!
//! This is plain data, used under a lock. Nothing here pauses a group or drops a pause.

use std::collections::VecDeque;

use super::StateKey;
use crate::scheduler::{Group, Pause};

pub(super) type VisitId = u64;

/// How a state is asked to leave.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Departure<K> {
    GoTo(K),
    /// The same, unless that is where it is.
    Ensure(K),
    Stop,
    /// It is popped, whatever its transitions say.
    Fail,
}

/// A request that waits for the start of an update.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Request<K> {
    Push(K),
    /// For whichever state is on top when its turn comes.
    Leave(Departure<K>),
    StopState(K),
}

impl<K> Request<K> {
    fn is_go_to(&self) -> bool {
        matches!(self, Self::Leave(Departure::GoTo(_) | Departure::Ensure(_)))
    }
}

/// What a visit has been asked.
#[derive(Clone, Copy)]
pub(super) struct Asked<K> {
    pub going_to: Option<K>,
    pub is_stopping: bool,
    pub has_failed: bool,
}

impl<K> Default for Asked<K> {
    fn default() -> Self {
        Self { going_to: None, is_stopping: false, has_failed: false }
    }
}

impl<K> Asked<K> {
    fn is_anything(&self) -> bool {
        self.going_to.is_some() || self.is_stopping || self.has_failed
    }
}

struct Entry<K> {
    id: VisitId,
    key: K,
    group: Group,
    asked: Asked<K>,
    /// What its body asked while the machine was locked.
    deferred: Vec<Departure<K>>,
    /// Whether an event has come for which one of its own transitions leaves.
    is_alerted: bool,
    /// Whether its fibers are being unwound, or its `exit` is running.
    is_exiting: bool,
    freeze: Option<Pause>,
}

impl<K: StateKey> Entry<K> {
    /// The first request wins. A stop is kept, in case that is refused.
    fn ask(&mut self, departure: Departure<K>) {
        match departure {
            Departure::Ensure(key) if key == self.key => {}
            Departure::GoTo(_) | Departure::Ensure(_) if self.asked.is_stopping => {}
            Departure::GoTo(key) | Departure::Ensure(key) => {
                self.asked.going_to.get_or_insert(key);
            }
            Departure::Stop => self.asked.is_stopping = true,
            Departure::Fail => self.asked.has_failed = true,
        }
    }
}

/// A request for every state to exit.
#[derive(Clone, Copy)]
pub(super) struct Reset<K> {
    pub successor: Option<K>,
}

/// What makes a visit's freeze agree with its requests.
pub(super) enum Adjustment {
    Freeze(VisitId, Group),
    Thaw(Pause),
}

pub(super) struct Board<K> {
    /// Those that have a state, in the order in which they were given one.
    keys: Vec<K>,
    stack: Vec<Entry<K>>,
    previous: Option<K>,
    queue: VecDeque<Request<K>>,
    reset: Option<Reset<K>>,
    locks: u64,
    /// Whether an event has come for which a transition from any state leaves.
    is_alerted: bool,
    /// Whether this run has had a request to act on.
    has_begun: bool,
}

/// The stack.
impl<K: StateKey> Board<K> {
    pub fn new() -> Self {
        let (keys, stack, previous, queue, reset) = Default::default();
        Self { keys, stack, previous, queue, reset, locks: 0, is_alerted: false, has_begun: false }
    }

    pub fn add_key(&mut self, key: K) {
        self.keys.push(key);
    }

    /// The position of `key`'s state, if a visit to it can lie on `below` others.
    pub fn admit(&self, key: K, below: usize) -> Result<usize, Refusal> {
        match self.stack[..below].iter().any(|entry| entry.key == key) {
            true => Err(Refusal::OnTheStack),
            false => self.keys.iter().position(|&it| it == key).ok_or(Refusal::NoState),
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

    /// Removes the visit at `level`, if there is one, and puts `new` in its place.
    /// Dropping what this gives may run user code.
    pub fn replace(
        &mut self,
        level: usize,
        new: Option<(VisitId, K, Group)>,
    ) -> impl Sized + use<K> {
        self.previous = self.stack.last().map(|top| top.key).or(self.previous);
        if let Some(top) = self.stack.last_mut() {
            top.is_alerted = false;
        }
        let old = (level < self.stack.len()).then(|| self.stack.remove(level));
        if let Some((id, key, group)) = new {
            let (asked, deferred, freeze) = (Asked::default(), Vec::new(), None);
            let entry = Entry {
                id,
                key,
                group,
                asked,
                deferred,
                is_alerted: false,
                is_exiting: false,
                freeze,
            };
            self.stack.insert(level, entry);
        }
        old
    }
}

/// Requests, as they are made.
impl<K: StateKey> Board<K> {
    /// A repeated `go_to` replaces the earlier one, so callers that ask in every frame
    /// build no backlog. The first of a row keeps its place, since the first wins.
    pub fn request(&mut self, request: Request<K>) {
        if self.is_locked() || (request.is_go_to() && self.queue.back() == Some(&request)) {
            return;
        }
        let row = self.queue.iter().rev().take_while(|it| it.is_go_to()).count();
        let first = self.queue.len() - row;
        if let Some(earlier) = (first + 1..self.queue.len()).find(|&at| self.queue[at] == request) {
            self.queue.remove(earlier);
            if self.queue[earlier] == self.queue[earlier - 1] {
                self.queue.remove(earlier);
            }
        }
        self.queue.push_back(request);
    }

    /// Says whether the request is for the top state, and can be acted on.
    pub fn ask_visit(&mut self, id: VisitId, departure: Departure<K>, is_from_body: bool) -> bool {
        let is_on_top = self.is_on_top(id);
        let is_barred = self.is_locked() && departure != Departure::Fail;
        let Some(entry) = self.stack.iter_mut().rev().find(|it| it.id == id) else { return false };
        if is_barred {
            let is_kept = is_from_body && !entry.deferred.contains(&departure);
            entry.deferred.extend(is_kept.then_some(departure));
            return false;
        }
        if is_on_top
            && !entry.asked.is_anything()
            && let Some(&Request::Leave(earlier)) = self.queue.front()
        {
            entry.ask(earlier);
            self.queue.pop_front();
        }
        entry.ask(departure);
        is_on_top && entry.asked.is_anything()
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
        for entry in self.stack.iter_mut().filter(|_| self.locks == 0) {
            std::mem::take(&mut entry.deferred).into_iter().for_each(|it| entry.ask(it));
        }
    }

    /// Notes an event whose transition makes the top state leave.
    pub fn alert(&mut self, is_from_any: bool) {
        match self.stack.last_mut() {
            _ if self.locks > 0 => {}
            _ if is_from_any => self.is_alerted = true,
            Some(top) => top.is_alerted = true,
            None => {}
        }
    }
}

/// Requests, as the machine takes them.
impl<K: StateKey> Board<K> {
    pub fn take_reset(&mut self) -> Option<Reset<K>> {
        self.reset.take()
    }

    pub fn take_alert(&mut self) -> bool {
        let own = self.stack.last_mut().is_some_and(|top| std::mem::take(&mut top.is_alerted));
        own | std::mem::take(&mut self.is_alerted)
    }

    /// Serves the queue until the top state has been asked to leave, or a key must be pushed.
    pub fn next_push(&mut self) -> Option<K> {
        while !self.is_top_asked() {
            match (self.queue.pop_front()?, self.stack.last_mut()) {
                (Request::StopState(key), _) => (self.stack.iter_mut())
                    .filter(|entry| entry.key == key)
                    .for_each(|entry| entry.ask(Departure::Stop)),
                (Request::Leave(departure), Some(top)) => top.ask(departure),
                (Request::Leave(Departure::Stop | Departure::Fail), None) => {}
                (Request::Leave(Departure::GoTo(key) | Departure::Ensure(key)), None)
                | (Request::Push(key), _) => {
                    self.has_begun = true;
                    return Some(key);
                }
            }
        }
        None
    }

    pub fn is_top_asked(&self) -> bool {
        self.stack.last().is_some_and(|top| top.asked.is_anything())
    }

    pub fn has_failed(&self, level: usize) -> bool {
        self.stack[level].asked.has_failed
    }

    pub fn top_asked(&self) -> Asked<K> {
        self.stack.last().map(|top| top.asked).unwrap_or_default()
    }

    pub fn refuse_go_to(&mut self) {
        if let Some(top) = self.stack.last_mut() {
            top.asked.going_to = None;
        }
    }

    /// For a transition that outranks them.
    pub fn forget_departures(&mut self) {
        while self.queue.pop_front_if(|it| matches!(it, Request::Leave(_))).is_some() {}
    }

    /// Whether it has a state, is not locked, and holds nothing for the machine to act on.
    pub fn is_idle(&self) -> bool {
        let is_wanted = |entry: &Entry<K>| entry.asked.is_anything() || entry.is_alerted;
        let has_requests = self.reset.is_some() || !self.queue.is_empty() || self.is_alerted;
        !(self.stack.is_empty()
            || self.is_locked()
            || has_requests
            || self.stack.iter().any(is_wanted))
    }

    pub fn is_over(&self) -> bool {
        self.has_begun && self.stack.is_empty() && self.queue.is_empty() && self.reset.is_none()
    }

    pub fn end_run(&mut self) {
        (self.has_begun, self.is_alerted) = (false, false);
    }
}

/// Freezing.
impl<K: StateKey> Board<K> {
    /// The next change that is needed, if any.
    pub fn next_adjustment(&mut self) -> Option<Adjustment> {
        let is_wrong = |&level: &usize| {
            let entry = &self.stack[level];
            !entry.is_exiting && self.will_leave(level) != entry.freeze.is_some()
        };
        let level = (0..self.stack.len()).rev().find(is_wrong)?;
        let Entry { id, group, freeze, .. } = &mut self.stack[level];
        Some(freeze.take().map_or_else(|| Adjustment::Freeze(*id, group.clone()), Adjustment::Thaw))
    }

    /// Gives back a pause that has no place.
    pub fn keep_freeze(&mut self, id: VisitId, pause: Pause) -> Option<Pause> {
        match self.stack.iter_mut().rev().find(|entry| entry.id == id) {
            Some(entry) => entry.freeze.replace(pause),
            None => Some(pause),
        }
    }

    fn will_leave(&self, level: usize) -> bool {
        let Entry { key, asked, is_alerted, .. } = self.stack[level];
        let is_sure = |departure| match departure {
            Departure::Ensure(target) if target == key => false,
            Departure::GoTo(target) | Departure::Ensure(target) => {
                self.admit(target, level).is_ok()
            }
            Departure::Stop | Departure::Fail => true,
        };
        let is_first_in_line =
            || matches!(self.queue.front(), Some(&Request::Leave(it)) if is_sure(it));
        is_alerted
            || asked.is_stopping
            || asked.has_failed
            || asked.going_to.is_some_and(|target| is_sure(Departure::GoTo(target)))
            || self.reset.is_some()
            || self.queue.contains(&Request::StopState(key))
            || (level + 1 == self.stack.len() && (self.is_alerted || is_first_in_line()))
    }
}

/// Why a state cannot be entered.
#[derive(Clone, Copy)]
pub(super) enum Refusal {
    OnTheStack,
    NoState,
}

impl Refusal {
    pub fn explain(self, key: impl StateKey) -> String {
        match self {
            Self::OnTheStack => "it is on the stack already; stop it first".to_owned(),
            Self::NoState => {
                format!("the machine has no state {key:?}; first give it one with `state` or `add`")
            }
        }
    }
}
