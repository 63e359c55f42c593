//! A limit on how many fibers do a thing at once.
//!
//! Whoever asks joins the line. A free permit is set aside at once for the first fiber in it that
//! can run, so no newcomer can take it. If permits are left over when the line has only fibers that
//! cannot, those are woken, so that they look again when they can.

use std::fmt;
use std::sync::Arc;
use std::task::Wake;

use smallvec::SmallVec;

use crate::collections::OrderedSlab;
use crate::names::Origin;
use crate::scheduler::{Group, Phase, Subject, WaiterId, Waker};
use crate::sync::Mutex;
use crate::wait::items::{Wait, Waiting};

/// Lets only so many fibers do something at once. Clones are one set of permits.
///
/// `cx.wait_for(&permits)` gives a [`Permit`], which goes back when it is dropped, as it is when
/// its fiber is cancelled. Fibers get them in the order in which they asked.
///
/// A fiber that is paused, or frozen by an interrupt, keeps the permit that it has. To free that on
/// a hit, have the handler return [`Abandon`](crate::Reaction::Abandon). If it is still in the line,
/// it keeps its place, and holds up nobody behind it.
///
/// ```
/// # use sinew::{Cx, Permits};
/// # fn circle(_: &mut Cx<()>) {}
/// # fn strike(_: &mut Cx<()>) {}
/// fn bandit(cx: &mut Cx<()>, attackers: Permits) {
///     loop {
///         circle(cx);
///         let _permit = cx.wait_for(&attackers);
///         strike(cx);
///     }
/// }
///
/// # let scheduler = sinew::Scheduler::new();
/// let attackers = Permits::new(3);
/// for _ in 0..20 {
///     let attackers = attackers.clone();
///     scheduler.spawn(|cx| bandit(cx, attackers));
/// }
/// ```
#[derive(Clone)]
pub struct Permits(Arc<Shared>);

/// One of a set of [`Permits`]. Dropping it gives it back.
#[must_use = "dropping the permit gives it back; keep it with `let _permit = ...`"]
pub struct Permit(Arc<Shared>);

struct Shared {
    state: Mutex<State>,
    origin: Origin,
}

struct State {
    free: usize,
    line: OrderedSlab<WaiterId, Place>,
    /// A permit is set aside for all up to this one, so a search begins after it.
    served_up_to: Option<WaiterId>,
    /// For how many a permit is set aside.
    granted: usize,
}

struct Place {
    /// `None` while it has a turn to come.
    waker: Option<Waker>,
    group: Group,
    is_in_fixed_steps: bool,
    is_granted: bool,
}

impl Place {
    fn can_run(&self) -> bool {
        let has_no_steps = || self.group.lineage().last().is_some_and(|it| it.time_scale() == 0.0);
        !(self.group.is_paused() || (self.is_in_fixed_steps && has_no_steps()))
    }
}

type Wakers = SmallVec<[Waker; 2]>;

impl Permits {
    /// So many permits, all free.
    ///
    /// # Panics
    ///
    /// If `count` is zero.
    #[track_caller]
    pub fn new(count: usize) -> Self {
        assert!(count > 0, "cannot make no permits, since a wait for one would never end");
        let state =
            State { free: count, line: OrderedSlab::default(), served_up_to: None, granted: 0 };
        Self(Arc::new(Shared { state: Mutex::new(state), origin: Origin::here() }))
    }
}

impl Shared {
    /// Changes the state, and then hands out the permits that are free.
    fn update<R>(&self, change: impl FnOnce(&mut State, &mut Wakers) -> R) -> R {
        let mut woken = Wakers::new();
        let mut state = self.state.lock();
        let result = change(&mut state, &mut woken);
        state.hand_out(&mut woken);
        drop(state);
        Waker::wake_all(&woken);
        result
    }
}

impl State {
    fn hand_out(&mut self, woken: &mut Wakers) {
        let first = self.served_up_to.map_or(self.line.first(), |key| self.line.after(key));
        let mut next = first;
        let mut has_passed_one = false;
        while let Some(key) = next.filter(|_| self.free > 0) {
            next = self.line.after(key);
            let place = self.line.get_mut(key);
            if !place.is_granted && place.can_run() {
                place.is_granted = true;
                woken.extend(place.waker.take());
                self.free -= 1;
                self.granted += 1;
            }
            has_passed_one |= !place.is_granted;
            if !has_passed_one {
                self.served_up_to = Some(key);
            }
        }
        let mut next = first.filter(|_| self.free > 0 && has_passed_one);
        while let Some(key) = next {
            woken.extend(self.line.get_mut(key).waker.take());
            next = self.line.after(key);
        }
    }

    /// Frees the permits that are set aside for fibers that cannot come for them.
    fn revoke_the_held_up(&mut self) {
        let mut next = self.line.first();
        let mut left = self.granted;
        while let Some(key) = next.filter(|_| left > 0) {
            next = self.line.after(key);
            let place = self.line.get_mut(key);
            left -= usize::from(place.is_granted);
            if place.is_granted && !place.can_run() {
                place.is_granted = false;
                self.served_up_to = None;
                self.granted -= 1;
                self.free += 1;
            }
        }
    }

    /// A permit that is set aside for it goes with it.
    fn leave(&mut self, key: WaiterId) -> Place {
        self.served_up_to.take_if(|last| *last == key);
        let place = self.line.remove(key);
        self.granted -= usize::from(place.is_granted);
        place
    }
}

/// Woken when a pause holds up a fiber in the line.
impl Wake for Shared {
    fn wake(self: Arc<Self>) {
        self.update(|state, _| state.revoke_the_held_up());
    }
}

/// One fiber's wait. Dropping it leaves the line.
struct Applicant {
    shared: Arc<Shared>,
    key: Option<WaiterId>,
}

impl Applicant {
    fn check<W>(&mut self, waiting: &mut Waiting<'_, W>) -> Option<Permit> {
        let fiber = waiting.fiber;
        let Self { shared, key } = self;
        let granted = shared.update(|state, woken| {
            let group = fiber.own_group();
            let is_in_fixed_steps = fiber.home() == Phase::Fixed;
            let place = Place { waker: None, group, is_in_fixed_steps, is_granted: false };
            let own = *key.get_or_insert_with(|| state.line.push(place));
            state.line.get_mut(own).waker = None;
            state.hand_out(woken);
            // It is running, whatever has become of its group in this turn.
            let place = state.line.get_mut(own);
            if place.is_granted || state.free > 0 {
                state.free -= usize::from(!place.is_granted);
                *key = None;
                return Some(state.leave(own));
            }
            place.waker = Some(fiber.waker());
            None
        });
        if granted.is_none() {
            fiber.wake_if_held(shared.clone().into());
            fiber.note_subject(Subject::Thing(shared.origin.clone()));
        }
        granted.map(|_| Permit(shared.clone()))
    }
}

impl Drop for Applicant {
    fn drop(&mut self) {
        let Some(key) = self.key else { return };
        self.shared.update(|state, _| {
            let place = state.leave(key);
            state.free += usize::from(place.is_granted);
            place
        });
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        self.0.update(|state, _| state.free += 1);
    }
}

impl<W> Wait<W> for Permits {
    type Output = Permit;

    fn begin(self) -> impl FnMut(&mut Waiting<'_, W>) -> Option<Permit> {
        let mut applicant = Applicant { shared: self.0, key: None };
        move |waiting| applicant.check(waiting)
    }

    fn describe(&self) -> &'static str {
        "a permit"
    }
}

impl<W> Wait<W> for &Permits {
    type Output = Permit;

    fn begin(self) -> impl FnMut(&mut Waiting<'_, W>) -> Option<Permit> {
        self.clone().begin()
    }

    fn describe(&self) -> &'static str {
        "a permit"
    }
}

impl fmt::Debug for Permits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let free = self.0.state.lock().free;
        f.debug_struct("Permits").field("free", &free).finish()
    }
}

impl fmt::Debug for Permit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Permit").finish_non_exhaustive()
    }
}
