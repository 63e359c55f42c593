//! A game that can be saved, and started again in a new scheduler.

use std::cell::RefCell;
use std::rc::Rc;

use sinew::save::{LoadReport, Save, Script};
use sinew::{Crowd, Emitter, Group, Options, Pause, Phase, Scheduler};

pub struct World {
    pub frame: u32,
    pub log: Vec<String>,
    pub flags: [bool; 2],
    pub places: Vec<u32>,
    pub events: [Emitter<u32>; 2],
    pub skip: Emitter,
    /// The second is inside the first.
    pub groups: [Group; 2],
    pub pauses: [Option<Pause>; 2],
    /// Only rollback uses these: a group that comes and goes, and a crowd in the inner group.
    pub room: Group,
    pub sparks: Crowd<Spark>,
}

#[derive(Clone)]
pub struct Spark {
    pub id: u32,
    pub life: u32,
}

fn burn(world: &mut World, spark: &mut Spark, _: f32) -> Option<()> {
    world.say(format!("spark {}", spark.id));
    spark.life -= 1;
    (spark.life == 0).then_some(())
}

impl World {
    pub fn say(&mut self, text: impl std::fmt::Display) {
        self.log.push(format!("{text}@{}", self.frame));
    }

    pub fn toggle_pause(&mut self, group: usize) {
        self.pauses[group] =
            self.pauses[group].take().map_or(Some(self.groups[group].pause()), |_| None);
    }
}

/// An act that logs its own name.
pub fn say(s: &mut Script<World>, name: &str) {
    s.act(name, |world| world.say(name));
}

/// Waits for the first flag.
pub fn wait(s: &mut Script<World>, name: &str) {
    s.wait_until(name, |world| world.flags[0]);
}

pub type Quest = fn(&mut Script<World>);

/// It fails its test on any failure that is not looked at.
pub struct Game {
    pub world: World,
    pub scheduler: Scheduler<World>,
    /// Of the load that made it.
    pub report: LoadReport,
    failures: Rc<RefCell<Vec<String>>>,
}

impl Game {
    pub fn new() -> Self {
        Self::on(Scheduler::new())
    }

    pub fn on(scheduler: Scheduler<World>) -> Self {
        let failures = Rc::<RefCell<Vec<_>>>::default();
        let sink = failures.clone();
        scheduler.on_error(move |failure| sink.borrow_mut().push(failure.error().to_string()));
        let outer = scheduler.root().child("outer");
        let groups = [outer.clone(), outer.child("inner")];
        let (frame, log, flags, places, events, skip, pauses) = Default::default();
        let room = outer.clone();
        let sparks =
            scheduler.crowd_of(Options::from(&groups[1]).name("sparks"), burn).rewindable();
        let world = World { frame, log, flags, places, events, skip, groups, pauses, room, sparks };
        Self { world, scheduler, report: LoadReport::default(), failures }
    }

    /// A game that knows `quest`, by that name.
    pub fn knowing(quest: Quest) -> Self {
        let game = Self::new();
        game.scheduler.register_script("quest", move |s, ()| quest(s));
        game
    }

    /// The same, after it has played `quest` for some frames. The log is cleared.
    pub fn playing(quest: Quest, frames: u32) -> Self {
        let mut game = Self::knowing(quest);
        game.scheduler.start_script("quest", ()).unwrap();
        game.play(frames);
        game
    }

    /// Takes over what the other game would have put in its own save.
    pub fn copy_world(&mut self, from: &Self) {
        let (World { frame, log, flags, places, groups, pauses, .. }, own) =
            (&from.world, &mut self.world);
        (own.frame, own.log, own.flags, own.places) = (*frame, log.clone(), *flags, places.clone());
        self.scheduler.root().set_time_scale(from.scheduler.root().time_scale());
        for group in 0..2 {
            own.groups[group].set_time_scale(groups[group].time_scale());
            own.pauses[group] = pauses[group].as_ref().map(|_| own.groups[group].pause());
        }
    }

    pub fn save(&self) -> Save {
        self.scheduler.save_scripts().unwrap()
    }

    pub fn load(&mut self, save: &Save) -> Result<LoadReport, String> {
        self.scheduler.load_scripts(&mut self.world, save).map_err(|error| error.to_string())
    }

    /// This game, saved and loaded by a build in which the script is `quest`.
    pub fn reloaded_as(&self, quest: Quest) -> Result<Self, String> {
        let mut game = Self::knowing(quest);
        game.copy_world(self);
        game.load(&self.save()).map(|report| {
            game.report = report;
            game
        })
    }

    pub fn reload(&mut self) -> Result<LoadReport, String> {
        self.scheduler.reload_scripts(&mut self.world).map_err(|error| error.to_string())
    }

    pub fn tick(&mut self, dt: f64) {
        self.world.frame += 1;
        self.scheduler.tick(&mut self.world, dt);
    }

    /// The same, with a call of `meddle` before each phase.
    pub fn tick_by_phases(&mut self, dt: f64, mut meddle: impl FnMut(&mut Self)) {
        self.world.frame += 1;
        let steps = (0..self.scheduler.advance(dt)).map(|_| Phase::Fixed);
        for phase in steps.chain([Phase::Update, Phase::Late, Phase::EndOfFrame]) {
            meddle(self);
            self.scheduler.run(&mut self.world, phase);
        }
    }

    /// Runs frames of 0.1 s, and takes the log so far.
    pub fn play(&mut self, frames: u32) -> String {
        (0..frames).for_each(|_| self.tick(0.1));
        std::mem::take(&mut self.world.log).join(" ")
    }

    pub fn failures(&self) -> Vec<String> {
        self.failures.take()
    }
}

impl Drop for Game {
    fn drop(&mut self) {
        let unexpected = self.failures();
        assert!(unexpected.is_empty() || std::thread::panicking(), "{unexpected:#?}");
    }
}
