//! Loads a save, whole or not at all.
//!
//! 1. Each script is read, and replays up to its gates (`attempts`). The old scripts are still
//!    there, and nothing has been done. If one does not fit, the new fibers are discarded.
//! 2. The old scripts are discarded.
//! 3. The gates open in the saved order (`gates`).
//! 4. In the next tick, the parts that ask to catch up do so (`catch_up`).

mod attempts;
mod catch_up;
mod gates;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::panic::Location;
use std::rc::Rc;

use catch_up::CatchUp;
use gates::Gate;

use super::format::{Reader, Save};
use super::groups::AllGroups;
use super::journal::Past;
use super::registry::Registry;
use super::replay::{Replay, Stage};
use super::report::LoadReport;
use super::running::ById;
use crate::error::Error;
use crate::label::Site;
use crate::scheduler::place::{GroupId, Loader, View};
use crate::scheduler::{FiberKey, Group, Handle, Scheduler};

fn refusal(cause: impl std::fmt::Display) -> Error {
    Error::Script(format!("cannot load the save: {cause}"))
}

/// A load that is under way.
struct Load<'a, W> {
    loader: Loader<'a, W>,
    world: &'a mut W,
    registry: Rc<Registry<W>>,
    replay: Rc<Replay>,
    site: Site,
    /// By their numbers in the save, each with its id if it is the game's.
    groups: Vec<(Group, Option<GroupId>)>,
    /// The scripts that had been cancelled, with their ranks.
    cancelled: Vec<(u64, Handle<()>)>,
    /// Scripts that leave no record over share one past, which each fills in turn. No fiber looks
    /// at it between its gate and the end of the load, and by then it is empty again.
    shared_past: Option<Rc<Past>>,
    gates: Vec<Gate>,
    catch_ups: Vec<CatchUp>,
    report: LoadReport,
}

/// Loads into a world in which things have new ids. `group_of` gives the group of the thing with
/// an id, inside another group. If the thing is gone, its scripts are cancelled.
#[cfg(feature = "bevy_0_20")]
pub(crate) fn load_mapped<W: 'static>(
    scheduler: &mut Scheduler<W>,
    world: &mut W,
    save: &Save,
    map: &mut dyn FnMut(u64) -> u64,
    group_of: fn(&mut W, u64, &Group) -> Option<Group>,
) -> Result<LoadReport, Error> {
    let save = super::format::with_mapped_references(save, map).map_err(refusal)?;
    let mut ownerless = Vec::new();
    let by_owner = |world: &mut W, owner, outer: &Group| {
        let stand_in = || ownerless.push_mut(outer.child("gone")).clone();
        Some(group_of(world, map(owner), outer).unwrap_or_else(stand_in))
    };
    let loaded = load(scheduler, world, &save, by_owner);
    ownerless.iter().for_each(Group::cancel);
    loaded
}

/// A saved group that had an owner is found by `by_owner`, or else by its name as any other.
#[track_caller]
pub(super) fn load<W: 'static>(
    scheduler: &mut Scheduler<W>,
    world: &mut W,
    save: &Save,
    mut by_owner: impl FnMut(&mut W, u64, &Group) -> Option<Group>,
) -> Result<LoadReport, Error> {
    let mut reader = Reader::new(save).map_err(refusal)?;
    let registry = Registry::of(scheduler.runtime());
    let scripts = registry.scripts.clone();
    let view = View::of(scheduler.runtime().kernel());
    let mut groups = Vec::new();
    if !reader.groups.is_empty() {
        let all = AllGroups::new(view, &scripts.all());
        groups = all.resolve(view, scheduler.root(), &reader.groups, |it, outer| {
            by_owner(world, it, outer)
        });
    }

    let old_scripts = scripts.replace_all(ById::new());
    let mut load = Load {
        loader: Loader::new(scheduler),
        world,
        registry,
        replay: Rc::default(),
        site: Location::caller(),
        groups,
        cancelled: Vec::new(),
        shared_past: None,
        gates: Vec::with_capacity(reader.header.scripts as usize),
        catch_ups: Vec::new(),
        report: LoadReport::default(),
    };
    if let Err(refusal) = load.replay_all(&mut reader) {
        load.loader.discard(fibers_of(scripts.replace_all(old_scripts)));
        return Err(refusal);
    }
    super::rollback::forget_checkpoints(load.loader.scheduler().runtime().kernel());
    scripts.next_id.set(reader.header.next_id);
    load.loader.discard(fibers_of(old_scripts));
    Ok(load.commit(&reader))
}

fn fibers_of(scripts: ById) -> impl Iterator<Item = FiberKey> {
    scripts.into_values().map(|(_, fiber)| fiber.fiber().key())
}

impl<W: 'static> Load<'_, W> {
    fn view(&self) -> View<'_> {
        View::of(self.loader.scheduler().runtime().kernel())
    }

    fn replay_all(&mut self, reader: &mut Reader<'_>) -> Result<(), Error> {
        while let Some(next) = reader.next_script(self.shared_past.as_ref()).map_err(refusal)? {
            let (script, section, past) = next;
            self.replay_script(&script, section, past)?;
        }
        self.shared_past.take().inspect(|past| past.clear());
        Ok(())
    }

    /// Nothing can go wrong from here on.
    fn commit(mut self, reader: &Reader<'_>) -> LoadReport {
        let clocks = self.view().clocks();
        clocks.set_step_position(reader.header.step_position.map(u64::from_le_bytes));
        reader.recent_frames.inspect(|&frames| clocks.set_recent_frames(frames));
        self.restore_groups(reader);

        let kernel = self.loader.scheduler().runtime().kernel().clone();
        let mut restores = self.replay.before_gates.take();
        restores.sort_by_key(|&(age, _)| Reverse(age));
        restores.into_iter().for_each(|(_, restore)| restore(&kernel));

        for catch_up in std::mem::take(&mut self.catch_ups) {
            self.queue_catch_up(catch_up);
        }

        self.open_gates();
        self.replay.after_gates.take().into_iter().for_each(|restore| restore(&kernel));

        self.cancelled.sort_by_key(|&(rank, _)| rank);
        self.cancelled.iter().for_each(|(_, script)| script.cancel());
        self.replay.stage.set(Stage::Playing);
        self.report
    }

    fn restore_groups(&mut self, reader: &Reader<'_>) {
        let ids = std::mem::take(&mut self.groups).into_iter().skip(1).map(|(_, id)| id);
        let own: BTreeMap<_, _> =
            ids.zip(&reader.groups).filter_map(|(id, saved)| Some((id?, saved))).collect();
        if !own.is_empty() {
            AllGroups::new(self.view(), &self.registry.scripts.all()).restore_orphans(&own);
        }
    }
}
