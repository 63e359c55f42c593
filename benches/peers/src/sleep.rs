//! Entities that are nearly always asleep.

use sinew::Cx;

use crate::harness::{Contest, Plain, Work, count};
use crate::world::{DT, Fibers, Machines, Update, World};

/// One to three seconds, in whole frames, and different each time.
pub fn nap(world: &mut World, id: usize) -> f32 {
    world.positions[id] += 1;
    let mix = |bits: u32| (bits ^ bits >> 15).wrapping_mul(2_654_435_761);
    let mixed = mix(mix(id as u32).wrapping_add(mix(world.positions[id] as u32)));
    (64 + (mixed >> 25)) as f32 * DT
}

pub fn fiber(cx: &mut Cx<World>, id: usize) {
    loop {
        let length = nap(cx.world(), id);
        cx.wait_seconds(length);
    }
}

struct Machine {
    id: usize,
    left: f32,
}

impl Update for Machine {
    fn update(&mut self, world: &mut World, dt: f32) {
        self.left -= dt;
        if self.left <= 0.0 {
            self.left = nap(world, self.id);
        }
    }
}

pub fn machines(entities: usize) -> Machines {
    Machines::new(entities, |id| Machine { id, left: 0.0 })
}

/// Runs `work` until its sleepers wake at an even rate.
pub fn settled<T: Work>(mut work: T) -> T {
    (0..400).for_each(|_| work.step());
    work
}

/// A frame takes too little time to read from a clock, so a step is a hundred.
pub fn idle_frames(mut fibers: Fibers) -> impl Work {
    fibers.step();
    let step = |fibers: &mut Fibers| (0..100).for_each(|_| fibers.step());
    Plain(fibers, step, |fibers| fibers.scheduler.frame() + fibers.scheduler.stats().resumed())
}

pub fn hibernate(cx: &mut Cx<World>, id: usize) {
    cx.wait_seconds(3600.0 + id as f64 * 1e-3);
}

pub fn run() {
    let n = 100_000;
    Contest::new("a frame of 100,000 who sleep 1 to 3 s", 1, settled(Fibers::new(n, fiber)))
        .against("state machines", Some(1.0), settled(machines(n)))
        .run(60);

    let pausing = |sleepers| {
        let mut fibers = Fibers::empty(0);
        let group = fibers.scheduler.root().child("level");
        for id in 0..sleepers {
            fibers.scheduler.spawn_with(&group, move |cx| hibernate(cx, id));
        }
        fibers.step();
        let step = move |fibers: &mut Fibers| {
            let pause = group.pause();
            fibers.step();
            drop(pause);
        };
        Plain(fibers, step, Work::checksum)
    };
    Contest::new("pause and resume 100,000 sleepers", 1, pausing(n))
        .against("1,000 sleepers", None, pausing(1_000))
        .run(100);
    compare_idle(n);
}

pub fn compare_idle(sleepers: usize) {
    let asleep = |fibers| idle_frames(Fibers::new(fibers, hibernate));
    Contest::new(format!("a frame in which {} sleep", count(sleepers)), 100, asleep(sleepers))
        .against("1,000 asleep", Some(2.0), asleep(1_000))
        .run(20);
}
