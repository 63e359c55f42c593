//! What each kind of wait shows: its name, the user's line and the time left.

use std::future::pending;

use sinew::wait::{first, frames, realtime, seconds};
use sinew::{Budget, Cx, Emitter, Latch, Phase, Reaction, Task, Wait, Waiting};

use crate::rig::{Rig, World};
use crate::{idle, oldest};

/// What a fiber that runs `body` waits for, and at which line of this file.
fn waiting<T: 'static>(body: impl FnOnce(&mut Cx<World>) -> T + 'static) -> (String, u32) {
    let mut rig = Rig::new();
    rig.set_budget(Budget::work(1));
    rig.spawn(body);
    rig.step();
    oldest(&rig, |fiber| {
        let site = fiber.wait_site().unwrap();
        assert_eq!(site.file(), file!());
        (fiber.waits_for().unwrap().to_string(), site.line())
    })
}

/// The fiber's wait must be on the line that this is called from.
#[track_caller]
fn shows<T: 'static>(name: &str, body: impl FnOnce(&mut Cx<World>) -> T + 'static) {
    assert_eq!(waiting(body), (name.into(), std::panic::Location::caller().line()));
}

fn event() -> Emitter {
    Emitter::new()
}

/// The time that the oldest fiber has left, to the nearest millisecond.
fn left(rig: &Rig) -> Option<f64> {
    oldest(rig, |fiber| Some((fiber.time_remaining()?.as_secs_f64() * 1e3).round() / 1e3))
}

#[test]
fn waits_for_frames_and_time_show_their_kind_and_line() {
    shows("the next frame", |cx| cx.next_frame());
    shows("the next frame", |cx| cx.wait_frames(1));
    shows("the next frame", |cx| cx.wait_seconds(0.0));
    shows("frames", |cx| cx.wait_frames(9));
    shows("time", |cx| cx.wait_seconds(9.0));
    shows("real time", |cx| cx.wait_realtime(9.0));
    shows("an interval", |cx| cx.wait_for(&mut cx.interval(9.0)));
    shows("a phase", |cx| cx.wait_phase(Phase::Fixed));
    shows("a phase", |cx| cx.move_to(Phase::Fixed));
    shows("the next frame's budget", |cx| cx.spend(9));
}

#[test]
fn waits_with_a_closure_show_their_kind_and_line() {
    shows("a condition", |cx| cx.wait_until(|_| false));
    shows("a condition", |cx| cx.wait_while(|_| true));
    shows("`each_frame`", |cx| cx.each_frame(|_, _| None::<()>));
    shows("a tween", |cx| cx.tween(9.0, |_, _| ()));
}

#[test]
fn waits_for_events_and_results_show_their_kind_and_line() {
    let (lasting, (task, _completer)) = (event(), Task::<()>::pending());
    let hits = lasting.subscribe();
    shows("an emitter", |cx| cx.wait_for(event()));
    shows("a subscription", move |cx| cx.wait_for(&hits));
    shows("a latch", |cx| cx.wait_for(Latch::<()>::new()));
    shows("a task", |cx| cx.wait_for(task));
    shows("a future", |cx| cx.wait_future(pending::<()>()));
    shows("a fiber", |cx| cx.wait_for(cx.spawn(idle)));
    shows("the first of several", |cx| cx.wait_for(first(event(), frames(9))));
}

#[test]
fn a_caller_of_arms_waits_at_its_own_line() {
    shows("its arms", |cx| cx.race(idle, idle));
    shows("its arms", |cx| cx.all(idle, idle));
    shows("its arms", |cx| cx.race_each(0..2, |cx, _| idle(cx)));
    shows("its arms", |cx| cx.all_each(0..2, |cx, _| idle(cx)));
    shows("its arms", |cx| cx.arm(idle).arm(idle).race());
    let (_, line) = waiting(|cx| cx.interruptible(&event(), idle, |_, ()| Reaction::Resume));
    assert_eq!(line, line!() - 1);
}

#[test]
fn a_wrapped_body_shows_its_own_wait() {
    shows("frames", |cx| cx.timeout(9.0, |cx| cx.wait_frames(9)));
    shows("frames", |cx| cx.cancel_on(&event(), |cx| cx.wait_frames(9)));
    shows("frames", |cx| cx.skippable(&event(), |cx| cx.wait_frames(9)));
    shows("frames", |cx| cx.defer(|_| ()).wait_frames(9));
}

#[test]
fn a_helper_shows_its_own_line_unless_it_tracks_its_caller() {
    const INSIDE: u32 = line!() + 2;
    fn plain(cx: &mut Cx<World>) {
        cx.wait_frames(9);
    }
    #[track_caller]
    fn tracking(cx: &mut Cx<World>, count: u32) {
        cx.wait_frames(count);
    }
    assert_eq!(waiting(plain).1, INSIDE);
    shows("frames", |cx| tracking(cx, 9));
}

#[test]
fn a_custom_wait_shows_its_type_by_default() {
    struct Sunrise;
    impl<W> Wait<W> for Sunrise {
        type Output = ();

        fn begin(self) -> impl FnMut(&mut Waiting<W>) -> Option<()> {
            |_| None
        }
    }
    shows(std::any::type_name::<Sunrise>(), |cx| cx.wait_for(Sunrise));
}

#[test]
fn time_left_counts_down_on_the_fibers_own_clock() {
    let mut rig = Rig::new();
    let slow = rig.root().child("slow");
    rig.spawn_with(&slow, |cx| cx.wait_seconds(2.0));
    rig.step();
    assert_eq!(left(&rig), Some(2.0));
    rig.step_by(0.5);
    assert_eq!(left(&rig), Some(1.5));
    slow.set_time_scale(0.5);
    rig.step_by(0.5);
    assert_eq!(left(&rig), Some(1.25));
    let _pause = slow.pause();
    rig.step_by(0.5);
    assert_eq!(left(&rig), Some(1.25));
}

#[test]
fn real_time_left_ignores_the_scale() {
    let mut rig = Rig::new();
    rig.root().set_time_scale(0.0);
    rig.spawn(|cx| cx.wait_realtime(2.0));
    rig.step();
    rig.step_by(0.5);
    assert_eq!(left(&rig), Some(1.5));
}

#[test]
fn no_time_is_left_of_frames_of_for_ever_or_of_a_wait_that_is_over() {
    let bodies: [fn(&mut Cx<World>); 3] = [
        |cx| cx.wait_frames(9),
        |cx| cx.wait_seconds(f64::INFINITY),
        |cx| _ = (cx.wait_for(first(seconds(9.0), frames(1))), idle(cx)),
    ];
    for body in bodies {
        let mut rig = Rig::new();
        rig.spawn(body);
        rig.steps(2);
        assert_eq!(left(&rig), None);
    }
}

#[test]
fn of_two_clocks_the_time_left_is_the_sooner() {
    for (game, real) in [(1.0, 9.0), (9.0, 1.0)] {
        let mut rig = Rig::new();
        rig.spawn(move |cx| cx.wait_for(first(seconds(game), realtime(real))));
        rig.step();
        assert_eq!(left(&rig), Some(1.0));
    }
}

#[test]
fn a_tween_shows_its_time_left() {
    let mut rig = Rig::new();
    rig.spawn(|cx| cx.tween(2.0, |_, _| ()));
    rig.step();
    rig.step_by(0.5);
    assert_eq!(left(&rig), Some(1.5));
}
