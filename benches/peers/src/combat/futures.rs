//! The same combat as polled futures. A wait compares a counter, a race polls two futures in
//! place with no allocation, and the compiler may inline what it likes.

use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::hint::black_box;
use std::pin::{Pin, pin};
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use super::{ENTITIES, Plan, SQUADS, WARM_UP, World, has_weapon, route};
use crate::harness::Work;

struct Stage {
    world: RefCell<World>,
    frame: Cell<u32>,
    /// How often each has rung.
    alarms: [Cell<u32>; SQUADS],
}

fn until(is_over: impl Fn() -> bool) -> impl Future<Output = ()> {
    poll_fn(move |_| if is_over() { Poll::Ready(()) } else { Poll::Pending })
}

fn frames(stage: &Stage, count: u32) -> impl Future<Output = ()> {
    let end = stage.frame.get() + count;
    until(move || stage.frame.get() >= end)
}

fn next_ring(alarm: &Cell<u32>) -> impl Future<Output = ()> {
    let rings = alarm.get();
    until(move || alarm.get() != rings)
}

/// A function would hold each future twice.
macro_rules! race {
    ($left:expr, $right:expr) => {{
        let mut left = pin!($left);
        let mut right = pin!($right);
        poll_fn(|context| match left.as_mut().poll(context) {
            Poll::Pending => right.as_mut().poll(context),
            ready => ready,
        })
        .await
    }};
}

async fn life(stage: Rc<Stage>, id: usize) {
    loop {
        think(&stage, id).await;
    }
}

async fn think(stage: &Stage, id: usize) {
    let plan = stage.world.borrow_mut().plan(id);
    match plan {
        Plan::Patrol => race!(next_ring(&stage.alarms[id % SQUADS]), patrol(stage, id)),
        Plan::Chase { frames: count } => race!(chase(stage, id), frames(stage, count)),
        Plan::Attack { frames: count } => race!(attack(stage, id), frames(stage, count)),
    }
}

async fn patrol(stage: &Stage, id: usize) {
    let route = route();
    loop {
        for &by in &route {
            walk(stage, id, by).await;
        }
    }
}

async fn walk(stage: &Stage, id: usize, by: i32) {
    for _ in 0..black_box(2) {
        stride(stage, id, by).await;
    }
}

async fn stride(stage: &Stage, id: usize, by: i32) {
    let length = stage.world.borrow_mut().stride_length(id);
    frames(stage, length).await;
    stage.world.borrow_mut().shift(id, by);
}

async fn chase(stage: &Stage, id: usize) {
    loop {
        follow(stage, id).await;
    }
}

async fn follow(stage: &Stage, id: usize) {
    for _ in 0..black_box(16) {
        frames(stage, 1).await;
        stage.world.borrow_mut().shift(id, 3);
    }
}

struct Weapon<'a>(&'a Stage);

impl Drop for Weapon<'_> {
    fn drop(&mut self) {
        self.0.world.borrow_mut().sheathed += 1;
    }
}

async fn attack(stage: &Stage, id: usize) {
    let _weapon = has_weapon(id).then(|| Weapon(stage));
    loop {
        combo(stage, id).await;
    }
}

async fn combo(stage: &Stage, id: usize) {
    for blow in 0..black_box(3) {
        swing(stage, id, blow).await;
    }
}

async fn swing(stage: &Stage, id: usize, blow: i32) {
    stride(stage, id, blow).await;
    stride(stage, id, 5).await;
}

type Boxed = Pin<Box<dyn Future<Output = ()>>>;

pub struct Futures {
    futures: Vec<Boxed>,
    stage: Rc<Stage>,
}

impl Futures {
    pub fn new() -> Self {
        let alarms = [const { Cell::new(0) }; SQUADS];
        let stage = Rc::new(Stage { world: World::new().into(), frame: Cell::new(0), alarms });
        let mut game = Self { futures: (0..ENTITIES).map(|id| spawn(&stage, id)).collect(), stage };
        (0..WARM_UP).for_each(|_| game.step());
        game
    }
}

fn spawn(stage: &Rc<Stage>, id: usize) -> Boxed {
    // Hidden from the optimiser, as it is in a game with more than one kind.
    black_box(Box::pin(life(stage.clone(), id)))
}

impl Work for Futures {
    fn step(&mut self) {
        let (squad, dead) = self.stage.world.borrow_mut().begin_frame();
        self.stage.frame.update(|frame| frame + 1);
        self.stage.alarms[squad].update(|rings| rings + 1);
        for id in dead {
            self.futures[id] = spawn(&self.stage, id);
        }
        let context = &mut Context::from_waker(Waker::noop());
        for future in &mut self.futures {
            _ = future.as_mut().poll(context);
        }
    }

    fn checksum(&self) -> u64 {
        self.stage.world.borrow().checksum()
    }
}
