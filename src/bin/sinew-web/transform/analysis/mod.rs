//! Finds which calls can suspend, and what must be saved when they do.
//!
//! A suspension starts at the `suspend` intrinsic and climbs through callers
//! until it meets `enter`. Only the functions on such a path are rewritten,
//! and those that recurse.
//!
//! ```text
//!  tick ─► enter ┄► root ─► patrol ─► walk_to ─► suspend
//!  ════    ═════    ────    ──┬───    ───────            ─── rewritten
//!                             └─► sqrt                   ═══ left as it is
//!                                 ════
//! ```
//!
//! [`calls`] and [`recursion`] answer for the whole module, and [`liveness`](mod@liveness) and
//! [`prologue`](mod@prologue) for one function.

mod barriers;
mod calls;
mod liveness;
mod prologue;
mod recursion;

pub use calls::{CallGraph, Reach};
pub use liveness::{Liveness, RegionLocals, liveness};
pub use prologue::{Prologue, prologue};
