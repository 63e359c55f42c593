//! Bodies that freeze while a handler runs.

use sinew::Reaction::{self, Abandon, Resume};
use sinew::{Cx, Emitter, Error};

use crate::rig::{Rig, World, note};
use crate::script::*;

/// Takes ten frames, and reacts as the firing says.
fn stun(cx: &mut Cx<World>, reaction: Reaction) -> Reaction {
    note(cx, "stun");
    after(cx, 10, reaction)
}

/// Runs `body` with a stun for each firing, and logs the result.
fn stunned<const N: usize, T: std::fmt::Debug + 'static>(
    firings: [(u32, Reaction); N],
    body: fn(&mut Cx<World>) -> T,
) -> String {
    play(move |cx| {
        let result = cx.interruptible(&fires(cx, firings), body, stun);
        show(cx, result);
    })
}

#[test]
fn a_body_that_is_left_alone_gives_its_value() {
    assert_eq!(stunned([(9, Abandon)], |cx| after(cx, 5, 7)), "Some(7)@6");
}

#[test]
fn a_resumed_body_is_late_by_exactly_the_handlers_time() {
    let waits: [Script; 5] = [
        |cx| cx.wait_frames(6),
        |cx| cx.wait_seconds(0.1),
        |cx| cx.wait_realtime(0.1),
        |cx| cx.tween(0.1, |_, _| ()),
        |cx| _ = cx.timeout(0.1, forever),
    ];
    for wait in waits {
        assert_eq!(stunned([(2, Resume)], wait), "stun@3 Some(())@17");
    }
}

#[test]
fn an_abandoned_body_is_unwound_after_the_handler_and_the_caller_goes_on() {
    assert_eq!(stunned([(2, Abandon)], |cx| hold(cx, "body")), "stun@3 ~body None@13");
}

#[test]
fn branches_and_arms_freeze_with_the_body_and_spawned_fibers_do_not() {
    let log = stunned([(2, Resume)], |cx| {
        cx.spawn(|cx| note_after(cx, 4, "spawned"));
        cx.branch(|cx| note_after(cx, 4, "branch"));
        cx.race(forever, |cx| note_after(cx, 5, "arm"));
    });
    assert_eq!(log, "stun@3 spawned@5 branch@15 arm@16 Some(())@16");
}

#[test]
fn a_branch_that_is_given_a_group_does_not_freeze() {
    let log = stunned([(2, Resume)], |cx| {
        cx.branch_with(&cx.group().child("effects"), |cx| note_after(cx, 4, "branch"));
        cx.wait_frames(5);
    });
    assert_eq!(log, "stun@3 branch@5 Some(())@16");
}

#[test]
fn the_body_freezes_as_the_emitter_fires() {
    let mut rig = Rig::new();
    let hit = Emitter::new();
    let heard = hit.clone();
    rig.spawn(move |cx| cx.interruptible(&heard, count_frames, stun));
    rig.step();
    hit.fire(Resume);
    rig.steps(10);
    assert_eq!(rig.world.count, 1);
    rig.step();
    assert_eq!(rig.world.count, 2);
}

#[test]
fn a_frozen_body_keeps_its_wake_up() {
    let log = stunned([(2, Resume)], |cx| cx.wait_for(fires(cx, [(5, 'k')])));
    assert_eq!(log, "stun@3 Some('k')@13");
}

#[test]
fn a_firing_during_the_handler_is_handled_next_and_the_body_stays_frozen() {
    let log = stunned([(2, Resume), (4, Resume)], |cx| cx.wait_frames(3));
    assert_eq!(log, "stun@3 stun@13 Some(())@24");
}

#[test]
fn a_queued_firing_can_abandon_the_body() {
    assert_eq!(stunned([(2, Resume), (4, Abandon)], forever), "stun@3 stun@13 None@23");
}

#[test]
fn abandoning_drops_the_firings_that_are_queued() {
    assert_eq!(stunned([(2, Abandon), (4, Resume)], forever), "stun@3 None@13");
}

#[test]
fn an_outer_interrupt_freezes_an_inner_handler() {
    let log = stunned([(4, Resume)], |cx| {
        cx.interruptible(&fires(cx, [(2, Resume)]), |cx| cx.wait_frames(3), stun)
    });
    assert_eq!(log, "stun@3 stun@5 Some(Some(()))@24");
}

#[test]
fn the_body_is_in_its_callers_group_and_obeys_its_scale() {
    let mut rig = Rig::new();
    let slow = rig.root().child("slow");
    slow.set_time_scale(0.5);
    rig.spawn_with(&slow, |cx| {
        let body = |cx: &mut Cx<World>| note_after_seconds(cx, 0.1, cx.group().name());
        cx.interruptible(&fires(cx, [(2, Resume)]), body, stun);
    });
    rig.run_out();
    assert_eq!(rig.log(), "stun@3 slow@23");
}

#[test]
fn cancelling_during_the_handler_unwinds_the_body_and_then_the_handler() {
    let mut rig = Rig::new();
    let fiber = rig.spawn(|cx| {
        let handler = |cx: &mut Cx<World>, ()| tidy(cx, "handler", |cx| after(cx, 9, Resume));
        cx.interruptible(&fires_in(cx, 1), |cx| hold(cx, "body"), handler)
    });
    rig.steps(3);
    fiber.cancel();
    rig.step();
    assert_eq!(rig.log(), "~body ~handler");
    assert_eq!(fiber.take(), Some(Err(Error::Cancelled)));
}

#[test]
fn a_timeout_around_it_runs_on_during_the_handler() {
    let log = play(|cx| {
        let hit = fires(cx, [(2, Resume)]);
        let result = cx.timeout(0.1, |cx| cx.interruptible(&hit, |cx| hold(cx, "body"), stun));
        show(cx, result);
    });
    assert_eq!(log, "stun@3 ~body Err(TimedOut)@7");
}

#[test]
fn a_handler_may_race_and_time_out_without_harm_to_the_body() {
    let log = play(|cx| {
        cx.interruptible(
            &fires_in(cx, 1),
            |cx| note_after(cx, 2, "body"),
            |cx, ()| {
                cx.race(forever, |cx| cx.next_frame());
                _ = cx.timeout(0.1, forever);
                Resume
            },
        );
    });
    assert_eq!(log, "body@10");
}

#[test]
fn a_panic_in_the_handler_unwinds_the_body_and_continues_in_the_caller() {
    let log = play(|cx| {
        let hit = fires_in(cx, 1);
        let caught =
            cx.catch(|cx| cx.interruptible(&hit, |cx| hold(cx, "body"), |_, ()| panic!("boom")));
        note(cx, caught.unwrap_err());
    });
    assert_eq!(log, "~body it panicked: boom@2");
}

#[test]
fn a_panic_in_the_body_continues_in_the_caller() {
    let log = play(|cx| {
        let hit = fires(cx, [(1, Resume)]);
        let caught = cx.catch(|cx| cx.interruptible(&hit, |cx| panic_after(cx, 2, "boom"), stun));
        note(cx, caught.unwrap_err());
    });
    assert_eq!(log, "stun@2 it panicked: boom@13");
}

#[test]
fn it_leaves_no_listener_and_no_group() {
    play(|cx| {
        let hit = fires(cx, [(1, Resume), (2, Abandon), (3, Resume)]);
        cx.interruptible(&hit, forever, stun);
        assert_eq!((hit.has_listeners(), cx.stats().groups()), (false, 0));
    });
}

#[test]
fn a_handler_that_takes_no_time_costs_the_body_none_wherever_the_firing_comes_from() {
    use sinew::{Options, Phase};
    let homes = [Phase::Fixed, Phase::Update];
    let sources = [None, Some(Phase::Fixed), Some(Phase::Update), Some(Phase::Late)];
    for (home, source) in homes.into_iter().flat_map(|home| sources.map(|it| (home, it))) {
        let logs = [false, true].map(|is_hit| {
            let mut rig = Rig::new();
            let hit = Emitter::new();
            let heard = if is_hit { hit.clone() } else { Emitter::new() };
            rig.spawn_with(Options::new().phase(home), move |cx| {
                let body = |cx: &mut Cx<World>| {
                    cx.wait_seconds(0.1);
                    (0..9).for_each(|_| cx.next_frame());
                    note(cx, "done");
                };
                cx.interruptible(&heard, body, |_, ()| Resume);
            });
            if let Some(phase) = source {
                let hit = hit.clone();
                let fire = move |_: &mut World, _| (hit.fire(()), None::<()>).1;
                rig.spawn_each_frame_with(Options::new().phase(phase), fire);
            }
            for _ in 0..30 {
                source.is_none().then(|| hit.fire(()));
                rig.step();
            }
            rig.log()
        });
        assert!(logs[0].starts_with("done") && logs[1] == logs[0], "{home:?} {source:?} {logs:?}");
    }
}

fn restarted<const N: usize>(firings: [(u32, Reaction); N]) -> String {
    play(move |cx| {
        let result = cx.interruptible_restarting(&fires(cx, firings), |cx| after(cx, 5, 7), stun);
        show(cx, result);
    })
}

#[test]
fn a_handler_that_restarts_ends_its_length_after_the_last_firing() {
    assert_eq!(
        restarted([(1, Resume), (3, Resume), (5, Resume)]),
        "stun@2 stun@4 stun@6 Some(7)@20"
    );
    assert_eq!(restarted([(1, Resume); 3]), "stun@2 stun@2 stun@2 Some(7)@16");
}

#[test]
fn only_a_run_of_the_handler_that_returns_has_a_say() {
    assert_eq!(restarted([(1, Abandon), (3, Resume)]), "stun@2 stun@4 Some(7)@18");
    assert_eq!(restarted([(1, Resume), (3, Abandon)]), "stun@2 stun@4 None@14");
}
