#![doc = include_str!("guide.md")]
//
// Each part imports only from the rows above it.
//
// | `value`, `journal`, `running`, `report` | what is remembered of scripts |
// | `format`, `groups` | the way to bytes and back |
// | `replay` | where a script is in its past, and the rules for patches |
// | `script`, `function`, `registry` | what scripts call, and how one becomes a fiber |
// | `load` | a load, and a reload |
// | `rollback` | checkpoints, and going back to one |
// | `hosts`, `others` | the methods that start, save and load scripts |

mod format;
mod function;
mod groups;
mod hosts;
mod journal;
mod load;
mod others;
mod registry;
mod replay;
mod report;
mod rollback;
mod running;
mod script;
mod value;

pub use format::Save;
pub use report::LoadReport;
pub use rollback::Checkpoint;
pub use running::ScriptId;
pub use script::{ChangesNoLocal, Inbox, Script, SharesNoLocal};

pub(crate) use hosts::{check_names, trace};
#[cfg(feature = "bevy_0_20")]
pub(crate) use load::load_mapped;
