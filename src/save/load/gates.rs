//! The fibers that have replayed, and wait for their turn to queue.

use std::rc::Rc;

use super::Load;
use crate::save::replay::Stage;
use crate::save::running::RunningScript;
use crate::scheduler::FiberKey;
use crate::scheduler::place::{NextTurn, Rank};
use crate::stack::prefetch_value;

/// By the time that a gate opens, what its fiber touches has left the cache. That is asked for this
/// many gates ahead, and whatever leads to it twice as many.
const LOOKAHEAD: usize = 3;

pub(super) struct Gate {
    /// `None` if it had no turn in the save.
    rank: Option<Rank>,
    fiber: FiberKey,
    script: Rc<RunningScript>,
}

impl<W: 'static> Load<'_, W> {
    /// Takes over the gates at which the script's fibers have stopped.
    pub(super) fn keep_gates(&mut self, script: &Rc<RunningScript>) {
        for (turn, fiber) in self.replay.gates.borrow_mut().drain(..) {
            self.gates.push(Gate { rank: turn.map(NextTurn::rank), fiber, script: script.clone() });
        }
    }

    /// In the saved order. Those that had no turn go last.
    pub(super) fn open_gates(&mut self) {
        let mut gates = std::mem::take(&mut self.gates);
        gates.sort_by_key(|gate| (gate.rank.is_none(), gate.rank));
        self.replay.stage.set(Stage::Queueing);
        let mut gates = gates.into_iter();
        while let Some(gate) = gates.next() {
            if let Some(later) = gates.as_slice().get(2 * LOOKAHEAD) {
                prefetch_value::<RunningScript>(&later.script);
                self.loader.prefetch_record(later.fiber);
            }
            if let Some(soon) = gates.as_slice().get(LOOKAHEAD) {
                soon.script.journal.prefetch_last();
                self.loader.prefetch_stack(soon.fiber);
            }
            self.loader.resume(self.world, gate.fiber);
        }
    }
}
