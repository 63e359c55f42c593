//! Who is ready, and in which order.

use super::Code;
use super::clocks::{REAL, frame_clock};
use super::state::State;
use crate::coverage::Case;
use crate::program::Phase;
use crate::trace::FiberId;

#[derive(Clone, Copy)]
pub struct Listed {
    pub id: FiberId,
    pub phase: Phase,
    /// Whether it is here for a one-frame wait, not for a wake-up.
    pub wants_frame: bool,
    /// Whether it was ready before the frame or step that is beginning.
    pub is_old: bool,
    /// In `Fixed`, when its real time came. In `Update`, that it is here for want of a step.
    pub rang: Option<usize>,
}

fn has(list: &[Listed], id: FiberId, phase: Phase) -> bool {
    list.iter().any(|listed| (listed.id, listed.phase) == (id, phase))
}

impl State {
    /// Queues a suspended fiber at home. One that is queued there keeps its place.
    pub fn wake(&mut self, id: FiberId) {
        let home = self.fibers[id].home;
        let has_no_step = self.ready.iter().any(|listed| listed.id == id && listed.rang.is_some());
        if self.fibers[id].code.is_none() {
            return;
        }
        if self.is_paused(self.fibers[id].group) {
            self.pause_hearing(id);
        }
        if has(&self.ready, id, home) || has_no_step {
            return;
        }
        self.reach_if(self.phase.is_some_and(|phase| phase != home), Case::WokenForAnotherPhase);
        match self.held.iter_mut().find(|held| held.id == id) {
            Some(held) => (held.phase, held.wants_frame) = (home, false),
            None => self.make_ready(id, home),
        }
    }

    pub fn make_ready(&mut self, id: FiberId, phase: Phase) {
        self.unlist(id);
        self.ready.push(Listed { id, phase, wants_frame: false, is_old: false, rang: None });
    }

    pub fn wake_next_frame(&mut self, id: FiberId, phase: Phase) {
        self.next_frame.push(Listed { id, phase, wants_frame: true, is_old: false, rang: None });
    }

    /// Queues frame waits, then timers on each of `times`, ahead of those that were ready.
    pub fn gather(&mut self, phases: &[Phase], times: &[usize]) {
        self.ready.iter_mut().for_each(|listed| listed.is_old = phases.contains(&listed.phase));
        // Longer frame waits began earlier. By choice, a timeout of no length counts
        // as one of them, unless its fiber has a place among the one-frame waits.
        for id in self.due(frame_clock(phases[0])) {
            let home = self.fibers[id].home;
            if !(phases.contains(&home) && has(&self.next_frame, id, home)) {
                self.wake(id);
            }
        }
        self.ready.extend(self.next_frame.extract_if(.., |next| phases.contains(&next.phase)));
        for &clock in times {
            for id in self.due(clock) {
                self.wake(id);
                self.rings += 1;
                let is_own = |it: &&mut Listed| (it.id, it.phase) == (id, Phase::Fixed);
                if let Some(listed) = self.ready.iter_mut().find(is_own).filter(|_| clock == REAL) {
                    listed.rang.get_or_insert(self.rings);
                }
            }
        }
        self.ready.sort_by_key(|listed| listed.is_old);
    }

    /// While no steps come, `Update` resumes the fibers in `Fixed` whose real time has.
    pub fn serve_without_steps(&mut self) {
        let in_fixed = self.ready.iter().filter(|listed| listed.phase == Phase::Fixed);
        let mut rung: Vec<_> = in_fixed.filter_map(|it| Some((it.rang?, it.id))).collect();
        rung.sort_unstable();
        rung.into_iter().for_each(|(_, id)| self.bring_to_update(id));
    }

    pub fn bring_to_update(&mut self, id: FiberId) {
        if self.have_steps_stopped() && has(&self.ready, id, Phase::Fixed) {
            self.reach(Case::ResumedWithoutSteps);
            self.make_ready(id, Phase::Update);
            self.ready.last_mut().unwrap().rang = Some(0);
        }
    }

    pub fn next_turn(&mut self, phase: Phase) -> Option<FiberId> {
        loop {
            let position = self.ready.iter().position(|listed| listed.phase == phase)?;
            let mut head = self.ready[position];
            let group = self.fibers[head.id].group;
            if self.is_paused(group) {
                // If its group's clock counted this frame, then its wait is over.
                head.wants_frame &= !self.groups[group].has_moved(frame_clock(phase));
                self.ready.remove(position);
                self.held.push(Listed { rang: None, ..head });
                self.pause_hearing(head.id);
                continue;
            }
            let lookout = self.fibers[head.id].lookout;
            if let Some(lookout) = lookout.filter(|&id| has(&self.ready, id, phase)) {
                self.reach_if(self.owner(head.id) != self.owner(lookout), Case::SelectorWentFirst);
                self.ready.sort_by_key(|listed| listed.id != lookout);
                continue;
            }
            let mut first = self.listed_order(self.owner(head.id));
            first.truncate(first.iter().position(|&id| id == head.id).unwrap() + 1);
            first.retain(|&id| has(&self.ready, id, phase));
            if first.len() == 1 {
                return Some(head.id);
            }
            self.reach(Case::EarlierArmWentFirst);
            let place = |id| first.iter().position(|&other| other == id).unwrap_or(usize::MAX);
            self.ready.sort_by_key(|listed| place(listed.id));
        }
    }

    /// Requeues the held fibers that are no longer paused. By choice they go last,
    /// and a one-frame wait begins again.
    pub fn release_held(&mut self) {
        let is_free = |state: &Self, held: &Listed| !state.is_paused(state.fibers[held.id].group);
        while let Some(position) = self.held.iter().position(|held| is_free(self, held)) {
            let held = self.held.remove(position);
            self.unpause_hearing(held.id);
            if held.wants_frame {
                self.reach(Case::FrameHeldByPause);
                self.next_frame.push(held);
            } else {
                self.reach(Case::WakeUpHeldByPause);
                self.ready.push(held);
                let mut watched = held.id;
                while let Some(lookout) = self.fibers[watched].lookout {
                    self.wake(lookout);
                    watched = lookout;
                }
            }
        }
    }

    pub fn start_running(&mut self, id: FiberId) -> Code {
        self.unlist(id);
        self.fibers[id].code.take().unwrap()
    }

    fn unlist(&mut self, id: FiberId) {
        for list in [&mut self.ready, &mut self.next_frame, &mut self.held] {
            list.retain(|listed| listed.id != id);
        }
    }
}
