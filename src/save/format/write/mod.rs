//! Makes a save.

mod records;

use std::collections::BTreeMap;

use serde::Serialize;

use super::envelope::{Save, VERSION};
use super::items::{self, Header, RecentFrames};
use super::limits::{MAX_BYTES, Totals, too_many_bytes};
use super::read::Section;
use crate::error::Error;
use crate::label::Excerpt;
use crate::save::journal::{Holders, Journal, NotedFibers, Notes};
use crate::save::running::{ById, RunningScript, RunningScripts};
use crate::scheduler::FiberRef;
use crate::scheduler::place::{GroupId, View};
use crate::time::Clock;

/// The groups that scripts are in, and the number of each.
#[derive(Default)]
pub(in crate::save) struct GroupTable<'a> {
    pub groups: Vec<items::Group<'a>>,
    pub numbers: BTreeMap<GroupId, u64>,
}

pub(in crate::save) fn write(
    view: View<'_>,
    scripts: &RunningScripts,
    table: &GroupTable<'_>,
) -> Result<Save, Error> {
    write_scripts(&mut Writer::new(view), &scripts.all(), scripts.next_id.get(), table)
}

/// It leaves out their groups.
pub(in crate::save) fn write_for_reload(
    view: View<'_>,
    scripts: &ById,
) -> Result<(Save, Holders), Error> {
    let mut writer = Writer { holders: Some(Holders::default()), ..Writer::new(view) };
    let save = write_scripts(&mut writer, scripts, 0, &GroupTable::default())?;
    Ok((save, writer.holders.unwrap_or_default()))
}

fn write_scripts(
    writer: &mut Writer<'_>,
    all: &ById,
    next_id: u64,
    table: &GroupTable<'_>,
) -> Result<Save, Error> {
    let view = writer.view;
    let cancelled: BTreeMap<_, _> = view.cancelled().into_iter().zip(0..).collect();
    writer.totals.fibers = all.len() as u64;
    writer.totals.groups = table.groups.len() as u64;
    writer.put(&Header {
        next_id,
        step_position: view.clocks().step_position().map(u64::to_le_bytes),
        groups: writer.totals.groups,
        scripts: writer.totals.fibers,
    });
    let frames = view.clocks().recent_frames();
    writer.put(&RecentFrames(frames.map(|it| [it.real, it.game].map(u64::to_le_bytes))));
    table.groups.iter().for_each(|group| writer.put(group));

    for (script, watch) in all.values() {
        let fiber = watch.fiber();
        // A cancelled group has no number, and its scripts will only unwind.
        let group = table.numbers.get(&fiber.group_id()).copied().unwrap_or(0);
        writer.put_script(script, fiber, group, cancelled.get(&fiber.key()).copied());
        writer.put_section(&script.journal).map_err(|why| {
            Error::Script(format!("cannot save script `{}`{why}", Excerpt(&script.name)))
        })?;
        writer.check().map_err(|why| Error::Limit(format!("cannot save the scripts: {why}")))?;
    }
    Save::seal(std::mem::take(&mut writer.bytes))
}

/// The records of one script, for a checkpoint.
pub(in crate::save) struct Records {
    pub bytes: Vec<u8>,
    size: u64,
}

impl Records {
    pub fn section(&self) -> Section<'_> {
        Section { bytes: &self.bytes, version: VERSION, size: self.size }
    }
}

/// An error begins with a comma.
pub(in crate::save) fn write_records(
    view: View<'_>,
    journal: &Journal,
) -> Result<(Records, Notes, NotedFibers), String> {
    let bytes = Vec::with_capacity(128);
    let notes = Some(Default::default());
    let mut writer = Writer { bytes, notes, ..Writer::new(view) };
    writer.put_section(journal)?;
    writer.check().map_err(|why| format!(", as {why}"))?;
    let Writer { bytes, totals, notes, .. } = writer;
    let (notes, fibers) = notes.unwrap_or_default();
    Ok((Records { bytes, size: totals.records + totals.pauses }, notes, fibers))
}

struct Writer<'a> {
    view: View<'a>,
    bytes: Vec<u8>,
    totals: Totals,
    /// Of the script that is being written.
    must_catch_up: bool,
    /// Only for a checkpoint.
    notes: Option<(Notes, NotedFibers)>,
    /// Only for a reload.
    holders: Option<Holders>,
    /// How many it has begun, which numbers them as the reader does.
    sections: u32,
}

/// Lets postcard append to a vector that it does not own.
struct Append<'a>(&'a mut Vec<u8>);

impl postcard::ser_flavors::Flavor for Append<'_> {
    type Output = ();

    #[inline]
    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.0.push(byte);
        Ok(())
    }

    #[inline]
    fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        self.0.extend_from_slice(bytes);
        Ok(())
    }

    fn finalize(self) -> postcard::Result<()> {
        Ok(())
    }
}

impl<'a> Writer<'a> {
    fn new(view: View<'a>) -> Self {
        Self {
            view,
            bytes: Vec::new(),
            totals: Totals::default(),
            must_catch_up: false,
            notes: None,
            holders: None,
            sections: 0,
        }
    }

    fn check(&self) -> Result<(), String> {
        if self.bytes.len() > MAX_BYTES { Err(too_many_bytes()) } else { self.totals.check() }
    }

    fn put(&mut self, item: &impl Serialize) {
        postcard::serialize_with_flavor(item, Append(&mut self.bytes))
            .expect("a vector takes any item");
    }

    fn put_script(
        &mut self,
        script: &RunningScript,
        fiber: FiberRef<'_>,
        group: u64,
        cancelled: Option<u64>,
    ) {
        self.must_catch_up = script.must_catch_up.get();
        let start = (!script.has_started.get()).then(|| self.view.next_turn(fiber.wait_start()));
        self.put(&items::Script {
            id: script.id.0,
            name: &script.name,
            argument: &script.argument,
            group,
            home: fiber.home().into(),
            stack_size: script.stack_size.map(|size| size as u64),
            carried_clocks: fiber.carries_time().then(|| Clock::ALL.map(|it| fiber.now(it))),
            start: start.flatten().map(Into::into),
            cancelled,
        });
    }
}
