//! The world that every entrant works on, and Sinew's frame over it.

use std::cell::RefCell;

use sinew::{Cx, Scheduler};

use crate::harness::Work;

/// A 64th of a second, which every peer can add up exactly.
pub const DT: f32 = 1.0 / 64.0;

pub struct World {
    pub positions: Vec<i32>,
    pub frame: u32,
}

impl World {
    pub fn new(entities: usize) -> Self {
        Self { positions: vec![0; entities], frame: 0 }
    }

    /// Moves a guard one step, or says that it has arrived.
    #[inline]
    pub fn step_towards(&mut self, guard: usize, goal: i32) -> bool {
        let position = &mut self.positions[guard];
        let step = (goal - *position).signum();
        *position += step;
        step == 0
    }

    pub fn checksum(&self) -> u64 {
        checksum(self.positions.iter().copied())
    }
}

pub fn checksum(positions: impl Iterator<Item = i32>) -> u64 {
    positions.fold(0, |sum, position| sum.wrapping_mul(31).wrapping_add(position as u64))
}

/// A guard walks between plus and minus this.
#[inline]
pub fn reach(guard: usize) -> i32 {
    20 + guard as i32 % 16
}

/// What an async peer's script is given.
pub trait Frames {
    fn world(&self) -> &RefCell<World>;
    fn next_frame(&self) -> impl Future<Output = ()>;
}

/// A scheduler and its world. A step is a frame.
pub struct Fibers {
    pub scheduler: Scheduler<World>,
    pub world: World,
}

impl Fibers {
    pub fn empty(entities: usize) -> Self {
        Self { scheduler: Scheduler::new(), world: World::new(entities) }
    }

    /// A fiber for each entity.
    pub fn new(entities: usize, script: impl Fn(&mut Cx<World>, usize) + Copy + 'static) -> Self {
        let fibers = Self::empty(entities);
        (0..entities).for_each(|id| drop(fibers.scheduler.spawn(move |cx| script(cx, id))));
        assert_eq!(fibers.scheduler.len(), entities, "this machine has too few stacks");
        fibers
    }
}

impl Work for Fibers {
    fn step(&mut self) {
        self.world.frame += 1;
        self.scheduler.tick(&mut self.world, DT);
    }

    fn checksum(&self) -> u64 {
        self.world.checksum()
    }
}

/// The hand-written peer: one boxed object for each entity, updated every frame.
pub trait Update {
    fn update(&mut self, world: &mut World, dt: f32);
}

pub struct Machines(Vec<Box<dyn Update>>, World);

impl Machines {
    pub fn new<T: Update + 'static>(entities: usize, make: impl Fn(usize) -> T) -> Self {
        // Hidden from the optimiser, as it is in a game with more than one kind.
        let boxed = |id| std::hint::black_box(Box::new(make(id)) as Box<dyn Update>);
        Self((0..entities).map(boxed).collect(), World::new(entities))
    }
}

impl Work for Machines {
    fn step(&mut self) {
        self.0.iter_mut().for_each(|machine| machine.update(&mut self.1, DT));
    }

    fn checksum(&self) -> u64 {
        self.1.checksum()
    }
}
