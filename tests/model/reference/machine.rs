//! A state machine whose states follow one another.

use super::script::{Flow, Script};
use super::state::{Awaited, Relation, Scope, State};
use crate::coverage::Case;
use crate::program::{Body, Phase, Place};
use crate::trace::{FiberId, Outcome};

/// A stay in one state.
#[derive(Clone, Copy)]
pub struct Visit {
    machine: FiberId,
    body: FiberId,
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
        let listed = self.next_frame.iter().find(|listed| listed.id == machine);
        if let Some(phase) = listed.map(|listed| listed.phase).filter(|&it| self.phase == Some(it))
        {
            self.make_ready(machine, phase);
        }
    }
}

impl Script {
    pub async fn machine(&self, emitter: usize, bodies: &[Body]) -> Flow {
        let phase = self.phase();
        for (key, body) in bodies.iter().enumerate() {
            self.stop_if_asked()?;
            self.state().reach_if(key > 0, Case::StateLeftForAnother);
            let outer = self.state().visible_group(self.id);
            let group = self.state().add_group(outer, false);
            let place = Place { group: Some(group), phase: None };
            let fiber = self.model.launch(place, Some(self.id), Relation::Free, body, None);
            self.state().visits.push(Visit { machine: self.id, body: fiber, group });
            let firings = || self.state().firings[emitter];
            let (seen, has_successor) = (firings(), key + 1 < bodies.len());
            // A firing freezes the state at once.
            let until = Awaited::Interrupt(emitter, group);
            if has_successor {
                self.state().scopes.push(Scope { fiber: self.id, first_child: usize::MAX, until });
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
