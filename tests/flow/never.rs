//! Waits that may never end, and the event that ends a body.

use sinew::wait::{self, unless, until};
use sinew::{Emitter, Error};

use crate::rig::{Rig, World, note};
use crate::script::*;

/// The log and the reports of a script that must exit.
fn exited(script: Script) -> (String, Vec<String>) {
    let mut rig = Rig::new();
    let fiber = rig.spawn(move |cx| tidy(cx, "script", script));
    rig.run_out();
    assert_eq!(fiber.take(), Some(Err(Error::Cancelled)));
    (rig.log(), reported(&rig))
}

#[test]
fn a_wait_that_comes_gives_its_value() {
    let log = play(|cx| {
        let value = cx.wait_or_exit(fires(cx, [(2, 7)]).subscribe());
        show(cx, value);
    });
    assert_eq!(log, "7@3");
}

#[test]
fn a_fiber_exits_quietly_once_its_wait_cannot_end() {
    let scripts: [Script; 3] = [
        |cx| {
            let emitter = Emitter::<()>::new();
            let firings = emitter.subscribe();
            cx.spawn(move |cx| drop(after(cx, 2, emitter)));
            cx.wait_or_exit(firings);
        },
        |cx| cx.wait_or_exit(cx.spawn(|cx| cx.exit())),
        |cx| {
            cx.spawn_after(0.1, |world| world.flag = true);
            let is_near = |world: &World| {
                assert!(!world.flag, "the target was looked at after its death");
                false
            };
            cx.wait_or_exit(unless(|world: &World| world.flag, until(is_near)));
        },
    ];
    for script in scripts {
        assert_eq!(exited(script), ("~script".into(), vec![]));
    }
}

#[test]
fn a_real_failure_is_reported_once() {
    let (_, reports) = exited(|cx| cx.wait_or_exit(cx.spawn(|cx| panic_after(cx, 1, "oops"))));
    assert_eq!(reports, ["it panicked: oops"]);
}

#[test]
fn waiting_for_ever_takes_no_timer_and_no_turn() {
    let mut rig = Rig::new();
    rig.spawn(|cx| {
        cx.wait_for(wait::forever());
        note(cx, "never");
    });
    rig.steps(2);
    assert_eq!((rig.len(), rig.stats().timers(), rig.stats().resumed()), (1, 0, 0));
}

#[test]
fn a_race_against_an_emitter_gives_the_first_payload() {
    let log = play(|cx| {
        let hit = fires(cx, [(3, 7), (3, 8)]);
        for frames in [1, 9] {
            let result = cx.race(|cx| after(cx, frames, "cast"), |cx| cx.wait_for(&hit));
            show(cx, result);
        }
    });
    assert_eq!(log, r#"Left("cast")@2 Right(7)@4"#);
}
