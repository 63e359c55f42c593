//! Takes a checkpoint.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use super::Rollback;
use super::checkpoint::{Checkpoint, Contents, Key, Summaries, Summary, Title};
use super::families::{Agenda, Families, Family, Kind, Members, Seniority};
use super::history::{Entry, Undo};
use super::image::Image;
use super::stackless::Newcomers;
use crate::error::Error;
use crate::label::{Excerpt, Label};
use crate::save::format::Fingerprint;
use crate::save::journal::NotedFibers;
use crate::save::registry::Registry;
use crate::save::running::RunningScripts;
use crate::scheduler::place::{GroupId, View};
use crate::scheduler::{Group, Scheduler};
use crate::time::Clock;

/// `None` for a family that has ended.
type NewImage = Option<(Image, NotedFibers)>;

#[track_caller]
pub(super) fn take<W: 'static>(
    rollback: &mut Rollback,
    scheduler: &Scheduler<W>,
) -> Result<Checkpoint, String> {
    let view = View::of(scheduler.runtime().kernel());
    let scripts = &Registry::of(scheduler.runtime()).scripts;
    let frame = scheduler.frame();
    let mut groups = changed_groups(view)?;
    report_orphans(rollback, view, frame);
    let Rollback { families, history, .. } = rollback;
    families.look(view, scripts);
    let images = new_images(families, view, scripts)?;

    // Nothing fails from here on.
    if !view.is_noting_changes() {
        history.clear();
    }
    let newest = history.newest();
    let is_first = newest.is_none();
    let mut summaries = newest.map(|it| it.checkpoint.0.summaries.clone()).unwrap_or_default();
    let mut undo = Undo::default();
    families.changed.clear();
    for (seniority, new) in images {
        let summary = new.as_ref().map(|(image, _)| image.summary.clone());
        summaries.set(Key::Family(seniority), summary);
        new.iter().for_each(|(image, _)| count_occupants(image, 1, view, &mut groups));
        let is_there = new.is_some();
        let old = replace_image(families, seniority, new);
        old.iter()
            .filter(|_| !is_first)
            .for_each(|image| count_occupants(image, -1, view, &mut groups));
        if is_there || old.is_some() {
            undo.families.insert(seniority, old);
        }
    }
    summarise_groups(groups, view, &mut summaries);
    undo.groups = view.note_changes_until(Some(history.last_chance(frame)));
    families.note_unsettled(view);

    let agenda = families.agenda(view);
    let next_script = scripts.next_id.get();
    let next_stackless = view.kernel().extension::<Newcomers>().next_number.get();
    let general = [
        ("the clocks", clocks_fingerprint(view)),
        (
            "how many have been started",
            Fingerprint::default().numbers([next_script, next_stackless]).finish(),
        ),
        ("the order of turns", order_fingerprint(&agenda, families)),
    ];
    let (scheduler, number) = history.new_name();
    let checkpoint =
        Checkpoint(Arc::new(Contents { scheduler, number, frame, general, summaries }));
    history.add(Entry {
        checkpoint: checkpoint.clone(),
        moment: view.moment(),
        next_script,
        next_stackless,
        next_emitter: crate::emitter::next_emitter_id(),
        reloads: scripts.reloads.get(),
        agenda,
        undo,
    });
    Ok(checkpoint)
}

fn new_images(
    families: &Families,
    view: View<'_>,
    scripts: &RunningScripts,
) -> Result<Vec<(Seniority, NewImage)>, String> {
    let changed = families.changed.iter().filter_map(|it| families.all.get_key_value(it));
    changed.map(|(&seniority, family)| Ok((seniority, new_image(family, view, scripts)?))).collect()
}

fn new_image(
    family: &Family,
    view: View<'_>,
    scripts: &RunningScripts,
) -> Result<NewImage, String> {
    let image = view.kernel().with_fiber(family.root, |fiber| match &family.kind {
        Kind::Script(id) => {
            let script = scripts.all().get(id)?.0.clone();
            Some(Image::of_script(view, &script, fiber))
        }
        // It has no cleanup, so nothing is left for it to do.
        Kind::Stackless { .. } if fiber.is_cancelled() => None,
        Kind::Stackless { number, original } => {
            Some(Ok(Image::of_stackless(*number, original.copy()?, fiber)))
        }
    });
    image.flatten().transpose()
}

/// Gives the old one.
fn replace_image(
    families: &mut Families,
    seniority: Seniority,
    new: NewImage,
) -> Option<Rc<Image>> {
    let Some((image, fibers)) = new else { return families.all.remove(&seniority)?.image };
    if image.is_restless() {
        families.changed.insert(seniority);
    }
    let family = families.all.get_mut(&seniority)?;
    family.fibers = Members::new(fibers);
    family.image.replace(Rc::new(image))
}

/// The groups to look at, each with how many more fibers are in it or below it than were.
type Groups = BTreeMap<GroupId, (Group, isize)>;

fn changed_groups(view: View<'_>) -> Result<Groups, String> {
    let mut groups = Groups::new();
    view.for_each_changed_group(|group| {
        _ = groups.insert(view.group_id(group), (group.clone(), 0))
    });
    let Some((group, _)) = groups.values().find(|(group, _)| group.take_stray_pause()) else {
        return Ok(groups);
    };
    Err(format!(
        "a pause of group `{}` began in a tick and ended between ticks, as one does that copies of \
         the world share, and so it ends in another frame for each player; hold it in a script, \
         with `Script::with_pause`",
        Excerpt(group.name())
    ))
}

fn count_occupants(image: &Image, change: isize, view: View<'_>, groups: &mut Groups) {
    for (_, place) in image.notes.places() {
        for group in place.group.lineage() {
            groups.entry(view.group_id(group)).or_insert_with(|| (group.clone(), 0)).1 += change;
        }
    }
}

/// A group counts only while a fiber is in it, since copies of the world keep others alive for
/// different times.
fn summarise_groups(groups: Groups, view: View<'_>, summaries: &mut Summaries) {
    for (id, (group, change)) in groups.into_iter().filter(|(_, it)| !it.0.is_hidden()) {
        let old = summaries.get(Key::Group(id));
        let occupants = old.map_or(0, |old| old.occupants).strict_add_signed(change);
        let summary = (occupants > 0).then(|| {
            let own = Fingerprint::default().numbers(view.group_fingerprint(id)).finish();
            let mut summary =
                Summary::new(Title::Group(group.name().into()), vec![(String::new(), own)]);
            summary.occupants = occupants;
            Arc::new(summary)
        });
        summaries.set(Key::Group(id), summary);
    }
}

fn clocks_fingerprint(view: View<'_>) -> u64 {
    let clocks = view.clocks();
    let readings = Clock::ALL.map(|clock| clocks.now(clock));
    let all = Fingerprint::default().numbers(readings).numbers(clocks.step_position());
    all.number(clocks.scale().to_bits()).finish()
}

fn order_fingerprint(agenda: &Agenda, families: &Families) -> u64 {
    let members = agenda.queued.iter().map(|&(member, _)| member).chain(agenda.cancelled.clone());
    Fingerprint::default().numbers(members.filter_map(|it| families.number(it))).finish()
}

/// The game has until its first tick after a restore to take its pauses again.
#[track_caller]
fn report_orphans(rollback: &mut Rollback, view: View<'_>, frame: u64) {
    let (groups, restored_in) = &mut rollback.orphaned;
    if frame == *restored_in {
        return;
    }
    let label = Label { name: Some("rollback".into()), site: std::panic::Location::caller() };
    for group in groups.drain(..).filter(Group::has_orphaned_pause) {
        let error = Error::Script(format!(
            "group `{}` is paused again after a restore, and nothing can end that, since the \
             game had dropped the `Pause`; take it again when you put the world back, or hold it \
             in a script, with `Script::with_pause`",
            Excerpt(group.name())
        ));
        view.report(label.clone(), &group, error);
    }
}
