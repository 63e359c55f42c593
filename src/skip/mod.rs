//! Skipping: the fibers of a region move to a timeline of their own, whose frames are imagined.
//!
//! The timeline has every phase, fixed step and clock that the real one has, and the same run
//! loop serves it. So a skipped scene does what a watched one would, in the same order. The only
//! difference is that its timeline may run ahead.
//!
//! ```text
//!  real frames      1   2   3                           4   5
//!                           │ the skip fires            │ the region has ended
//!  imagined frames          3  4  5 ... 120 ... 299  300
//!                           └── all within real frame 3 ──┘
//! ```
//!
//! | File | Says |
//! |---|---|
//! | `region` | which parts of a fiber's code are skipped |
//! | `lead`, `burst` | where a timeline is, and how much it may hurry |
//! | `scene` | when one timeline hurries |
//! | `skips` | which fibers are on which timeline |
//! | `saved` | what a save keeps of a region |

mod burst;
mod lead;
mod region;
#[cfg(feature = "save")]
mod saved;
mod scene;
mod skips;

#[cfg(feature = "save")]
pub(crate) use saved::{RegionCopy, RegionHandle, SavedMode, SavedRegion, SavedScene};
pub(crate) use scene::Speed;
pub(crate) use skips::{OpenRegion, SkipWatcher, Skips};
