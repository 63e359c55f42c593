//! Changes the ids in a save's values, for a world in which things have new ones.

use std::ops::Range;

use serde::Deserialize;

use super::envelope::{DAMAGED, Save};
use super::items::{Group, Header, Item, Part, RecentFrames, Script};
use crate::save::value::map_references;

/// A save of version 1 has no ids that can be told.
pub(in crate::save) fn with_mapped_references(
    save: &Save,
    map: &mut dyn FnMut(u64) -> u64,
) -> Result<Save, String> {
    let (2.., original) = save.open()? else { return Ok(save.clone()) };
    let mut walk = Walk { original, rest: original, values: Vec::new() };
    walk.save().ok_or(DAMAGED)?;
    let mut bytes = original.to_vec();
    walk.values.into_iter().for_each(|value| map_references(&mut bytes[value], map));
    Save::seal(bytes).map_err(|error| error.to_string())
}

struct Walk<'a> {
    original: &'a [u8],
    rest: &'a [u8],
    /// Where the values are that are long enough to hold an id.
    values: Vec<Range<usize>>,
}

impl<'a> Walk<'a> {
    fn next<T: Deserialize<'a>>(&mut self) -> Option<T> {
        let (item, rest) = postcard::take_from_bytes(self.rest).ok()?;
        self.rest = rest;
        Some(item)
    }

    fn note(&mut self, value: &[u8]) {
        if value.len() > size_of::<u64>() {
            let start = value.as_ptr().addr() - self.original.as_ptr().addr();
            self.values.push(start..start + value.len());
        }
    }

    fn save(&mut self) -> Option<()> {
        let header: Header = self.next()?;
        self.next::<RecentFrames>()?;
        for _ in 0..header.groups {
            self.next::<Group<'_>>()?;
        }
        for _ in 0..header.scripts {
            let script: Script<'_> = self.next()?;
            self.note(script.argument);
            self.records()?;
        }
        Some(())
    }

    fn records(&mut self) -> Option<()> {
        let mut open_sections = 1_usize;
        while open_sections > 0 {
            let Item::Record { part, .. } = self.next()? else {
                open_sections -= 1;
                continue;
            };
            match part {
                Part::Finished { value, .. } | Part::CaughtUp { value, .. } => self.note(value),
                Part::Open { state, .. } => {
                    state.inspect(|state| self.note(state));
                    open_sections += 1;
                }
                Part::Events { payloads, .. }
                | Part::Inbox { payloads, .. }
                | Part::Passed { payloads, .. } => {
                    for _ in 0..payloads {
                        let payload = self.next()?;
                        self.note(payload);
                    }
                }
                _ => {}
            }
        }
        Some(())
    }
}
