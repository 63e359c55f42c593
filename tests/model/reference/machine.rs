//! A state machine whose states follow one another.

use super::script::{Flow, Script};
use super::state::{Awaited, Relation, State};
use crate::coverage::Case;
use crate::program::{Body, Phase, Place};
use crate::trace::{FiberId, Outcome};

/// A stay in one state.
#[derive(Clone, Copy)]
pub struct Visit {
    machine: FiberId,
    pub body: FiberId,
    group: usize,
}

impl State {
    /// A body that ends freezes its state, and gives its machine a second turn.
    pub fn end_body(&mut self, body: FiberId) {
        let Some(&Visit { machine, group, .. }) = self.visits.iter().find(|it| it.body == body)
        else {
            return;
        };
        self.groups[group].interrupts += 1;
        if self.phase == Some(self.fibers[machine].home) {
            self.wake(machine);
        }
    }
}

impl Script {
    /// The phase that is running is the fiber's home meanwhile.
    pub async fn machine(&self, emitter: usize, bodies: &[Body]) -> Flow {
        self.stop_if_asked()?;
        let phase = self.phase();
        let home = std::mem::replace(&mut self.state().fibers[self.id].home, phase);
        let result = self.visit_each(emitter, bodies, phase).await;
        self.state().fibers[self.id].home = home;
        result
    }

    async fn visit_each(&self, emitter: usize, bodies: &[Body], phase: Phase) -> Flow {
        for (key, body) in bodies.iter().enumerate() {
            self.stop_if_asked()?;
            self.state().reach_if(key > 0, Case::StateLeftForAnother);
            let outer = self.state().fibers[self.id].group;
            let group = self.state().add_group(outer, false);
            let place = Place { group: Some(group), phase: None };
            let fiber = self.model.launch(place, Some(self.id), Relation::Heir, body, None);
            self.state().visits.push(Visit { machine: self.id, body: fiber, group });
            let firings = || self.state().firings[emitter];
            let (seen, has_successor) = (firings(), key + 1 < bodies.len());
            // A firing freezes the state at once.
            let until = Awaited::Interrupt(emitter, group);
            if has_successor {
                self.state().open_scope(self.id, usize::MAX, until);
            }

            // Gives whether the next state follows.
            let visit = async {
                // A frame has one transition at most.
                self.next_update(phase).await?;
                loop {
                    self.stop_if_asked()?;
                    let outcome = self.state().fibers[fiber].outcome;
                    match outcome {
                        Some(outcome) => return Ok(outcome == Outcome::Returned),
                        None if firings() > seen && has_successor => return Ok(true),
                        None => self.wait_phase(phase).await?,
                    }
                }
            };
            let is_stillborn = key == 0 && self.state().fibers[fiber].outcome.is_some();
            let goes_on: Flow<bool> = if is_stillborn { Ok(false) } else { visit.await };
            self.state().visits.retain(|visit| visit.body != fiber);
            self.state().cancel_group(group);
            let members = self.state().members(group);
            self.model.cancel_now(&members);
            self.state().scopes.retain(|scope| scope.until != until);
            if !goes_on? {
                break;
            }
        }
        self.stop_if_asked()
    }

    /// Passes over any second turn in this frame.
    async fn next_update(&self, phase: Phase) -> Flow {
        let frame = || self.state().now(self.id, super::clocks::frame_clock(phase));
        let began = frame();
        while frame() == began {
            self.wait_phase(phase).await?;
        }
        Ok(())
    }
}
