//! Fibers that have no stack, and crowds.

use std::future::poll_fn;
use std::rc::Rc;
use std::task::Poll;

use sinew::{Group, Scheduler};

use crate::harness::{Contest, Plain, Work};
use crate::polled::{Polled, Stage};
use crate::sleep::settled;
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

/// How many bytes each closure takes.
pub fn closure_size() -> usize {
    size_of_val(&fly(0))
}

pub fn crowd(count: usize) -> Fibers {
    let fibers = Fibers::empty(count);
    let crowd = fibers.scheduler.crowd("bullets");
    (0..count).for_each(|bullet| crowd.add(fly(bullet)));
    fibers
}

/// The same closures in a vector, with no scheduler.
fn plain_loop(count: usize) -> impl Work {
    let mut bullets: Vec<_> = (0..count).map(fly).collect();
    let step = move |world: &mut World| bullets.retain_mut(|fly| fly(world, 0.0).is_none());
    Plain(World::new(count), step, World::checksum)
}

/// Each bullet lives for 100 frames, and new ones take the places of those that end.
fn brief(bullet: usize) -> impl FnMut(&mut World, f32) -> Option<()> {
    let mut frames_left = 100_u32;
    move |world, _| {
        world.positions[bullet] += 1;
        frames_left -= 1;
        (frames_left == 0).then_some(())
    }
}

fn fired_in(frame: u32) -> impl Iterator<Item = usize> {
    (frame as usize % 100 * (BULLETS / 100)..).take(BULLETS / 100)
}

fn changing_crowd() -> impl Work {
    let fibers = Fibers::empty(BULLETS);
    let crowd = fibers.scheduler.crowd("bullets");
    let step = move |fibers: &mut Fibers| {
        fired_in(fibers.world.frame).for_each(|bullet| crowd.add(brief(bullet)));
        fibers.step();
    };
    settled(Plain(fibers, step, Work::checksum))
}

fn changing_futures() -> impl Work {
    let step = |polled: &mut Polled| {
        let frame = polled.stage.world().borrow().frame;
        for bullet in fired_in(frame) {
            polled.spawn(as_future(polled.stage.clone(), brief(bullet)));
        }
        polled.step();
    };
    settled(Plain(Polled::empty(BULLETS), step, Work::checksum))
}

pub fn minimal_future(stage: Rc<Stage>, bullet: usize) -> impl Future<Output = ()> {
    as_future(stage, fly(bullet))
}

fn as_future(
    stage: Rc<Stage>,
    mut fly: impl FnMut(&mut World, f32) -> Option<()>,
) -> impl Future<Output = ()> {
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
        .against("a minimal polled future", Some(2.5), Polled::new(BULLETS, minimal_future))
        .run(15);
    Contest::new("a member of a crowd, of 100,000", BULLETS, crowd(BULLETS))
        .against("a minimal polled future", Some(0.5), Polled::new(BULLETS, minimal_future))
        .against("a plain loop", None, plain_loop(BULLETS))
        .run(15);
    Contest::new("the same, while 1,000 come and go in each frame", BULLETS, changing_crowd())
        .against("a minimal polled future", None, changing_futures())
        .run(15);
    Contest::new("a cancel with no stack, of 100,000", BULLETS, Screen::without_stacks(BULLETS))
        .against("a fiber in `each_frame`", Some(0.05), Screen::with_stacks(BULLETS))
        .run(1);
}
