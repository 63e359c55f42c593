//! An app that keeps a log, and fails its test on any failure that is not looked at.

use std::cell::RefCell;
use std::fmt::Display;
use std::ops::{Deref, DerefMut};
use std::rc::Rc;
use std::time::Duration;

pub use bevy_app::prelude::*;
pub use bevy_ecs::prelude::*;
pub use bevy_time::prelude::*;
use bevy_time::{TimePlugin, TimeUpdateStrategy};
pub use sinew::bevy_0_20::*;
pub use sinew::{Cx, Error, Failure, Phase, Scheduler};

#[derive(Resource, Default)]
struct Log(Vec<String>);

pub fn say(world: &mut World, text: impl ToString) {
    world.resource_mut::<Log>().0.push(text.to_string());
}

/// Logs `text@frame`.
pub fn note(cx: &mut Cx<World>, text: impl Display) {
    let line = format!("{text}@{}", cx.frame());
    say(cx.world(), line);
}

/// A system that logs `text`.
pub fn says(text: &'static str) -> impl FnMut(&mut World) {
    move |world| say(world, text)
}

/// A fiber that logs `name@frame` in every frame, and `-name` when it is cancelled.
pub fn ticker(name: &'static str) -> impl FnOnce(&mut Cx<World>, Entity) + Send {
    move |cx, _| {
        let cx = &mut cx.defer(|world| say(world, format!("-{name}")));
        loop {
            note(cx, name);
            cx.next_frame();
        }
    }
}

/// Derefs to its world. Frames last 0.1 s, but for the first, to which Bevy gives no time.
pub struct Game {
    pub app: App,
    failures: Rc<RefCell<Vec<Failure>>>,
}

impl Game {
    pub fn new() -> Self {
        Self::of(App::new())
    }

    pub fn of(mut app: App) -> Self {
        app.add_plugins((TimePlugin, SinewPlugin))
            .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(100)))
            .insert_resource(Time::<Fixed>::from_hz(20.0))
            .init_resource::<Log>();
        let game = Self { app, failures: Rc::default() };
        let sink = game.failures.clone();
        game.scheduler().on_error(move |failure| sink.borrow_mut().push(failure.clone()));
        game
    }

    /// Runs some frames, and takes the log so far.
    pub fn play(&mut self, frames: usize) -> String {
        (0..frames).for_each(|_| self.app.update());
        std::mem::take(&mut self.resource_mut::<Log>().0).join(" ")
    }

    /// A new entity with one fiber.
    pub fn actor(&mut self, body: impl FnOnce(&mut Cx<World>, Entity) + Send + 'static) -> Entity {
        self.spawn_empty().spawn_fiber(body).id()
    }

    pub fn scheduler(&self) -> &Scheduler<World> {
        self.non_send()
    }

    pub fn failures(&self) -> Vec<Failure> {
        self.failures.take()
    }
}

impl Deref for Game {
    type Target = World;

    fn deref(&self) -> &World {
        self.app.world()
    }
}

impl DerefMut for Game {
    fn deref_mut(&mut self) -> &mut World {
        self.app.world_mut()
    }
}

impl Drop for Game {
    fn drop(&mut self) {
        let unexpected = self.failures();
        assert!(unexpected.is_empty() || std::thread::panicking(), "{unexpected:#?}");
    }
}
