//! Random programs.
//!
//! With one set of odds, fibers seldom meet: most are cancelled early or wait for
//! different things. So each program has a theme, and favours the ops of it.
//!
//! Nothing here draws a `usize`, as proptest's `vec` and `select` do, since a seed must
//! give the same programs on wasm.

use std::fmt::Debug;
use std::ops::Range;
use std::time::Duration;

use proptest::option::weighted;
use proptest::prelude::*;
use proptest::strategy::Union;

use crate::program::*;

/// How much each family of ops is favoured.
#[derive(Clone, Copy)]
struct Theme {
    time: u32,
    events: u32,
    pauses: u32,
    endings: u32,
    phases: u32,
    threads: u32,
}

const THEMES: [Theme; 8] = [
    Theme { time: 8, events: 1, pauses: 1, endings: 1, phases: 1, threads: 0 },
    Theme { time: 1, events: 8, pauses: 1, endings: 1, phases: 1, threads: 0 },
    Theme { time: 4, events: 4, pauses: 8, endings: 1, phases: 1, threads: 0 },
    Theme { time: 2, events: 2, pauses: 1, endings: 6, phases: 1, threads: 0 },
    Theme { time: 4, events: 4, pauses: 3, endings: 2, phases: 1, threads: 0 },
    Theme { time: 8, events: 2, pauses: 2, endings: 1, phases: 12, threads: 0 },
    Theme { time: 2, events: 8, pauses: 4, endings: 2, phases: 8, threads: 0 },
    Theme { time: 1, events: 12, pauses: 1, endings: 1, phases: 1, threads: 0 },
];

pub fn programs() -> impl Strategy<Value = Program> {
    Union::new(THEMES.map(Theme::programs))
}

/// The same, but other threads fire too.
#[cfg(not(target_family = "wasm"))]
pub fn programs_with_threads() -> impl Strategy<Value = Program> {
    Union::new(THEMES.map(|theme| Theme { threads: theme.events, ..theme }.programs()))
}

impl Theme {
    fn programs(self) -> impl Strategy<Value = Program> {
        let spawn = (self.place(0.75), self.bodies()).prop_map(|(at, body)| Host::Spawn(at, body));
        let step = prop_oneof![
            100 => one_of(&[1, 1, 1, 1, 2, 3, 7, 0]).prop_map(Host::Tick),
            50 => self.action().prop_map(Host::Act),
            8 => spawn.clone(),
            1 => Just(Host::Shutdown),
        ];
        // From under a bucket of a timer wheel to about half a turn of it.
        let unit = one_of(&[8, 80, 8000]).prop_map(Duration::from_millis);
        let host = (list(spawn, 1..6), list(step, 1..32)).prop_map(|(a, b)| [a, b].concat());
        (unit, host, any::<bool>()).prop_map(|(unit, host, shuts_down)| Program {
            unit,
            host,
            shuts_down,
        })
    }

    /// Bodies that nest four deep at most.
    fn bodies(self) -> BoxedStrategy<Body> {
        let body = |op: BoxedStrategy<Op>| list(op, 0..5).prop_map(Body::from).boxed();
        [1, 3, 6].into_iter().fold(body(self.simple_op()), |inner, weight| {
            body(prop_oneof![4 => self.simple_op(), weight => self.nesting_op(inner)].boxed())
        })
    }

    fn simple_op(self) -> BoxedStrategy<Op> {
        let pair = (self.wait(), self.wait());
        prop_oneof![
            40 => self.action().prop_map(Op::Act),
            25 => Just(Op::Wait(Wait::Frames(1))),
            60 => self.wait().prop_map(Op::Wait),
            10 => pair.prop_map(|(left, right)| Op::First(left, right)),
            6 => index(0..FLAGS).prop_map(Op::Until),
            2 * self.events => (index(0..EMITTERS), self.wait(), 0..5u32).prop_map(hearing_loop),
            2 * self.events => (index(0..EMITTERS), 2..4u32).prop_map(burst),
            self.time => (0..5u32).prop_map(Op::Tween),
            self.phases.div_ceil(3) => (self.wait(), 1..4u32).prop_map(hit_stop),
            self.phases => (phase(), any::<bool>()).prop_map(|(phase, stays)| match stays {
                true => Op::MoveTo(phase),
                false => Op::WaitPhase(phase),
            }),
            self.endings => inner_group().prop_map(Op::CancelNow),
            2 * self.endings => Just(Op::Panic),
            self.endings => Just(Op::Exit),
        ]
        .boxed()
    }

    fn nesting_op(self, body: BoxedStrategy<Body>) -> impl Strategy<Value = Op> {
        let body = || body.clone();
        let placed = || (self.place(0.3), body());
        let interruptible = (index(0..EMITTERS), body(), body(), 0..4u32);
        let machine = (index(0..EMITTERS), list(body(), 1..4)).boxed();
        let timeout = (clock(), 0..4u32, body());
        let cleanup =
            prop_oneof![5 => self.action().prop_map(Cleanup::Act), 1 => Just(Cleanup::Panic)];
        prop_oneof![
            3 => placed().prop_map(|(group, body)| Op::Spawn(group, body)),
            5 => placed().prop_map(|(group, body)| Op::Branch(group, body)),
            2 => (2..5u32, body()).prop_map(|(times, body)| Op::Repeat(times, body)),
            4 => list(body(), 2..4).prop_map(Op::Race),
            4 => list(body(), 0..4).prop_map(Op::All),
            3 => list((0..6u32, body()), 2..5).prop_map(busy_arms),
            1 => (1..6u32, body()).prop_map(row_of_tweens),
            2 * self.time => timeout.prop_map(|(on, length, body)| Op::Timeout(on, length, body)),
            self.events => (index(0..EMITTERS), body()).prop_map(|(on, body)| Op::CancelOn(on, body)),
            5 => (cleanup, body()).prop_map(|(cleanup, body)| Op::Defer(cleanup, body)),
            self.endings => body().prop_map(Op::Catch),
            self.events => interruptible.prop_map(|(emitter, body, handler, resumes)| {
                Op::Interruptible { emitter, body, handler, resumes }
            }),
            2 => machine.clone().prop_map(|(emitter, bodies)| Op::Machine(emitter, bodies)),
            self.events.div_ceil(3) => (machine, body()).prop_map(interrupted_machine),
            2 => (index(0..FLAGS), placed(), body()).prop_map(selector_with_a_branch),
        ]
    }

    fn place(self, odds_of_a_group: f64) -> impl Strategy<Value = Place> + Clone {
        let phase = weighted(f64::from(self.phases) / 20.0, phase());
        (weighted(odds_of_a_group, group()), phase)
            .prop_map(|(group, phase)| Place { group, phase })
    }

    fn wait(self) -> impl Strategy<Value = Wait> + Clone {
        prop_oneof![
            2 => (0..4u32).prop_map(Wait::Frames),
            2 * self.time => (clock(), 0..5u32).prop_map(|(on, length)| Wait::Time(on, length)),
            self.events => index(0..EMITTERS).prop_map(Wait::Firing),
            self.events.div_ceil(3) => Just(Wait::Task),
            self.endings => target().prop_map(Wait::End),
        ]
    }

    /// Scales are powers of two, so that the reference's arithmetic is exact.
    fn action(self) -> impl Strategy<Value = Action> + Clone {
        let scale = (group(), one_of(&[1.0, 0.5, 0.5, 2.0, 2.0, 0.0]));
        prop_oneof![
            12 * self.events => index(0..EMITTERS).prop_map(Action::Fire),
            12 * self.threads => index(0..EMITTERS).prop_map(Action::FireElsewhere),
            4 * self.events => any::<bool>().prop_map(Action::Complete),
            12 => index(0..FLAGS).prop_map(Action::Toggle),
            5 * self.endings => target().prop_map(Action::Cancel),
            self.endings => inner_group().prop_map(Action::CancelGroup),
            4 * self.pauses => inner_group().prop_map(Action::Pause),
            8 * self.pauses => Just(Action::Release),
            3 * self.time => scale.prop_map(|(group, scale)| Action::Scale(group, scale)),
        ]
    }
}

/// Waits on an emitter again and again, in one of the ways to do so.
fn hearing_loop((emitter, rival, way): (usize, Wait, u32)) -> Op {
    let firing = Wait::Firing(emitter);
    let body = |wait| Body::from([Op::Wait(wait)]);
    let lap = match way {
        0 => Op::Wait(firing),
        1 => Op::First(rival, firing),
        2 => Op::Timeout(Clock::Game, 3, body(firing)),
        3 => Op::Race(vec![body(firing), body(rival)]),
        _ => Op::Race(vec![body(rival), body(firing)]),
    };
    Op::Repeat(4, [lap].into())
}

/// Arms that wait from frame to frame, before and after they do something else.
fn busy_arms(arms: Vec<(u32, Body)>) -> Op {
    let frames = |count| Op::Repeat(count, [Op::Wait(Wait::Frames(1))].into());
    let arm = |(count, body)| [frames(count), Op::Repeat(1, body), frames(4)].into();
    Op::All(arms.into_iter().map(arm).collect())
}

/// Enough callbacks side by side for the loop that takes only those.
fn row_of_tweens((length, last): (u32, Body)) -> Op {
    let mut arms = vec![Body::from([Op::Tween(6)]); 10];
    arms[3] = [Op::Tween(length), Op::Repeat(1, last)].into();
    Op::All(arms)
}

fn interrupted_machine(((emitter, bodies), handler): ((usize, Vec<Body>), Body)) -> Op {
    let body = [Op::Machine(emitter, bodies)].into();
    Op::Interruptible { emitter: (emitter + 1) % EMITTERS, body, handler, resumes: 2 }
}

/// A wait of two frames comes before the selector's own, which is of one.
fn selector_with_a_branch((flag, (place, branch), other): (usize, (Place, Body), Body)) -> Op {
    let two_frames = Op::Wait(Wait::Frames(2));
    let branch = Op::Repeat(3, [two_frames, Op::Repeat(1, branch)].into());
    let behaviour = [Op::Branch(place, [branch].into()), Op::Wait(Wait::Frames(7))];
    Op::Selector(flag, [other, behaviour.into()])
}

fn burst((emitter, firings): (usize, u32)) -> Op {
    Op::Repeat(firings, [Op::Act(Action::Fire(emitter))].into())
}

/// Stops the game's time from `Fixed`, for some real time or until `wait` is over.
fn hit_stop((wait, length): (Wait, u32)) -> Op {
    let scale = |scale| Op::Act(Action::Scale(0, scale));
    let stopped = Op::Timeout(Clock::Real, length, [Op::Wait(wait)].into());
    let stopped = if length == 1 { Op::All(vec![[stopped].into()]) } else { stopped };
    Op::Repeat(1, [Op::MoveTo(Phase::Fixed), scale(0.0), stopped, scale(1.0)].into())
}

fn group() -> impl Strategy<Value = usize> + Clone {
    index(0..GROUPS.len())
}

/// Seldom the root, for what would bring a whole program to a halt.
fn inner_group() -> impl Strategy<Value = usize> + Clone {
    prop_oneof![6 => index(1..GROUPS.len()), 1 => Just(0)]
}

fn phase() -> impl Strategy<Value = Phase> + Clone {
    one_of(&[Phase::Fixed, Phase::Fixed, Phase::Update, Phase::Late, Phase::EndOfFrame])
}

fn clock() -> impl Strategy<Value = Clock> + Clone {
    one_of(&[Clock::Game, Clock::Game, Clock::Real])
}

fn target() -> impl Strategy<Value = Target> + Clone {
    index(0..5).prop_map(Target)
}

fn index(range: Range<usize>) -> impl Strategy<Value = usize> + Clone {
    (range.start as u32..range.end as u32).prop_map(|index| index as usize)
}

pub fn one_of<T: Copy + Debug>(choices: &'static [T]) -> impl Strategy<Value = T> + Clone {
    index(0..choices.len()).prop_map(|index| choices[index])
}

pub fn list<T: Debug>(
    item: impl Strategy<Value = T> + Clone,
    lengths: Range<usize>,
) -> impl Strategy<Value = Vec<T>> {
    let needed = vec![item.clone(); lengths.start];
    let optional: Vec<_> = (1..lengths.len()).map(|_| weighted(0.5, item.clone())).collect();
    (needed, optional).prop_map(|(mut items, more)| {
        items.extend(more.into_iter().flatten());
        items
    })
}
