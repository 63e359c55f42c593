//! Runs the parts that ask to catch up.
//!
//! Such a part's closure borrows the script's locals, so it cannot be kept for the first tick. And
//! the script cannot wait for that tick, since it must be at its bookmark, listening for events,
//! when the load returns. So in that tick another fiber replays the script once more, by the same
//! plan, and calls those closures as it passes them.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use super::Load;
use crate::error::Error;
use crate::save::format::Section;
use crate::save::journal::Journal;
use crate::save::registry::{Beginning, Registry, Source, play};
use crate::save::replay::{Plan, Replay};
use crate::save::running::RunningScript;
use crate::scheduler::place::{Queued, suspend_as};
use crate::scheduler::{Cx, Options, Phase, Reason};
use crate::wait::items::Either;

pub(super) struct CatchUp {
    script: Weak<RunningScript>,
    stack_size: Option<usize>,
    home: Phase,
    records: Vec<u8>,
    version: u32,
    size: u64,
    plan: Plan,
}

impl CatchUp {
    pub fn new(script: &Rc<RunningScript>, home: Phase, section: Section<'_>, plan: Plan) -> Self {
        Self {
            script: Rc::downgrade(script),
            stack_size: script.stack_size,
            home,
            records: section.bytes.into(),
            version: section.version,
            size: section.size,
            plan,
        }
    }

    fn run<W: 'static>(&self, cx: &mut Cx<'_, W>) -> Result<(), Error> {
        let registry = Registry::of(cx.runtime());
        let Some(script) = self.script.upgrade() else { return Ok(()) };
        if !script.must_catch_up.replace(false) {
            return Ok(());
        }
        let bound = registry.bind(&script.name, &script.argument, Source::Save);
        let Some((name, body)) = bound.map_err(Error::Script)? else { return Ok(()) };
        cx.set_name(name.clone());

        let section = Section { bytes: &self.records, version: self.version, size: self.size };
        let past = section.read();
        let copy = RunningScript {
            id: script.id,
            name,
            argument: script.argument.clone(),
            stack_size: None,
            journal: Journal::default(),
            has_started: Cell::new(true),
            must_catch_up: Cell::new(false),
        };
        let plan = RefCell::new(self.plan.clone());
        let replay = Rc::new(Replay { is_catching_up: true, plan, ..Replay::default() });
        let beginning = Beginning { replay, past, skips: section.skips(), first_turn: None };
        // The second arm wins, and unwinds the first, once that has stopped at its gates.
        match cx.race(|cx| play(cx, &registry.scripts, &copy, &body, Some(&beginning)), |_| ()) {
            Either::Left(result) => result,
            Either::Right(()) => Ok(()),
        }
    }
}

impl<W: 'static> Load<'_, W> {
    /// Queues a fiber for it, ahead of every script.
    pub(super) fn queue_catch_up(&mut self, catch_up: CatchUp) {
        let catch_up = Rc::new(catch_up);
        // The first tick may have no fixed step.
        let fixed = Some(Phase::Fixed).filter(|&phase| phase == catch_up.home);
        for phase in fixed.into_iter().chain([Phase::Update]) {
            let catch_up = catch_up.clone();
            let mut options = Options::new().name("catching up").phase(phase).spawn_site(self.site);
            options.stack_size = catch_up.stack_size;
            let fiber =
                self.loader.scheduler().launch(options).rewindable(true).with_stack(move |cx| {
                    suspend_as(&mut cx.current, Queued::NextFrame(phase), Reason::Frame);
                    catch_up.run(cx)
                });
            self.loader.start(self.world, fiber.fiber());
        }
    }
}
