//! Moves running scripts to new code: a save, and a load in which each new fiber succeeds an old.

use std::rc::Rc;

use super::{Load, cannot, fibers_of, refusal};
use crate::error::Error;
use crate::save::format::{Reader, write_for_reload};
use crate::save::journal::{Activity, Journal, Part, Pending, Record};
use crate::save::replay::{Line, Succession};
use crate::save::report::LoadReport;
use crate::save::running::ById;
use crate::scheduler::Scheduler;
use crate::scheduler::place::View;

#[track_caller]
pub(in crate::save) fn reload<W: 'static>(
    scheduler: &mut Scheduler<W>,
    world: &mut W,
) -> Result<LoadReport, Error> {
    let kernel = scheduler.runtime().kernel().clone();
    // This takes in what other threads have sent, and the loader holds back any more.
    let view = View::of(&kernel);
    let mut load = Load::new(scheduler, world);
    load.reload(view).map_err(|cause| cannot("reload the scripts", cause))?;
    Ok(load.report)
}

impl<W: 'static> Load<'_, W> {
    fn reload(&mut self, view: View<'_>) -> Result<(), Error> {
        let registry = self.registry.clone();
        let scripts = &registry.scripts;
        registry.take_patch();
        self.predecessors = self.scripts_to_move(view);

        // So that no age is zero, which stands for none.
        view.kernel().next_number();
        let (save, holders) = write_for_reload(view, &self.predecessors)?;
        let succession = Rc::new(Succession::new(view, holders));
        self.replay.succession.replace(Some(succession.clone()));
        let mut reader = Reader::new(&save).map_err(refusal)?;
        let replayed = self.replay_or_undo(&mut reader);
        let old_scripts = replayed.inspect_err(|_| drop(self.replay.succession.take()))?;

        for (id, (script, old)) in old_scripts {
            if !self.predecessors.contains_key(&id) {
                scripts.add(script, old.clone());
            } else if let Some(new) = scripts.find(id) {
                new.fiber().succeed(old.fiber());
            }
            if let Some(present) = scripts.find(id) {
                let sort = move |rank: &mut dyn FnMut(&_) -> _| present.fiber().sort_watchers(rank);
                succession.note_line(view.kernel(), Line::End(id), Box::new(sort));
            }
        }
        self.loader.discard(fibers_of(std::mem::take(&mut self.predecessors)));
        self.restore_regions_and_inboxes();
        succession.give_times(view.kernel());
        self.go_on();
        succession.give_places(view);
        self.replay.succession.take();

        registry.reloads.update(|count| count + 1);
        scripts.reloads.set(registry.reloads.get());
        scripts.have_new_fibers.set(true);
        Ok(())
    }

    /// One that is cancelled has only to unwind. Fiber code would start again, so a script that is
    /// in any is spared unless it has new code.
    fn scripts_to_move(&self, view: View<'_>) -> ById {
        let mut all = self.registry.scripts.all().clone();
        all.retain(|_, (script, fiber)| {
            let is_spared =
                self.registry.is_current(script) && is_in_fiber_code(view, &script.journal);
            !fiber.fiber().is_cancelled() && !is_spared
        });
        all
    }
}

fn is_in_fiber_code(view: View<'_>, journal: &Journal) -> bool {
    journal.read().records.iter().any(|Record { part, pending, .. }| match (part, pending) {
        (Part::Section { inner, .. }, _) => is_in_fiber_code(view, inner),
        (Part::Unfinished(Activity::Step | Activity::Wait), &Some(Pending::Once { start, .. })) => {
            view.next_turn(start).is_some()
        }
        _ => false,
    })
}
