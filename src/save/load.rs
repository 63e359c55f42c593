//! Loads a save, whole or not at all.
//!
//! 1. The save is parsed, and each script is found and given its argument.
//! 2. Each replays up to its gates. The old scripts are still there, and nothing has been done.
//!    If one cannot, the new fibers are discarded.
//! 3. The old scripts are discarded.
//! 4. The gates open in the saved order.

use std::cell::Cell;
use std::panic::Location;

use super::envelope::Save;
use super::format;
use super::groups::Census;
use super::journal::Journal;
use super::parse::{Parsed, parse};
use super::registry::{Body, Registry};
use super::roster::{Live, ScriptId, Sheet, Stage};
use crate::error::Error;
use crate::flow::ARM_REFUSED;
use crate::label::{Excerpt, Site};
use crate::scheduler::place::Survey;
use crate::scheduler::{Group, Handle, Loader, Options, Scheduler};

fn refusal(cause: impl std::fmt::Display) -> Error {
    Error::Script(format!("cannot load the save: {cause}"))
}

#[track_caller]
pub(super) fn load<W: 'static>(
    scheduler: &mut Scheduler<W>,
    world: &mut W,
    save: &Save,
) -> Result<(), Error> {
    let Parsed { header, groups, scripts } = save.open().and_then(parse).map_err(refusal)?;
    let registry = Registry::of(scheduler.runtime());
    let bind = |(saved, journal)| Arrival::new(registry, saved, journal);
    let arrivals: Vec<_> =
        scripts.into_iter().map(bind).collect::<Result<_, _>>().map_err(refusal)?;
    let survey = Survey::of(scheduler.runtime().kernel());
    let groups = match groups.is_empty() {
        true => Vec::new(),
        false => Census::take(survey).resolve(scheduler.root(), &groups),
    };

    let (roster, mut loader) = (registry.roster.clone(), Loader::new(scheduler));
    let keys = |live: Live| live.into_values().map(|(_, fiber)| fiber.fiber().key());
    let (old, site) = (roster.replace_live(Live::new()), Location::caller());
    let old_next_id = roster.next_id();
    roster.set_next_id(header.next_id);
    roster.set_stage(Stage::Replaying);
    let mut cancelled = Vec::new();
    let replayed = arrivals.into_iter().try_for_each(|arrival| {
        let rank = arrival.saved.cancelled;
        let script = arrival.replay(&mut loader, world, &groups, site)?;
        cancelled.extend(rank.map(|rank| (rank, script)));
        Ok(())
    });
    let gates = roster.take_gates();
    match replayed {
        Err(_) => {
            loader.discard(keys(roster.replace_live(old)));
            roster.set_next_id(old_next_id);
        }
        Ok(()) => {
            loader.discard(keys(old));
            let clocks = Survey::of(loader.scheduler().runtime().kernel()).clocks();
            clocks.set_step_position(header.step_position.map(u64::from_le_bytes));
            roster.set_stage(Stage::Placing);
            gates.for_each(|fiber| loader.resume(world, fiber));
            cancelled.sort_by_key(|&(rank, _)| rank);
            cancelled.iter().for_each(|(_, script)| script.cancel());
        }
    }
    roster.set_stage(Stage::Playing);
    replayed
}

/// A script that has been found, and has no fiber yet.
struct Arrival<'a, W> {
    saved: format::Script<'a>,
    sheet: Sheet,
    body: Body<W>,
}

impl<'a, W: 'static> Arrival<'a, W> {
    fn new(
        registry: &Registry<W>,
        saved: format::Script<'a>,
        journal: Journal,
    ) -> Result<Self, String> {
        let (name, body) = registry.bind(saved.name, saved.argument)?;
        let sheet = Sheet {
            id: ScriptId(saved.id),
            name,
            argument: saved.argument.into(),
            stack_size: saved.stack_size.map(|size| size.try_into().unwrap_or(usize::MAX)),
            journal,
            has_started: Cell::new(false),
        };
        Ok(Self { saved, sheet, body })
    }

    fn replay(
        self,
        loader: &mut Loader<'_, W>,
        world: &mut W,
        groups: &[Group],
        site: Site,
    ) -> Result<Handle<()>, Error> {
        let Self { saved, sheet, body } = self;
        let mut options = Options::new().phase(saved.home.into()).spawn_site(site);
        (options.group, options.stack_size) =
            (groups.get(saved.group as usize).cloned(), sheet.stack_size);
        let options = if saved.carried_clocks.is_some() { options.carry_time() } else { options };
        let (scheduler, start) = (loader.scheduler(), saved.start.map(Into::into));
        let script =
            Registry::of(scheduler.runtime()).spawn(scheduler.launch(options), sheet, body, start);
        if let Some(readings) = saved.carried_clocks.filter(|_| !script.is_finished()) {
            script.fiber().set_readings(readings);
        }
        loader.resume(world, script.fiber().key());
        match script.take() {
            None => Ok(script),
            Some(Err(Error::Script(cause))) => Err(refusal(cause)),
            Some(Err(Error::Limit(cause))) => Err(Error::Limit(refusal(cause).to_string())),
            Some(Err(Error::Panicked(panic))) if panic.message().starts_with(ARM_REFUSED) => {
                Err(Error::Limit(refusal(panic.message()).to_string()))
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
