//! What an error handler is given.

use std::fmt;
use std::panic::Location;

use crate::error::Error;
use crate::label::Label;

/// An error, and the fiber that it came from. Error handlers get these.
#[derive(Clone, Debug)]
pub struct Failure {
    label: Label,
    error: Error,
}

impl Failure {
    pub(super) fn new(label: Label, error: Error) -> Self {
        Self { label, error }
    }

    /// The fiber's name, if it has one.
    pub fn name(&self) -> Option<&str> {
        self.label.name.as_deref()
    }

    /// The line that spawned the fiber.
    pub fn spawn_site(&self) -> &'static Location<'static> {
        self.label.site
    }

    #[cfg(feature = "bevy_0_20")]
    pub(crate) fn label(&self) -> &Label {
        &self.label
    }

    /// What went wrong.
    pub fn error(&self) -> &Error {
        &self.error
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.label, self.error)
    }
}
