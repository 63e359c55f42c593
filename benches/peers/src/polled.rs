//! Boxed futures, each polled once a frame with a waker that does nothing. macroquad
//! and its like run coroutines so.

use std::cell::RefCell;
use std::future::poll_fn;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use crate::harness::Work;
use crate::world::{Frames, World};

pub struct Stage(RefCell<World>);

impl Frames for Stage {
    #[inline]
    fn world(&self) -> &RefCell<World> {
        &self.0
    }

    #[inline]
    fn next_frame(&self) -> impl Future<Output = ()> {
        let mut waited = false;
        poll_fn(move |_| match std::mem::replace(&mut waited, true) {
            true => Poll::Ready(()),
            false => Poll::Pending,
        })
    }
}

pub struct Polled {
    futures: Vec<Pin<Box<dyn Future<Output = ()>>>>,
    pub stage: Rc<Stage>,
}

impl Polled {
    pub fn empty(entities: usize) -> Self {
        Self { futures: Vec::new(), stage: Rc::new(Stage(World::new(entities).into())) }
    }

    /// A future for each entity.
    pub fn new<F>(entities: usize, script: impl Fn(Rc<Stage>, usize) -> F) -> Self
    where
        F: Future<Output = ()> + 'static,
    {
        let mut polled = Self::empty(entities);
        (0..entities).for_each(|id| polled.spawn(script(polled.stage.clone(), id)));
        polled
    }

    pub fn spawn(&mut self, future: impl Future<Output = ()> + 'static) {
        // Hidden from the optimiser, as it is in a game with more than one kind.
        self.futures.push(std::hint::black_box(Box::pin(future)));
    }
}

impl Work for Polled {
    fn step(&mut self) {
        self.stage.0.borrow_mut().frame += 1;
        let context = &mut Context::from_waker(Waker::noop());
        self.futures.retain_mut(|future| future.as_mut().poll(context).is_pending());
    }

    fn checksum(&self) -> u64 {
        self.stage.0.borrow().checksum()
    }
}
