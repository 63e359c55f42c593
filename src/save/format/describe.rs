//! A save as text.

use std::fmt::{self, Display, Formatter};

use super::envelope::Save;
use super::read::Reader;
use crate::label::Excerpt;
use crate::save::journal::{Activity, Past, Pause, PauseKind, Saved, SavedPart};
use crate::time::{NEVER, to_seconds};

/// Each script, its bookmarks, and what each waits for.
impl Display for Save {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut reader = match Reader::new(self) {
            Ok(reader) => reader,
            Err(why) => return writeln!(f, "cannot read the save: {why}"),
        };
        if reader.header.scripts == 0 {
            writeln!(f, "no scripts")?;
        }
        loop {
            let (script, _, past) = match reader.next_script(None) {
                Ok(Some(next)) => next,
                Ok(None) => return Ok(()),
                Err(why) => return writeln!(f, "cannot read the save: {why}"),
            };
            writeln!(f, "script `{}` (id {})", Excerpt(script.name), script.id)?;
            if script.start.is_some() {
                writeln!(f, "  has not started")?;
            }
            if script.cancelled.is_some() {
                writeln!(f, "  is cancelled")?;
            }
            describe_section(f, &past, &Path { outer: None, name: "" })?;
        }
    }
}

/// A name, and those of the sections around it.
struct Path<'a> {
    outer: Option<&'a Path<'a>>,
    name: &'a str,
}

/// A name in a path shows this many characters, so that the text is no larger than its save needs.
const LONGEST_NAME: usize = 80;

impl Display for Path<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if let Some(outer) = self.outer.filter(|outer| outer.outer.is_some()) {
            write!(f, "{outer} / ")?;
        }
        match self.name.char_indices().nth(LONGEST_NAME) {
            Some((end, _)) => write!(f, "{}...", Excerpt(&self.name[..end])),
            None => Excerpt(self.name).fmt(f),
        }
    }
}

fn describe_section(f: &mut Formatter<'_>, past: &Past, section: &Path<'_>) -> fmt::Result {
    let records = past.records();
    // For each arm, the last part with a name.
    let mut last_parts = std::collections::BTreeMap::new();
    for record in records.iter().filter(|record| past.is_wanted(record.arm)) {
        let name = record.display_name();
        let path = Path { outer: Some(section), name: &name };
        match (&record.part, record.suspension) {
            (SavedPart::Section { past, .. }, _) => describe_section(f, past, &path)?,
            (SavedPart::Inbox { unread, .. }, _) => {
                writeln!(f, "  inbox `{path}`: {} unread", unread.len())?;
            }
            (&SavedPart::Unfinished(activity, _), Some(_)) => {
                writeln!(f, "  at `{path}`: {}", describe_activity(activity))?;
            }
            (SavedPart::Fork(fork, _), Some(_)) if fork.is_over() => {
                writeln!(f, "  at `{path}`: waits for its turn")?;
            }
            (&SavedPart::Pauses { pause, .. }, Some(suspension)) => {
                let fork = past.fork_of(record.arm).map(|position| ("in", &records[position]));
                let last: Option<&Saved> = last_parts.get(&record.arm).copied();
                match last.map(|last| ("after", last)).or(fork) {
                    Some((word, other)) => {
                        let name = other.display_name();
                        write!(f, "  {word} `{}`: ", Path { outer: Some(section), name: &name })?;
                    }
                    None if section.outer.is_some() => write!(f, "  in `{section}`: ")?,
                    None => write!(f, "  at its start: ")?,
                }
                describe_pause(f, pause, suspension.left)?;
            }
            _ => {}
        }
        if record.is_named() {
            last_parts.insert(record.arm, record);
        }
    }
    Ok(())
}

fn describe_activity(activity: Activity) -> &'static str {
    match activity {
        Activity::Step => "runs a step",
        Activity::Condition => "waits for a condition",
        Activity::EachFrame => "works in each frame",
        Activity::Wait => "waits for a `Wait`",
        Activity::Event => "waits for an event",
        Activity::Inbox => "waits for an event in an inbox",
        Activity::Script => "waits for that script",
    }
}

fn describe_pause(f: &mut Formatter<'_>, pause: Pause, left: i64) -> fmt::Result {
    let left = left.max(0).cast_unsigned();
    let seconds = (to_seconds(left) * 1000.0).round() / 1000.0;
    match pause.kind {
        _ if pause.length == NEVER => writeln!(f, "waits for ever"),
        _ if pause.length == 0 => writeln!(f, "waits for the next frame"),
        PauseKind::Frames if left <= 1 => writeln!(f, "waits for the next frame"),
        PauseKind::Frames => writeln!(f, "waits for {left} more frames"),
        PauseKind::Seconds => writeln!(f, "waits for {seconds} s more"),
        PauseKind::RealSeconds => writeln!(f, "waits for {seconds} s more of real time"),
        PauseKind::Tween => writeln!(f, "tweens for {seconds} s more"),
    }
}
