//! The code of one fiber or arm: its ops, its waits, and how it is stopped.

use std::cell::RefMut;
use std::future::poll_fn;
use std::task::Poll;

use super::Model;
use super::clocks::{REAL, frame_clock, span, time_clock};
use super::flow::Rule;
use super::state::{Awaited, Relation, Scope, State};
use crate::coverage::Case;
use crate::program::{Body, Cleanup, Clock, Op, Phase, Wait};
use crate::trace::{Event, FiberId, Outcome, Serial, Value};

pub enum Unwind {
    /// By cancellation, or by a scope that has fired.
    Stop,
    Panic(Serial),
}

pub type Flow<T = ()> = Result<T, Unwind>;

pub struct Script {
    pub model: Model,
    pub id: FiberId,
}

/// Ops.
impl Script {
    pub fn new(model: &Model, id: FiberId) -> Self {
        Self { model: model.clone(), id }
    }

    pub fn state(&self) -> RefMut<'_, State> {
        self.model.state()
    }

    pub fn home(&self) -> Phase {
        self.state().fibers[self.id].home
    }

    /// The phase that is running.
    pub fn phase(&self) -> Phase {
        self.state().phase.unwrap()
    }

    pub async fn whole(&self, body: &Body) -> Outcome {
        if self.is_marked() {
            self.state().reach(Case::CancelledBeforeStart);
            return Outcome::Cancelled;
        }
        match self.body(body).await {
            Ok(()) => Outcome::Returned,
            Err(Unwind::Stop) => Outcome::Cancelled,
            Err(Unwind::Panic(panic)) => Outcome::Panicked(panic),
        }
    }

    pub async fn body(&self, body: &Body) -> Flow {
        let _local = self.state().trace.local();
        for op in body.iter() {
            let gave = Box::pin(self.op(op)).await?;
            let (clock, phase) = (time_clock(self.home()), self.phase());
            let state = self.state();
            let (time, real_time) = (state.now(self.id, clock), state.now(self.id, REAL));
            state.trace.log(Event::Did { fiber: self.id, gave, phase, time, real_time });
        }
        Ok(())
    }

    async fn op(&self, op: &Op) -> Flow<Value> {
        let (id, home) = (self.id, self.home());
        match op {
            Op::Act(action) => self.state().act(*action),
            Op::Spawn(place, body) => self.model.spawn(*place, Some(id), Relation::Free, body),
            Op::Branch(place, body) => {
                self.model.spawn(*place, Some(id), Relation::BranchOf(id), body)
            }
            Op::Wait(Wait::Frames(1) | Wait::Time(_, 0)) => self.next_frame().await?,
            Op::Wait(wait @ (Wait::Frames(_) | Wait::Time(..))) => {
                self.for_time(self.first_of(&[*wait])).await?;
            }
            Op::Wait(wait) => return Ok(self.first_of(&[*wait]).await?.1),
            Op::First(left, right) => {
                return Ok(Value::Won(self.first_of(&[*left, *right]).await?.0));
            }
            Op::Until(flag) => self.until(*flag).await?,
            Op::Tween(length) => self.tween(*length).await?,
            Op::WaitPhase(phase) => self.wait_phase(*phase).await?,
            Op::MoveTo(phase) => {
                self.state().fibers[id].home = *phase;
                if self.phase() != *phase {
                    self.wait_phase(*phase).await?;
                }
            }
            Op::Interruptible { emitter, body, handler, resumes } => {
                return self.interruptible(*emitter, body, handler, *resumes).await;
            }
            Op::Machine(emitter, bodies) => self.machine(*emitter, bodies).await?,
            Op::Selector(flag, bodies) => self.selector(*flag, bodies).await?,
            Op::Repeat(times, body) => {
                for _ in 0..*times {
                    self.body(body).await?;
                }
            }
            Op::Race(arms) => return self.join(Rule::Race, arms).await,
            Op::All(arms) => return self.join(Rule::All, arms).await,
            Op::Timeout(clock, length, body) => {
                let deadline = self.state().deadline(id, span(home, *clock, *length));
                return self.scope(deadline, body, Case::TimeoutFired).await;
            }
            Op::CancelOn(emitter, body) => {
                return self.scope(Awaited::Firing(*emitter), body, Case::CancelOnFired).await;
            }
            Op::Skippable(body) | Op::Unskippable(body) => self.body(body).await?,
            Op::CancelNow(group) => {
                self.state().cancel_group(*group);
                let members = self.state().members(*group);
                self.model.cancel_now(&members);
            }
            Op::Defer(cleanup, body) => {
                let result = self.body(body).await;
                self.state().reach_if(result.is_err(), Case::CleanupInUnwind);
                self.clean_up(*cleanup);
                result?;
            }
            Op::Catch(body) => match self.body(body).await {
                Err(Unwind::Panic(panic)) => return Ok(Value::Caught(panic)),
                result => result?,
            },
            Op::Panic => return Err(Unwind::Panic(self.state().trace.serial())),
            Op::Exit => {
                let owner = self.state().owner(id);
                self.state().reach_if(owner != id, Case::ArmExited);
                self.state().mark(owner);
                return Err(self.stop());
            }
        }
        Ok(Value::Nothing)
    }

    fn clean_up(&self, cleanup: Cleanup) {
        let mut state = self.state();
        if !state.has_world {
            return;
        }
        state.trace.log(Event::CleanedUp(self.id));
        match cleanup {
            Cleanup::Act(action) => state.act(action),
            Cleanup::Panic => {
                let panic = state.trace.serial();
                state.failures.push((self.id, panic));
            }
        }
    }
}

/// Waits.
impl Script {
    pub async fn next_frame(&self) -> Flow {
        self.stop_if_asked()?;
        let home = self.home();
        self.state().wake_next_frame(self.id, home);
        self.for_time(self.suspend()).await?;
        // A timeout has run out while no steps came.
        if self.phase() != home { Err(self.stop()) } else { Ok(()) }
    }

    pub async fn wait_phase(&self, phase: Phase) -> Flow {
        self.stop_if_asked()?;
        match self.phase() == phase {
            true => self.state().wake_next_frame(self.id, phase),
            false => self.state().make_ready(self.id, phase),
        }
        self.for_time(self.suspend()).await?;
        // A timeout has brought it home.
        if self.phase() != phase { Err(self.stop()) } else { Ok(()) }
    }

    async fn tween(&self, length: u32) -> Flow {
        self.stop_if_asked()?;
        let (clock, span) = span(self.home(), Clock::Game, length);
        let end = self.state().deadline(self.id, (clock, span));
        let now = || self.state().now(self.id, clock);
        let start = now();
        while now() - start < span.into() {
            let elapsed = now() - start;
            self.state().trace.log(Event::Tweened(self.id, elapsed));
            self.next_frame().await?;
        }
        self.take(end).ok_or_else(|| self.stop())?;
        self.state().reach(Case::TweenEnded);
        self.state().trace.log(Event::Tweened(self.id, length.into()));
        Ok(())
    }

    async fn until(&self, flag: usize) -> Flow {
        self.stop_if_asked()?;
        loop {
            self.state().trace.log(Event::Tested(self.id));
            if self.state().flags[flag] {
                return Ok(());
            }
            self.next_frame().await?;
            let holds = self.state().flags[flag];
            self.state().reach_if(holds, Case::ConditionCameTrue);
        }
    }

    /// The position and value of the first listed wait that is over.
    async fn first_of(&self, waits: &[Wait]) -> Flow<(usize, Value)> {
        let (home, mut all) = (self.home(), Vec::new());
        for wait in waits {
            let mut state = self.state();
            let awaited = match *wait {
                Wait::Frames(count) => state.deadline(self.id, (frame_clock(home), count)),
                Wait::Time(clock, length) => state.deadline(self.id, span(home, clock, length)),
                Wait::Firing(emitter) => Awaited::Firing(emitter),
                Wait::Task => {
                    state.tasks.end += 1;
                    Awaited::Task(state.tasks.end - 1)
                }
                Wait::End(target) => Awaited::End(*target.among(&state.spawned).unwrap()),
            };
            all.push((self.id, awaited));
        }
        self.stop_if_asked()?;
        self.state().waits.extend(all);
        let result = self.wait_for(|| {
            let waits = self.state().waits.clone();
            let mut own = waits.into_iter().filter(|&(id, _)| id == self.id).enumerate();
            own.find_map(|(place, (_, awaited))| Some((place, self.take(awaited)?)))
        });
        let result = result.await;
        self.state().waits.retain(|&(id, _)| id != self.id);
        self.state().fibers[self.id].waits_ended += 1;
        self.state().begin_hearing(self.id);
        result
    }

    /// The value of a wait, if it is over.
    fn take(&self, awaited: Awaited) -> Option<Value> {
        let fired = self.fired_scopes();
        let mut state = self.state();
        match awaited {
            Awaited::Heard | Awaited::Sent | Awaited::Task(_) | Awaited::Interrupt(..) => None,
            Awaited::Finished(value) => {
                state.reach(Case::TaskArrived);
                Some(value.map_or(Value::Stopped, Value::Heard))
            }
            Awaited::Firing(emitter) => state.hear(self.id, emitter).map(Value::Heard),
            Awaited::Deadline(wait) if state.now(self.id, wait.clock) < wait.at => None,
            Awaited::Deadline(wait) => {
                // Timers fire by deadline, even when one long frame passes both.
                let overtaken = fired.iter().any(|scope| {
                    matches!(scope.until, Awaited::Deadline(timeout)
                        if timeout.clock == wait.clock && timeout.at < wait.at)
                });
                state.reach_if(overtaken, Case::TimeoutOvertookTimer);
                (!overtaken).then_some(Value::Nothing)
            }
            Awaited::End(other) => {
                let outcome = state.fibers[other].outcome?;
                if let Outcome::Panicked(panic) = outcome {
                    state.reach(Case::PanicReceived);
                    state.failures.retain(|&failure| failure != (other, panic));
                }
                Some(Value::Joined(outcome))
            }
        }
    }

    /// A wait that is over when the fiber resumes returns, even past a timeout.
    pub async fn wait_for<T>(&self, mut check: impl FnMut() -> Option<T>) -> Flow<T> {
        loop {
            if let Some(value) = check() {
                let past_timeout = !self.fired_scopes().is_empty();
                self.state().reach_if(past_timeout, Case::WaitTiedWithTimeout);
                return Ok(value);
            }
            self.stop_if_asked()?;
            let has_one_frame_left = self.state().has_one_frame_left(self.id);
            if has_one_frame_left || self.state().has_firing_for_next_turn(self.id) {
                let home = self.home();
                self.state().wake_next_frame(self.id, home);
            }
            self.suspend().await?;
        }
    }

    async fn for_time<T>(&self, wait: impl Future<Output = T>) -> T {
        self.state().fibers[self.id].waits_for_time = true;
        let result = wait.await;
        self.state().fibers[self.id].waits_for_time = false;
        result
    }

    async fn suspend(&self) -> Flow {
        let mut polls = [Poll::Pending, Poll::Ready(())].into_iter();
        poll_fn(|_| polls.next().unwrap()).await;
        let must_stop = self.state().must_stop(self.id);
        if must_stop { Err(self.stop()) } else { Ok(()) }
    }
}

/// Stops.
impl Script {
    fn is_marked(&self) -> bool {
        self.state().fibers[self.id].is_marked
    }

    /// Outermost first.
    fn fired_scopes(&self) -> Vec<Scope> {
        let state = self.state();
        let has_fired = |scope: &Scope| match scope.until {
            Awaited::Deadline(timeout) => state.now(self.id, timeout.clock) >= timeout.at,
            until => until == Awaited::Heard,
        };
        state.scopes.iter().copied().filter(|s| s.fiber == self.id && has_fired(s)).collect()
    }

    pub fn stop_if_asked(&self) -> Flow {
        let asked = self.is_marked() || !self.fired_scopes().is_empty();
        if asked { Err(self.stop()) } else { Ok(()) }
    }

    /// Begins an unwind with the children that go too: all of them if the fiber is
    /// marked, or else those born in the outermost scope that has fired.
    fn stop(&self) -> Unwind {
        let first = if self.is_marked() { 0 } else { self.fired_scopes()[0].first_child };
        let mut children = self.state().children(self.id);
        children.retain(|&child| child >= first);
        self.state().reach_if(first > 0 && !children.is_empty(), Case::ScopeTookChildren);
        self.model.cancel_now(&children);
        Unwind::Stop
    }
}
