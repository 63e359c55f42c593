//! The code of one fiber or arm: its ops, its waits, and how it is stopped.

use std::cell::RefMut;
use std::future::poll_fn;
use std::task::Poll;

use super::Model;
use super::clocks::{FRAMES, GAME, REAL, span};
use super::flow::Rule;
use super::state::{Awaited, Kin, Scope, State};
use crate::coverage::Case;
use crate::program::{Body, Cleanup, Op, Wait};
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
            let state = self.state();
            let (time, real_time) = (state.now(self.id, GAME), state.now(self.id, REAL));
            state.trace.log(Event::Did { fiber: self.id, gave, time, real_time });
        }
        Ok(())
    }

    async fn op(&self, op: &Op) -> Flow<Value> {
        let (id, own) = (self.id, self.state().fibers[self.id].group);
        match op {
            Op::Act(action) => self.state().act(*action),
            Op::Spawn(group, body) => self.model.spawn(group.unwrap_or(own), Kin::Free, body),
            Op::Branch(group, body) => {
                self.model.spawn(group.unwrap_or(own), Kin::BranchOf(id), body);
            }
            Op::Wait(Wait::Frames(1) | Wait::Time(_, 0)) => self.next_frame().await?,
            Op::Wait(wait) => return Ok(self.first_of(&[*wait]).await?.1),
            Op::First(left, right) => {
                return Ok(Value::Won(self.first_of(&[*left, *right]).await?.0));
            }
            Op::Until(flag) => self.until(*flag).await?,
            Op::Repeat(times, body) => {
                for _ in 0..*times {
                    self.body(body).await?;
                }
            }
            Op::Race(arms) => return self.contest(Rule::Race, arms).await,
            Op::All(arms) => return self.contest(Rule::All, arms).await,
            Op::Timeout(clock, length, body) => {
                let deadline = self.state().deadline(id, span(*clock, *length));
                return self.scope(deadline, body, Case::TimeoutFired).await;
            }
            Op::CancelOn(emitter, body) => {
                return self.scope(Awaited::Firing(*emitter), body, Case::CancelOnFired).await;
            }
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
    async fn next_frame(&self) -> Flow {
        self.stop_if_asked()?;
        self.state().wake_next_frame(self.id);
        self.suspend().await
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
        self.stop_if_asked()?;
        for wait in waits {
            let mut state = self.state();
            let awaited = match *wait {
                Wait::Frames(count) => state.deadline(self.id, (FRAMES, count)),
                Wait::Time(clock, length) => state.deadline(self.id, span(clock, length)),
                Wait::Firing(emitter) => Awaited::Firing(emitter),
                Wait::End(target) => Awaited::End(*target.among(&state.spawned).unwrap()),
            };
            state.waits.push((self.id, awaited));
        }
        let result = self.wait_for(|| {
            let waits = self.state().waits.clone();
            let mut own = waits.into_iter().filter(|&(id, _)| id == self.id).enumerate();
            own.find_map(|(place, (_, awaited))| Some((place, self.take(awaited)?)))
        });
        let result = result.await;
        self.state().waits.retain(|&(id, _)| id != self.id);
        result
    }

    /// The value of a wait, if it is over.
    fn take(&self, awaited: Awaited) -> Option<Value> {
        let fired = self.fired_scopes();
        let mut state = self.state();
        match awaited {
            Awaited::Firing(_) => None,
            Awaited::Heard(firing) => Some(Value::Heard(firing)),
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
            if self.state().has_one_frame_left(self.id) {
                self.state().wake_next_frame(self.id);
            }
            self.suspend().await?;
        }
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
            until => matches!(until, Awaited::Heard(_)),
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
