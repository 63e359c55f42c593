//! Permits, timers, selectors and restarting interrupts, under random pauses, scales, skips and
//! cancels. Each is compared with a few lines that say what it should do. A frame takes a second.

use std::cell::RefCell;
use std::rc::Rc;

use proptest::prelude::*;
use sinew::{Cx, Emitter, Group, Pause, Permits, Reaction, Scheduler, Selector, Timer};

use crate::for_all;
use crate::generate::{list, one_of};

/// What the game does before a frame.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Meddle {
    TogglePause,
    Scale(f64),
    Skip,
    Cancel,
    /// Each test has its own meaning for this.
    Poke(u32),
}

fn frames() -> impl Strategy<Value = Vec<Vec<Meddle>>> {
    let meddle = prop_oneof![
        20 => Just(Meddle::TogglePause),
        20 => one_of(&[0.0, 0.5, 1.0, 1.0, 2.0]).prop_map(Meddle::Scale),
        2 => Just(Meddle::Skip),
        1 => Just(Meddle::Cancel),
        60 => (0..6u32).prop_map(Meddle::Poke),
    ];
    list(list(meddle, 0..3).boxed(), 10..40)
}

/// A failure is not shrunk far, since a broken skip can take seconds for each try.
fn config() -> ProptestConfig {
    ProptestConfig { max_shrink_iters: 200, ..crate::config() }
}

#[derive(Default)]
struct World {
    log: Vec<(&'static str, u32)>,
    flags: [bool; 3],
}

/// A scheduler with one group to meddle with, and what is known of that.
struct Stage {
    scheduler: Scheduler<World>,
    world: World,
    group: Group,
    skip: Emitter,
    pause: Option<Pause>,
    is_skipped: bool,
    /// The group's clock.
    time: f64,
}

impl Stage {
    fn new() -> Self {
        let scheduler = Scheduler::new();
        scheduler.on_error(|failure| panic!("{failure}"));
        let group = scheduler.root().child("meddled with");
        let (world, skip, pause, is_skipped, time) = Default::default();
        Self { scheduler, world, group, skip, pause, is_skipped, time }
    }

    fn spawn(&self, body: impl FnOnce(&mut Cx<World>) + 'static) {
        let skip = self.skip.clone();
        self.scheduler.spawn_with(&self.group, move |cx| cx.skippable(&skip, body));
    }

    /// Runs a frame, and says whether the group's fibers had it.
    fn frame(&mut self, meddles: &[Meddle], mut poke: impl FnMut(&mut World, u32)) -> bool {
        for &meddle in meddles {
            match meddle {
                Meddle::TogglePause => self.pause = self.pause.take().xor(Some(self.group.pause())),
                Meddle::Scale(scale) => self.group.set_time_scale(scale),
                Meddle::Skip => (self.skip.fire(()), self.is_skipped = true).0,
                Meddle::Cancel => self.group.cancel(),
                Meddle::Poke(number) => poke(&mut self.world, number),
            }
        }
        self.scheduler.tick(&mut self.world, 1.0);
        let has_run = self.pause.is_none() && !self.group.is_cancelled();
        self.time += if has_run { self.group.time_scale() } else { 0.0 };
        has_run
    }

    fn take_log(&mut self) -> Vec<(&'static str, u32)> {
        std::mem::take(&mut self.world.log)
    }
}

#[test]
fn a_timer_counts_down_on_its_fibers_clock() {
    for_all((1..30u32, frames()), config(), |(length, frames)| {
        let mut stage = Stage::new();
        let timer = Timer::new();
        let own = timer.clone();
        stage.spawn(move |cx| {
            (cx.wait_for(own.run(f64::from(length))), cx.world().flags[0] = true).0
        });
        stage.frame(&[], |_, _| ());
        let mut end = stage.time + f64::from(length);
        let mut is_over = false;
        for meddles in frames {
            let before = stage.time;
            let has_run = stage.frame(&meddles, |_, number| match f64::from(number) {
                by @ ..3.0 => (timer.extend(by), end += by).0,
                by => (timer.shorten(by - 2.0), end = before.max(end - (by - 2.0))).0,
            });
            is_over |= has_run && (stage.time >= end || stage.is_skipped);
            let left = if is_over || stage.group.is_cancelled() { 0.0 } else { end - stage.time };
            prop_assert_eq!((stage.world.flags[0], f64::from(timer.remaining())), (is_over, left));
        }
        Ok(())
    });
}

#[test]
fn a_restarted_handler_hears_every_firing_and_ends_after_the_last() {
    for_all(frames(), config(), |frames| {
        let mut stage = Stage::new();
        let hit = Emitter::new();
        let own = hit.clone();
        stage.spawn(move |cx| {
            let body = |cx: &mut Cx<World>| cx.wait_until(|world| world.flags[0]);
            cx.interruptible_restarting(&own, body, |cx, number| {
                cx.world().log.push(("stunned", number));
                cx.wait_seconds(3.0);
                cx.world().log.push(("recovered", number));
                Reaction::Resume
            });
        });
        stage.frame(&[], |_, _| ());
        let mut queued = Vec::new();
        let mut stun = None;
        for meddles in frames {
            let mut expected = Vec::new();
            if stage.frame(&meddles, |_, number| (hit.fire(number), queued.push(number)).0) {
                stun = queued.last().map(|&last| (last, stage.time + 3.0)).or(stun);
                expected.extend(queued.drain(..).map(|number| ("stunned", number)));
                let over = stun.take_if(|(_, end)| stage.time >= *end || stage.is_skipped);
                expected.extend(over.map(|(number, _)| ("recovered", number)));
            }
            prop_assert_eq!(stage.take_log(), expected);
        }
        Ok(())
    });
}

#[derive(Clone, Copy, Debug)]
struct Behaviour {
    runs_to_its_end: bool,
    frames: u32,
    cooldown: f64,
}

/// An endless selector leaves a skip no end to reach, so `tests/flow/` has that case.
#[test]
fn a_selector_obeys_both_kinds_of_behaviour_and_their_cooldowns() {
    let behaviour = (any::<bool>(), 1..5u32, one_of(&[0.0, 0.0, 1.0, 3.5])).prop_map(
        |(runs_to_its_end, frames, cooldown)| Behaviour { runs_to_its_end, frames, cooldown },
    );
    for_all((list(behaviour, 3..4), frames()), config(), |(all, frames)| {
        let mut stage = Stage::new();
        let add = |brain: Selector<'static, World>, (number, it): (u32, &Behaviour)| {
            let Behaviour { runs_to_its_end, frames, cooldown } = *it;
            let add = if runs_to_its_end { Selector::start_when } else { Selector::when };
            let behave = move |cx: &mut Cx<World>| {
                cx.world().log.push(("begins", number));
                cx.wait_frames(frames);
                cx.world().log.push(("ends", number));
            };
            add(brain, move |world: &World| world.flags[number as usize], behave).cooldown(cooldown)
        };
        let brain = (0..).zip(&all).fold(Selector::new(), add);
        stage.scheduler.spawn_with(&stage.group, |cx| brain.run(cx));

        let mut ready = [0.0; 3];
        let mut running: Option<(usize, u32)> = None;
        for meddles in frames {
            if !stage.frame(&meddles, |world, number| world.flags[number as usize % 3] ^= true) {
                prop_assert_eq!(stage.take_log(), []);
                continue;
            }
            let may_begin =
                |it: usize, ready: [f64; 3]| stage.world.flags[it] && stage.time >= ready[it];
            let mut expected = Vec::new();
            if let Some((it, left)) = running.take() {
                let goes_on = (all[it].runs_to_its_end || stage.world.flags[it])
                    && !(0..it).any(|higher| may_begin(higher, ready));
                running = (goes_on && left > 1).then_some((it, left - 1));
                expected.extend((goes_on && left == 1).then_some(("ends", it as u32)));
                ready[it] = stage.time + all[it].cooldown;
            }
            if let Some(it) = (0..3).find(|&it| running.is_none() && may_begin(it, ready)) {
                running = Some((it, all[it].frames));
                expected.push(("begins", it as u32));
            }
            prop_assert_eq!(stage.take_log(), expected);
        }
        Ok(())
    });
}

/// Who is in the line, oldest first, and who holds a permit.
#[derive(Default)]
struct Ledger {
    line: Vec<u32>,
    holders: Vec<u32>,
}

/// Strikes a fiber out however it ends.
struct Entry(Rc<RefCell<Ledger>>, u32);

impl Drop for Entry {
    fn drop(&mut self) {
        let Ledger { line, holders } = &mut *self.0.borrow_mut();
        [line, holders].into_iter().for_each(|list| list.retain(|&it| it != self.1));
    }
}

/// Fibers with odd numbers are in the group that is meddled with.
#[test]
fn permits_go_in_order_and_none_is_lost_or_idle() {
    let fibers = list((1..4u32, one_of(&[2.0, 99.0, 99.0])), 2..9);
    for_all((1..4u32, fibers, frames()), config(), |(count, fibers, frames)| {
        let count = count as usize;
        let mut stage = Stage::new();
        let permits = Permits::new(count);
        let ledger = Rc::<RefCell<Ledger>>::default();
        for (me, (hold, patience)) in (0..).zip(fibers) {
            let (permits, ledger) = (permits.clone(), ledger.clone());
            let lap = move |cx: &mut Cx<World>| {
                let _entry = Entry(ledger.clone(), me);
                ledger.borrow_mut().line.push(me);
                let Ok(_permit) = cx.timeout(patience, |cx| cx.wait_for(&permits)) else { return };
                let mut book = ledger.borrow_mut();
                let place = book.line.iter().position(|&it| it == me).unwrap();
                let ahead = book.line[..place].iter().filter(|&it| it % 2 == 0).count();
                assert!(book.holders.len() + ahead < count, "{me} has jumped the line");
                book.line.remove(place);
                book.holders.push(me);
                drop(book);
                cx.wait_seconds(f64::from(hold));
            };
            let body = move |cx: &mut Cx<World>| (0..5).for_each(|_| lap(cx));
            if me % 2 == 1 { stage.spawn(body) } else { drop(stage.scheduler.spawn(body)) }
        }
        for meddles in frames {
            let has_run = stage.frame(&meddles, |_, _| ());
            let Ledger { line, holders } = &*ledger.borrow();
            let is_anyone_waiting = line.iter().any(|it| it % 2 == 0 || has_run);
            // A scene that gives a permit back after the real turns has it taken in the next frame.
            prop_assert!(!is_anyone_waiting || holders.len() == count || stage.is_skipped);
        }
        stage.scheduler.shutdown(&mut stage.world);
        prop_assert_eq!(format!("{permits:?}"), format!("Permits {{ free: {count} }}"));
        Ok(())
    });
}
