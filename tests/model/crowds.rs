//! A crowd must do what a fiber for each of its members would.

use std::cell::{Cell, RefCell};
use std::panic::resume_unwind;
use std::rc::Rc;
use std::sync::Arc;

use proptest::prelude::*;
use sinew::{Crowd, Cx, Group, Options, Pause, Phase, Scheduler, Spawner};

use crate::generate::{list, one_of};
use crate::{for_all, heavy_config};

/// How many generations of members there can be.
const DEPTH: u32 = 3;

#[derive(Clone, Debug)]
enum Action {
    /// A member that takes one of these steps in each call, and ends with the last.
    Add(Arc<[Step]>),
    Pause,
    Release,
    Scale(f64),
    Clear,
    CancelFibers,
    CancelGroup,
}

#[derive(Clone, Debug)]
enum Step {
    Rest,
    Act(Action),
    Panic,
}

#[derive(Clone, Debug)]
enum Host {
    Tick(f32),
    Act(Action),
    /// A fiber acts, in that phase of the next tick.
    ActIn(Phase, Action),
}

#[derive(Debug, PartialEq)]
enum Event {
    Called {
        member: u32,
        frame: u64,
        dt: f32,
    },
    /// A member has done something to the rest.
    Meddled,
    Reported(String),
    /// After a tick.
    Alive(usize),
}

#[derive(Clone, Copy, PartialEq)]
enum Way {
    Crowd,
    Fibers,
}

struct Member {
    id: u32,
    steps: Arc<[Step]>,
    calls: usize,
    _alive: Arc<()>,
}

struct World {
    way: Way,
    crowd: Crowd<Member>,
    spawner: Spawner<World>,
    options: Options,
    group: Group,
    pauses: Vec<Pause>,
    youngest_called: u32,
    /// Whether the last member that was called began a pause.
    is_cut_short: bool,
    /// The last frame within which a pause ended.
    released_in: Option<u64>,
    members: u32,
    alive: Arc<()>,
    frame: u64,
    trace: Rc<RefCell<Vec<Event>>>,
}

impl World {
    fn act(&mut self, action: &Action) {
        match action {
            // In the frame where a pause ends, fibers that stood differently may or may not have
            // a turn, where a crowd is one fiber. So these are left out.
            Action::Release if self.is_cut_short || self.youngest_called < self.members => {}
            Action::Add(_) | Action::Scale(_) if self.released_in == Some(self.frame) => {}
            Action::Add(steps) => {
                self.members += 1;
                let steps = steps.clone();
                let member =
                    Member { id: self.members, steps, calls: 0, _alive: self.alive.clone() };
                match self.way {
                    Way::Crowd => self.crowd.add(member),
                    Way::Fibers => self.spawner.spawn_with(self.options.clone(), move |cx| {
                        let mut member = member;
                        cx.each_frame(|world, dt| update(world, &mut member, dt));
                    }),
                }
            }
            Action::Pause => self.pauses.push(self.group.pause()),
            Action::Release if self.pauses.is_empty() => {}
            Action::Release => {
                self.released_in = Some(self.frame);
                self.pauses.clear();
            }
            Action::Scale(scale) => self.group.set_time_scale(*scale),
            Action::Clear if self.way == Way::Crowd => self.crowd.clear(),
            Action::Clear | Action::CancelFibers => self.group.cancel_fibers(),
            Action::CancelGroup => self.group.cancel(),
        }
    }
}

fn update(world: &mut World, member: &mut Member, dt: f32) -> Option<()> {
    world.trace.borrow_mut().push(Event::Called { member: member.id, frame: world.frame, dt });
    world.youngest_called = world.youngest_called.max(member.id);
    world.is_cut_short = false;
    match &member.steps[member.calls] {
        Step::Rest => {}
        Step::Act(action @ Action::Add(_)) => world.act(action),
        Step::Act(action) => {
            world.trace.borrow_mut().push(Event::Meddled);
            world.is_cut_short |= matches!(action, Action::Pause);
            world.act(action);
        }
        Step::Panic => resume_unwind(Box::new(member.id.to_string())),
    }
    member.calls += 1;
    (member.calls == member.steps.len()).then_some(())
}

fn run(way: Way, phase: Phase, host: &[Host]) -> Vec<Event> {
    let mut scheduler = Scheduler::new();
    scheduler.set_fixed_step(1.0);
    let group = scheduler.root().child("group");
    let options = Options::from(&group).phase(phase);
    let trace = Rc::<RefCell<Vec<Event>>>::default();
    let reports = trace.clone();
    scheduler
        .on_error(move |it| reports.borrow_mut().push(Event::Reported(it.error().to_string())));
    let mut world = World {
        way,
        crowd: scheduler.crowd_of(options.clone(), update),
        spawner: scheduler.spawner(),
        options,
        group,
        pauses: Vec::new(),
        youngest_called: 0,
        is_cut_short: false,
        released_in: None,
        members: 0,
        alive: Arc::new(()),
        frame: 0,
        trace: trace.clone(),
    };
    for step in host {
        match step.clone() {
            Host::Tick(dt) => {
                world.frame += 1;
                scheduler.tick(&mut world, dt);
                world.released_in = None;
                let alive = Arc::strong_count(&world.alive) - 1;
                assert!(way == Way::Fibers || world.crowd.count() == alive);
                trace.borrow_mut().push(Event::Alive(alive));
            }
            Host::Act(Action::Release) => world.pauses.clear(),
            Host::Act(action) => world.act(&action),
            Host::ActIn(phase, action) => {
                scheduler.spawn_with(phase, move |cx| act_after(cx, DEPTH + 1, action));
            }
        }
    }
    drop(scheduler);
    assert_eq!(Arc::strong_count(&world.alive), 1, "a member is left");
    trace.take()
}

/// Lets the members go first, and those that they add, since a fiber cannot come between them.
fn act_after(cx: &mut Cx<World>, rounds: u32, action: Action) {
    match rounds.checked_sub(1) {
        Some(rounds) => _ = cx.spawn(move |cx| act_after(cx, rounds, action)),
        None => cx.world().act(&action),
    }
}

/// A pause can put a younger fiber before an older one, but never a member. Says whether that is
/// where two traces part.
fn have_fibers_changed_places(crowd: &[Event], fibers: &[Event]) -> bool {
    let same = crowd.iter().zip(fibers).take_while(|(left, right)| left == right).count();
    let (Event::Called { member: older, .. }, Event::Called { member: younger, .. }) =
        (&crowd[same], &fibers[same])
    else {
        return false;
    };
    let mut rest_of_tick = fibers[same..].iter().take_while(|it| !matches!(it, Event::Alive(_)));
    older < younger && rest_of_tick.any(|it| *it == crowd[same] || *it == Event::Meddled)
}

fn action(depth: u32) -> BoxedStrategy<Action> {
    let others = prop_oneof![
        6 => Just(Action::Pause),
        12 => Just(Action::Release),
        6 => one_of(&[0.0, 0.5, 1.0, 2.0]).prop_map(Action::Scale),
        2 => Just(Action::Clear),
        2 => Just(Action::CancelFibers),
        1 => Just(Action::CancelGroup),
    ];
    let Some(depth) = depth.checked_sub(1) else { return others.boxed() };
    let step = prop_oneof![
        12 => Just(Step::Rest),
        3 => action(depth).prop_map(Step::Act),
        1 => Just(Step::Panic),
    ];
    let add = list(step, 1..12).prop_map(|steps| Action::Add(steps.into()));
    prop_oneof![2 => add, 1 => others].boxed()
}

#[test]
fn heavy_random_crowds_match_a_fiber_for_each_member() {
    let phase = one_of(&[Phase::Fixed, Phase::Update, Phase::Late, Phase::EndOfFrame]);
    let host = prop_oneof![
        2 => one_of(&[1.0, 1.0, 0.5, 2.0, 0.0]).prop_map(Host::Tick),
        2 => action(DEPTH).prop_map(Host::Act),
        1 => (phase.clone(), action(DEPTH)).prop_map(|(phase, action)| Host::ActIn(phase, action)),
    ];
    let compared = Cell::new(0);
    for_all((phase, list(host, 1..60)), heavy_config(), |(phase, host)| {
        let crowd = run(Way::Crowd, phase, &host);
        let fibers = run(Way::Fibers, phase, &host);
        if crowd == fibers || !have_fibers_changed_places(&crowd, &fibers) {
            compared.update(|events| events + crowd.len());
            prop_assert_eq!(crowd, fibers);
        }
        Ok(())
    });
    assert!(compared.get() > 20 * heavy_config().cases as usize, "only {compared:?} events");
}
