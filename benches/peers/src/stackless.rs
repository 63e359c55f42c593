//! Fibers that have no stack.

use std::future::poll_fn;
use std::rc::Rc;
use std::task::Poll;

use sinew::{Group, Scheduler};

use crate::harness::{Contest, Work};
use crate::polled::{Polled, Stage};
use crate::world::{Fibers, Frames, World};

const BULLETS: usize = 100_000;

fn fly(bullet: usize) -> impl FnMut(&mut World, f32) -> Option<()> {
    move |world, _| {
        world.positions[bullet] += 1;
        (world.positions[bullet] == i32::MAX).then_some(())
    }
}

pub fn bullets(count: usize) -> Fibers {
    let fibers = Fibers::empty(count);
    (0..count).for_each(|bullet| drop(fibers.scheduler.spawn_each_frame(fly(bullet))));
    fibers
}

fn minimal_future(stage: Rc<Stage>, bullet: usize) -> impl Future<Output = ()> {
    let mut fly = fly(bullet);
    poll_fn(move |_| fly(&mut stage.world().borrow_mut(), 0.0).map_or(Poll::Pending, Poll::Ready))
}

/// A screen of bullets, cleared by cancelling their group.
pub struct Screen {
    fibers: Fibers,
    group: Group,
    spawn: fn(&Scheduler<World>, &Group, usize),
}

impl Screen {
    fn new(bullets: usize, spawn: fn(&Scheduler<World>, &Group, usize)) -> Self {
        let fibers = Fibers::empty(bullets);
        Self { group: fibers.scheduler.root().clone(), fibers, spawn }
    }

    pub fn without_stacks(bullets: usize) -> Self {
        Self::new(bullets, |it, group, id| drop(it.spawn_each_frame_with(group, fly(id))))
    }

    fn with_stacks(bullets: usize) -> Self {
        Self::new(bullets, |it, group, id| {
            it.spawn_with(group, move |cx| cx.each_frame(fly(id)));
        })
    }
}

impl Work for Screen {
    fn prepare(&mut self) {
        self.group = self.fibers.scheduler.root().child("bullets");
        for bullet in 0..self.fibers.world.positions.len() {
            (self.spawn)(&self.fibers.scheduler, &self.group, bullet);
        }
        self.fibers.step();
    }

    fn step(&mut self) {
        self.group.cancel();
        self.fibers.step();
        assert!(self.fibers.scheduler.is_empty());
    }

    fn checksum(&self) -> u64 {
        self.fibers.checksum()
    }
}

pub fn run() {
    Contest::new("a turn with no stack, of 100,000", BULLETS, bullets(BULLETS))
        .against("a minimal polled future", Some(2.0), Polled::new(BULLETS, minimal_future))
        .run(15);
    Contest::new("a cancel with no stack, of 100,000", BULLETS, Screen::without_stacks(BULLETS))
        .against("a fiber in `each_frame`", Some(0.05), Screen::with_stacks(BULLETS))
        .run(1);
}
