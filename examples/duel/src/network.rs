//! A bad connection between two players in one process.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use fastrand::Rng;
use ggrs::{Message, NonBlockingSocket};

use crate::game::Player;

/// It delays messages by 1 to 4 frames, so some overtake others, and loses a fifth of them.
///
/// The seed and the frame decide the fate of a message, since ggrs sends some by the wall clock.
#[derive(Clone)]
pub struct Network(Rc<Wires>);

struct Wires {
    seed: u64,
    frame: Cell<u64>,
    is_lossy: Cell<bool>,
    lost: Cell<u32>,
    in_flight: RefCell<Vec<Packet>>,
}

struct Packet {
    to: Player,
    arrives: u64,
    message: Message,
}

pub struct Socket {
    network: Network,
    owner: Player,
}

impl Network {
    /// One that loses nothing yet.
    pub fn new(seed: u64) -> Self {
        let (frame, is_lossy, lost, in_flight) = Default::default();
        Self(Rc::new(Wires { seed, frame, is_lossy, lost, in_flight }))
    }

    /// How many messages it has lost.
    pub fn lost(&self) -> u32 {
        self.0.lost.get()
    }

    pub(crate) fn socket(&self, owner: Player) -> Socket {
        Socket { network: self.clone(), owner }
    }

    /// For after the handshake, which ggrs would repeat only when some real time had passed.
    pub(crate) fn begin_losing(&self) {
        self.0.is_lossy.set(true);
        self.0.frame.set(1 << 20);
    }

    pub(crate) fn next_frame(&self) {
        self.0.frame.update(|frame| frame + 1);
    }
}

impl NonBlockingSocket<Player> for Socket {
    fn send_to(&mut self, message: &Message, &to: &Player) {
        let wires = &self.network.0;
        let frame = wires.frame.get();
        let mut fate = Rng::with_seed(wires.seed << 32 | (2 * frame + to as u64));
        // Every third frame gets through, so that both ends never stall and wait for real time.
        if wires.is_lossy.get() && !frame.is_multiple_of(3) && fate.u32(..10) < 3 {
            return wires.lost.update(|lost| lost + 1);
        }
        let packet = Packet { to, arrives: frame + fate.u64(1..=4), message: message.clone() };
        wires.in_flight.borrow_mut().push(packet);
    }

    fn receive_all_messages(&mut self) -> Vec<(Player, Message)> {
        let wires = &self.network.0;
        let is_here = |it: &mut Packet| it.to == self.owner && it.arrives <= wires.frame.get();
        let in_flight = &mut wires.in_flight.borrow_mut();
        in_flight.extract_if(.., is_here).map(|packet| (1 - self.owner, packet.message)).collect()
    }
}
