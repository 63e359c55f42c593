//! Plays a random script.

use std::collections::BTreeMap;
use std::ops::ControlFlow::{Break, Continue};
use std::sync::Mutex;

use sinew::save::{Inbox, Script};
use sinew::{Cx, Either, Reaction};

use super::{Block, Line, Op, each_body};
use crate::game::World;

/// Sees which lines each script gets past, in play or in replay. It forgets a script's whenever
/// that starts from the top, or ends.
#[derive(Default)]
pub struct Witness(Mutex<BTreeMap<usize, Vec<(String, bool)>>>);

impl Witness {
    /// The lines that no patch has touched, with or without the pauses.
    pub fn passed(&self, with_pauses: bool) -> Vec<String> {
        let lines = self.0.lock().unwrap().values().flatten().cloned().collect::<Vec<_>>();
        lines.into_iter().filter(|line| with_pauses || !line.1).map(|line| line.0).collect()
    }
}

#[derive(Clone)]
struct Scope<'a> {
    script: usize,
    /// Differs for each time that a line is played.
    lap: String,
    /// What a plain loop adds to names.
    key: String,
    inbox: &'a Inbox<u32>,
    witness: &'a Witness,
}

fn new_place(world: &mut World) -> usize {
    world.places.push(0);
    world.places.len() - 1
}

fn stackless(cx: &Cx<World>, label: &str, kind: u32, length: f64) {
    let label = format!("{label} in frame {} at {:.6}", cx.frame(), cx.time());
    let mut calls = 0;
    match kind {
        0 => cx.spawn_each_frame_rewindable("each frame", move |world, dt| {
            calls += 1;
            world.say(format!("{label} call {calls} of {dt:.6}"));
            (calls == 4).then_some(())
        }),
        1 => cx.spawn_tween_rewindable("tween", length, move |world, t| {
            world.say(format!("{label} {t:.4}"));
        }),
        _ => cx.spawn_after_rewindable("after", 3.0 * length, move |world| world.say(label)),
    }
}

pub fn script(s: &mut Script<World>, lines: &[Line], witness: &Witness) {
    let script = s.act("number", new_place);
    witness.0.lock().unwrap().remove(&script);
    let inbox = &s.inbox("inbox", |world| &world.events[0]);
    let scope = Scope { script, lap: script.to_string(), key: String::new(), inbox, witness };
    let sum = scope.run(s, lines);
    s.act("end", |world| world.say(format!("{script} ends with {sum}")));
    witness.0.lock().unwrap().remove(&script);
}

impl Scope<'_> {
    /// Gives a digest of every result, so that a wrong one shows.
    fn run(&self, s: &mut Script<World>, lines: &[Line]) -> u32 {
        let mut sum = 0_u32;
        for line in lines {
            sum = sum.wrapping_mul(31).wrapping_add(self.run_line(s, line));
            let is_pause = matches!(line.op, Op::Seconds(_) | Op::Realtime(_) | Op::Tween(_));
            if !line.is_patched && !matches!(line.op, Op::Block(..) | Op::CatchUp) {
                let passed = &mut *self.witness.0.lock().unwrap();
                passed.entry(self.script).or_default().push((self.label(line), is_pause));
            }
        }
        sum
    }

    /// The same, for a lap of a loop that forgets.
    fn run_lap(&self, s: &mut Script<World>, lines: &[Line]) -> u32 {
        Self { lap: s.act("lap", new_place).to_string(), ..self.clone() }.run(s, lines)
    }

    /// How far a loser had come has no bearing on what follows. Gives `sum` back.
    fn forget_losers(&self, bodies: &[Vec<Line>], winner: usize, sum: u32) -> u32 {
        let mut losers = bodies.to_vec();
        losers.remove(winner);
        let mut labels = Vec::new();
        each_body(&mut losers.concat(), &mut |lines| {
            labels.extend(lines.iter().map(|it| self.label(it)))
        });
        if let Some(passed) = self.witness.0.lock().unwrap().get_mut(&self.script) {
            passed.retain(|line| !labels.contains(&line.0));
        }
        sum
    }

    fn label(&self, line: &Line) -> String {
        format!("{}{}#{}", self.lap, self.key, line.id)
    }

    /// An effect that must happen once logs a line that begins with `!`.
    fn run_line(&self, s: &mut Script<World>, line: &Line) -> u32 {
        let name = &format!("{}{}", line.name, self.key);
        let label = &self.label(line);
        let effect = |world: &mut World| world.say(format!("!{label}"));
        let walk = |world: &mut World, goal| {
            world.say(format!("{label} walks"));
            world.frame.is_multiple_of(goal + 1).then_some(world.frame)
        };
        match line.op {
            Op::Act(action) => s.act(name, |world| _ = (effect(world), action.apply(world))),
            Op::Ask(action) => return s.act(name, |world| (effect(world), action.apply(world)).1),
            Op::CatchUp => s.catch_up(name, effect),
            Op::Renamed(ref old) => s.renamed(old, name),
            Op::Removed => s.removed(name),
            Op::Walk(goal) | Op::EachFrame(goal) => {
                // A skip imagines frames, and the world's count of them stands still.
                let walk = |world: &mut World, _| {
                    walk(world, goal).or(world.log.len().is_multiple_of(5).then_some(0))
                };
                return match line.op {
                    Op::Walk(_) => s.step(name, |cx| cx.each_frame(walk)),
                    _ => s.each_frame(name, walk),
                };
            }
            Op::MoveTo(phase) => s.step(name, |cx| cx.move_to(phase)),
            Op::Stackless(kind, length) => s.step(name, |cx| stackless(cx, label, kind, length)),
            Op::Frames(count) => s.wait_frames(count),
            Op::Seconds(length) => s.wait_seconds(length),
            Op::Realtime(length) => s.wait_realtime(length),
            Op::Tween(length) => s.tween(length, |world, t| world.say(format!("{label} {t:.4}"))),
            Op::Until(flag) => s.wait_until(name, |world| world.flags[flag]),
            Op::Event(event) => return s.wait_for_event(name, |world| &world.events[event]),
            Op::Receive => return s.receive(name, self.inbox),
            Op::Start(script, then) => {
                let id = s.start_script("script", (script, line.id));
                match then {
                    Some(true) => s.wait_for_script(id),
                    Some(false) => {
                        s.wait_seconds(0.04 + f64::from(line.id) / 1e6);
                        s.cancel_script(id);
                    }
                    None => {}
                }
            }
            Op::Block(block, ref bodies) => return self.run_block(s, name, label, block, bodies),
        }
        0
    }

    fn run_block(
        &self,
        s: &mut Script<World>,
        name: &str,
        label: &str,
        block: Block,
        bodies: &[Vec<Line>],
    ) -> u32 {
        let first = |s: &mut Script<World>| self.run(s, &bodies[0]);
        let second = |s: &mut Script<World>| self.run(s, &bodies[1]);
        // Frames end an endless loop at any time scale.
        let for_a_while = |s: &mut Script<World>, endless: &(dyn Fn(&mut Script<World>) + Sync)| {
            s.race(format!("{name} limit"), |s| s.wait_frames(9), endless);
            0
        };
        match block {
            Block::Race => match s.race(name, first, second) {
                Either::Left(sum) => self.forget_losers(bodies, 0, sum),
                Either::Right(sum) => self.forget_losers(bodies, 1, !sum),
            },
            Block::All => {
                let (left, right) = s.all(name, first, second);
                left ^ right.rotate_left(7)
            }
            Block::RaceEach => {
                let (winner, sum) = s.race_each(name, bodies, |s, it| self.run(s, it)).unwrap();
                self.forget_losers(bodies, winner, sum.rotate_left(winner as u32))
            }
            Block::AllEach => {
                let sums = s.all_each(name, bodies, |s, body| self.run(s, body));
                sums.into_iter().fold(0, |all, sum| all.rotate_left(5) ^ sum)
            }
            Block::Timeout(length) => s.timeout(name, length, first).unwrap_or(7),
            Block::Section => s.section(name, first),
            Block::Group => {
                s.section(name, |s| _ = first(s));
                0
            }
            Block::Repeat(laps) => s.repeat(name, (1, 0), |s, (lap, sum): (u32, u32)| {
                let sum = sum.rotate_left(3) ^ self.run_lap(s, &bodies[0]);
                if lap == laps { Break(sum) } else { Continue((lap + 1, sum)) }
            }),
            Block::Loop(laps) => (0..laps).fold(0, |sum, lap| {
                let scope = Self { key: format!("{}.{lap}", self.key), ..self.clone() };
                sum ^ scope.run(s, &bodies[0]) << lap
            }),
            Block::Cleanup => s.with_cleanup(name, |world| world.say(format!("!{label}")), first),
            Block::Pause => s.with_pause(|world| &world.groups[1], first),
            Block::Inbox(event) => {
                let inbox = &s.inbox(name, |world| &world.events[event]);
                Scope { inbox, ..self.clone() }.run(s, &bodies[0])
            }
            Block::Machine => for_a_while(s, &|s| {
                s.machine(name, 0, |s, state: usize| {
                    let sum = self.run_lap(s, &bodies[state]);
                    s.next_frame();
                    (state + 1 + sum as usize % 2) % 2
                });
            }),
            Block::Select(flag) => for_a_while(s, &|s| {
                let choose = |world: &World| usize::from(world.flags[flag]);
                s.select(name, choose, |s, choice| _ = self.run_lap(s, &bodies[choice]));
            }),
            Block::Interrupt(event) | Block::RestartingInterrupt(event) => {
                let handler = |s: &mut Script<World>, payload: u32| {
                    let goes_on = payload.wrapping_mul(0x9e37_79b9) >> 30 > 0;
                    // One that fires its own event would start again for ever.
                    if !goes_on && matches!(block, Block::RestartingInterrupt(_)) {
                        return Reaction::Abandon;
                    }
                    self.run_lap(s, &bodies[1]);
                    s.act("handled", |world| world.say(format!("{label} handled {payload}")));
                    if goes_on { Reaction::Resume } else { Reaction::Abandon }
                };
                let sum = if matches!(block, Block::Interrupt(_)) {
                    s.interruptible(name, |world| &world.events[event], first, handler)
                } else {
                    s.interruptible_restarting(name, |world| &world.events[event], first, handler)
                };
                sum.unwrap_or(9)
            }
            Block::Skippable => s.skippable(|world| &world.skip, first),
            Block::SkipWhile(flag) => s.skip_while(name, |world| world.flags[flag], first),
            Block::Unskippable => s.unskippable(first),
        }
    }
}
