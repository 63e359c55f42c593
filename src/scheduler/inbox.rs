//! How wake-ups, cancels and spawns reach a scheduler from any thread.
//!
//! A message from another thread crosses by a channel, and is taken in when
//! the next phase starts. One from the scheduler's own thread is applied at
//! once, with no allocation. Applying a message only marks and queues.

use std::cell::{Cell, OnceCell, RefCell};
use std::fmt;
use std::rc::{Rc, Weak};
use std::sync::Arc;

use super::core::{Core, FiberId, FiberRef};
use super::failure::Witness;
use super::group::Group;
use super::group_tree::ROOT;
use crate::collections::Index;
use crate::error::Error;
use crate::sync::{Receiver, Sender, thread_local, unbounded};

pub(super) enum Message {
    /// For the wait that bears this token.
    Wake(Index, u32),
    /// For the scope that bears this id.
    Pull(FiberId, u64),
    Cancel(FiberId),
    CancelAll,
    /// A spawner has left a request under this ticket.
    Spawn(u64),
    Report(Box<(Witness, Error)>),
    GroupChanged(Group),
    /// The last handle to this node's group is gone.
    GroupDropped(Index),
}

thread_local! {
    /// The schedulers that live on this thread.
    #[allow(clippy::missing_const_for_thread_local, reason = "loom's macro takes no `const`")]
    static LOCAL: RefCell<Vec<(Remote, Weak<Core>)>> = RefCell::new(Vec::new());
}

/// A scheduler's address.
#[derive(Clone)]
pub(super) struct Remote(Arc<Sender<Message>>);

impl PartialEq for Remote {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Remote {
    /// Does nothing if the scheduler is gone.
    pub fn post(&self, message: Message) {
        let find = |local: &RefCell<Vec<(Remote, Weak<Core>)>>| {
            local.borrow().iter().find(|(remote, _)| remote == self)?.1.upgrade()
        };
        match LOCAL.try_with(find).ok().flatten() {
            Some(core) => {
                core.catch_up();
                core.apply(message);
            }
            None => drop(self.0.send(message)),
        }
    }
}

pub(super) struct Inbox {
    pub remote: Remote,
    /// `None` once the scheduler is dropped.
    receiver: RefCell<Option<Receiver<Message>>>,
    draining: Cell<bool>,
    /// Spawns the request with a given ticket; only the host knows its type.
    pub redeem: OnceCell<Box<dyn Fn(u64)>>,
}

impl Inbox {
    pub fn new() -> Self {
        let (sender, receiver) = unbounded();
        Self {
            remote: Remote(Arc::new(sender)),
            receiver: RefCell::new(Some(receiver)),
            draining: Cell::new(false),
            redeem: OnceCell::new(),
        }
    }
}

impl Core {
    pub(super) fn open_inbox(self: &Rc<Self>) {
        let entry = (self.inbox.remote.clone(), Rc::downgrade(self));
        let _ = LOCAL.try_with(|local| local.borrow_mut().push(entry));
    }

    pub(super) fn close_inbox(&self) {
        let remote = &self.inbox.remote;
        let _ = LOCAL.try_with(|local| local.borrow_mut().retain(|entry| entry.0 != *remote));
        drop(self.inbox.receiver.take());
    }

    /// Between phases, puts what other threads have sent before what this one
    /// is about to do.
    #[inline]
    pub(super) fn catch_up(&self) {
        if self.phase.get().is_none() {
            self.take_in();
        }
    }

    /// Applies the messages sent so far. Later ones wait, so that a busy sender
    /// cannot hold up the frame.
    pub(super) fn take_in(&self) {
        let receiver = &self.inbox.receiver;
        let waiting = receiver.borrow().as_ref().map_or(0, Receiver::len);
        // Applying a message can drop a value whose destructor posts another.
        if waiting == 0 || self.inbox.draining.replace(true) {
            return;
        }
        let next = || receiver.borrow().as_ref()?.try_recv().ok();
        std::iter::from_fn(next).take(waiting).for_each(|message| self.apply(message));
        self.inbox.draining.set(false);
    }

    #[inline]
    fn apply(&self, message: Message) {
        match message {
            Message::Wake(index, token) => self.fiber(index).wake(token),
            Message::Pull(fiber, scope) => self.find(fiber).into_iter().for_each(|f| f.pull(scope)),
            Message::Cancel(fiber) => self.find(fiber).into_iter().for_each(FiberRef::mark),
            Message::CancelAll => self.members_inner_first(ROOT).for_each(FiberRef::mark),
            Message::Spawn(ticket) => self.inbox.redeem.get().into_iter().for_each(|f| f(ticket)),
            Message::Report(report) => {
                self.reports.push(report.0.label, report.0.group, report.1, None)
            }
            Message::GroupChanged(group) => self.refresh(&group),
            Message::GroupDropped(node) => self.release_node(node),
        }
    }
}

/// Tells a fiber to check its [`Wait`](crate::Wait) again.
///
/// It works from any thread and only queues. Once that wait is over, it does
/// nothing.
#[derive(Clone)]
pub struct Waker {
    remote: Remote,
    index: Index,
    token: u32,
}

impl Waker {
    #[inline]
    pub(super) fn new(remote: &Remote, index: Index, token: u32) -> Self {
        Self { remote: remote.clone(), index, token }
    }

    /// Queues the fiber in its home phase.
    #[inline]
    pub fn wake(&self) {
        self.remote.post(Message::Wake(self.index, self.token));
    }
}

impl fmt::Debug for Waker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Waker").finish_non_exhaustive()
    }
}
