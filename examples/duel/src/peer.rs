//! One player's end of a ggrs session.

use std::collections::BTreeMap;
use std::time::Duration;

use ggrs::{
    Config, GgrsError, GgrsRequest, P2PSession, PlayerType, PredictRepeatLast, SessionBuilder,
    SessionState,
};

use crate::bots::Bots;
use crate::duel::{Duel, Ending, Snapshot, WINDOW};
use crate::effects::Effects;
use crate::game::{Cue, Player};
use crate::moves::Input;
use crate::network::Network;

/// The types that ggrs needs to know.
pub struct Netcode;

impl Config for Netcode {
    type Input = Input;
    type InputPredictor = PredictRepeatLast;
    type State = Snapshot;
    type Address = Player;
}

/// A duel, and what does not go back with it.
#[derive(Default)]
pub struct Peer {
    duel: Duel,
    effects: Effects,
    /// The cues of the frames that may yet be taken back.
    unconfirmed: BTreeMap<u64, Vec<Cue>>,
    /// It too may be taken back, until its frame is confirmed.
    pub ending: Option<Ending>,
    /// How often it has gone back.
    pub rollbacks: u32,
    /// How many frames it has played again.
    pub frames_replayed: u64,
}

impl Peer {
    /// Does what ggrs asks.
    pub fn obey(&mut self, request: GgrsRequest<Netcode>) {
        match request {
            GgrsRequest::SaveGameState { cell, frame } => {
                let snapshot = self.duel.save();
                let checksum = snapshot.checksum();
                if snapshot.is_over() {
                    self.ending.get_or_insert(Ending { frame: self.duel.frame(), checksum });
                }
                cell.save(frame, Some(snapshot), Some(checksum));
            }
            GgrsRequest::LoadGameState { cell, .. } => {
                let guessed_until = self.duel.frame();
                self.duel.load(cell.load().expect("ggrs has saved it"));
                self.ending.take_if(|ending| ending.frame > self.duel.frame());
                self.rollbacks += 1;
                self.frames_replayed += guessed_until - self.duel.frame();
            }
            GgrsRequest::AdvanceFrame { inputs } => {
                let frame = self.duel.frame();
                let cues = self.duel.advance([inputs[0].0, inputs[1].0]);
                self.unconfirmed.insert(frame, cues.to_vec());
            }
        }
    }

    /// The cues of the confirmed frames.
    pub fn cues(&self) -> &[Cue] {
        &self.effects.screen.cues
    }

    /// What the announcer has said.
    pub fn banners(&self) -> &[String] {
        &self.effects.screen.shown
    }

    /// One frame of the game loop. Says whether the match is surely over, and all has been shown.
    fn play(
        &mut self,
        session: &mut P2PSession<Netcode>,
        me: Player,
        bots: Bots,
    ) -> Result<bool, GgrsError> {
        session.add_local_input(me, bots.input(me, self.duel.frame()))?;
        session.advance_frame()?.into_iter().for_each(|request| self.obey(request));

        let confirmed = u64::try_from(session.confirmed_frame() + 1).unwrap_or(0);
        for (_, cues) in self.unconfirmed.extract_if(..confirmed, |_, _| true) {
            cues.into_iter().for_each(|cue| self.effects.show(cue));
        }
        let is_showing = self.effects.tick();
        Ok(!is_showing && self.ending.is_some_and(|ending| ending.frame <= confirmed))
    }
}

fn connect(me: Player, network: &Network) -> Result<P2PSession<Netcode>, GgrsError> {
    SessionBuilder::<Netcode>::new()
        .with_max_prediction_window(WINDOW)
        .with_disconnect_timeout(Duration::from_secs(3600))
        .add_player(PlayerType::Local, me)?
        .add_player(PlayerType::Remote(1 - me), 1 - me)?
        .start_p2p_session(network.socket(me))
}

/// Plays a whole match between two sessions.
///
/// # Errors
///
/// Whatever ggrs reports.
pub fn play_online(bots: Bots, network: &Network) -> Result<[Peer; 2], GgrsError> {
    let mut sessions = [connect(0, network)?, connect(1, network)?];
    while sessions.iter().any(|session| session.current_state() != SessionState::Running) {
        sessions.iter_mut().for_each(P2PSession::poll_remote_clients);
        network.next_frame();
    }
    network.begin_losing();

    let mut peers = <[Peer; 2]>::default();
    loop {
        let left_is_done = peers[0].play(&mut sessions[0], 0, bots)?;
        let right_is_done = peers[1].play(&mut sessions[1], 1, bots)?;
        if left_is_done && right_is_done {
            return Ok(peers);
        }
        network.next_frame();
    }
}
