//! Groups as their users hold them. A change is stored here, where any thread
//! can read it, and the scheduler is told to come and look.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;
use std::ops::Deref;
use std::panic::{Location, resume_unwind};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use super::failure::Failure;
use super::ids::GroupId;
use super::mail::{Address, Message};
use super::pause_guards::{GuardId, PauseGuards};
use crate::error::{catch, discard};
use crate::label::{Name, Site};
use crate::sync::Mutex;

type Handler = Box<dyn FnMut(&Failure) + Send>;

/// How many handlers have been set, on any group.
static HANDLERS_SET: AtomicU64 = AtomicU64::new(0);

/// Fibers that are cancelled, paused or slowed together.
///
/// Every fiber belongs to one group, and groups nest. Clones refer to the same
/// group, from any thread. Dropping them all leaves its fibers running.
///
/// ```
/// # let mut scheduler = sinew::Scheduler::<f32>::new();
/// # let mut distance = 0.0;
/// let enemies = scheduler.root().child("enemies");
/// scheduler.spawn_with(&enemies, |cx| {
///     cx.each_frame(|distance, dt| {
///         *distance += dt;
///         None::<()>
///     })
/// });
///
/// enemies.set_time_scale(0.25);
/// scheduler.tick(&mut distance, 1.0);
/// assert_eq!(distance, 0.25);
///
/// enemies.cancel();
/// scheduler.tick(&mut distance, 1.0);
/// assert!(scheduler.is_empty());
/// ```
#[derive(Clone)]
pub struct Group(Arc<GroupState>);

struct GroupState {
    name: Name,
    parent: Option<Group>,
    address: Address,
    /// Whether it is Sinew's own, and so never handed to the user.
    hidden: bool,
    controls: Mutex<Controls>,
    handler: Mutex<Option<Handler>>,
    /// Groups elsewhere in the tree, to which whatever is done to this one is done too.
    followers: Mutex<Vec<Group>>,
    /// Only in a scheduler that can be rewound, and only once it has been paused.
    guards: Mutex<Option<Box<PauseGuards>>>,
    /// What it belongs to in the world, such as an entity.
    owner: OnceLock<u64>,
}

/// A group's own settings, apart from what it inherits.
#[derive(Clone, Copy)]
pub(super) struct Controls {
    pub is_cancelled: bool,
    /// The line that first cancelled it.
    pub cancelled_at: Option<Site>,
    pub pauses: u64,
    /// How many of those let time pass.
    pub freezes: u64,
    pub scale: f64,
    pub is_unscaled: bool,
    /// Where the scheduler keeps it, once it has had to.
    pub id: Option<GroupId>,
}

impl Default for Controls {
    fn default() -> Self {
        Self {
            is_cancelled: false,
            cancelled_at: None,
            pauses: 0,
            freezes: 0,
            scale: 1.0,
            is_unscaled: false,
            id: None,
        }
    }
}

impl Group {
    fn new(name: Name, parent: Option<Self>, address: Address, hidden: bool) -> Self {
        let (controls, handler, followers, guards, owner) = Default::default();
        let state = GroupState {
            name,
            parent,
            address,
            hidden,
            controls,
            handler,
            followers,
            guards,
            owner,
        };
        Self(Arc::new(state))
    }

    pub(super) fn root(address: Address) -> Self {
        Self::new("root".into(), None, address, false)
    }

    /// Makes a group inside this one. The name is for snapshots.
    pub fn child(&self, name: impl Into<Cow<'static, str>>) -> Self {
        let child = Self::new(name.into(), Some(self.clone()), self.0.address.clone(), false);
        // So that snapshots show it before it has a fiber.
        child.change(|_| ());
        child
    }

    pub(crate) fn hidden_child(&self, name: &'static str) -> Self {
        Self::new(name.into(), Some(self.clone()), self.0.address.clone(), true)
    }

    /// The name that it was made with.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Cancels its fibers and inner groups, and whatever is spawned into them
    /// later. The fibers unwind within this tick, or the next if none is running;
    /// [`Cx::cancel_now`](crate::Cx::cancel_now) unwinds them on the spot.
    ///
    /// Cancelling the root cancels every fiber, and leaves all groups usable.
    #[track_caller]
    pub fn cancel(&self) {
        let site = Location::caller();
        match self.0.parent {
            Some(_) => self.change(|controls| {
                controls.is_cancelled = true;
                controls.cancelled_at.get_or_insert(site);
            }),
            None => self.cancel_fibers(),
        }
    }

    /// Cancels the fibers that are in it or its inner groups now. Unlike
    /// [`cancel`](Self::cancel), it leaves the groups usable.
    #[track_caller]
    pub fn cancel_fibers(&self) {
        let followers = self.0.followers.lock().clone();
        for group in followers.into_iter().chain([self.clone()]) {
            self.0.address.post(Message::CancelMembers(group, Location::caller()));
        }
    }

    /// Whether it, or a group around it, has been cancelled.
    pub fn is_cancelled(&self) -> bool {
        self.lineage().any(|group| group.controls().is_cancelled)
    }

    /// Ties the group to a guard, to keep in the entity that owns its fibers.
    ///
    /// # Panics
    ///
    /// If its scheduler has rollback.
    #[track_caller]
    pub fn cancel_on_drop(self) -> GroupGuard {
        assert!(
            self.0.address.when_for_pause_guards().is_none(),
            "cannot tie group {:?} to a guard in a scheduler with rollback, since old copies of the \
             world would keep that alive; call `cancel` where the entity is removed",
            self.name()
        );
        GroupGuard(self)
    }

    /// Pauses the group until this pause, and every other, is dropped.
    ///
    /// A paused fiber resumes for nothing but cancellation. Its wake-ups are
    /// kept, and its frames and seconds (real ones too) stand still. A fiber
    /// that pauses its own group runs on to its next wait.
    ///
    /// So a button that is an emitter, pressed during a pause, acts after it.
    /// Keep gameplay input in the world instead.
    pub fn pause(&self) -> Pause {
        let when = self.0.address.when_for_pause_guards().filter(|_| !self.is_hidden());
        let guard = when.map(|when| (GuardId::next(), when));
        if guard.is_none_or(|(id, when)| self.with_guards(|guards| guards.add(id, when))) {
            self.change(|controls| controls.pauses += 1);
        }
        Pause { group: self.clone(), is_freeze: false, id: guard.map(|(id, _)| id) }
    }

    /// A pause in which time passes, for fibers that must not run until something is decided.
    /// If they go on, they have lost nothing.
    pub(crate) fn freeze(&self) -> Pause {
        self.change(|controls| {
            controls.pauses += 1;
            controls.freezes += 1;
        });
        Pause { group: self.clone(), is_freeze: true, id: None }
    }

    /// Whether it, or a group around it, is paused.
    pub fn is_paused(&self) -> bool {
        self.lineage().any(|group| group.controls().pauses > 0)
    }

    /// Sets how fast game time passes for the group. Scales multiply down the
    /// tree, and a change applies to waits in progress.
    ///
    /// The root's scale is the game's: it also sets how often fixed steps come.
    ///
    /// # Panics
    ///
    /// If `scale` is negative, infinite or NaN.
    #[track_caller]
    pub fn set_time_scale(&self, scale: impl Into<f64>) {
        let scale = scale.into();
        assert!(
            scale.is_finite() && scale >= 0.0,
            "cannot set a time scale of {scale}: it must be finite, and zero or more"
        );
        self.change(|controls| controls.scale = scale);
    }

    /// Runs the group's game time on real time, as a pause menu needs. The scales of
    /// the groups around it no longer apply. Its own scale does, and so does any pause.
    ///
    /// Fixed steps still come at the root's pace, and this does nothing to the root.
    ///
    /// ```
    /// # let (mut scheduler, mut opacity) = (sinew::Scheduler::<f32>::new(), 0.0);
    /// let menu = scheduler.root().child("menu");
    /// menu.set_unscaled(true);
    /// scheduler.root().set_time_scale(0.0);
    /// scheduler.spawn_tween_with(&menu, 0.25, |opacity, t| *opacity = t);
    /// # (0..2).for_each(|_| scheduler.tick(&mut opacity, 0.25));
    /// # assert_eq!(opacity, 1.0);
    /// ```
    pub fn set_unscaled(&self, is_unscaled: bool) {
        self.change(|controls| controls.is_unscaled = is_unscaled && self.0.parent.is_some());
    }

    /// The group's own time scale, apart from those of the groups around it.
    pub fn time_scale(&self) -> f64 {
        self.controls().scale
    }

    /// Handles the failures in this group, and in inner groups that have no
    /// handler. See [`Scheduler::on_error`](crate::Scheduler::on_error).
    pub fn on_error(&self, handler: impl FnMut(&Failure) + Send + 'static) {
        let replaced = self.0.handler.lock().replace(Box::new(handler));
        HANDLERS_SET.fetch_add(1, Relaxed);
        drop(replaced);
    }

    fn change(&self, change: impl Fn(&mut Controls)) {
        let followers = self.0.followers.lock();
        for group in followers.iter().chain([self]) {
            change(&mut group.0.controls.lock());
        }
        let changed = followers.clone();
        drop(followers);
        for group in changed.into_iter().chain([self.clone()]) {
            self.0.address.post(Message::GroupChanged(group));
        }
    }

    /// A group that obeys both this one and `other`, made now if need be.
    #[cfg(feature = "bevy_0_20")]
    pub(crate) fn shared_with(&self, other: &Self) -> Self {
        for (inner, outer) in [(self, other), (other, self)] {
            if inner.lineage().any(|group| group == outer) {
                return inner.clone();
            }
        }
        let mut followers = self.0.followers.lock();
        if let Some(known) = followers.iter().find(|it| it.0.parent.as_ref() == Some(other)) {
            return known.clone();
        }
        let new =
            Self::new(self.shared_name(), Some(other.clone()), other.0.address.clone(), false);
        *new.0.controls.lock() = Controls { id: None, ..self.controls() };
        self.owner().inspect(|&owner| new.set_owner(owner));
        followers.push_mut(new).clone()
    }

    #[cfg(feature = "bevy_0_20")]
    pub(crate) fn set_owner(&self, owner: u64) {
        self.0.owner.get_or_init(|| owner);
    }

    pub(crate) fn owner(&self) -> Option<u64> {
        self.0.owner.get().copied()
    }

    pub(super) fn controls(&self) -> Controls {
        *self.0.controls.lock()
    }

    /// Notes the group's node, and gives its settings as of then.
    pub(super) fn bind(&self, id: GroupId) -> Controls {
        let mut controls = self.0.controls.lock();
        controls.id = Some(id);
        *controls
    }

    /// This group, then each around it.
    pub(crate) fn lineage(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |group| group.0.parent.as_ref())
    }

    pub(crate) fn is_hidden(&self) -> bool {
        self.0.hidden
    }

    pub(super) fn shared_name(&self) -> Name {
        self.0.name.clone()
    }

    pub(crate) fn address(&self) -> &Address {
        &self.0.address
    }

    /// Its scale, times those around it that apply to it.
    pub(super) fn total_scale(&self) -> f64 {
        let mut total = 1.0;
        for controls in self.lineage().map(Self::controls) {
            total *= controls.scale;
            if controls.is_unscaled {
                break;
            }
        }
        total
    }

    /// The handler is taken out meanwhile, so that it runs under no lock.
    pub(super) fn call_handler(&self, failure: &Failure) {
        let mut handler = self.0.handler.lock().take();
        let called = catch(|| handler.as_mut().map(|handler| handler(failure)));
        let mut place = self.0.handler.lock();
        *place = place.take().or_else(|| handler.take());
        drop(place);
        discard(handler);
        if let Err(payload) = called {
            resume_unwind(payload);
        }
    }

    /// A handler may hold its own group, which would keep both alive.
    pub(super) fn forget_handler(&self) {
        let handler = self.0.handler.lock().take();
        discard(handler);
    }

    #[track_caller]
    pub(super) fn expect_owner(&self, scheduler: &Address) {
        assert!(
            self.0.address == *scheduler,
            "cannot use group {:?} here: it belongs to another scheduler; make one from this \
             scheduler's `root()`",
            self.name()
        );
    }
}

impl Drop for GroupState {
    fn drop(&mut self) {
        let node = self.controls.lock().id;
        let handler = self.handler.lock().take();
        if let Some(node) = node {
            self.address.post(Message::GroupDropped(node));
        }
        discard(handler);
        // A loop, since recursion down a long chain could overflow the stack.
        let mut parent = self.parent.take();
        while let Some(mut shared) = parent.and_then(|group| Arc::into_inner(group.0)) {
            parent = shared.parent.take();
        }
    }
}

impl PartialEq for Group {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Group {}

impl fmt::Debug for Group {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Group").field(&self.name()).finish()
    }
}

/// Finds the handlers of many failures, and passes each group on the way only once.
#[derive(Default)]
pub(super) struct HandlerSearch {
    /// By address: a group, which keeps its address in use, and its nearest with a handler.
    known: HashMap<usize, (Group, Option<Group>)>,
    handlers_set: u64,
}

impl HandlerSearch {
    pub fn nearest(&mut self, group: &Group) -> Option<Group> {
        let handlers_set = HANDLERS_SET.load(Relaxed);
        if std::mem::replace(&mut self.handlers_set, handlers_set) != handlers_set {
            self.known.clear();
        }
        let address = |group: &Group| Arc::as_ptr(&group.0).addr();
        let answer = |group: &Group| match self.known.get(&address(group)) {
            Some((_, nearest)) => Some(nearest.clone()),
            None => group.0.handler.lock().is_some().then(|| Some(group.clone())),
        };
        let found = group.lineage().enumerate().find_map(|(up, it)| Some((up, answer(it)?)));
        let (passed, nearest) = found.unwrap_or((usize::MAX, None));
        for group in group.lineage().take(passed) {
            self.known.insert(address(group), (group.clone(), nearest.clone()));
        }
        nearest
    }
}

/// Cancels its [`Group`] when dropped, and derefs to it until then.
#[derive(Debug)]
#[must_use = "dropping the guard cancels the group"]
pub struct GroupGuard(Group);

impl Deref for GroupGuard {
    type Target = Group;

    fn deref(&self) -> &Group {
        &self.0
    }
}

impl Drop for GroupGuard {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

/// Keeps a [`Group`] paused until dropped.
#[derive(Debug)]
#[must_use = "dropping the pause ends it"]
pub struct Pause {
    group: Group,
    is_freeze: bool,
    /// If a rewind may keep it from counting.
    id: Option<GuardId>,
}

impl Pause {
    pub(crate) fn group(&self) -> &Group {
        &self.group
    }
}

impl Drop for Pause {
    fn drop(&mut self) {
        if let Some(id) = self.id
            && let Some(when) = self.group.0.address.when_for_pause_guards()
            && !self.group.with_guards(|guards| guards.remove(id, when))
        {
            return;
        }
        self.group.change(|controls| {
            controls.pauses -= 1;
            controls.freezes -= u64::from(self.is_freeze);
        });
    }
}

/// Refers to a group without keeping it.
#[derive(Clone)]
pub(super) struct WeakGroup(std::sync::Weak<GroupState>);

impl WeakGroup {
    pub fn upgrade(&self) -> Option<Group> {
        self.0.upgrade().map(Group)
    }
}

impl Group {
    pub(super) fn downgrade(&self) -> WeakGroup {
        WeakGroup(Arc::downgrade(&self.0))
    }

    /// How many handles it has. Each inner group holds one.
    pub(super) fn handles(&self) -> usize {
        Arc::strong_count(&self.0)
    }

    pub(crate) fn is_unscaled(&self) -> bool {
        self.controls().is_unscaled
    }
}

/// Rewinds.
impl Group {
    fn with_guards<R>(&self, user: impl FnOnce(&mut PauseGuards) -> R) -> R {
        user(self.0.guards.lock().get_or_insert_default())
    }

    /// The scheduler is not told.
    pub(super) fn put_back(&self, is_cancelled: bool, scale: f64, is_unscaled: bool) {
        let mut controls = self.0.controls.lock();
        controls.is_cancelled &= is_cancelled;
        controls.scale = scale;
        controls.is_unscaled = is_unscaled;
    }

    /// The same for its pauses. Only scripts pause a hidden group, and they have done so again.
    pub(super) fn settle_pauses(&self, pauses: u64, rebuilt: GuardId) {
        if !self.is_hidden() {
            self.with_guards(|guards| guards.settle(pauses, rebuilt));
            self.0.controls.lock().pauses = pauses;
        }
    }

    pub(crate) fn has_orphaned_pause(&self) -> bool {
        self.0.guards.lock().as_ref().is_some_and(|guards| guards.orphans > 0)
    }

    /// Whether a pause that a tick made has been dropped between ticks, since the last call.
    pub(crate) fn take_stray_pause(&self) -> bool {
        self.0.guards.lock().as_mut().is_some_and(|guards| std::mem::take(&mut guards.has_strayed))
    }
}
