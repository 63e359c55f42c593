//! Loads a save, whole or not at all.
//!
//! 1. Each script is read, and replays up to its gates. The old scripts are still there, and
//!    nothing has been done. If one cannot, the new fibers are discarded.
//! 2. The old scripts are discarded.
//! 3. The gates open in the saved order.

use std::cell::Cell;
use std::panic::Location;

use super::envelope::Save;
use super::format;
use super::groups::Census;
use super::journal::Journal;
use super::parse::Parser;
use super::registry::Registry;
use super::roster::{Live, ScriptId, Sheet, Stage};
use super::value::Bytes;
use crate::error::Error;
use crate::flow::join::ARM_REFUSED;
use crate::label::{Excerpt, Site};
use crate::scheduler::place::{Loader, Survey};
use crate::scheduler::{Group, Handle, Options, Scheduler};

fn refusal(cause: impl std::fmt::Display) -> Error {
    Error::Script(format!("cannot load the save: {cause}"))
}

#[track_caller]
pub(super) fn load<W: 'static>(
    scheduler: &mut Scheduler<W>,
    world: &mut W,
    save: &Save,
) -> Result<(), Error> {
    let mut parser = save.open().and_then(Parser::new).map_err(refusal)?;
    let registry = Registry::of(scheduler.runtime());
    let survey = Survey::of(scheduler.runtime().kernel());
    let groups = match parser.groups.is_empty() {
        true => Vec::new(),
        false => Census::take(survey).resolve(scheduler.root(), &parser.groups),
    };

    let (roster, mut loader) = (registry.roster.clone(), Loader::new(scheduler));
    let keys = |live: Live| live.into_values().map(|(_, fiber)| fiber.fiber().key());
    let (old, site) = (roster.replace_live(Live::new()), Location::caller());
    let old_next_id = roster.next_id();
    roster.set_next_id(parser.header.next_id);
    roster.set_stage(Stage::Replaying);
    let mut cancelled = Vec::new();
    let replayed = std::iter::from_fn(|| parser.next_script().transpose()).try_for_each(|read| {
        let (saved, journal) = read.map_err(refusal)?;
        let script = replay(&mut loader, world, &saved, journal, &groups, site)?;
        cancelled.extend(saved.cancelled.map(|rank| (rank, script)));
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
            clocks.set_step_position(parser.header.step_position.map(u64::from_le_bytes));
            roster.set_stage(Stage::Placing);
            loader.resume_all(world, &gates);
            cancelled.sort_by_key(|&(rank, _)| rank);
            cancelled.iter().for_each(|(_, script)| script.cancel());
        }
    }
    roster.set_stage(Stage::Playing);
    replayed
}

fn replay<W: 'static>(
    loader: &mut Loader<'_, W>,
    world: &mut W,
    saved: &format::Script<'_>,
    journal: Journal,
    groups: &[Group],
    site: Site,
) -> Result<Handle<()>, Error> {
    let registry = Registry::of(loader.scheduler().runtime());
    let (name, body) = registry.bind(saved.name, saved.argument).map_err(refusal)?;
    let sheet = Sheet {
        id: ScriptId(saved.id),
        name,
        argument: Bytes::from_slice(saved.argument),
        stack_size: saved.stack_size.map(|size| size.try_into().unwrap_or(usize::MAX)),
        journal,
        has_started: Cell::new(false),
    };
    let mut options = Options::new().phase(saved.home.into()).spawn_site(site);
    (options.group, options.stack_size) =
        (groups.get(saved.group as usize).cloned(), sheet.stack_size);
    let options = if saved.carried_clocks.is_some() { options.carry_time() } else { options };
    let (scheduler, start) = (loader.scheduler(), saved.start.map(Into::into));
    let script = registry.spawn(scheduler.launch(options), sheet, body, start);
    if let Some(readings) = saved.carried_clocks.filter(|_| !script.is_finished()) {
        script.fiber().set_readings(readings);
    }
    loader.start(world, script.fiber());
    match script.take() {
        None => Ok(script),
        Some(Err(Error::Script(cause))) => Err(refusal(cause)),
        Some(Err(Error::Limit(cause))) => Err(Error::Limit(refusal(cause).to_string())),
        Some(Err(Error::Panicked(panic))) if panic.message().starts_with(ARM_REFUSED) => {
            Err(Error::Limit(refusal(panic.message()).to_string()))
        }
        Some(ending) => {
            let cause = ending.err().unwrap_or(Error::Cancelled);
            Err(refusal(format_args!("script `{}` did not replay: {cause}", Excerpt(saved.name))))
        }
    }
}
