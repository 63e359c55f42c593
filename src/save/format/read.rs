//! Reads the inside of a save, and trusts none of it.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde::Deserialize;

use super::envelope::{DAMAGED, Save};
use super::items::{self, Header, Item, RecentFrames, Wait};
use super::limits::{MAX_DEPTH, Totals};
use crate::save::journal::{
    Activity, Arm, Fork, ForkKind, NO_ARM, Passed, Past, PastBuilder, Pause, PauseKind, SavedPart,
    Suspension, Unheard, nameless,
};
use crate::save::running::ScriptId;
use crate::save::value::{Bytes, unit};
use crate::skip::{SavedMode, SavedRegion, SavedScene};
use crate::time::FrameLength;

/// A save whose scripts are read one at a time.
pub(in crate::save) struct Reader<'a> {
    pub header: Header,
    pub recent_frames: Option<[FrameLength; 2]>,
    pub groups: Vec<items::Group<'a>>,
    input: Input<'a>,
    scripts_left: u64,
    last_id: Option<u64>,
}

/// The records of a script, which have been found sound. Each replay uses a past up, so it can
/// make another.
#[derive(Clone, Copy)]
pub(in crate::save) struct Section<'a> {
    pub bytes: &'a [u8],
    pub version: u32,
    /// How many records and finished pauses it has.
    pub size: u64,
}

impl Section<'_> {
    /// How many parts and pauses its replay may skip.
    pub fn skips(&self) -> u64 {
        (1 << 16) + 4 * self.size
    }

    pub fn read(&self) -> Rc<Past> {
        Input::new(self.bytes, self.version).section(0).expect("it has been read before")
    }
}

/// The name of the part that waits for a script.
pub(in crate::save) fn script_wait_name(id: ScriptId) -> String {
    format!("(script {})", id.0)
}

impl<'a> Reader<'a> {
    pub fn new(save: &'a Save) -> Result<Self, String> {
        let (version, bytes) = save.open()?;
        let mut input = Input::new(bytes, version);
        let header: Header = input.next()?;
        require(header.next_id < ScriptId::END)?;
        input.totals.fibers = header.scripts;
        input.totals.groups = header.groups;
        input.totals.check()?;

        let recent_frames: Option<RecentFrames> =
            (version > 1).then(|| input.next()).transpose()?;
        let length = |[real, game]: [[u8; 8]; 2]| FrameLength {
            real: u64::from_le_bytes(real),
            game: u64::from_le_bytes(game),
        };
        let recent_frames = recent_frames.map(|frames| frames.0.map(length));

        let mut groups = Vec::new();
        for number in 0..header.groups {
            let group: items::Group<'_> = input.next()?;
            require(group.parent <= number && group.scale.is_finite() && group.scale >= 0.0)?;
            groups.push(group);
        }
        Ok(Self {
            scripts_left: header.scripts,
            header,
            recent_frames,
            groups,
            input,
            last_id: None,
        })
    }

    /// The script's records go into `spare`, if there is one.
    pub fn next_script(
        &mut self,
        spare: Option<&Rc<Past>>,
    ) -> Result<Option<(items::Script<'a>, Section<'a>, Rc<Past>)>, String> {
        let input = &mut self.input;
        let Some(scripts_left) = self.scripts_left.checked_sub(1) else {
            return require(input.rest.is_empty()).map(|()| None);
        };
        self.scripts_left = scripts_left;
        let script: items::Script<'_> = input.next()?;
        let is_in_order = self.last_id.replace(script.id) < Some(script.id);
        require(is_in_order && script.id < ScriptId::END && script.group <= self.header.groups)?;

        let start = input.rest;
        let size_before = input.totals.records + input.totals.pauses;
        input.sections = 0;
        let past = match spare {
            Some(spare) => {
                input.sections = 1;
                input.records(0)?.refill(spare);
                spare.clone()
            }
            None => input.section(0)?,
        };
        let section = Section {
            bytes: &start[..start.len() - input.rest.len()],
            version: input.version,
            size: input.totals.records + input.totals.pauses - size_before,
        };
        Ok(Some((script, section, past)))
    }
}

fn require(is_sound: bool) -> Result<(), String> {
    if is_sound { Ok(()) } else { Err(DAMAGED.into()) }
}

struct Input<'a> {
    rest: &'a [u8],
    version: u32,
    totals: Totals,
    /// How many the present script has had.
    sections: u32,
}

/// A section that is being read.
struct OpenSection {
    past: PastBuilder,
    depth: u32,
    /// Version 1 chose the numbers of its arms.
    old_arms: BTreeMap<u32, Arm>,
}

impl<'a> Input<'a> {
    fn new(rest: &'a [u8], version: u32) -> Self {
        Self { rest, version, totals: Totals::default(), sections: 0 }
    }

    #[inline]
    fn next<T: Deserialize<'a>>(&mut self) -> Result<T, String> {
        let (item, rest) = postcard::take_from_bytes(self.rest).map_err(|_| DAMAGED)?;
        self.rest = rest;
        Ok(item)
    }

    /// Before any memory is taken for them.
    #[inline]
    fn count_records(&mut self, count: u64) -> Result<(), String> {
        self.totals.records = self.totals.records.saturating_add(count);
        self.totals.check()
    }

    fn section(&mut self, depth: u32) -> Result<Rc<Past>, String> {
        let number = self.sections;
        self.sections += 1;
        Ok(Rc::new(self.records(depth)?.finish(number, self.version)))
    }

    fn records(&mut self, depth: u32) -> Result<PastBuilder, String> {
        if depth > MAX_DEPTH {
            return Err(format!("its sections nest over {MAX_DEPTH} deep, which no script's can"));
        }
        let mut section =
            OpenSection { past: PastBuilder::new(), depth, old_arms: BTreeMap::new() };
        while let Item::Record { arm, part, pending } = self.next()? {
            self.count_records(1)?;
            let arm = if self.version == 1 && arm != 0 {
                section.old_arms.get(&arm).copied().unwrap_or(NO_ARM)
            } else {
                require(arm < section.past.arms() || arm == NO_ARM).map(|()| arm)?
            };
            let suspension = pending.map(|(turn, left)| Suspension { turn: turn.into(), left });
            self.record(&mut section, arm, part, suspension)?;
        }
        Ok(section.past)
    }

    #[inline(always)]
    fn record(
        &mut self,
        section: &mut OpenSection,
        arm: Arm,
        part: items::Part<'a>,
        suspension: Option<Suspension>,
    ) -> Result<(), String> {
        let (name, part) = match part {
            items::Part::Finished { name, value } | items::Part::CaughtUp { name, value } => {
                require(suspension.is_none())?;
                let has_catch_up = matches!(part, items::Part::CaughtUp { .. });
                (name, SavedPart::Finished { value: Bytes::from_slice(value), has_catch_up })
            }
            items::Part::Unfinished { name, activity } => {
                (name, SavedPart::Unfinished(activity.into(), Unheard::default()))
            }
            items::Part::Events { name, is_paused, payloads } => {
                let unheard = Unheard { payloads: self.payloads(payloads)?, is_paused };
                (name, SavedPart::Unfinished(Activity::Event, unheard))
            }
            items::Part::Inbox { name, age, payloads } => {
                require(suspension.is_none())?;
                (name, SavedPart::Inbox { unread: self.payloads(payloads)?, age })
            }
            items::Part::Open { name, state } => {
                let past = self.section(section.depth + 1)?;
                (name, SavedPart::Section { past, state: state.map(Bytes::from_slice) })
            }
            items::Part::NamedFork { name, kind, finished } => {
                (name, self.fork(section, arm, kind.into(), finished)?)
            }
            items::Part::Waits { kind, length, finished } => {
                let kind = match kind {
                    Wait::Frames => PauseKind::Frames,
                    Wait::Seconds => PauseKind::Seconds,
                    Wait::RealSeconds => PauseKind::RealSeconds,
                    Wait::Tween => PauseKind::Tween,
                    Wait::Condition => {
                        let waits = (nameless::CONDITION, Activity::Condition, finished);
                        return self.old_waits(section, arm, waits, suspension);
                    }
                    Wait::Script => {
                        let name = script_wait_name(ScriptId(length));
                        let waits = (name.as_bytes(), Activity::Script, finished);
                        return self.old_waits(section, arm, waits, suspension);
                    }
                };
                self.totals.pauses = self.totals.pauses.saturating_add(finished);
                self.totals.check()?;
                (&[][..], SavedPart::Pauses { pause: Pause { kind, length }, finished })
            }
            items::Part::Passed { is_paused, payloads } => {
                let payloads = self.payloads(payloads)?;
                section.past.add_passed(Passed { caller: arm, payloads, is_paused });
                return Ok(());
            }
            items::Part::Clocks(readings) => {
                section.past.set_clocks(arm, readings);
                return Ok(());
            }
            items::Part::Region { age, mode, scene } => {
                require(scene.as_ref().is_none_or(|it| (0.0..1.0).contains(&it.allowance)))?;
                let scene = scene.map(|scene| SavedScene {
                    step_position: scene.step_position,
                    allowance: scene.allowance,
                    has_restarted_clocks: scene.has_restarted_clocks,
                });
                section.past.add_region(arm, SavedRegion { age, mode: mode.into(), scene });
                return Ok(());
            }

            items::Part::Step { name } => {
                (name, SavedPart::Unfinished(Activity::Step, Unheard::default()))
            }
            items::Part::Event { name, payload } => {
                let payloads = payload.into_iter().map(Bytes::from_slice).collect();
                (
                    name,
                    SavedPart::Unfinished(Activity::Event, Unheard { payloads, is_paused: false }),
                )
            }
            items::Part::Fork { kind, left, finished } => {
                let kind = ForkKind::from(kind);
                if arm != NO_ARM {
                    let first = section.past.arms();
                    section.old_arms.extend([(left, first), (left.wrapping_add(1), first + 1)]);
                }
                let name = if kind == ForkKind::Race { nameless::RACE } else { nameless::ALL };
                (name, self.fork(section, arm, kind, &finished.map(u8::from))?)
            }
            items::Part::Skippable { is_skipped, is_finished } => {
                if !is_finished {
                    let mode = if is_skipped { SavedMode::Skipped } else { SavedMode::Watched };
                    section.past.add_region(arm, SavedRegion { mode, ..SavedRegion::default() });
                }
                return Ok(());
            }
        };
        if let (SavedPart::Fork(fork, _), Some(_)) = (&part, suspension) {
            self.totals.fibers += fork.running() as u64;
            self.totals.check()?;
        }
        section.past.add(arm, name, part, suspension);
        Ok(())
    }

    fn payloads(&mut self, count: u32) -> Result<Vec<Bytes>, String> {
        self.count_records(count.into())?;
        (0..count).map(|_| self.next().map(Bytes::from_slice)).collect()
    }

    fn fork(
        &mut self,
        section: &OpenSection,
        arm: Arm,
        kind: ForkKind,
        finished: &[u8],
    ) -> Result<SavedPart, String> {
        self.count_records(finished.len() as u64)?;
        let mut fork = Fork { kind, finished: finished.iter().map(|&byte| byte != 0).collect() };
        if let Some(winner) = fork.winner() {
            fork.finished[winner + 1..].fill(false);
        }
        Ok(SavedPart::Fork(fork, if arm == NO_ARM { NO_ARM } else { section.past.arms() }))
    }

    /// Version 1 counted waits for conditions and scripts. Each becomes a part.
    fn old_waits(
        &mut self,
        section: &mut OpenSection,
        arm: Arm,
        (name, activity, finished): (&[u8], Activity, u64),
        suspension: Option<Suspension>,
    ) -> Result<(), String> {
        self.count_records(finished)?;
        for _ in 0..finished {
            section.past.add(
                arm,
                name,
                SavedPart::Finished { value: unit(), has_catch_up: false },
                None,
            );
        }
        if suspension.is_some() {
            section.past.add(
                arm,
                name,
                SavedPart::Unfinished(activity, Unheard::default()),
                suspension,
            );
        }
        Ok(())
    }
}
