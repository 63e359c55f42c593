//! The duel stays in sync.

use duel::{Bots, Cue, Duel, Netcode, Network, Peer, play_online};
use ggrs::SessionBuilder;

#[test]
fn it_passes_a_sync_test_at_distance_7() {
    let bots = Bots { seed: 1 };
    let builder = SessionBuilder::<Netcode>::new().with_check_distance(7);
    let mut session = builder.start_synctest_session().unwrap();
    let mut peer = Peer::default();
    let (offline, _) = Duel::default().play_offline(bots);
    for frame in 0..offline.frame + 10 {
        for player in 0..2 {
            session.add_local_input(player, bots.input(player, frame)).unwrap();
        }
        session.advance_frame().unwrap().into_iter().for_each(|request| peer.obey(request));
    }
    assert_eq!(peer.ending, Some(offline));
    assert_eq!(peer.frames_replayed, 7 * u64::from(peer.rollbacks));
    assert!(u64::from(peer.rollbacks) > offline.frame);
}

#[test]
fn two_sessions_end_as_a_run_with_no_guesses_does() {
    for seed in 1..=3 {
        let bots = Bots { seed };
        let network = Network::new(seed);
        let (ending, cues) = Duel::default().play_offline(bots);
        for peer in play_online(bots, &network).unwrap() {
            assert_eq!(peer.ending, Some(ending), "seed {seed}");
            assert_eq!(peer.cues(), cues, "seed {seed}");
            assert!(peer.rollbacks > 100 && network.lost() > 100, "seed {seed}");
        }
    }
}

#[test]
fn a_match_has_every_kind_of_move() {
    let (_, cues) = Duel::default().play_offline(Bots { seed: 3 });
    for cue in [Cue::Blocked, Cue::Cancel, Cue::FireballHit] {
        assert!(cues.contains(&cue), "{cue:?}");
    }
    assert!(cues.iter().any(|cue| matches!(cue, Cue::Combo { hits: 3.., .. })));
}

#[test]
fn other_inputs_give_another_checksum() {
    let [first, second] = [1, 2].map(|seed| Duel::default().play_offline(Bots { seed }).0);
    assert_ne!(first.checksum, second.checksum);
}
