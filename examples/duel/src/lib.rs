//! A small fighting game with rollback netcode. Begin with `scripts`, and then `peer`.
//!
//! | File | Has |
//! |---|---|
//! | `moves`, `game` | the frame data, and the world |
//! | `scripts` | the referee, the fighters, hit-stop and the combo counter |
//! | `duel` | a world with its scheduler, and how to save and restore the two |
//! | `effects` | a second scheduler, for what is only seen |
//! | `peer` | one player's end of a ggrs session |
//! | `bots`, `network` | stand-ins for players and the internet |

mod bots;
mod duel;
mod effects;
mod game;
mod moves;
mod network;
mod peer;
mod scripts;

pub use bots::Bots;
pub use duel::{Duel, Ending};
pub use game::Cue;
pub use network::Network;
pub use peer::{Netcode, Peer, play_online};
