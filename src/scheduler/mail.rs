//! How wake-ups, cancels and spawns reach a scheduler from any thread.
//!
//! A message from another thread crosses by a channel, and is received when
//! the next phase starts. One from the scheduler's own thread is received at
//! once, with no allocation. Receiving a message only marks and queues.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::fmt;
use std::rc::{Rc, Weak};
use std::sync::{Arc, OnceLock};

use super::extensions::Extensions;
use super::failure::Failure;
use super::group::Group;
use super::ids::{FiberKey, GroupId};
use super::pause_guards::When;
use super::phase::Phase;
use crate::error::Error;
use crate::label::{Label, Site};
use crate::sync::atomic::{AtomicBool, Ordering};
use crate::sync::{Receiver, Sender, thread_local, unbounded};

type Call = Box<dyn FnOnce(&dyn Recipient) + Send>;

pub(crate) enum Message {
    /// For the wait that bears this token.
    Wake(FiberKey, u32),
    /// For the scope that opened then.
    Fire(FiberKey, u64),
    Cancel(FiberKey),
    CancelMembers(Group, Site),
    Report(Box<(Failure, Group)>),
    GroupChanged(Group),
    /// The last handle to the group is gone.
    GroupDropped(GroupId),
    Call(Call),
}

/// A scheduler, to those who write to it.
pub(crate) trait Recipient {
    /// Between phases, puts what other threads have sent before what this one is about to do.
    fn catch_up(&self);

    fn receive(&self, message: Message);

    /// Catches up and receives a [`Message::Wake`] for each, which is by far the commonest.
    fn wake_local(&self, wakers: &[Waker]);

    fn extensions(&self) -> &Extensions;

    fn running_phase(&self) -> Option<Phase>;

    fn is_shutting_down(&self) -> bool;

    fn when(&self) -> When;

    /// Notes that a family has changed.
    fn note_change(&self, seniority: u64);
}

thread_local! {
    /// The schedulers that live on this thread, by address.
    #[allow(clippy::missing_const_for_thread_local, reason = "loom's macro takes no `const`")]
    static LOCAL: RefCell<BTreeMap<usize, Weak<dyn Recipient>>> = RefCell::new(BTreeMap::new());
}

/// Where a scheduler's messages go.
#[derive(Clone)]
pub(crate) struct Address(Arc<Slot>);

struct Slot {
    sender: Sender<Message>,
    /// Raised after each send. Every spawn looks for mail, and asking the channel is slow.
    flag: AtomicBool,
    counts_pause_guards: OnceLock<()>,
}

impl PartialEq for Address {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Address {
    fn key(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    /// Does nothing if the scheduler is gone.
    pub(super) fn post(&self, message: Message) {
        let Some(recipient) = self.local() else { return self.send(message) };
        recipient.catch_up();
        recipient.receive(message);
    }

    /// Calls `call` on the scheduler's thread: at once, if that is this one.
    #[inline]
    pub fn call(&self, call: impl FnOnce(&dyn Recipient) + Send + 'static) {
        let Some(recipient) = self.local() else { return self.send(Message::Call(Box::new(call))) };
        recipient.catch_up();
        call(&*recipient);
    }

    pub(super) fn count_pause_guards(&self) {
        self.0.counts_pause_guards.get_or_init(|| ());
    }

    /// What the scheduler is doing, if it tells the guards of pauses apart.
    pub(super) fn when_for_pause_guards(&self) -> Option<When> {
        self.0.counts_pause_guards.get().filter(|_| cfg!(feature = "save"))?;
        Some(self.local().map_or(When::BetweenTicks, |recipient| recipient.when()))
    }

    fn wake(&self, wakers: &[Waker]) {
        match self.local() {
            Some(recipient) => recipient.wake_local(wakers),
            None => wakers.iter().for_each(|it| self.send(Message::Wake(it.fiber, it.token))),
        }
    }

    /// The scheduler, if it lives on this thread.
    #[cfg_attr(not(feature = "subsecond_0_7"), inline)]
    #[cfg_attr(feature = "subsecond_0_7", inline(never))]
    pub(super) fn local(&self) -> Option<Rc<dyn Recipient>> {
        LOCAL.try_with(|local| local.borrow().get(&self.key())?.upgrade()).ok()?
    }

    fn send(&self, message: Message) {
        drop(self.0.sender.send(message));
        self.0.flag.swap(true, Ordering::Release);
    }
}

pub(super) struct Inbox {
    address: Address,
    /// `None` once it is closed.
    receiver: RefCell<Option<Receiver<Message>>>,
    is_draining: Cell<bool>,
}

impl Inbox {
    pub fn open(recipient: Weak<dyn Recipient>) -> Self {
        let (sender, receiver) = unbounded();
        let address = Address(Arc::new(Slot {
            sender,
            flag: AtomicBool::new(false),
            counts_pause_guards: OnceLock::new(),
        }));
        let _ = LOCAL.try_with(|local| local.borrow_mut().insert(address.key(), recipient));
        Self { address, receiver: RefCell::new(Some(receiver)), is_draining: Cell::new(false) }
    }

    pub fn close(&self) {
        let _ = LOCAL.try_with(|local| local.borrow_mut().remove(&self.address.key()));
        drop(self.receiver.take());
    }

    #[inline]
    pub fn address(&self) -> &Address {
        &self.address
    }

    /// While it is held, messages from other threads wait.
    pub fn set_held(&self, is_held: bool) {
        self.is_draining.set(is_held);
    }

    /// Whether another thread has sent anything that has not been received.
    pub fn has_mail(&self) -> bool {
        self.receiver.borrow().as_ref().is_some_and(|receiver| Receiver::len(receiver) > 0)
    }

    /// How many others hold its address.
    pub fn senders(&self) -> usize {
        Arc::strong_count(&self.address.0) - 1
    }

    /// Passes on the messages that other threads have sent so far. Later ones wait,
    /// so that a busy sender cannot hold up the frame.
    #[inline]
    pub fn drain(&self, receive: impl Fn(Message)) {
        if self.address.0.flag.load(Ordering::Relaxed) {
            self.drain_channel(&receive);
        }
    }

    #[inline(never)]
    fn drain_channel(&self, receive: &dyn Fn(Message)) {
        // Receiving a message can drop a value whose destructor posts another.
        if self.is_draining.replace(true) {
            return;
        }
        self.address.0.flag.swap(false, Ordering::Acquire);
        let waiting = self.receiver.borrow().as_ref().map_or(0, Receiver::len);
        let next = || self.receiver.borrow().as_ref()?.try_recv().ok();
        for message in std::iter::from_fn(next).take(waiting) {
            receive(message);
        }
        self.is_draining.set(false);
    }
}

/// Tells a fiber to check its [`Wait`](crate::Wait) again.
///
/// It works from any thread and only queues. Once that wait is over, it does
/// nothing.
#[derive(Clone)]
pub struct Waker {
    address: Address,
    pub(super) fiber: FiberKey,
    pub(super) token: u32,
}

impl Waker {
    #[inline]
    pub(super) fn new(address: Address, fiber: FiberKey, token: u32) -> Self {
        Self { address, fiber, token }
    }

    /// Queues the fiber in its home phase.
    #[inline]
    pub fn wake(&self) {
        self.address.wake(std::slice::from_ref(self));
    }

    /// Wakes them in order, and looks a scheduler up once for all that it has in a row.
    #[inline]
    pub(crate) fn wake_all(wakers: &[Self]) {
        for row in wakers.chunk_by(|left, right| left.address == right.address) {
            row[0].address.wake(row);
        }
    }

    pub(crate) fn address(&self) -> &Address {
        &self.address
    }

    /// Its fiber, if that belongs to the scheduler at `address`.
    pub(super) fn fiber_at(&self, address: &Address) -> Option<FiberKey> {
        (self.address == *address).then_some(self.fiber)
    }
}

impl fmt::Debug for Waker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Waker").finish_non_exhaustive()
    }
}

/// Fires a scope from any thread. Does nothing once the scope has closed.
pub(crate) struct Trigger {
    address: Address,
    fiber: FiberKey,
    opened: u64,
}

impl Trigger {
    pub(super) fn new(address: Address, fiber: FiberKey, opened: u64) -> Self {
        Self { address, fiber, opened }
    }

    pub fn fire(self) {
        self.address.post(Message::Fire(self.fiber, self.opened));
    }
}

/// Reports an error in a fiber's name, from any thread and even after its end.
pub(crate) struct Reporter {
    label: Label,
    group: Group,
}

impl Reporter {
    /// Whether its scheduler is on this thread, and is unwinding every fiber.
    pub fn is_shutting_down(&self) -> bool {
        self.group.address().local().is_some_and(|it| it.is_shutting_down())
    }

    pub(super) fn new(label: Label, group: Group) -> Self {
        Self { label, group }
    }

    pub fn report(self, error: Error) {
        let report = Box::new((Failure::new(self.label, error), self.group.clone()));
        self.group.address().post(Message::Report(report));
    }
}
