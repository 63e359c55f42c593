//! Replays one script until a plan fits it.
//!
//! ```text
//!  an attempt ── every arm stopped at a gate ──► the records that are left must allow it
//!      ▲   │
//!      │   ├──── a new fork is around a bookmark ──► note which arm has it ──┐
//!      │   └──── a bookmark was missed ──► is it beyond a missing result?    │
//!      │                                      │ yes: refuse      │ no        │
//!      └────────────────────── look less strictly, or give it up ┴───────────┘
//! ```
//!
//! Each round adds to the plan, which is finite. If the attempt that fits leaves a finished part
//! over, a survey looks for that in the sections ahead.

use std::cell::Cell;
use std::rc::Rc;

use super::catch_up::CatchUp;
use super::{Load, refusal};
use crate::error::Error;
use crate::label::Excerpt;
use crate::save::format::{SavedScript, Section};
use crate::save::journal::{Journal, Past};
use crate::save::registry::{Beginning, Source};
use crate::save::replay::{Findings, Plan, settle};
use crate::save::report::LoadReport;
use crate::save::running::{RunningScript, ScriptId};
use crate::save::value::{Bytes, StandIn};
use crate::scheduler::{Handle, Options};

/// How many parts and pauses beyond those of the save a survey looks at. A plain loop may be endless.
const SURVEYED: u64 = 1024;

/// A script whose fibers have all stopped.
struct Attempt {
    script: Rc<RunningScript>,
    fiber: Handle<()>,
    past: Rc<Past>,
}

impl<W: 'static> Load<'_, W> {
    pub(super) fn replay_script(
        &mut self,
        saved: &SavedScript<'_>,
        section: Section<'_>,
        past: Rc<Past>,
    ) -> Result<(), Error> {
        let Some(mut attempt) = self.attempt(saved, section, past)? else {
            self.report.retired.push(saved.name.into());
            return Ok(());
        };
        while self.replay.findings.borrow().needs_new_plan() {
            let findings = self.give_up(attempt);
            if !findings.has_new_holder {
                self.loosen_plan(saved, section, findings)?;
            }
            attempt = self.attempt_again(saved, section)?;
        }

        self.settle(saved, &attempt)?;
        if !self.replay.findings.borrow().report.ignored.is_empty() {
            let report = self.give_up(attempt).report;
            self.survey(saved, section, &report)?;
            attempt = self.attempt_again(saved, section)?;
            self.settle(saved, &attempt)?;
        }
        if attempt.past.records().is_empty() {
            self.shared_past.get_or_insert_with(|| attempt.past.clone());
        } else if let Some(shared) = self.shared_past.take_if(|it| Rc::ptr_eq(it, &attempt.past)) {
            // It needs a past of its own after all.
            self.give_up(attempt);
            shared.clear();
            return self.replay_script(saved, section, section.read());
        }

        let Attempt { script, fiber, .. } = attempt;
        self.keep_gates(&script);
        let findings = &mut *self.replay.findings.borrow_mut();
        let plan = &mut *self.replay.plan.borrow_mut();
        if !findings.report.caught_up.is_empty() && saved.cancelled.is_none() {
            script.must_catch_up.set(true);
            self.catch_ups.push(CatchUp::new(&script, section, plan.clone()));
        }
        // Most scripts have no patch, and leave these as the next one needs them.
        if !plan.is_empty() || !findings.is_empty() {
            *plan = Plan::default();
            let still_open = findings.gone.drain(..).filter(|(token, _)| token.strong_count() > 0);
            findings.report.gone.extend(still_open.map(|(_, part)| part));
            self.report.append(std::mem::take(findings).report);
        }
        self.cancelled.extend(saved.cancelled.map(|rank| (rank, fiber)));
        Ok(())
    }

    /// For an attempt that has missed some bookmarks. Where it stopped for want of a result, the
    /// bookmark may lie further on, so trials with made-up results look for it there.
    fn loosen_plan(
        &mut self,
        saved: &SavedScript<'_>,
        section: Section<'_>,
        Findings { missed, mut missing_results, .. }: Findings,
    ) -> Result<(), Error> {
        missing_results.retain(|goal, _| missed.contains_key(goal));
        for stand_in in [StandIn::Yes, StandIn::No] {
            let Some(first_cause) = missing_results.values().next() else { break };
            self.replay.plan.borrow_mut().stand_in = Some(stand_in);
            let trial = self.attempt_again(saved, section);
            self.replay.plan.borrow_mut().stand_in = None;
            let trial = match trial {
                Ok(trial) => self.give_up(trial),
                Err(limit @ Error::Limit(_)) => return Err(limit),
                Err(_) => return Err(refusal(first_cause)),
            };
            if trial.has_new_holder {
                return Ok(());
            }
            let mut causes = missing_results.iter();
            if let Some((_, cause)) = causes.find(|(goal, _)| !trial.missed.contains_key(goal)) {
                return Err(refusal(cause));
            }
        }
        self.replay.plan.borrow_mut().searches.extend(missed);
        Ok(())
    }

    fn settle(&self, saved: &SavedScript<'_>, attempt: &Attempt) -> Result<(), Error> {
        let report = &mut self.replay.findings.borrow_mut().report;
        settle(&attempt.past, saved.name, report).map_err(refusal)
    }

    /// Refuses the load if a part that `report` has as ignored may have moved to another section.
    #[cold]
    fn survey(
        &mut self,
        saved: &SavedScript<'_>,
        section: Section<'_>,
        report: &LoadReport,
    ) -> Result<(), Error> {
        let stand_in = self.registry.scripts.are_checked().then_some(StandIn::Yes);
        let plan = self.replay.plan.replace(Plan { is_survey: true, stand_in, ..Plan::default() });
        let trial = self.attempt_again(saved, section);
        self.replay.plan.replace(plan);
        let findings = match trial {
            Ok(trial) => self.give_up(trial),
            // It has come to the script's end, or as far as it can.
            Err(_) => self.take_findings(),
        };
        findings.survey.objection(report).map_or(Ok(()), |cause| Err(refusal(cause)))
    }

    fn give_up(&mut self, attempt: Attempt) -> Findings {
        self.loader.discard([attempt.fiber.fiber().key()].into_iter());
        self.take_findings()
    }

    fn take_findings(&mut self) -> Findings {
        self.replay.gates.borrow_mut().clear();
        self.replay.findings.take()
    }

    fn attempt_again(
        &mut self,
        saved: &SavedScript<'_>,
        section: Section<'_>,
    ) -> Result<Attempt, Error> {
        Ok(self.attempt(saved, section, section.read())?.expect("it was not retired before"))
    }

    /// `None` if the script is retired.
    fn attempt(
        &mut self,
        saved: &SavedScript<'_>,
        section: Section<'_>,
        past: Rc<Past>,
    ) -> Result<Option<Attempt>, Error> {
        let bound = self.registry.bind(saved.name, saved.argument, Source::Save);
        let Some((name, code)) = bound.map_err(refusal)? else { return Ok(None) };
        let script = Rc::new(RunningScript {
            id: ScriptId(saved.id),
            name,
            code,
            argument: Bytes::from_slice(saved.argument),
            stack_size: saved.stack_size.map(|size| size.try_into().unwrap_or(usize::MAX)),
            journal: Journal::replaying(past.clone()),
            has_started: Cell::new(false),
            must_catch_up: Cell::new(false),
        });
        let is_survey = self.replay.plan.borrow().is_survey;
        let beginning = Beginning {
            replay: self.replay.clone(),
            past: past.clone(),
            skips: if is_survey { section.size + SURVEYED } else { section.skips() },
            first_turn: saved.start.map(Into::into),
        };

        let mut options = Options::new().phase(saved.home.into()).spawn_site(self.site);
        options.group = self.groups.get(saved.group as usize).map(|(group, _)| group.clone());
        options.stack_size = script.stack_size;
        if saved.carried_clocks.is_some() {
            options = options.carry_time();
        }
        let predecessor = self.predecessors.get(&script.id).map(|(_, old)| old.fiber());
        if let Some(old) = predecessor {
            options.group = Some(old.own_group());
            options.site = Some(old.site());
        }
        let launch = self.loader.scheduler().launch(options);
        let fiber = self.registry.spawn(launch, script.clone(), Some(beginning));
        predecessor.inspect(|old| fiber.fiber().stand_in_for(old.seniority()));
        if let Some(readings) = saved.carried_clocks.filter(|_| !fiber.is_finished()) {
            fiber.fiber().set_readings(readings);
        }
        self.loader.start(self.world, fiber.fiber());

        match fiber.take() {
            None => Ok(Some(Attempt { script, fiber, past })),
            Some(Err(Error::Script(cause))) => Err(refusal(cause)),
            Some(Err(Error::Limit(cause))) => Err(Error::Limit(cause)),
            Some(Err(Error::Panicked(panic))) if self.replay.findings.borrow().has_no_room => {
                Err(Error::Limit(panic.message().into()))
            }
            Some(ending) => {
                let cause = ending.err().unwrap_or(Error::Cancelled);
                Err(refusal(format_args!(
                    "script `{}` did not replay: {cause}",
                    Excerpt(saved.name)
                )))
            }
        }
    }
}
