//! Runs the parts that ask to catch up.
//!
//! Such a part's closure borrows the script's locals, so it cannot be kept for the first tick. And
//! the script cannot wait for that tick, since it must be at its bookmark, listening for events,
//! when the load returns. So before any script has its next turn, another fiber replays this one
//! once more, by the same plan, and calls those closures as it passes them.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use super::{Load, run_errands_of};
use crate::error::Error;
use crate::label::Site;
use crate::save::format::Section;
use crate::save::journal::Journal;
use crate::save::registry::{Beginning, Registry, play};
use crate::save::replay::{Plan, Replay};
use crate::save::running::RunningScript;
use crate::scheduler::place::Loader;
use crate::scheduler::{Cx, Options, Scheduler};
use crate::wait::items::Either;

/// Those that loads have left for the next tick, each with the line of its load.
#[derive(Default)]
struct Owed(RefCell<Vec<(CatchUp, Site)>>);

pub(super) struct CatchUp {
    script: Weak<RunningScript>,
    records: Vec<u8>,
    version: u32,
    size: u64,
    plan: Plan,
}

impl CatchUp {
    pub fn new(script: &Rc<RunningScript>, section: Section<'_>, plan: Plan) -> Self {
        Self {
            script: Rc::downgrade(script),
            records: section.bytes.into(),
            version: section.version,
            size: section.size,
            plan,
        }
    }

    fn run<W: 'static>(self, cx: &mut Cx<'_, W>, script: &RunningScript) -> Result<(), Error> {
        let registry = Registry::of(cx.runtime());
        let section = Section { bytes: &self.records, version: self.version, size: self.size };
        let past = section.read();
        let copy = RunningScript {
            id: script.id,
            name: script.name.clone(),
            code: script.code.clone(),
            argument: script.argument.clone(),
            stack_size: None,
            journal: Journal::default(),
            has_started: Cell::new(true),
            must_catch_up: Cell::new(false),
        };
        let plan = RefCell::new(self.plan);
        let replay = Rc::new(Replay { is_catching_up: true, plan, ..Replay::default() });
        let beginning = Beginning { replay, past, skips: section.skips(), first_turn: None };
        // The second arm wins, and unwinds the first, once that has stopped at its gates.
        match cx.race(|cx| play(cx, &registry.scripts, &copy, Some(&beginning)), |_| ()) {
            Either::Left(result) => result,
            Either::Right(()) => Ok(()),
        }
    }
}

impl<W: 'static> Load<'_, W> {
    pub(super) fn leave_catch_ups(&mut self) {
        if self.catch_ups.is_empty() {
            return;
        }
        let owed = self.view().kernel().extension::<Owed>();
        let owed = &mut *owed.0.borrow_mut();
        owed.retain(|(catch_up, _)| catch_up.script.strong_count() > 0);
        owed.extend(self.catch_ups.drain(..).map(|catch_up| (catch_up, self.site)));
        run_errands_of(self.loader.scheduler());
    }
}

pub(super) fn catch_up<W: 'static>(scheduler: &mut Scheduler<W>, world: &mut W) {
    for (catch_up, site) in scheduler.runtime().kernel().extension::<Owed>().0.take() {
        let Some(script) = catch_up.script.upgrade() else { continue };
        script.must_catch_up.set(false);
        let mut options = Options::new().name(script.name.clone()).spawn_site(site);
        options.stack_size = script.stack_size;
        let launch = scheduler.launch(options).rewindable(true);
        let fiber = launch.with_stack(move |cx| catch_up.run(cx, &script));
        Loader::new(scheduler).start(world, fiber.fiber());
    }
}
