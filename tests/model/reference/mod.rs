//! The frame contract, written to be read and with no thought of speed.
//!
//! A fiber is a future that is polled by hand, and an unwind is an `Err`. Queues
//! are searched, timers are found by looking at every fiber, and no fiber is
//! ever forgotten. Nothing here uses Sinew.
//!
//! This file decides who runs next. A comment that begins "By choice" marks a
//! rule that the contract leaves open, where this follows Sinew so that whole
//! traces can be compared.

mod clocks;
mod firings;
mod flow;
mod machine;
mod mail;
mod queues;
mod script;
mod state;

use std::cell::{RefCell, RefMut};
use std::collections::BTreeSet;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use self::script::Script;
use self::state::{Relation, State};
use crate::coverage::Case;
use crate::program::{Body, Host, PHASES, Phase, Place, Program};
use crate::trace::{Event, FiberId, Line, Local, Outcome, Trace};

/// The trace that the program should leave, and the cases that it reaches.
pub fn run(program: &Program) -> (Vec<Line>, BTreeSet<Case>) {
    let trace = Trace::default();
    let model = Model(Rc::new(RefCell::new(State::new(trace.clone()))));
    for step in &program.host {
        model.state().take_in_mail();
        match step {
            Host::Tick(dt) => model.tick(*dt),
            Host::Spawn(place, body) => model.spawn(*place, None, Relation::Free, body),
            Host::Act(action) => model.state().act(*action),
            Host::Shutdown => model.shut_down(),
        }
        trace.log(Event::Alive(model.state().alive().count()));
    }
    model.state().has_world = program.shuts_down;
    model.shut_down();

    let State { spawned, fibers, reached, .. } = Rc::into_inner(model.0).unwrap().into_inner();
    spawned.iter().for_each(|&id| trace.log(Event::Ended(id, fibers[id].outcome.unwrap())));
    (trace.finish(), reached)
}

type Code = Pin<Box<dyn Future<Output = Outcome>>>;

/// The part that runs fiber code, and so holds no borrow of the state meanwhile.
#[derive(Clone)]
struct Model(Rc<RefCell<State>>);

impl Model {
    fn state(&self) -> RefMut<'_, State> {
        self.0.borrow_mut()
    }

    fn tick(&self, dt: u32) {
        let steps = self.state().begin_frame(dt.into());
        self.state().reach_if(steps > 1, Case::SeveralStepsInOneFrame);
        for _ in 0..steps {
            self.state().take_in_mail();
            self.state().begin_step();
            self.run(Phase::Fixed);
        }
        self.state().take_in_mail();
        self.state().serve_without_steps();
        PHASES[1..].iter().for_each(|&phase| self.run(phase));
        self.state().report_failures();
    }

    fn run(&self, phase: Phase) {
        self.state().take_in_mail();
        self.state().phase = Some(phase);
        loop {
            // By choice, marked fibers unwind before anyone else has a turn.
            self.unwind_marked();
            let Some(id) = self.state().next_turn(phase) else { break };
            self.resume(id);
        }
        self.state().phase = None;
    }

    fn shut_down(&self) {
        self.state().take_in_mail();
        self.state().cancel_group(0);
        self.unwind_marked();
        self.state().mail.clear();
        self.state().report_failures();
    }

    fn spawn(&self, place: Place, maker: Option<FiberId>, relation: Relation, body: &Body) {
        let captured = self.state().trace.local();
        let id = self.launch(place, maker, relation, body, Some(captured));
        self.state().spawned.push(id);
    }

    fn launch(
        &self,
        place: Place,
        maker: Option<FiberId>,
        relation: Relation,
        body: &Body,
        captured: Option<Local>,
    ) -> FiberId {
        let id = self.state().add_fiber(place, maker, relation);
        let (script, body) = (Script::new(self, id), body.clone());
        let code = Box::pin(async move {
            let _captured = captured;
            script.whole(&body).await
        });
        let mut state = self.state();
        if state.is_cancelled_at_birth(id) {
            state.finish(id, Outcome::Cancelled);
        } else {
            state.fibers[id].code = Some(code);
            let phase = place.phase.or(state.phase).unwrap_or(state.fibers[id].home);
            state.make_ready(id, phase);
        }
        id
    }

    /// Runs a fiber until it waits or ends. Its children end with it.
    fn resume(&self, id: FiberId) {
        let mut code = self.state().start_running(id);
        match code.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Pending => {
                self.state().fibers[id].code = Some(code);
                self.state().end_hearing(id);
            }
            Poll::Ready(outcome) => {
                self.state().end_body(id);
                let children = self.state().children(id);
                self.state().reach_if(!children.is_empty(), Case::BranchOutlivedParent);
                self.cancel_now(&children);
                self.state().follow_without_steps(id);
                self.state().finish(id, outcome);
            }
        }
    }

    fn unwind_marked(&self) {
        loop {
            let Some(id) = self.state().marked.pop_front() else { break };
            self.unwind(id);
        }
    }

    fn cancel_now(&self, fibers: &[FiberId]) {
        fibers.iter().for_each(|&id| self.state().mark(id));
        fibers.iter().for_each(|&id| _ = self.unwind(id));
    }

    /// Unwinds a marked fiber, children first, and says whether it has ended. One
    /// that is running cannot be unwound, and holds up its ancestors.
    fn unwind(&self, id: FiberId) -> bool {
        if self.state().fibers[id].code.is_some() {
            let children = self.state().children(id);
            if children.into_iter().all(|child| self.unwind(child)) {
                self.resume(id);
            }
        }
        self.state().fibers[id].outcome.is_some()
    }
}
