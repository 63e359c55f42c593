//! Plays a match between two bots over a bad connection: `cargo run --release -p duel [-- SEED]`.

use duel::{Bots, Cue, Duel, Network, play_online};

fn main() -> Result<(), String> {
    let seed = std::env::args().nth(1).map_or(Ok(3), |text| {
        text.parse::<u32>().map_err(|_| format!("the seed is {text:?}; give a whole number"))
    })?;
    let bots = Bots { seed: seed.into() };
    let network = Network::new(seed.into());
    let peers = play_online(bots, &network).map_err(|error| error.to_string())?;

    for (round, banner) in (1..).zip(peers[0].banners()) {
        println!("round {round}: {banner}");
    }
    let combos = peers[0].cues().iter().filter_map(|cue| match cue {
        Cue::Combo { hits, .. } => Some(hits),
        _ => None,
    });
    println!("the longest combo had {} hits", combos.max().unwrap_or(&1));
    println!("the network lost {} messages", network.lost());

    let (offline, _) = Duel::default().play_offline(bots);
    for (side, peer) in ["left", "right"].into_iter().zip(&peers) {
        let ending = peer.ending.expect("the match is over");
        println!(
            "{side:>5}: {} frames, {} rollbacks of {} frames in all, checksum {:024x}",
            ending.frame, peer.rollbacks, peer.frames_replayed, ending.checksum
        );
    }
    println!("with no guesses, the checksum is {:024x}", offline.checksum);
    let is_in_sync = peers.iter().all(|peer| peer.ending == Some(offline));
    is_in_sync.then_some(()).ok_or_else(|| "the games are out of sync".into())
}
