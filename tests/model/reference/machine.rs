//! A state machine whose states follow one another.

use super::script::{Flow, Script};
use super::state::Relation;
use crate::coverage::Case;
use crate::program::{Body, Place};
use crate::trace::Outcome;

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
            let firings = || self.state().firings[emitter];
            let seen = firings();

            // Gives whether the next state follows.
            let visit = async {
                self.stop_if_asked()?;
                // An update makes one transition at most.
                if key > 0 {
                    self.wait_phase(phase).await?;
                }
                loop {
                    self.stop_if_asked()?;
                    let outcome = self.state().fibers[fiber].outcome;
                    match outcome {
                        Some(outcome) => return Ok(outcome == Outcome::Returned),
                        None if firings() > seen && key + 1 < bodies.len() => return Ok(true),
                        None => self.wait_phase(phase).await?,
                    }
                }
            };
            let goes_on: Flow<bool> = visit.await;
            self.state().cancel_group(group);
            let members = self.state().members(group);
            self.model.cancel_now(&members);
            if !goes_on? {
                break;
            }
        }
        self.stop_if_asked()
    }
}
