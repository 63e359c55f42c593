//! Runs a program on Sinew.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::panic::resume_unwind;
use std::rc::Rc;
use std::time::Duration;

use sinew::{
    Completer, Either, Emitter, Error, Group, Handle, Options, Pause, Reaction, Scheduler,
    Selector, StateMachine, Task, Waiting, wait,
};

use crate::program::*;
use crate::trace::*;

const SINEW_PHASES: [sinew::Phase; 4] =
    [sinew::Phase::Fixed, sinew::Phase::Update, sinew::Phase::Late, sinew::Phase::EndOfFrame];

/// Two programs can run side by side, each with its own flags.
type Flags = [[bool; FLAGS]; 2];
type Cx<'fiber> = sinew::Cx<'fiber, Flags>;
type Check<'a> = Box<dyn FnMut(&mut Waiting<'_, Flags>) -> Option<Value> + 'a>;

pub fn run(program: &Program) -> Vec<Line> {
    let [trace] = run_side_by_side([program]);
    trace
}

/// Runs programs in one scheduler. They share the root group, and the first one's ticks.
///
/// # Panics
///
/// If a fiber, timer, waiter or closure is left afterwards.
pub fn run_side_by_side<const N: usize>(programs: [&Program; N]) -> [Vec<Line>; N] {
    run_observed(programs, |_| ())
}

/// The same, with a call of `observe` before each step of the host, and after the last.
pub fn run_observed<const N: usize>(
    programs: [&Program; N],
    mut observe: impl FnMut(&Scheduler<Flags>),
) -> [Vec<Line>; N] {
    let first = programs[0];
    let mut scheduler = Scheduler::new();
    let mut flags = Flags::default();
    scheduler.set_fixed_step(first.unit * STEP);
    let stages: [_; N] =
        std::array::from_fn(|side| Rc::new(Stage::new(scheduler.root(), first.unit, side)));
    let reports = stages[0].trace.clone();
    scheduler.on_error(move |failure| {
        let fiber = failure.name().unwrap().parse().unwrap();
        reports.log(Event::Reported(fiber, serial_of(failure.error())));
    });

    for position in 0..first.host.len() {
        observe(&scheduler);
        for (program, stage) in programs.iter().zip(&stages).rev() {
            // Any message takes the mail in first, so the order does not depend on the action.
            scheduler.root().set_time_scale(scheduler.root().time_scale());
            match &program.host[position] {
                Host::Tick(dt) => {
                    stage.trace.begin_frame();
                    if stage.side == 0 {
                        scheduler.tick(&mut flags, first.unit * *dt);
                    }
                }
                Host::Spawn(place, body) => {
                    stage.launch(*place, body, |options, body| scheduler.spawn_with(options, body))
                }
                Host::Act(action) => stage.act(*action, &mut flags),
                Host::Shutdown => scheduler.shutdown(&mut flags),
            }
        }
        stages.iter().for_each(|stage| stage.trace.log(Event::Alive(scheduler.len())));
    }

    if first.shuts_down {
        scheduler.shutdown(&mut flags);
    }
    observe(&scheduler);
    assert!(!scheduler.is_empty() || scheduler.stats().timers() == 0, "a timer is left");
    drop(scheduler);
    stages.map(|stage| {
        assert!(!stage.emitters.iter().any(Emitter::has_listeners), "a waiter is left");
        let trace = stage.trace.clone();
        for (fiber, handle) in stage.handles.take() {
            trace.log(Event::Ended(fiber, outcome(handle.take().expect("the fiber has ended"))));
        }
        drop(stage);
        trace.finish()
    })
}

/// What the host and the fibers share.
struct Stage {
    trace: Trace,
    unit: Duration,
    /// Which flags are its own.
    side: usize,
    groups: Vec<Group>,
    emitters: [Emitter<Serial>; EMITTERS],
    skip: Emitter,
    pauses: RefCell<VecDeque<Pause>>,
    completers: RefCell<VecDeque<Completer<Serial>>>,
    handles: RefCell<Vec<(FiberId, Handle<()>)>>,
    fibers: Cell<usize>,
}

impl Stage {
    fn new(root: &Group, unit: Duration, side: usize) -> Self {
        let mut groups: Vec<Group> = Vec::new();
        for parent in GROUPS {
            groups.push(parent.map_or(root.clone(), |parent| groups[parent].child("group")));
        }
        Self {
            trace: Trace::default(),
            unit,
            side,
            groups,
            emitters: Default::default(),
            skip: Emitter::new(),
            pauses: RefCell::default(),
            completers: RefCell::default(),
            handles: RefCell::default(),
            fibers: Cell::new(0),
        }
    }

    fn new_id(&self) -> FiberId {
        self.fibers.replace(self.fibers.get() + 1)
    }

    fn launch(
        self: &Rc<Self>,
        place: Place,
        body: &Body,
        spawn: impl FnOnce(Options, Box<dyn FnOnce(&mut Cx)>) -> Handle<()>,
    ) {
        let (id, stage, body) = (self.new_id(), self.clone(), body.clone());
        let mut options = Options::new().name(id.to_string());
        if let Some(phase) = place.phase {
            options = options.phase(SINEW_PHASES[phase as usize]);
        }
        if let Some(group) = place.group {
            options = options.group(&self.groups[group]);
        }
        let captured = self.trace.local();
        let script = move |cx: &mut Cx| {
            let _captured = captured;
            Code { stage: &stage, id }.body(cx, &body);
        };
        let handle = spawn(options, Box::new(script));
        self.handles.borrow_mut().push((id, handle));
    }

    fn watch(&self, target: Target) -> Option<sinew::Watch> {
        target.among(&self.handles.borrow()).map(|(_, handle)| handle.watch())
    }

    fn act(&self, action: Action, flags: &mut Flags) {
        match action {
            Action::Fire(emitter) => self.emitters[emitter].fire(self.trace.serial()),
            Action::FireElsewhere(emitter) => {
                let emitter = self.emitters[emitter].clone();
                let firing = self.trace.serial();
                std::thread::spawn(move || emitter.fire(firing)).join().unwrap();
            }
            Action::Toggle(flag) => flags[self.side][flag] ^= true,
            Action::Complete(has_value) => {
                let completer = self.completers.borrow_mut().pop_front();
                if let Some(completer) = completer.filter(|_| has_value) {
                    completer.complete(self.trace.serial());
                }
            }
            Action::Cancel(target) => self.watch(target).iter().for_each(sinew::Watch::cancel),
            Action::CancelGroup(group) => self.groups[group].cancel(),
            Action::Pause(group) => self.pauses.borrow_mut().push_back(self.groups[group].pause()),
            Action::Release => drop(self.pauses.borrow_mut().pop_front()),
            Action::Scale(group, scale) => self.groups[group].set_time_scale(scale),
            Action::Skip => self.skip.fire(()),
        }
    }

    /// Skips the panic hook, which would print.
    fn panic(&self) -> ! {
        resume_unwind(Box::new(self.trace.serial().to_string()))
    }

    /// Seconds as units, to the nearest eighth: the finest that scales can make.
    fn units(&self, seconds: f64) -> f64 {
        (seconds / self.unit.as_secs_f64() * 8.0).round() / 8.0
    }
}

/// The code of one fiber or arm.
#[derive(Clone, Copy)]
struct Code<'a> {
    stage: &'a Rc<Stage>,
    id: FiberId,
}

impl<'a> Code<'a> {
    fn body(self, cx: &mut Cx, body: &Body) {
        let Self { stage, id } = self;
        let _local = stage.trace.local();
        for op in body.iter() {
            let gave = self.op(cx, op);
            assert_eq!(cx.frame(), stage.trace.frame());
            let (time, real_time) = (stage.units(cx.time()), stage.units(cx.real_time()));
            let phase = PHASES[SINEW_PHASES.iter().position(|&it| it == cx.phase()).unwrap()];
            stage.trace.log(Event::Did { fiber: id, gave, phase, time, real_time });
        }
    }

    fn op(self, cx: &mut Cx, op: &Op) -> Value {
        let Self { stage, id } = self;
        let arm = |cx: &mut Cx, body: &Body| Self { stage, id: stage.new_id() }.body(cx, body);
        match op {
            Op::Act(action) => stage.act(*action, cx.world()),
            Op::Spawn(place, body) => stage.launch(*place, body, |o, body| cx.spawn_with(o, body)),
            Op::Branch(place, body) => {
                stage.launch(*place, body, |o, body| cx.branch_with(o, body))
            }
            Op::Wait(wait) => return self.wait(cx, *wait),
            Op::First(left, right) => {
                return match cx.wait_for(wait::first(self.any(*left), self.any(*right))) {
                    Either::Left(_) => Value::Won(0),
                    Either::Right(_) => Value::Won(1),
                };
            }
            Op::Until(flag) => cx.wait_until(|flags| self.test(*flag, flags)),
            Op::Selector(flag, [first, second]) => {
                let behave = |cx: &mut Cx, body| {
                    let _watching_arm = stage.new_id();
                    arm(cx, body);
                };
                Selector::new()
                    .when(|flags| self.test(*flag, flags), |cx| behave(cx, first))
                    .otherwise(|cx| behave(cx, second))
                    .run(cx)
            }
            Op::Tween(length) => cx.tween(stage.unit * *length, |_, t| {
                let seconds = f64::from(t) * (stage.unit * *length).as_secs_f64();
                stage.trace.log(Event::Tweened(id, stage.units(seconds)));
            }),
            Op::WaitPhase(phase) => cx.wait_phase(SINEW_PHASES[*phase as usize]),
            Op::MoveTo(phase) => cx.move_to(SINEW_PHASES[*phase as usize]),
            Op::Interruptible { emitter, body, handler, resumes } => {
                let mut resumes = 0..*resumes;
                let handler = |cx: &mut Cx, _| {
                    self.body(cx, handler);
                    resumes.next().map_or(Reaction::Abandon, |_| Reaction::Resume)
                };
                let emitter = &stage.emitters[*emitter];
                if cx.interruptible(emitter, |cx| arm(cx, body), handler).is_none() {
                    return Value::Stopped;
                }
            }
            Op::Machine(emitter, bodies) => self.machine(*emitter, bodies).run(cx),
            Op::Repeat(times, body) => (0..*times).for_each(|_| self.body(cx, body)),
            Op::Race(arms) => {
                return Value::Won(match &arms[..] {
                    [left, right] => match cx.race(|cx| arm(cx, left), |cx| arm(cx, right)) {
                        Either::Left(()) => 0,
                        Either::Right(()) => 1,
                    },
                    _ => cx.race_each(arms, arm).unwrap().0,
                });
            }
            Op::All(arms) => match &arms[..] {
                [left, right] => _ = cx.all(|cx| arm(cx, left), |cx| arm(cx, right)),
                _ => _ = cx.all_each(arms, arm),
            },
            Op::Timeout(clock, length, body) => {
                let length = stage.unit * *length;
                let result = match clock {
                    Clock::Game => cx.timeout(length, |cx| self.body(cx, body)),
                    Clock::Real => cx.timeout_realtime(length, |cx| self.body(cx, body)),
                };
                if let Err(error) = result {
                    assert_eq!(error, Error::TimedOut);
                    return Value::Stopped;
                }
            }
            Op::CancelOn(emitter, body) => {
                if cx.cancel_on(&stage.emitters[*emitter], |cx| self.body(cx, body)).is_none() {
                    return Value::Stopped;
                }
            }
            Op::Skippable(body) => cx.skippable(&stage.skip, |cx| self.body(cx, body)),
            Op::Unskippable(body) => cx.unskippable(|cx| self.body(cx, body)),
            Op::CancelNow(group) => cx.cancel_now(&stage.groups[*group]),
            Op::Defer(cleanup, body) => {
                self.body(&mut cx.defer(|flags| self.clean_up(*cleanup, flags)), body);
            }
            Op::Catch(body) => {
                if let Err(error) = cx.catch(|cx| self.body(cx, body)) {
                    return Value::Caught(serial_of(&error));
                }
            }
            Op::Panic => stage.panic(),
            Op::Exit => cx.exit(),
        }
        Value::Nothing
    }

    fn test(self, flag: usize, flags: &Flags) -> bool {
        self.stage.trace.log(Event::Tested(self.id));
        flags[self.stage.side][flag]
    }

    fn machine(self, emitter: usize, bodies: &[Body]) -> StateMachine<Flags, usize> {
        let mut machine = StateMachine::new(0);
        for (key, body) in bodies.iter().cloned().enumerate() {
            let stage = self.stage.clone();
            machine.state(key).enter(move |visit| {
                let (id, stage, body) = (stage.new_id(), stage.clone(), body.clone());
                visit.start_body(move |cx, _| {
                    cx.set_name(id.to_string());
                    Code { stage: &stage, id }.body(cx, &body);
                });
            });
        }
        for key in 1..bodies.len() {
            machine.from(key - 1).on(&self.stage.emitters[emitter]).go_to(key);
            machine.from(key - 1).on_stop().go_to(key);
        }
        machine
    }

    fn wait(self, cx: &mut Cx, wait: Wait) -> Value {
        match wait {
            Wait::Frames(count) => cx.wait_frames(count),
            Wait::Time(Clock::Game, length) => cx.wait_seconds(self.stage.unit * length),
            Wait::Time(Clock::Real, length) => cx.wait_realtime(self.stage.unit * length),
            Wait::Firing(_) | Wait::Task | Wait::End(_) => return cx.wait_for(self.any(wait)),
        }
        Value::Nothing
    }

    fn any(self, wait: Wait) -> AnyWait<'a> {
        let (stage, nothing) = (&**self.stage, |()| Value::Nothing);
        match wait {
            Wait::Frames(count) => AnyWait::new(wait::frames(count), nothing),
            Wait::Time(Clock::Game, length) => {
                AnyWait::new(wait::seconds(stage.unit * length), nothing)
            }
            Wait::Time(Clock::Real, length) => {
                AnyWait::new(wait::realtime(stage.unit * length), nothing)
            }
            Wait::Firing(emitter) => AnyWait::new(&stage.emitters[emitter], Value::Heard),
            Wait::Task => {
                let (task, completer) = Task::pending();
                stage.completers.borrow_mut().push_back(completer);
                AnyWait::new(task, |result| result.map_or(Value::Stopped, Value::Heard))
            }
            Wait::End(target) => {
                let watch = stage.watch(target).expect("a fiber is running");
                AnyWait::new(watch, |result| Value::Joined(outcome(result)))
            }
        }
    }

    fn clean_up(self, cleanup: Cleanup, flags: &mut Flags) {
        self.stage.trace.log(Event::CleanedUp(self.id));
        match cleanup {
            Cleanup::Act(action) => self.stage.act(action, flags),
            Cleanup::Panic => self.stage.panic(),
        }
    }
}

/// One type for waits of every kind.
struct AnyWait<'a>(Check<'a>);

impl<'a> AnyWait<'a> {
    fn new<T: sinew::Wait<Flags, Output: 'a> + 'a>(wait: T, value: fn(T::Output) -> Value) -> Self {
        let mut check = wait.begin();
        Self(Box::new(move |waiting| check(waiting).map(value)))
    }
}

impl sinew::Wait<Flags> for AnyWait<'_> {
    type Output = Value;

    fn begin(self) -> impl FnMut(&mut Waiting<'_, Flags>) -> Option<Value> {
        self.0
    }
}

fn outcome(result: Result<(), Error>) -> Outcome {
    match result {
        Ok(()) => Outcome::Returned,
        Err(Error::Cancelled) => Outcome::Cancelled,
        Err(error) => Outcome::Panicked(serial_of(&error)),
    }
}

fn serial_of(error: &Error) -> Serial {
    let Error::Panicked(panic) = error else { panic!("no program fails this way: {error}") };
    panic.message().parse().unwrap_or_else(|_| panic!("no program panics this way: {error}"))
}
