//! Goes back to a checkpoint.
//!
//! 1. The families that have changed since are discarded, with no world.
//! 2. The clocks and the groups go back.
//! 3. Each of those families that was there then is made again. A script replays up to its gates.
//! 4. The new fibers take the old ones' time, pass their gates, and take the old ones' ranks.
//! 5. The queues are filled as they were.

use std::cell::Cell;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::Rollback;
use super::checkpoint::Checkpoint;
use super::families::{Agenda, Families, Family, Kind, Members, Seniority};
use super::history::{Entry, Undo};
use super::image::{Contents, Image, ScriptImage};
use super::stackless::{Copied, Newcomer, Newcomers};
use crate::error::{Error, catch};
use crate::label::Excerpt;
use crate::save::journal::{Journal, NotedFibers};
use crate::save::registry::{Beginning, Registry};
use crate::save::replay::{Rebuilding, Replay, Stage, settle};
use crate::save::running::RunningScript;
use crate::scheduler::place::{FiberPlace, Loader, NextTurn, Rewind, View};
use crate::scheduler::{FiberRef, Kernel, Scheduler, Waker};

pub(super) fn restore<W: 'static>(
    rollback: &mut Rollback,
    scheduler: &mut Scheduler<W>,
    world: &mut W,
    checkpoint: &Checkpoint,
) -> Result<(), String> {
    let kernel = scheduler.runtime().kernel().clone();
    let view = View::of(&kernel);
    let Rollback { families, history, orphaned } = rollback;
    if !view.is_noting_changes() {
        history.clear();
    }
    let mut undo = history.cut_back_to(checkpoint, scheduler.frame())?;
    let entry = history.newest().expect("it has been found");

    let registry = Registry::of(scheduler.runtime());
    families.look(view, &registry.scripts);
    let loader = Loader::new(scheduler);
    let mut restore =
        Restore { loader, world, kernel: &kernel, registry, families, entry, replays: Vec::new() };
    let mut rewind = Rewind::begin(&kernel);
    restore.discard_changed(&mut undo);
    rewind.go_back_to(&entry.moment, undo.groups);
    let result = restore.rebuild(undo.families);
    restore.follow(&entry.agenda);
    restore.registry.scripts.next_id.set(entry.next_script);
    restore.registry.scripts.reloads.set(entry.reloads);
    kernel.extension::<Newcomers>().next_number.set(entry.next_stackless);
    *orphaned = (rewind.finish(), checkpoint.0.frame);

    // Without one of its scripts, the game is at no checkpoint.
    view.note_changes_until(result.is_ok().then(|| history.last_chance(checkpoint.0.frame)));
    restore.families.next_script = entry.next_script;
    restore.families.note_unsettled(view);
    result
}

struct Restore<'a, W> {
    loader: Loader<'a, W>,
    world: &'a mut W,
    kernel: &'a Kernel,
    registry: Rc<Registry<W>>,
    families: &'a mut Families,
    entry: &'a Entry,
    replays: Vec<(Rc<Replay>, Rc<Rebuilding>)>,
}

impl<W: 'static> Restore<'_, W> {
    /// The end of one family may wake another, which has then changed too.
    fn discard_changed(&mut self, undo: &mut Undo) {
        let view = View::of(self.kernel);
        let families = &mut *self.families;
        families.changed.extend(undo.families.keys());
        // A cancelled fiber with no stack may be in no family any more.
        let mut roots = view.cancelled();
        loop {
            for seniority in std::mem::take(&mut families.changed) {
                let Some(family) = families.all.remove(&seniority) else { continue };
                roots.push(family.root);
                undo.families.entry(seniority).or_insert(family.image);
            }
            if roots.is_empty() {
                return;
            }
            self.loader.discard(roots.drain(..));
            families.changed = view.take_changed_families();
            families.note_unsettled(view);
        }
    }

    fn rebuild(&mut self, images: BTreeMap<Seniority, Option<Rc<Image>>>) -> Result<(), String> {
        let mut result = Ok(());
        let mut rebuilt = Vec::new();
        for (seniority, image) in images.into_iter().filter_map(|(key, it)| Some((key, it?))) {
            let family = match &image.contents {
                Contents::Script(script) => self.replay(seniority, &image, script),
                Contents::Stackless { number, copy } => self.respawn(seniority, *number, &**copy),
            };
            if image.is_restless() {
                self.families.changed.insert(seniority);
            }
            match family {
                Ok(family) => rebuilt.push((seniority, Family { image: Some(image), ..family })),
                Err(cause) => result = result.and(Err(cause)),
            }
        }

        self.restore_regions_and_inboxes();
        self.for_each_place(&rebuilt, |fiber, place| fiber.take_time_of(place));
        self.open_gates();
        self.for_each_place(&rebuilt, |fiber, place| fiber.take_rank_of(place));
        self.sort_lines();
        self.families.all.extend(rebuilt);
        result
    }

    fn respawn(
        &mut self,
        seniority: Seniority,
        number: u64,
        copy: &dyn Copied,
    ) -> Result<Family, String> {
        catch(|| copy.spawn()).map_err(|panic| {
            format!("a `clone` failed, and its fiber has ended: {}", Error::panicked(panic))
        })?;
        let newcomer = self.kernel.extension::<Newcomers>().list.borrow_mut().pop();
        let Newcomer { fiber, original, .. } = newcomer.ok_or(NO_ROOM)?;
        self.kernel.with_fiber(fiber, |fiber| fiber.stand_in_for(seniority)).ok_or(NO_ROOM)?;
        let fibers = Members::new(NotedFibers::from_elem(Some(fiber), 1));
        Ok(Family { root: fiber, kind: Kind::Stackless { number, original }, image: None, fibers })
    }

    fn replay(
        &mut self,
        seniority: Seniority,
        image: &Image,
        saved: &ScriptImage,
    ) -> Result<Family, String> {
        let past = saved.records.section().read();
        let script = Rc::new(RunningScript {
            id: saved.id,
            name: saved.name.clone(),
            code: saved.code.clone(),
            argument: saved.argument.clone(),
            stack_size: saved.options.stack_size,
            journal: Journal::replaying(past.clone()),
            has_started: Cell::new(false),
            must_catch_up: Cell::new(false),
        });
        let rebuilding = Rc::new(Rebuilding::new(image.notes.clone(), self.entry.next_emitter));
        let replay = Rc::new(Replay::default());
        replay.rebuilding.replace(Some(rebuilding.clone()));
        let beginning = Beginning {
            replay: replay.clone(),
            past: past.clone(),
            skips: saved.records.section().skips(),
            first_turn: saved.first_turn,
        };
        let launch = self.loader.scheduler().launch(saved.options.clone());
        let handle = self.registry.spawn(launch, script, Some(beginning));
        handle.fiber().stand_in_for(seniority);
        self.loader.start(self.world, handle.fiber());

        let root = handle.fiber().key();
        let fibers = Members::new(rebuilding.fibers.borrow().clone());
        let mut report = replay.findings.take().report;
        let mut places = image.notes.places();
        let cause = match handle.take() {
            Some(Err(error)) => Some(error.to_string()),
            _ if places.any(|(position, _)| fibers.at(position).is_none()) => {
                Some(ELSEWHERE.into())
            }
            _ => settle(&past, &saved.name, &mut report).err(),
        };
        let has_strayed = !(report.skipped.is_empty() && report.caught_up.is_empty());
        if let Some(cause) = cause.or_else(|| has_strayed.then(|| ELSEWHERE.into())) {
            self.loader.discard([root].into_iter());
            return Err(did_not_replay(saved, &cause));
        }
        self.replays.push((replay, rebuilding));
        Ok(Family { root, kind: Kind::Script(saved.id), image: None, fibers })
    }

    fn restore_regions_and_inboxes(&self) {
        for (replay, rebuilding) in &self.replays {
            let mut restores = replay.before_gates.take();
            restores.sort_by_key(|&(age, _)| Reverse(rebuilding.true_age(age)));
            restores.into_iter().for_each(|(_, restore)| restore(self.kernel));
            for (age, region) in rebuilding.regions.take() {
                rebuilding.notes.region(age).inspect(|copy| region.rewind(copy));
            }
        }
    }

    fn for_each_place(
        &self,
        families: &[(Seniority, Family)],
        visit: impl Fn(FiberRef<'_>, &FiberPlace),
    ) {
        for (_, Family { image, fibers, .. }) in families {
            for (position, place) in image.iter().flat_map(|image| image.notes.places()) {
                fibers
                    .at(position)
                    .and_then(|it| self.kernel.with_fiber(it, |it| visit(it, place)));
            }
        }
    }

    /// In a script's own order. That between scripts is put right afterwards.
    fn open_gates(&mut self) {
        for (replay, rebuilding) in &self.replays {
            let rank =
                |turn: NextTurn| NextTurn { age: rebuilding.true_age(turn.age), ..turn }.rank();
            let mut gates = replay.gates.take();
            gates.sort_by_key(|(turn, _)| turn.map(rank));
            replay.stage.set(Stage::Queueing);
            gates.into_iter().for_each(|(_, fiber)| self.loader.resume(self.world, fiber));
            replay.after_gates.take().into_iter().for_each(|restore| restore(self.kernel));
            replay.stage.set(Stage::Playing);
            replay.rebuilding.take();
        }
    }

    fn sort_lines(&self) {
        let lines = self.replays.iter().flat_map(|(_, rebuilding)| rebuilding.lines.take());
        let rank = &mut |waker: &Waker| self.kernel.waiting_since(waker);
        lines.collect::<BTreeMap<_, _>>().into_values().for_each(|sort| sort(rank));
    }

    fn follow(&self, agenda: &Agenda) {
        let with_fiber = |member, user: &dyn Fn(FiberRef<'_>)| {
            self.families.fiber(member).and_then(|key| self.kernel.with_fiber(key, user));
        };
        for &(member, listing) in &agenda.queued {
            with_fiber(member, &|fiber| fiber.relist(listing));
        }
        for &member in &agenda.cancelled {
            with_fiber(member, &|fiber| fiber.cancel());
        }
    }
}

const NO_ROOM: &str = "there is no room for its fibers; raise `Scheduler::set_fiber_limit`";
const ELSEWHERE: &str = "it came to other parts than before";

fn did_not_replay(script: &ScriptImage, cause: &str) -> String {
    format!(
        "script `{}` (id {}) did not replay, and has ended: {cause}; code between parts must depend \
         only on the script's argument and on what its parts return",
        Excerpt(&script.name),
        script.id.0
    )
}
