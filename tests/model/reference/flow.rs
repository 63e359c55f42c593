//! Timeouts, `cancel_on`, races, alls, interrupts and selectors.

use std::cell::Cell;
use std::rc::Rc;

use super::clocks::frame_clock;
use super::script::{Flow, Script, Unwind};
use super::state::{Awaited, Relation, State};
use crate::coverage::Case;
use crate::program::{Body, Place};
use crate::trace::{Event, FiberId, Outcome, Serial, Value};

#[derive(Clone, Copy, PartialEq)]
pub enum Rule {
    Race,
    All,
}

/// What ends a join before all of its arms have returned.
#[derive(Clone, Copy)]
enum Decision {
    Won(usize),
    Panicked(Serial),
}

/// An arm's place in its join.
struct Arm {
    rule: Rule,
    position: usize,
    parent: FiberId,
    /// The parent's arms before this one belong to an `interruptible` around the join.
    first: FiberId,
    decision: Rc<Cell<Option<Decision>>>,
}

impl Script {
    /// Runs `body` until it ends or `until` comes.
    pub async fn scope(&self, until: Awaited, body: &Body, fired: Case) -> Flow<Value> {
        let (fiber, first_child) = (self.id, self.state().fibers.len());
        self.state().open_scope(fiber, first_child, until);
        let result = self.body(body).await;
        self.close_scope();
        if let Err(Unwind::Stop) = result {
            // A mark, or an outer scope, passes through.
            self.stop_if_asked()?;
            self.state().reach(fired);
            return Ok(Value::Stopped);
        }
        result.map(|()| Value::Nothing)
    }

    fn close_scope(&self) {
        let innermost = self.state().scopes.iter().rposition(|scope| scope.fiber == self.id);
        self.state().scopes.remove(innermost.unwrap());
    }

    pub async fn join(&self, rule: Rule, arms: &[Body]) -> Flow<Value> {
        self.stop_if_asked()?;
        let (decision, first) = (Rc::new(Cell::new(None)), self.state().fibers.len());
        for (position, body) in arms.iter().enumerate() {
            if decision.get().is_none() && !self.state().must_stop(self.id) {
                let (parent, decision) = (self.id, decision.clone());
                self.start_arm(Arm { rule, position, parent, first, decision }, None, body.clone());
            }
        }
        let waited = self.wait_for_arms(&decision, first).await;
        self.settle(waited, &decision, first)
    }

    pub async fn interruptible(
        &self,
        emitter: usize,
        body: &Body,
        handler: &Body,
        resumes: u32,
    ) -> Flow<Value> {
        self.stop_if_asked()?;
        let (parent, first) = (self.id, self.state().fibers.len());
        let own = self.state().fibers[parent].group;
        let group = self.state().add_group(own, true);
        let (until, decision) = (Awaited::Interrupt(emitter, group), Rc::new(Cell::new(None)));
        self.state().open_scope(parent, first, until);
        let arm = Arm { rule: Rule::Race, position: 0, parent, first, decision: decision.clone() };
        self.start_arm(arm, Some(group), body.clone());

        let handled = async {
            let mut resumes = 0..resumes;
            while self.wait_for_interrupt(until, group, &decision).await? {
                self.state().reach(Case::BodyInterrupted);
                self.state().groups[group].is_handling = true;
                let result = self.body(handler).await;
                self.state().groups[group].is_handling = false;
                self.state().groups[group].interrupts -= 1;
                self.state().release_held();
                result?;
                if resumes.next().is_none() {
                    self.state().reach(Case::BodyAbandoned);
                    break;
                }
            }
            Ok(())
        };
        let value = self.settle(handled.await, &decision, first);
        self.close_scope();
        self.state().groups[group].interrupts = 0;
        self.state().release_held();
        value.map(|value| if value == Value::Nothing { Value::Stopped } else { Value::Nothing })
    }

    /// Gives false if the body ends first.
    async fn wait_for_interrupt(
        &self,
        until: Awaited,
        group: usize,
        decision: &Cell<Option<Decision>>,
    ) -> Flow<bool> {
        self.stop_if_asked()?;
        self.state().waits.push((self.id, until));
        let result = self.wait_for(|| match decision.get() {
            Some(_) => Some(false),
            None => (self.state().groups[group].interrupts > 0).then_some(true),
        });
        let result = result.await;
        self.state().waits.retain(|&(id, _)| id != self.id);
        result
    }

    /// Unwinds the arms that are left, and gives the result.
    fn settle(
        &self,
        waited: Flow,
        decision: &Cell<Option<Decision>>,
        first: FiberId,
    ) -> Flow<Value> {
        let losers = self.state().arms_from(self.id, first);
        self.model.cancel_now(&losers);
        self.state().begin_hearing(self.id);
        if let (Err(_), Some(Decision::Panicked(panic))) = (&waited, decision.get()) {
            // The caller is stopping, so only the error handler can hear of it.
            self.state().failures.push((self.id, panic));
        }
        waited?;
        match decision.get() {
            None => Ok(Value::Nothing),
            Some(Decision::Won(position)) => Ok(Value::Won(position)),
            Some(Decision::Panicked(panic)) => Err(Unwind::Panic(panic)),
        }
    }

    async fn wait_for_arms(&self, decision: &Cell<Option<Decision>>, first: FiberId) -> Flow {
        self.stop_if_asked()?;
        let is_over =
            || decision.get().is_some() || self.state().arms_from(self.id, first).is_empty();
        self.wait_for(|| is_over().then_some(())).await
    }

    /// Races an arm that watches the flag against the behaviour that it chooses, for ever.
    pub async fn selector(&self, flag: usize, bodies: &[Body; 2]) -> Flow {
        let parent = self.id;
        let choose = move |script: &Script| {
            script.state().trace.log(Event::Tested(parent));
            usize::from(!script.state().flags[flag])
        };
        let frames = frame_clock(self.home());
        let mut successor = None;
        loop {
            self.stop_if_asked()?;
            let chosen = successor.take().unwrap_or_else(|| choose(self));
            let began = self.state().now(parent, frames);
            let first = self.state().fibers.len();
            let decision = Rc::new(Cell::new(None));
            let arm = |position| Arm {
                rule: Rule::Race,
                position,
                parent,
                first,
                decision: decision.clone(),
            };
            self.start_arm_as(arm(0), None, async move |script| {
                while script.next_frame().await.is_ok() {
                    if choose(script) != chosen {
                        return Outcome::Returned;
                    }
                }
                Outcome::Cancelled
            });
            let body = bodies[chosen].clone();
            self.start_arm_as(arm(1), None, async move |script| {
                script.state().fibers[script.id].lookout = Some(first);
                script.whole(&body).await
            });
            let waited = self.wait_for_arms(&decision, first).await;
            if self.settle(waited, &decision, first)? == Value::Won(0) {
                self.state().reach(Case::BehaviourTakenOver);
                successor = Some(1 - chosen);
            }
            if self.state().now(parent, frames) == began {
                self.next_frame().await?;
            }
        }
    }

    fn start_arm(&self, arm: Arm, group: Option<usize>, body: Body) {
        self.start_arm_as(arm, group, async move |script| script.whole(&body).await);
    }

    /// Runs a new arm up to its first wait.
    fn start_arm_as(
        &self,
        arm: Arm,
        group: Option<usize>,
        code: impl AsyncFnOnce(&Script) -> Outcome + 'static,
    ) {
        let place = Place { group, phase: None };
        let id = self.state().add_fiber(place, Some(self.id), Relation::ArmOf(self.id));
        let script = Script::new(&self.model, id);
        self.state().fibers[id].code = Some(Box::pin(async move {
            let outcome = code(&script).await;
            arm.end(&mut script.state(), id, outcome);
            // The join passes a panic on, so the arm itself has not failed.
            Outcome::Returned
        }));
        self.model.resume(id);
    }
}

impl Arm {
    /// An arm that decides marks the others at once. It, or the last, wakes the parent.
    fn end(self, state: &mut State, id: FiberId, outcome: Outcome) {
        let mut others = state.arms_from(self.parent, self.first);
        others.retain(|&other| other != id);
        if outcome != Outcome::Returned || self.rule == Rule::Race || others.is_empty() {
            state.pass_hearing(id, self.parent);
        }
        let (decision, case) = match (outcome, self.rule) {
            (Outcome::Cancelled, _) => return,
            (Outcome::Returned, Rule::All) if others.is_empty() => return state.wake(self.parent),
            (Outcome::Returned, Rule::All) => return,
            (Outcome::Returned, Rule::Race) => (Decision::Won(self.position), Case::RaceLost),
            (Outcome::Panicked(panic), _) => (Decision::Panicked(panic), Case::ArmPanicked),
        };
        assert!(self.decision.replace(Some(decision)).is_none(), "losers run no further");
        state.reach_if(!others.is_empty(), case);
        others.into_iter().for_each(|other| state.mark(other));
        state.wake(self.parent);
    }
}
