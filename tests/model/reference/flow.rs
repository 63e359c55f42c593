//! Timeouts, `cancel_on`, races and alls.

use std::cell::Cell;
use std::rc::Rc;

use super::script::{Flow, Script, Unwind};
use super::state::{Awaited, Kin, Scope, State};
use crate::coverage::Case;
use crate::program::Body;
use crate::trace::{FiberId, Outcome, Serial, Value};

#[derive(Clone, Copy, PartialEq)]
pub enum Rule {
    Race,
    All,
}

/// What ends a contest before all of its arms have returned.
#[derive(Clone, Copy)]
enum Decision {
    Won(usize),
    Panicked(Serial),
}

/// An arm's place in its contest.
struct Arm {
    rule: Rule,
    position: usize,
    parent: FiberId,
    decision: Rc<Cell<Option<Decision>>>,
}

impl Script {
    /// Runs `body` until it ends or `until` comes.
    pub async fn scope(&self, until: Awaited, body: &Body, fired: Case) -> Flow<Value> {
        let (fiber, first_child) = (self.id, self.state().fibers.len());
        self.state().scopes.push(Scope { fiber, first_child, until });
        let result = self.body(body).await;
        let innermost = self.state().scopes.iter().rposition(|scope| scope.fiber == fiber);
        self.state().scopes.remove(innermost.unwrap());
        if let Err(Unwind::Stop) = result {
            // A mark, or an outer scope, passes through.
            self.stop_if_asked()?;
            self.state().reach(fired);
            return Ok(Value::Stopped);
        }
        result.map(|()| Value::Nothing)
    }

    pub async fn contest(&self, rule: Rule, arms: &[Body]) -> Flow<Value> {
        self.stop_if_asked()?;
        let decision = Rc::new(Cell::new(None));
        for (position, body) in arms.iter().enumerate() {
            if decision.get().is_none() && !self.state().must_stop(self.id) {
                let (parent, decision) = (self.id, decision.clone());
                self.start_arm(Arm { rule, position, parent, decision }, body.clone());
            }
        }
        let waited = self.wait_for_arms(&decision).await;
        let losers = self.state().arms(self.id);
        self.model.cancel_now(&losers);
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

    async fn wait_for_arms(&self, decision: &Cell<Option<Decision>>) -> Flow {
        self.stop_if_asked()?;
        let is_over = || decision.get().is_some() || self.state().arms(self.id).is_empty();
        self.wait_for(|| is_over().then_some(())).await
    }

    /// Runs a new arm up to its first wait.
    fn start_arm(&self, arm: Arm, body: Body) {
        let group = self.state().fibers[self.id].group;
        let id = self.state().add_fiber(group, Kin::ArmOf(self.id));
        let script = Script::new(&self.model, id);
        self.state().fibers[id].code = Some(Box::pin(async move {
            let outcome = script.whole(&body).await;
            arm.end(&mut script.state(), id, outcome);
            // The contest passes a panic on, so the arm itself has not failed.
            Outcome::Returned
        }));
        self.model.resume(id);
    }
}

impl Arm {
    /// An arm that decides marks the others at once. It, or the last, wakes the parent.
    fn end(self, state: &mut State, id: FiberId, outcome: Outcome) {
        let mut others = state.arms(self.parent);
        others.retain(|&other| other != id);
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
