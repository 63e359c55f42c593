//! What a load says of the patches that it met.

use std::fmt;

use crate::label::Excerpt;

/// What a load did about the differences between a save and the scripts. With no patch, every
/// list but `gone` is empty.
///
/// A part is listed with its script and the sections around it: `"hunt / cave / pay"`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LoadReport {
    /// Parts behind a bookmark that the save has no record of. They never run.
    pub skipped: Vec<String>,
    /// Finished parts that the script did not come to. If it does later, in the same section, they
    /// do not run again.
    pub ignored: Vec<String>,
    /// Parts that [catch up](super::Script::catch_up) in the next tick.
    pub caught_up: Vec<String>,
    /// Bookmarks that are gone. Each script goes on after its last finished part.
    pub moved_on: Vec<String>,
    /// The name of a [retired](crate::Scheduler::retire_script) script, for each run of it that
    /// was dropped.
    pub retired: Vec<String>,
    /// Open parts whose closure panicked when asked for its emitter or its group, as one does whose
    /// entity has left the world. Such a part hears nothing, and pauses nothing.
    pub gone: Vec<String>,
}

impl LoadReport {
    pub(super) fn append(&mut self, mut other: Self) {
        self.skipped.append(&mut other.skipped);
        self.ignored.append(&mut other.ignored);
        self.caught_up.append(&mut other.caught_up);
        self.moved_on.append(&mut other.moved_on);
        self.retired.append(&mut other.retired);
        self.gone.append(&mut other.gone);
    }
}

/// A line for each entry.
impl fmt::Display for LoadReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lists = [
            ("skipped", &self.skipped),
            ("ignored", &self.ignored),
            ("caught up", &self.caught_up),
            ("moved on from", &self.moved_on),
            ("retired", &self.retired),
            ("found nothing in the world for", &self.gone),
        ];
        for (verb, names) in lists {
            for name in names {
                writeln!(f, "{verb} `{}`", Excerpt(name))?;
            }
        }
        Ok(())
    }
}
