//! The `Wait` trait, and the loop that drives one.

use std::fmt;

use crate::error::Error;
use crate::label::Site;
use crate::scheduler::{Cx, FiberRef, Parking, Sleeper, Waker};
use crate::time::Deadline;

/// Something that a fiber can wait for with [`Cx::wait_for`].
///
/// [`begin`](Self::begin) returns a closure that checks whether the wait is
/// over. It is called at once, and again each time the fiber is woken, until it
/// gives a value. Before giving `None`, it arranges a wake-up through
/// [`Waiting`]. It may be called when nothing has changed.
///
/// The closure is dropped when the wait ends, is cancelled or loses to another,
/// so a guard that it owns is the place to withdraw a registration.
///
/// ```
/// use sinew::{Cx, Wait, Waiting, Waker};
///
/// #[derive(Default)]
/// struct Door {
///     open: bool,
///     queue: Vec<Waker>,
/// }
///
/// impl Door {
///     fn open(&mut self) {
///         self.open = true;
///         self.queue.drain(..).for_each(|waker| waker.wake());
///     }
/// }
///
/// struct Opened;
///
/// impl Wait<Door> for Opened {
///     type Output = ();
///
///     fn begin(self) -> impl FnMut(&mut Waiting<Door>) -> Option<()> {
///         |waiting| {
///             let waker = waiting.waker();
///             let door = waiting.world();
///             if !door.open {
///                 door.queue.push(waker);
///             }
///             door.open.then_some(())
///         }
///     }
/// }
///
/// fn enter(cx: &mut Cx<Door>) {
///     cx.wait_for(Opened);
/// }
/// ```
///
/// To involve time, begin [`seconds`](crate::wait::seconds) or another wait and
/// call its closure from yours.
#[diagnostic::on_unimplemented(
    message = "a fiber cannot wait for `{Self}`",
    note = "for a `Future` use `wait_future`, and for a length of time use `wait_seconds`"
)]
pub trait Wait<W> {
    /// What the wait gives when it is over.
    type Output;

    /// Starts the wait, and returns the closure that checks it.
    fn begin(self) -> impl FnMut(&mut Waiting<'_, W>) -> Option<Self::Output>;

    /// Completes "waits for ..." in a snapshot.
    fn describe(&self) -> &'static str {
        std::any::type_name::<Self>()
    }
}

/// What a [`Wait`] can use while it checks whether it is over.
pub struct Waiting<'a, W> {
    world: &'a mut W,
    parking: &'a mut Parking,
    pub(crate) fiber: FiberRef<'a>,
}

impl<W> Waiting<'_, W> {
    /// The world.
    #[inline]
    pub fn world(&mut self) -> &mut W {
        self.world
    }

    /// A way to have this wait checked again. It is good for the whole wait.
    #[inline]
    pub fn waker(&self) -> Waker {
        self.fiber.waker()
    }

    /// Has this wait checked again in the next frame, if nothing wakes it sooner.
    #[inline]
    pub fn check_next_frame(&mut self) {
        self.parking.next_frame = true;
    }

    #[inline]
    pub(crate) fn reached(&mut self, deadline: Deadline) -> bool {
        let is_reached = self.fiber.has_reached(deadline);
        if !is_reached {
            self.parking.resume_at(deadline);
        }
        is_reached
    }

    pub(crate) fn sleeper(&self) -> Sleeper {
        Sleeper::Fiber(self.waker())
    }
}

impl<W> fmt::Debug for Waiting<'_, W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Waiting").finish_non_exhaustive()
    }
}

/// A wait that is only a description and a check.
pub(crate) struct Described<Check>(&'static str, Check);

impl<Check> Described<Check> {
    #[inline]
    pub fn new<W, T>(description: &'static str, check: Check) -> Self
    where
        Check: FnMut(&mut Waiting<'_, W>) -> Option<T>,
    {
        Self(description, check)
    }
}

impl<W, T, Check: FnMut(&mut Waiting<'_, W>) -> Option<T>> Wait<W> for Described<Check> {
    type Output = T;

    #[inline]
    fn begin(self) -> impl FnMut(&mut Waiting<'_, W>) -> Option<T> {
        self.1
    }

    fn describe(&self) -> &'static str {
        self.0
    }
}

impl<W> Cx<'_, W> {
    /// Waits for an [`Emitter`](crate::Emitter), a [`Task`](crate::Task), a
    /// [`Handle`](crate::Handle) or any other [`Wait`]. If it is over already,
    /// this returns at once.
    #[inline]
    #[track_caller]
    pub fn wait_for<T: Wait<W>>(&mut self, wait: T) -> T::Output {
        self.current.begin_wait(wait.describe());
        self.drive(wait)
    }

    /// Waits for something that may never come, and [exits](Self::exit) once it cannot.
    ///
    /// It takes any wait that gives a `Result`: a fiber, a task, a subscription, or
    /// [`wait::unless`](crate::wait::unless). [`Error::Cancelled`] and
    /// [`Error::Abandoned`] end the fiber quietly. Any other error is reported too.
    ///
    /// ```
    /// # use sinew::wait::{unless, until};
    /// # struct Game { target: Option<f32>, door_opened: sinew::Emitter }
    /// # fn ambush(cx: &mut sinew::Cx<Game>) {
    /// cx.wait_or_exit(cx.peek().door_opened.subscribe());
    ///
    /// let is_dead = |game: &Game| game.target.is_none();
    /// cx.wait_or_exit(unless(is_dead, until(|game: &Game| game.target.unwrap() < 2.0)));
    /// # }
    /// ```
    #[track_caller]
    pub fn wait_or_exit<T>(&mut self, wait: impl Wait<W, Output = Result<T, Error>>) -> T {
        match self.wait_for(wait) {
            Ok(value) => return value,
            Err(Error::Cancelled | Error::Abandoned) => {}
            Err(failure) => self.fiber().report(failure),
        }
        self.exit()
    }

    /// Like `wait_for`, where a closure has cut off the user's line.
    pub(crate) fn wait_at<T: Wait<W>>(&mut self, site: Site, wait: T) -> T::Output {
        self.current.begin_wait(wait.describe());
        self.current.set_site(site);
        self.drive(wait)
    }

    #[inline(always)]
    fn drive<T: Wait<W>>(&mut self, wait: T) -> T::Output {
        let fiber = self.fiber();
        let mut check = wait.begin();
        loop {
            let mut parking = self.current.prepare_to_park();
            let mut waiting = Waiting { world: self.world(), parking: &mut parking, fiber };
            if let Some(output) = check(&mut waiting) {
                return output;
            }
            // A piece of work goes on being timed on the far side of a wait.
            let was_timed = self.runtime().meter.borrow_mut().pause(fiber.turn());
            self.current.park(parking);
            if was_timed {
                self.runtime().meter.borrow_mut().spend(0, fiber.turn());
            }
        }
    }
}
