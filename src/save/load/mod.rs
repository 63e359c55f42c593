//! Loads a save, whole or not at all.
//!
//! 1. Each script is read, and replays up to its gates (`attempts`). The old scripts are still
//!    there, and nothing has been done. If one does not fit, the new fibers are discarded.
//! 2. The old scripts are discarded.
//! 3. The gates open in the saved order (`gates`).
//! 4. In the next tick, the parts that ask to catch up do so (`catch_up`, `errands`).
//!
//! A reload is a load of a save that has just been made (`reload`).

mod attempts;
mod catch_up;
mod errands;
mod gates;
mod reload;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::panic::Location;
use std::rc::Rc;

use catch_up::CatchUp;
pub(super) use errands::run_errands_of;
use gates::Gate;
pub(super) use reload::reload;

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
    Error::Script(cause.to_string())
}

/// Puts what could not be done before the cause.
fn cannot(action: &str, cause: Error) -> Error {
    let text = format!("cannot {action}: {cause}");
    if matches!(cause, Error::Limit(_)) { Error::Limit(text) } else { Error::Script(text) }
}

fn cannot_load(cause: Error) -> Error {
    cannot("load the save", cause)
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
    /// In a reload, the runs that are being replaced.
    predecessors: ById,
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
    let save =
        super::format::with_mapped_references(save, map).map_err(refusal).map_err(cannot_load)?;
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
    let mut reader = Reader::new(save).map_err(refusal).map_err(cannot_load)?;
    let scripts = Registry::of(scheduler.runtime()).scripts.clone();
    let view = View::of(scheduler.runtime().kernel());
    let mut groups = Vec::new();
    if !reader.groups.is_empty() {
        let all = AllGroups::new(view, &scripts.all());
        groups = all.resolve(view, scheduler.root(), &reader.groups, |it, outer| {
            by_owner(world, it, outer)
        });
    }

    let mut load = Load { groups, ..Load::new(scheduler, world) };
    let old_scripts = load.replay_or_undo(&mut reader).map_err(cannot_load)?;
    // This is another game, so no checkpoint leads back from it.
    load.view().note_changes_until(None);
    scripts.reloads.set(load.registry.reloads.get());
    scripts.next_id.set(reader.header.next_id);
    load.loader.discard(fibers_of(old_scripts));
    load.restore_clocks(&reader);
    load.restore_groups(&reader);
    load.restore_regions_and_inboxes();
    load.go_on();
    Ok(load.report)
}

fn fibers_of(scripts: ById) -> impl Iterator<Item = FiberKey> {
    scripts.into_values().map(|(_, fiber)| fiber.fiber().key())
}

impl<'a, W: 'static> Load<'a, W> {
    #[track_caller]
    fn new(scheduler: &'a mut Scheduler<W>, world: &'a mut W) -> Self {
        Self {
            registry: Registry::of(scheduler.runtime()),
            loader: Loader::new(scheduler),
            world,
            replay: Rc::default(),
            site: Location::caller(),
            groups: Vec::new(),
            predecessors: ById::new(),
            cancelled: Vec::new(),
            shared_past: None,
            gates: Vec::new(),
            catch_ups: Vec::new(),
            report: LoadReport::default(),
        }
    }

    fn view(&self) -> View<'_> {
        View::of(self.loader.scheduler().runtime().kernel())
    }

    /// Lists the new scripts in place of the old, and gives those. Nothing can go wrong after this.
    fn replay_or_undo(&mut self, reader: &mut Reader<'_>) -> Result<ById, Error> {
        let scripts = self.registry.scripts.clone();
        let old_scripts = scripts.replace_all(ById::new());
        self.gates.reserve_exact(reader.header.scripts as usize);
        if let Err(refusal) = self.replay_all(reader) {
            self.loader.discard(fibers_of(scripts.replace_all(old_scripts)));
            return Err(refusal);
        }
        Ok(old_scripts)
    }

    fn replay_all(&mut self, reader: &mut Reader<'_>) -> Result<(), Error> {
        while let Some(next) = reader.next_script(self.shared_past.as_ref()).map_err(refusal)? {
            let (script, section, past) = next;
            self.replay_script(&script, section, past)?;
        }
        self.shared_past.take().inspect(|past| past.clear());
        Ok(())
    }

    fn restore_clocks(&self, reader: &Reader<'_>) {
        let clocks = self.view().clocks();
        clocks.set_step_position(reader.header.step_position.map(u64::from_le_bytes));
        reader.recent_frames.inspect(|&frames| clocks.set_recent_frames(frames));
    }

    /// The old scripts must be gone.
    fn restore_regions_and_inboxes(&self) {
        let mut restores = self.replay.before_gates.take();
        restores.sort_by_key(|&(age, _)| Reverse(age));
        let kernel = self.view().kernel();
        restores.into_iter().for_each(|(_, restore)| restore(kernel));
    }

    fn go_on(&mut self) {
        self.open_gates();
        let kernel = self.view().kernel();
        self.replay.after_gates.take().into_iter().for_each(|restore| restore(kernel));

        self.cancelled.sort_by_key(|&(rank, _)| rank);
        self.cancelled.iter().for_each(|(_, script)| script.cancel());
        self.replay.stage.set(Stage::Playing);
        self.leave_catch_ups();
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
