//! A game on a manual clock. Any failure in a fiber fails the test.

use std::ops::{Deref, DerefMut};

use sinew::Emitter;

use crate::game::{Buttons, FRAME, Game, Screen, World};

/// Derefs to its game.
pub struct Session(Game);

impl Session {
    pub fn at_title(seed: u64) -> Self {
        let mut session = Self(Game::new(seed));
        session.scheduler.on_error(|failure| panic!("{failure}"));
        session.steps(1);
        session
    }

    pub fn in_intro(seed: u64) -> Self {
        let mut session = Self::at_title(seed);
        session.press(|buttons| &buttons.confirm);
        session
    }

    /// In the first frame of the first wave.
    pub fn in_play(seed: u64) -> Self {
        let mut session = Self::in_intro(seed);
        session.press(|buttons| &buttons.confirm);
        session
    }

    pub fn steps(&mut self, frames: u32) {
        (0..frames).for_each(|_| self.tick(FRAME));
    }

    /// Fires a button, and runs a frame.
    pub fn press(&mut self, button: impl FnOnce(&Buttons) -> &Emitter) {
        button(&self.world.buttons).fire(());
        self.steps(1);
    }

    /// Gives the number of frames that it took.
    #[track_caller]
    pub fn until(&mut self, mut done: impl FnMut(&Game) -> bool) -> u32 {
        for frames in 0..20_000 {
            if done(self) {
                return frames;
            }
            self.steps(1);
        }
        panic!("it never happened:\n{}", self.scheduler.snapshot());
    }

    #[track_caller]
    pub fn until_screen(&mut self, screen: Screen) {
        self.until(|game| game.screen() == screen);
    }

    /// Loses the last shield to the first wave.
    pub fn lose(&mut self) {
        self.until(|game| game.world.bullets.iter().count() > 0);
        self.world.ship.shields = 1;
        self.until_screen(Screen::GameOver);
    }

    /// Everything that a player could see or that decides what comes next, as text.
    pub fn state(&self) -> String {
        let World { ship, wave, tally, random, .. } = &self.world;
        format!("{ship:?} {wave} {tally:?} {random:?} {:#?}", self.things())
    }

    /// The contents of every pool, in an order that does not depend on their slots.
    pub fn things(&self) -> Vec<String> {
        fn text(thing: impl std::fmt::Debug) -> String {
            format!("{thing:?}")
        }
        let World { enemies, bullets, shots, gems, shockwaves, effects, .. } = &self.world;
        let mut things: Vec<_> = (enemies.iter().map(text))
            .chain(bullets.iter().chain(shots.iter()).map(text))
            .chain(gems.iter().map(text))
            .chain(shockwaves.iter().map(text))
            .chain(effects.iter().map(text))
            .collect();
        things.sort();
        things
    }

    /// The name of each live fiber, group by group.
    pub fn fibers(&self) -> Vec<String> {
        let snapshot = self.scheduler.snapshot();
        snapshot.fibers().map(|fiber| fiber.name().unwrap_or("unnamed").to_owned()).collect()
    }
}

impl Deref for Session {
    type Target = Game;

    fn deref(&self) -> &Game {
        &self.0
    }
}

impl DerefMut for Session {
    fn deref_mut(&mut self) -> &mut Game {
        &mut self.0
    }
}
