//! How a fiber is named in messages.

use std::borrow::Cow;
use std::fmt::{self, Write};
use std::panic::Location;

/// A place in the user's source.
pub(crate) type Site = &'static Location<'static>;

pub(crate) type Name = Cow<'static, str>;

/// A message shows this many characters of a name.
const LONGEST_NAME: usize = 8192;

/// A fiber's name, if it has one, and the line that made it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Label {
    pub name: Option<Name>,
    pub site: Site,
}

impl Default for Label {
    #[track_caller]
    fn default() -> Self {
        let site = Location::caller();
        Self { name: None, site }
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.name {
            Some(name) => write!(f, "fiber `{}` (spawned at {})", Excerpt(name), self.site),
            None => write!(f, "the fiber spawned at {}", self.site),
        }
    }
}

/// A user's text, [`Escaped`], and cut short if it is very long.
pub(crate) struct Excerpt<'a>(pub &'a str);

impl fmt::Display for Excerpt<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.char_indices().nth(LONGEST_NAME) {
            Some((end, _)) => write!(f, "{}...", Escaped(&self.0[..end])),
            None => Escaped(self.0).fmt(f),
        }
    }
}

/// Prints a user's text so that it cannot break a line, reorder one or drive
/// a terminal.
pub(crate) struct Escaped<'a>(pub &'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| {
            let steers_text = matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
            if c.is_control() || steers_text {
                write!(f, "{}", c.escape_default())
            } else {
                f.write_char(c)
            }
        })
    }
}
