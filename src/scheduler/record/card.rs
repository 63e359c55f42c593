//! Who a fiber is, in a form that outlasts it.

use crate::names::Title;

/// A fiber gets a new card when its name or its group changes. It holds neither.
#[derive(Default)]
pub(crate) struct Card {
    /// No other fiber of the scheduler has this.
    pub number: u64,
    pub title: Title,
    /// The names of the groups around it, outermost first and without the root.
    pub group: String,
}
