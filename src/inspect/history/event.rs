//! One event, in words.

use std::fmt::{self, Formatter};

use crate::label::Escaped;
use crate::names::{Line, is_users};
use crate::scheduler::{Card, Ending, Note, Waking, What};

/// One thing that happened to a fiber. It prints on one line, with its frame, line and cause.
pub struct Event(pub(super) Note);

/// What sort of thing an [`Event`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// The fiber was spawned.
    Spawn,
    /// It began to wait.
    Wait,
    /// Something ended its wait, or had it look at that again.
    Wake,
    /// Its state machine or selector changed state.
    Transition,
    /// It was cancelled, or a timeout or a `cancel_on` around its wait fired.
    Cancel,
    /// It failed, or reported an error.
    Failure,
    /// It returned, or has been unwound.
    End,
}

impl Event {
    /// The frame in which it happened. An event between two ticks has the earlier one's number.
    pub fn frame(&self) -> u64 {
        self.0.frame
    }

    /// What sort of thing happened.
    pub fn kind(&self) -> Kind {
        match self.0.what {
            What::Spawned => Kind::Spawn,
            What::Waits(..) => Kind::Wait,
            What::Woken(_) => Kind::Wake,
            What::Changed => Kind::Transition,
            What::Cancelled(_) | What::CutShort(_) => Kind::Cancel,
            What::Reported | What::Ended(Ending::Failed) => Kind::Failure,
            What::Ended(_) => Kind::End,
        }
    }

    /// What happened, without the frame or the fiber: "waits for a tween at src/door.rs:9".
    pub fn what(&self) -> impl fmt::Display {
        fmt::from_fn(|f| self.write_what(f))
    }

    fn write_what(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Note { what, site, by, text, .. } = &self.0;
        let text = Escaped(text.as_deref().map_or("", String::as_str));
        let at = fmt::from_fn(|f| match site.filter(|site| is_users(site)) {
            Some(site) => write!(f, " at {}", Line(site)),
            None => Ok(()),
        });
        let by = |link| {
            fmt::from_fn(move |f| {
                let Some(by) = by else { return Ok(()) };
                write!(f, " {link} {}", quoted(by))?;
                let is_elsewhere = !by.group.is_empty() && by.group != self.0.fiber.group;
                if is_elsewhere { write!(f, " in {}", Escaped(&by.group)) } else { Ok(()) }
            })
        };
        match what {
            What::Spawned => write!(f, "is spawned{at}{}", by("by")),
            What::Waits(awaited, origin) => {
                write!(f, "waits for {}", Escaped(awaited))?;
                match (origin.as_ref().filter(|it| it.is_telling()), &self.0.by) {
                    (Some(origin), _) => write!(f, " ({origin}){at}"),
                    (None, Some(fiber)) => write!(f, " ({}){at}", quoted(fiber)),
                    (None, None) => write!(f, "{at}"),
                }
            }
            What::Woken(Waking::Alarm) => write!(f, "is woken{at}: its time is up"),
            What::Woken(Waking::Callback) => write!(f, "is woken{at}: its closure is done"),
            What::Woken(Waking::Waker) if self.0.by.is_none() => {
                write!(f, "is woken{at} by the game loop or another thread")
            }
            What::Woken(Waking::Waker) => write!(f, "is woken{at}{}", by("by")),
            What::Changed => write!(f, "{text}{at}"),
            What::Cancelled(why) if self.0.text.is_some() => {
                write!(f, "is cancelled: {} `{text}`{at}{}", why.words, by("by"))
            }
            What::Cancelled(why) => {
                write!(f, "is cancelled: {}{at}{}", why.words, by(why.link.unwrap_or_default()))
            }
            What::CutShort(why) => write!(f, "is cut short{at}: {}{}", why.words, by("by")),
            What::Reported => write!(f, "reports an error: {text}"),
            What::Ended(Ending::Failed) => write!(f, "fails: {text}"),
            What::Ended(Ending::Returned) => f.write_str("returns"),
            What::Ended(Ending::Cancelled) => f.write_str("has unwound"),
        }
    }
}

pub(super) fn quoted(fiber: &Card) -> String {
    format!("`{}`", Escaped(&fiber.title.to_string()))
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Note { frame, fiber, .. } = &self.0;
        let separator = if fiber.group.is_empty() { "" } else { ": " };
        let group = Escaped(&fiber.group);
        write!(f, "frame {frame}: {group}{separator}{} {}", quoted(fiber), self.what())
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
