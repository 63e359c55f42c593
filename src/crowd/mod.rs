//! Crowds: many members of one type in one array, which one fiber with no stack calls in turn.
//!
//! 1. A crowd has a fiber only while it has members. The first member spawns it.
//! 2. All that changes is in one [`State`], which is plain data. The fiber's closure has none.
//! 3. The state is never borrowed while user code runs, since that may add, count or clear.
//! 4. The members of a cancelled fiber are dropped when it unwinds, or before another is added.

#[cfg(feature = "save")]
mod copy;
mod state;
mod turn;

use std::cell::{Cell, RefCell};
use std::fmt;
use std::rc::Rc;

use crate::error::{Error, discard};
use crate::scheduler::{Count, FiberRef, Options, Reason, SchedulerRef, Subject, Watch};
#[cfg(feature = "save")]
pub(crate) use copy::{Members, WeakCrowd};
use state::State;
use turn::Turns;

/// Many members of one type, each called once a frame until it gives `Some(())`. Use it for
/// bullets, sparks and flocks: a member costs little more than an item in a `for` loop.
///
/// [`crowd`](SchedulerRef::crowd) makes one of closures. [`crowd_of`](SchedulerRef::crowd_of) makes
/// one of values, whose type can be named, so that the world can keep it.
///
/// - Members are called in the order in which they were added.
/// - One fiber with [no stack](SchedulerRef::spawn_each_frame) calls them, so they obey the pause,
///   time scale and cancel of its group. An empty crowd has no fiber.
/// - A member that panics ends alone, and the error handler is told.
/// - Clones refer to the same crowd. Dropping them all lets the members run on.
/// - Like a spawned fiber, it keeps the game's own pace while a scene is skipped.
pub struct Crowd<Member> {
    shared: Rc<Shared<Member>>,
}

/// Spawns a crowd's fiber, unless it is refused or the scheduler has gone.
type Spawn<Member> = dyn Fn(Crowd<Member>) -> Option<Watch>;

type OnSpawn<Member> = fn(&Crowd<Member>, FiberRef<'_>);

struct Shared<Member> {
    state: RefCell<State<Member>>,
    spawn: Box<Spawn<Member>>,
    on_spawn: Cell<Option<OnSpawn<Member>>>,
    /// Empty, and kept for the next copies.
    #[cfg(feature = "save")]
    spare_lists: RefCell<Vec<state::Slots<Member>>>,
}

impl<Member> Count for Shared<Member> {
    fn count(&self) -> usize {
        self.state.borrow().count()
    }
}

impl<Member> Crowd<Member> {
    /// Adds a member. Anyone may, at any time, and so may another member.
    ///
    /// Its first call comes later in this run of the crowd's phase, or else in the next run. If the
    /// crowd's group is cancelled, the member is dropped instead. So is one that would make the crowd
    /// larger than the [limit on fibers](crate::Scheduler::set_fiber_limit), and the error handler
    /// is told.
    pub fn add(&self, member: Member) {
        let has_fiber = self.shared.state.borrow().live_fiber().is_some();
        if has_fiber {
            self.join(member);
        } else {
            self.begin_with(member);
        }
    }

    /// How many members there are, including those that have yet to be called.
    pub fn count(&self) -> usize {
        self.shared.count()
    }

    /// Drops every member now. More can be added afterwards.
    pub fn clear(&self) {
        let remains = self.shared.state.borrow_mut().take();
        remains.end();
    }

    #[inline(never)]
    fn begin_with(&self, member: Member) {
        let remains = self.shared.state.borrow_mut().take();
        match (self.shared.spawn)(self.clone()) {
            Some(fiber) => {
                self.shared.state.borrow_mut().fiber = Some(fiber);
                self.join(member);
            }
            None => discard(member),
        }
        remains.end();
    }

    #[inline]
    fn join(&self, member: Member) {
        let mut state = self.shared.state.borrow_mut();
        let fiber = state.fiber.as_ref().expect("the crowd has a fiber").fiber();
        let limit = fiber.kernel().fiber_limit();
        if state.count() < limit {
            // It is called in this run, as a spawned fiber would be, and counts as that would.
            fiber.note_change();
            let is_turn_extra = fiber.call_again_in_this_run();
            state.is_turn_extra |= is_turn_extra;
            state.add(member);
            return;
        }
        if !state.has_refused {
            fiber.report(too_many_members(limit));
        }
        state.has_refused = true;
        drop(state);
        discard(member);
    }
}

#[cold]
fn too_many_members(limit: usize) -> Error {
    Error::Limit(format!(
        "its crowd has reached the limit of {limit} members, and new ones are dropped; raise it \
         with `Scheduler::set_fiber_limit`, or look for members that add others without end"
    ))
}

impl<Member> Clone for Crowd<Member> {
    fn clone(&self) -> Self {
        Self { shared: self.shared.clone() }
    }
}

impl<Member> fmt::Debug for Crowd<Member> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Crowd").field("count", &self.count()).finish()
    }
}

/// Crowds.
impl<W: 'static> SchedulerRef<W> {
    /// Makes an empty [`Crowd`] of closures, each like that of
    /// [`spawn_each_frame`](Self::spawn_each_frame). They must all be of one type, and so come from
    /// one place in the code.
    ///
    /// Its group and phase are those that a fiber spawned here would have.
    ///
    /// ```
    /// # let mut scheduler = sinew::Scheduler::<Vec<f32>>::new();
    /// let bullets = scheduler.crowd("bullets");
    /// for (bullet, speed) in [(0, 30.0), (1, 200.0)] {
    ///     bullets.add(move |positions, dt| {
    ///         positions[bullet] += speed * dt;
    ///         (positions[bullet] > 100.0).then_some(())
    ///     });
    /// }
    ///
    /// scheduler.tick(&mut vec![0.0, 0.0], 1.0);
    /// assert_eq!(bullets.count(), 1);
    /// ```
    ///
    /// # Panics
    ///
    /// If the group belongs to another scheduler.
    #[track_caller]
    pub fn crowd<F>(&self, options: impl Into<Options>) -> Crowd<F>
    where
        F: FnMut(&mut W, f32) -> Option<()> + 'static,
    {
        self.crowd_of(options, |world, member: &mut F, dt| member(world, dt))
    }

    /// Like [`crowd`](Self::crowd), for values that share one `update`. A closure's type has no
    /// name, so use this for a crowd that is kept in a struct, or whose members add others.
    ///
    /// ```
    /// use sinew::{Crowd, Scheduler};
    ///
    /// struct Game { sparks: Crowd<Spark> }
    /// struct Spark { life: f32, splits: bool }
    ///
    /// fn burn(game: &mut Game, spark: &mut Spark, dt: f32) -> Option<()> {
    ///     spark.life -= dt;
    ///     if spark.life <= 0.0 && spark.splits {
    ///         game.sparks.add(Spark { life: 2.0, splits: false });
    ///         game.sparks.add(Spark { life: 3.0, splits: false });
    ///     }
    ///     (spark.life <= 0.0).then_some(())
    /// }
    ///
    /// let mut scheduler = Scheduler::new();
    /// let mut game = Game { sparks: scheduler.crowd_of("sparks", burn) };
    /// game.sparks.add(Spark { life: 0.5, splits: true });
    /// scheduler.tick(&mut game, 1.0);
    /// assert_eq!(game.sparks.count(), 2);
    /// ```
    ///
    /// # Panics
    ///
    /// If the group belongs to another scheduler.
    #[track_caller]
    pub fn crowd_of<Member: 'static>(
        &self,
        options: impl Into<Options>,
        update: impl Fn(&mut W, &mut Member, f32) -> Option<()> + 'static,
    ) -> Crowd<Member> {
        let launcher = self.launcher(options.into().for_body(&update));
        let update = Rc::new(update);
        let spawn = move |crowd: Crowd<Member>| {
            let count = Subject::Count(Rc::<Shared<Member>>::downgrade(&crowd.shared));
            let on_spawn = crowd.shared.on_spawn.get();
            let turns = Turns { crowd: crowd.clone(), update: update.clone() };
            let handle = launcher.launch(|launch| {
                let launch = launch.rewindable(on_spawn.is_some());
                launch.without_stack::<(), _>(Reason::EachFrame, |_| turns)
            });
            let fiber = handle.filter(|handle| !handle.is_finished())?.watch();
            fiber.fiber().note_subject(count);
            on_spawn.inspect(|listener| listener(&crowd, fiber.fiber()));
            Some(fiber)
        };
        let shared = Shared {
            state: RefCell::default(),
            spawn: Box::new(spawn),
            on_spawn: Cell::new(None),
            #[cfg(feature = "save")]
            spare_lists: RefCell::default(),
        };
        Crowd { shared: Rc::new(shared) }
    }
}
