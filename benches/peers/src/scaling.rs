//! Costs that must not grow faster than the work: waiters, groups and threads.
//! Each row sets Sinew beside itself.

use std::thread;

use sinew::{Emitter, Handle};

use crate::harness::{Contest, Plain, Work};
use crate::world::Fibers;
use crate::{patrol, sleep};

const WAITERS: usize = 100_000;

/// The waiters, shared evenly among some emitters.
struct Crowd {
    fibers: Fibers,
    emitters: Vec<Emitter>,
    handles: Vec<Handle<()>>,
    release: fn(&Crowd),
}

impl Crowd {
    fn new(emitters: usize, release: fn(&Self)) -> Self {
        let emitters = (0..emitters).map(|_| Emitter::new()).collect();
        Self { fibers: Fibers::empty(WAITERS), emitters, handles: Vec::new(), release }
    }

    fn fire(&self) {
        self.emitters.iter().for_each(|emitter| emitter.fire(()));
    }

    /// In a scattered order, so that no end of a list is favoured.
    fn cancel(&self) {
        (0..WAITERS).for_each(|turn| self.handles[turn * 7919 % WAITERS].cancel());
    }
}

impl Work for Crowd {
    fn prepare(&mut self) {
        self.handles.clear();
        for id in 0..WAITERS {
            let emitter = self.emitters[id * self.emitters.len() / WAITERS].clone();
            self.handles.push(self.fibers.scheduler.spawn(move |cx| {
                cx.wait_for(&emitter);
                cx.world().positions[id] += 1;
            }));
        }
        self.fibers.step();
    }

    fn step(&mut self) {
        (self.release)(self);
        self.fibers.step();
        assert!(self.fibers.scheduler.is_empty());
    }

    fn checksum(&self) -> u64 {
        self.fibers.checksum()
    }
}

fn groups() {
    let grouped = Fibers::empty(0);
    for id in 0..100_000 {
        let group = grouped.scheduler.root().child("entity");
        grouped.scheduler.spawn_with(&group, move |cx| sleep::hibernate(cx, id));
    }
    Contest::new("a frame in which 100,000 groups sleep", 100, sleep::idle_frames(grouped))
        .against("in one group", None, sleep::idle_frames(Fibers::new(100_000, sleep::hibernate)))
        .run(20);
}

/// A server's room, from start to end.
fn room() -> u64 {
    let mut room = Fibers::new(1_000, patrol::fiber);
    (0..5_000).for_each(|_| room.step());
    room.checksum()
}

fn threads() {
    let apart = |sum: &mut u64| {
        *sum = [thread::spawn(room), thread::spawn(room)].map(|t| t.join().unwrap())[1];
    };
    let together = |sum: &mut u64| *sum = thread::spawn(|| [room(), room()]).join().unwrap()[1];
    Contest::new("two schedulers on two threads", 1, Plain(0, apart, |sum| *sum))
        .against("on one thread", None, Plain(0, together, |sum| *sum))
        .run(1);
}

pub fn run() {
    for (verb, release) in [("wake", Crowd::fire as fn(&Crowd)), ("cancel", Crowd::cancel)] {
        let title = format!("{verb} a waiter, of 100,000 on one emitter");
        Contest::new(title, WAITERS, Crowd::new(1, release))
            .against("100 on each of 1,000", None, Crowd::new(1_000, release))
            .run(1);
    }
    groups();
    threads();
}
