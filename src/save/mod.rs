#![doc = include_str!("guide.md")]
//
// Each file imports only from those listed before it.
//
// | `value`, `record`, `past`, `journal`, `roster` | what is remembered of scripts |
// | `turn`, `cursor`, `waits`, `fork`, `script`, `registry` | running one, afresh or from its past |
// | `envelope`, `format`, `groups`, `store`, `parse`, `load` | the way to bytes and back |
// | `hosts` | the methods that users call |

mod cursor;
mod envelope;
mod fork;
mod format;
mod groups;
mod hosts;
mod journal;
mod load;
mod parse;
mod past;
mod record;
mod registry;
mod roster;
mod script;
mod store;
mod turn;
mod value;
mod waits;

pub use envelope::Save;
pub use roster::ScriptId;
pub use script::Script;

/// How deep sections may nest.
const MAX_DEPTH: u32 = 64;
/// How many finished waits a save may hold. A load replays each.
const MAX_WAITS: u64 = 1 << 30;
