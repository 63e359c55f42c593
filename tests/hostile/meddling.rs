//! Wherever the library calls user code, that code may spawn, fire, cancel and
//! drop handles. So no internal borrow or lock may be held there.

use std::cell::Cell;

use sinew::wait::until;
use sinew::{Emitter, Latch, Options, Spawner, Task};

use crate::props::{errors, never_holding, poll_with, sleep, sleep_holding};
use crate::rig::{OnDrop, Rig, World};

thread_local! {
    /// Kept here so that closures that must be `Send` can use handles too.
    static MEDDLING: Cell<Option<Box<dyn FnOnce()>>> = const { Cell::new(None) };
}

/// The first call cancels, spawns, fires and drops a handle.
fn meddle() {
    MEDDLING.take().into_iter().for_each(|meddling| meddling());
}

/// Checks that `scene` calls [`meddle`], and that each act has its effect.
#[track_caller]
fn check(scene: impl FnOnce(&mut Rig)) {
    let mut rig = Rig::new();
    let (emitter, spawner, probe) = (Emitter::<()>::new(), rig.spawner(), rig.drop_probe());
    let heard = emitter.clone();
    rig.spawn(move |cx| {
        cx.wait_for(heard);
        cx.world().say("woken");
    });
    let victim = rig.spawn(|cx| sleep(&mut cx.defer(|world| world.say("cancelled"))));
    let finished = rig.spawn(|_| probe);
    rig.step();
    MEDDLING.set(Some(Box::new(move || {
        victim.cancel();
        spawner.spawn(|cx| cx.world().say("spawned"));
        emitter.fire(());
        drop((victim, finished));
    })));

    scene(&mut rig);
    rig.steps(3);
    assert_eq!((rig.log().as_str(), rig.drops()), ("cancelled spawned woken", 1));
}

#[test]
fn a_destructor_may_meddle_as_its_fiber_is_cancelled() {
    check(|rig| {
        let fiber = rig.spawn(|cx| sleep_holding(cx, OnDrop(meddle)));
        rig.step();
        fiber.cancel();
    });
}

#[test]
fn a_destructor_may_meddle_as_its_fiber_panics() {
    check(|rig| {
        rig.spawn(|_| {
            let _guard = OnDrop(meddle);
            panic!("oops");
        });
        rig.step();
        assert_eq!(errors(rig), ["it panicked: oops"]);
    });
}

#[test]
fn a_destructor_may_meddle_as_its_arm_loses() {
    check(|rig| drop(rig.spawn(|cx| cx.race(|cx| sleep_holding(cx, OnDrop(meddle)), |_| ()))));
}

#[test]
fn the_destructor_of_a_body_that_never_starts_may_meddle() {
    let guard = OnDrop(meddle);
    check(|rig| rig.spawn(|_| drop(guard)).cancel());
}

#[test]
fn the_destructor_of_a_body_that_is_refused_may_meddle() {
    let guard = OnDrop(meddle);
    check(|rig| {
        let refused = rig.spawn_with(Options::new().stack_size(usize::MAX), |_| drop(guard));
        assert!(matches!(refused.take(), Some(Err(sinew::Error::Limit(_)))));
    });
}

#[test]
fn the_destructor_of_an_unwanted_result_may_meddle() {
    check(|rig| drop(rig.spawn(|_| OnDrop(meddle))));
}

#[test]
fn the_destructor_of_a_panic_payload_may_meddle() {
    check(|rig| {
        rig.spawn(|_| std::panic::panic_any(OnDrop(meddle)));
        rig.step();
        assert_eq!(errors(rig), ["it panicked: (the payload is not text)"]);
    });
}

#[test]
fn the_destructor_of_a_step_may_meddle() {
    let guard = OnDrop(meddle);
    check(|rig| {
        let fiber = rig.spawn(|cx| cx.wait_until(never_holding(guard)));
        rig.step();
        fiber.cancel();
    });
}

#[test]
fn the_destructor_of_a_listener_may_meddle() {
    let (emitter, guard) = (Emitter::<()>::new(), OnDrop(meddle));
    let echo = emitter.clone();
    let refire = OnDrop(move || echo.fire(()));
    let id = emitter.listen(move |()| _ = (&guard, &refire));
    check(|_| assert!(emitter.remove_listener(id)));
    assert_eq!(emitter.firings(), 1);
}

#[test]
fn the_destructor_of_a_group_handler_may_meddle() {
    let guard = OnDrop(meddle);
    check(|rig| {
        let group = rig.root().child("brief");
        group.on_error(move |_| _ = &guard);
        rig.spawn_with(&group, |_| ());
    });
}

#[test]
fn the_destructor_of_a_task_value_that_nobody_wants_may_meddle() {
    check(|_| Task::pending().1.complete(OnDrop(meddle)));
}

#[test]
fn a_listener_may_meddle() {
    let emitter = Emitter::<()>::new();
    emitter.listen(|()| meddle());
    check(|rig| drop(rig.spawn(move |_| emitter.fire(()))));
}

/// Meddles when it is cloned.
struct Payload;

impl Clone for Payload {
    fn clone(&self) -> Self {
        meddle();
        Self
    }
}

#[test]
fn the_clone_of_a_firing_may_meddle() {
    let emitter = Emitter::new();
    let heard = emitter.clone();
    check(|rig| {
        rig.spawn(move |cx| cx.wait_for(heard));
        rig.spawn(move |_| emitter.fire(Payload));
    });
}

#[test]
fn the_clone_of_a_latched_value_may_meddle() {
    let latch = Latch::new();
    latch.fire(Payload);
    check(|rig| drop(rig.spawn(move |cx| cx.wait_for(latch))));
}

/// Gives false, and meddles on its second call: the first that the run loop makes.
fn meddle_later() -> impl FnMut() -> bool {
    let mut first = true;
    move || {
        if !std::mem::take(&mut first) {
            meddle();
        }
        false
    }
}

#[test]
fn a_predicate_may_meddle() {
    let mut act = meddle_later();
    check(|rig| drop(rig.spawn(move |cx| cx.wait_until(|_| act()))));
}

#[test]
fn the_check_of_a_wait_may_meddle() {
    let mut act = meddle_later();
    check(|rig| drop(rig.spawn(move |cx| cx.wait_for(until(|_| act())))));
}

#[test]
fn a_tween_step_may_meddle() {
    let mut act = meddle_later();
    check(|rig| drop(rig.spawn(move |cx| cx.tween(1.0, |_, _| _ = act()))));
}

#[test]
fn deferred_cleanup_may_meddle() {
    check(|rig| drop(rig.spawn(|cx| cx.defer(|_| meddle()).exit())));
}

#[test]
fn the_waker_of_a_handle_may_meddle() {
    check(|rig| {
        let mut fiber = rig.spawn(|_| ());
        poll_with(&mut fiber, meddle);
        rig.step();
    });
}

#[test]
fn the_waker_of_a_task_may_meddle() {
    let (mut task, completer) = Task::pending();
    poll_with(&mut task, meddle);
    check(|rig| drop(rig.spawn(|_| completer.complete(()))));
}

#[test]
fn an_error_handler_may_meddle() {
    check(|rig| {
        rig.on_error(|_| meddle());
        rig.spawn(|cx| cx.report("oops"));
    });
}

#[test]
fn the_error_handler_of_a_group_may_meddle() {
    check(|rig| {
        rig.root().on_error(|_| meddle());
        rig.spawn(|cx| cx.report("oops"));
    });
}

#[test]
fn the_error_handler_of_a_group_may_replace_itself() {
    let mut rig = Rig::new();
    let (root, heard) = (rig.root().clone(), Latch::new());
    let second = heard.clone();
    rig.root().on_error(move |_| {
        let second = second.clone();
        root.on_error(move |failure| _ = second.fire(failure.error().to_string()));
    });
    rig.spawn(|cx| ["first", "second"].map(|text| cx.report(text)));
    rig.step();
    assert_eq!(heard.get().unwrap(), "second");
}

#[test]
fn a_step_that_cancels_its_own_fiber_is_not_called_again() {
    let mut rig = Rig::new();
    rig.spawn(|cx| {
        let root = cx.root().clone();
        cx.each_frame(|world, _| {
            world.count += 1;
            (world.count == 2).then(|| root.cancel())
        });
        cx.world().say("went on");
    });
    rig.steps(4);
    assert_eq!((rig.world.count, rig.log().as_str(), rig.len()), (2, "", 0));
}

/// Runs a fiber that is cancelled at once, and then runs another.
fn haunt(spawner: Spawner<World>) {
    spawner.spawn(|cx| {
        let spawner = cx.spawner();
        let _again = OnDrop(|| haunt(spawner.clone()));
        cx.root().cancel();
        sleep(cx);
    });
}

#[test]
fn destructors_that_respawn_for_ever_hang_neither_a_frame_nor_shutdown() {
    let mut rig = Rig::new();
    rig.set_resume_limit(50);
    haunt(rig.spawner());
    rig.step();
    assert!(errors(&rig)[0].contains("50 more resumes"));
    rig.shut_down();
    assert_eq!(rig.len(), 0);
}
