//! One frame of a ggrs `SyncTestSession` at distance 7: a load, 7 saves and 8 ticks.
//!
//! A save copies the world and takes its checksum, as ggrs needs. The peer keeps its state machines
//! in the world, so they are copied and summed with it.

use std::collections::VecDeque;
use std::hash::{BuildHasher, Hash};
use std::hint::black_box;

use rustc_hash::FxBuildHasher;
use sinew::save::{Checkpoint, Script};
use sinew::{Crowd, Scheduler};

use crate::harness::{Contest, Work, count};

const DISTANCE: usize = 7;
const DT: f64 = 1.0 / 60.0;

trait Rewind {
    type Saved;

    fn tick(&mut self);
    /// With its checksum.
    fn save(&self) -> (Self::Saved, u64);
    fn load(&mut self, saved: &Self::Saved);
    fn outcome(&self) -> u64;
}

struct SyncTest<Game: Rewind> {
    game: Game,
    /// Of the last frames, oldest first.
    saves: VecDeque<(Game::Saved, u64)>,
}

impl<Game: Rewind> SyncTest<Game> {
    fn new(mut game: Game) -> Self {
        (0..120).for_each(|_| game.tick());
        let save_and_tick = |_| (game.save(), game.tick()).0;
        let saves = (0..DISTANCE).map(save_and_tick).collect();
        Self { game, saves }
    }
}

impl<Game: Rewind> Work for SyncTest<Game> {
    fn step(&mut self) {
        let (oldest, _) = self.saves.pop_front().expect("it has seven");
        self.game.load(&oldest);
        self.game.tick();
        for position in 0..DISTANCE {
            let new = self.game.save();
            match self.saves.get_mut(position) {
                Some(old) => assert_eq!(std::mem::replace(old, new).1, old.1, "out of sync"),
                None => self.saves.push_back(new),
            }
            self.game.tick();
        }
    }

    fn checksum(&self) -> u64 {
        self.game.outcome()
    }
}

fn hash(value: &impl Hash) -> u64 {
    black_box(FxBuildHasher.hash_one(value))
}

/// How many shots each enemy has fired; or, for bullets, the damage done to each of a few targets.
type World = Vec<u32>;

struct Scripted {
    world: World,
    scheduler: Scheduler<World>,
}

impl Rewind for Scripted {
    type Saved = (World, Checkpoint);

    fn tick(&mut self) {
        self.scheduler.tick(&mut self.world, DT);
    }

    fn save(&self) -> (Self::Saved, u64) {
        let checkpoint = self.scheduler.checkpoint().unwrap();
        let checksum = hash(&self.world) ^ checkpoint.checksum();
        ((self.world.clone(), checkpoint), checksum)
    }

    fn load(&mut self, (world, checkpoint): &Self::Saved) {
        self.world.clone_from(world);
        self.scheduler.restore(&mut self.world, checkpoint).unwrap();
    }

    fn outcome(&self) -> u64 {
        hash(&self.world)
    }
}

/// Hand-written state machines.
#[derive(Clone)]
struct Machines<Machine> {
    world: World,
    machines: Vec<Machine>,
}

trait Machine: Clone {
    fn tick(&mut self, id: usize, world: &mut World);

    /// Of what the other side's checksum covers too.
    fn hash_all(machines: &[Self]) -> u64;
}

impl<M: Machine> Rewind for Machines<M> {
    type Saved = Self;

    fn tick(&mut self) {
        for (id, machine) in self.machines.iter_mut().enumerate() {
            machine.tick(id, &mut self.world);
        }
    }

    fn save(&self) -> (Self, u64) {
        (self.clone(), hash(&self.world) ^ M::hash_all(&self.machines))
    }

    fn load(&mut self, saved: &Self) {
        self.world.clone_from(&saved.world);
        self.machines.clone_from(&saved.machines);
    }

    fn outcome(&self) -> u64 {
        hash(&self.world)
    }
}

fn enemy(s: &mut Script<World>, (id, period): (usize, u32)) {
    s.wait_frames(id as u32 % period);
    s.forever("shots", |s| {
        s.wait_frames(period);
        s.act("fire", |shots| shots[id] += 1);
    });
}

#[derive(Clone, Copy, Hash)]
enum Enemy {
    Arriving { frames_left: u32, period: u32 },
    Aiming { frames_left: u32, period: u32 },
}

impl Machine for Enemy {
    fn tick(&mut self, id: usize, shots: &mut World) {
        match *self {
            Self::Arriving { frames_left: 0, period } => {
                *self = Self::Aiming { frames_left: period - 1, period };
            }
            Self::Aiming { frames_left: 0, period } => {
                shots[id] += 1;
                *self = Self::Aiming { frames_left: period - 1, period };
            }
            Self::Arriving { ref mut frames_left, .. }
            | Self::Aiming { ref mut frames_left, .. } => {
                *frames_left -= 1;
            }
        }
    }

    fn hash_all(enemies: &[Self]) -> u64 {
        hash(&enemies)
    }
}

fn scripted_enemies(enemies: usize, period: u32) -> SyncTest<Scripted> {
    let scheduler = Scheduler::with_rollback(DISTANCE + 1);
    scheduler.register_script("enemy", enemy);
    (0..enemies).for_each(|id| _ = scheduler.start_script("enemy", (id, period)).unwrap());
    SyncTest::new(Scripted { world: vec![0; enemies], scheduler })
}

fn written_enemies(enemies: usize, period: u32) -> SyncTest<Machines<Enemy>> {
    let new = |id| Enemy::Arriving { frames_left: id as u32 % period, period };
    SyncTest::new(Machines { world: vec![0; enemies], machines: (0..enemies).map(new).collect() })
}

#[derive(Clone, Copy)]
struct Bullet {
    position: [i32; 2],
    velocity: [i32; 2],
}

const BULLETS: usize = 2000;
const TARGETS: usize = 16;

impl Bullet {
    fn new(id: usize) -> Self {
        let id = id as i32;
        Self { position: [id * 37 % 1000, id], velocity: [3 + id % 5, id % 7 - 3] }
    }

    #[inline]
    fn fly(&mut self, damage: &mut World) {
        self.position[0] += self.velocity[0];
        self.position[1] += self.velocity[1];
        if self.position[0] > 1000 {
            self.position[0] = 0;
            damage[self.position[1] as usize % TARGETS] += 1;
        }
    }
}

impl Machine for Bullet {
    fn tick(&mut self, _: usize, damage: &mut World) {
        self.fly(damage);
    }

    fn hash_all(bullets: &[Self]) -> u64 {
        bullets.len() as u64
    }
}

fn crowd_of_bullets() -> SyncTest<Scripted> {
    let scheduler = Scheduler::with_rollback(DISTANCE + 1);
    let fly = |damage: &mut World, bullet: &mut Bullet, _| (bullet.fly(damage), None).1;
    let bullets: Crowd<_> = scheduler.crowd_of("bullets", fly).rewindable();
    (0..BULLETS).for_each(|id| bullets.add(Bullet::new(id)));
    SyncTest::new(Scripted { world: vec![0; TARGETS], scheduler })
}

/// A checkpoint in a frame in which none of that many scripts has run.
struct Idle(Scripted);

impl Idle {
    fn of(scripts: usize) -> Self {
        let scheduler = Scheduler::with_rollback(DISTANCE + 1);
        scheduler.register_script("sleeper", |s, ()| s.wait_seconds(1e6));
        (0..scripts).for_each(|_| _ = scheduler.start_script("sleeper", ()).unwrap());
        Self(Scripted { world: Vec::new(), scheduler })
    }
}

impl Work for Idle {
    fn prepare(&mut self) {
        self.0.tick();
    }

    fn step(&mut self) {
        black_box(self.0.save());
    }

    fn checksum(&self) -> u64 {
        self.0.scheduler.frame()
    }
}

pub fn run() {
    let peer = "state machines, cloned";
    for (enemies, period, target) in [(200, 60, Some(20.0)), (200, 6, None)] {
        let title =
            format!("a sync test's frame: {enemies} scripts that act every {period} frames");
        Contest::new(title, 1, scripted_enemies(enemies, period))
            .against(peer, target, written_enemies(enemies, period))
            .run(30);
    }
    let machines = (0..BULLETS).map(Bullet::new).collect();
    Contest::new(format!("the same, with a crowd of {}", count(BULLETS)), 1, crowd_of_bullets())
        .against(peer, Some(2.0), SyncTest::new(Machines { world: vec![0; TARGETS], machines }))
        .run(200);
    Contest::new("a checkpoint, while 20,000 scripts sleep", 1, Idle::of(20_000))
        .against("one while 200 do", Some(1.2), Idle::of(200))
        .run(200);
}
