//! async-executor as a game drives it: wake the waiting tasks, then tick until idle.
//!
//! A loop on `try_tick` is a fifth faster here than polling `run`.

use std::cell::RefCell;
use std::future::poll_fn;
use std::rc::Rc;
use std::task::{Poll, Waker};

use async_executor::LocalExecutor;

use crate::harness::Work;
use crate::world::{Frames, World};

pub struct Game {
    pub world: RefCell<World>,
    waiting: RefCell<Vec<Waker>>,
}

impl Frames for Game {
    #[inline]
    fn world(&self) -> &RefCell<World> {
        &self.world
    }

    fn next_frame(&self) -> impl Future<Output = ()> {
        let mut waited = false;
        poll_fn(move |context| {
            if std::mem::replace(&mut waited, true) {
                return Poll::Ready(());
            }
            self.waiting.borrow_mut().push(context.waker().clone());
            Poll::Pending
        })
    }
}

pub struct Tasks {
    pub executor: LocalExecutor<'static>,
    pub game: Rc<Game>,
}

impl Tasks {
    pub fn empty(entities: usize) -> Self {
        let game = Game { world: World::new(entities).into(), waiting: RefCell::default() };
        Self { executor: LocalExecutor::new(), game: Rc::new(game) }
    }

    /// A task for each entity.
    pub fn new<F>(entities: usize, script: impl Fn(Rc<Game>, usize) -> F) -> Self
    where
        F: Future<Output = ()> + 'static,
    {
        let tasks = Self::empty(entities);
        (0..entities).for_each(|id| tasks.executor.spawn(script(tasks.game.clone(), id)).detach());
        tasks
    }
}

impl Work for Tasks {
    fn step(&mut self) {
        self.game.world.borrow_mut().frame += 1;
        self.game.waiting.borrow_mut().drain(..).for_each(Waker::wake);
        while self.executor.try_tick() {}
    }

    fn checksum(&self) -> u64 {
        self.game.world.borrow().checksum()
    }
}
