//! A frame of combat. Each of 10,000 entities patrols until its squad's alarm, chases until it
//! tires, or attacks until its time is up, and then chooses again. In each frame one alarm of 64
//! rings, and 50 entities die and are replaced. In all, about 270 behaviours are cut short.

mod futures;
mod natural;
mod returning;

use sinew::{Cx, Emitter, Handle, Scheduler};

use crate::harness::{Contest, Work};
use crate::world::{DT, checksum};
pub use futures::Futures;

const ENTITIES: usize = 10_000;
const SQUADS: usize = 64;
const DEATHS: usize = 50;
/// Enough frames for the behaviours to fall out of step.
const WARM_UP: usize = 200;

pub struct World {
    positions: Vec<i32>,
    /// Each entity has its own, so that their order does not matter.
    dice: Vec<u32>,
    frame: u32,
    /// How many weapons have been put away, by the cleanup of an attack.
    sheathed: u64,
}

enum Plan {
    Patrol,
    Chase { frames: u32 },
    Attack { frames: u32 },
}

impl World {
    fn new() -> Self {
        let dice = (0..ENTITIES as u32).map(|id| id.wrapping_mul(2_654_435_761) | 1).collect();
        Self { positions: vec![0; ENTITIES], dice, frame: 0, sheathed: 0 }
    }

    #[inline]
    fn roll(&mut self, id: usize, sides: u32) -> u32 {
        let die = &mut self.dice[id];
        *die ^= *die << 13;
        *die ^= *die >> 17;
        *die ^= *die << 5;
        ((u64::from(*die) * u64::from(sides)) >> 32) as u32
    }

    #[inline]
    fn plan(&mut self, id: usize) -> Plan {
        let choice = self.roll(id, 5);
        let frames = 24 + self.roll(id, 32);
        match choice {
            0 | 1 => Plan::Patrol,
            2 => Plan::Chase { frames },
            _ => Plan::Attack { frames },
        }
    }

    /// In frames.
    #[inline]
    fn stride_length(&mut self, id: usize) -> u32 {
        12 + self.roll(id, 16)
    }

    #[inline]
    fn shift(&mut self, id: usize, by: i32) {
        self.positions[id] = self.positions[id].wrapping_add(by);
    }

    /// Gives the squad whose alarm rings, and those who die.
    fn begin_frame(&mut self) -> (usize, impl Iterator<Item = usize> + use<>) {
        self.frame += 1;
        let frame = self.frame as usize;
        (frame % SQUADS, (0..DEATHS).map(move |death| (frame * DEATHS + death) * 7919 % ENTITIES))
    }

    fn checksum(&self) -> u64 {
        checksum(self.positions.iter().copied()) ^ self.sheathed
    }
}

fn has_weapon(id: usize) -> bool {
    id % 2 == 1
}

/// On the heap, so that a patrol has something to drop.
fn route() -> Vec<i32> {
    std::hint::black_box(vec![1, 2, -1, -2])
}

type Life = fn(&mut Cx<World>, usize, &Emitter);

pub struct Fibers {
    scheduler: Scheduler<World>,
    world: World,
    alarms: Vec<Emitter>,
    fibers: Vec<Handle<()>>,
    life: Life,
}

impl Fibers {
    pub fn natural() -> Self {
        Self::new(natural::life)
    }

    pub fn returning() -> Self {
        Self::new(returning::life)
    }

    fn new(life: Life) -> Self {
        let mut game = Self {
            scheduler: Scheduler::new(),
            world: World::new(),
            alarms: (0..SQUADS).map(|_| Emitter::new()).collect(),
            fibers: Vec::new(),
            life,
        };
        game.fibers = (0..ENTITIES).map(|id| game.spawn(id)).collect();
        (0..WARM_UP).for_each(|_| game.step());
        game
    }

    fn spawn(&self, id: usize) -> Handle<()> {
        let alarm = self.alarms[id % SQUADS].clone();
        let life = self.life;
        self.scheduler.spawn(move |cx| life(cx, id, &alarm))
    }
}

impl Work for Fibers {
    fn step(&mut self) {
        let (squad, dead) = self.world.begin_frame();
        self.alarms[squad].fire(());
        for id in dead {
            self.fibers[id].cancel();
            self.fibers[id] = self.spawn(id);
        }
        self.scheduler.tick(&mut self.world, DT);
    }

    fn checksum(&self) -> u64 {
        self.world.checksum()
    }
}

pub fn run() {
    Contest::new("combat, with `race`, `timeout` and `cancel_on`", 1, Fibers::natural())
        .against("polled futures", Some(7.0), Futures::new())
        .run(64);
    Contest::new("combat, with behaviours that return", 1, Fibers::returning())
        .against("polled futures", Some(1.5), Futures::new())
        .run(64);
}
