//! Stackable state machines.

mod bodies;
mod diagram;
mod endings;
mod events;
mod freezing;
mod menus;
mod order;
mod platformer;
mod player;
mod requests;
#[path = "../rig/mod.rs"]
mod rig;
mod timing;
mod transitions;

use rig::{Rig, World};
use sinew::{Control, Handle, State, StateMachine, Visit};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Key {
    A,
    B,
    C,
    D,
}

use Key::{A, B, C, D};

type Machine = StateMachine<World, Key>;

/// Logs `+A` for enter, `A` for update and `-A` for exit; in the background,
/// the same in brackets.
struct Logged(Key);

impl Logged {
    fn log(&self, visit: &mut Visit<World, Key>, pattern: &str) {
        visit.world().say(pattern.replace('K', &format!("{:?}", self.0)));
    }
}

impl State<World, Key> for Logged {
    fn enter(&mut self, visit: &mut Visit<World, Key>) {
        self.log(visit, "+K");
    }

    fn update(&mut self, visit: &mut Visit<World, Key>) {
        self.log(visit, "K");
    }

    fn exit(&mut self, visit: &mut Visit<World, Key>) {
        self.log(visit, "-K");
    }

    fn enter_background(&mut self, visit: &mut Visit<World, Key>) {
        self.log(visit, "(+K)");
    }

    fn background_update(&mut self, visit: &mut Visit<World, Key>) {
        self.log(visit, "(K)");
    }

    fn exit_background(&mut self, visit: &mut Visit<World, Key>) {
        self.log(visit, "(-K)");
    }
}

/// A machine that starts in `A`, with a logged state for each of `keys`.
fn machine(keys: &[Key]) -> Machine {
    let mut machine = Machine::new(A);
    keys.iter().for_each(|&key| machine.add(key, Logged(key)));
    machine
}

impl Rig {
    fn start(&self, mut machine: Machine) -> (Control<Key>, Handle<()>) {
        (machine.control(), self.spawn(move |cx| machine.run(cx)))
    }

    /// Runs one frame, and takes the log.
    fn update(&mut self) -> String {
        self.step();
        self.log()
    }

    /// The text of the one failure so far.
    #[track_caller]
    fn failure(&self) -> String {
        let failures = self.failures();
        assert_eq!(failures.len(), 1, "{failures:?}");
        failures[0].error().to_string()
    }
}
