//! The game, with no window: a [`World`] of plain data, and the scripts that move it.

mod geometry;
mod pool;
mod random;
mod scripts;
mod world;

use sinew::{Control, Options, Phase, Scheduler};

pub use geometry::{ARENA, Vec2};
pub use scripts::screens::Screen;
pub use world::*;

/// The length of a frame when no display sets the pace.
pub const FRAME: f32 = 1.0 / 60.0;

pub struct Game {
    pub world: World,
    pub scheduler: Scheduler<World>,
    screens: Control<Screen>,
}

impl Game {
    /// The same seed and the same input give the same game.
    pub fn new(seed: u64) -> Self {
        let (world, scheduler) = (World::new(seed), Scheduler::new());
        // After a longer step, a shot could pass through its target.
        scheduler.set_max_delta(2.0 * FRAME);

        let mut machine = scripts::screens::machine(&world.buttons);
        let screens = machine.control();
        scheduler.spawn_with("screens", move |cx| machine.run(cx));
        scheduler.spawn_with(last_in_frame("inspector"), scripts::inspector::inspect);
        Self { world, scheduler, screens }
    }

    /// Hands the controls to a fiber.
    pub fn autoplay(&self) {
        self.scheduler.spawn_with(last_in_frame("autopilot"), scripts::autopilot::play);
    }

    pub fn tick(&mut self, dt: f32) {
        self.scheduler.tick(&mut self.world, dt);
    }

    pub fn screen(&self) -> Screen {
        self.screens.current().unwrap_or(Screen::Title)
    }
}

/// For a fiber that looks at the frame once the rest have made it.
fn last_in_frame(name: &'static str) -> Options {
    Options::new().name(name).phase(Phase::EndOfFrame)
}
