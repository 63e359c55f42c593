//! The priority selector.

use sinew::{Cx, Selector};

use crate::rig::{Rig, World, note};
use crate::script::*;

fn each_frame_until_stopped(name: &'static str) -> impl Fn(&mut Cx<World>) {
    move |cx| {
        tidy(cx, name, |cx| {
            loop {
                note(cx, name);
                cx.next_frame();
            }
        })
    }
}

#[test]
fn a_higher_behaviour_takes_over_before_the_lower_has_its_turn() {
    let mut rig = Rig::new();
    rig.spawn(|cx| {
        Selector::<World>::new()
            .when(|world| world.count > 1, each_frame_until_stopped("flee"))
            .when(|world| world.count > 0, each_frame_until_stopped("eat"))
            .otherwise(each_frame_until_stopped("roam"))
            .run(cx)
    });
    for count in [0, 1, 1, 2, 0] {
        rig.world.count = count;
        rig.step();
    }
    assert_eq!(rig.log(), "roam@1 ~roam eat@2 eat@3 ~eat flee@4 ~flee roam@5");
}

#[test]
fn a_behaviour_that_returns_is_chosen_again_at_most_once_a_frame() {
    for (frames, expected) in [(0, "a@1 a@2 a@3 a@4 a@5"), (2, "a@3 a@5")] {
        let mut rig = Rig::new();
        rig.spawn(move |cx| Selector::new().otherwise(|cx| note_after(cx, frames, "a")).run(cx));
        rig.steps(5);
        assert_eq!(rig.log(), expected);
    }
}

#[test]
fn it_idles_while_no_condition_holds() {
    let mut rig = Rig::new();
    rig.spawn(|cx| {
        Selector::<World>::new().when(|world| world.flag, each_frame_until_stopped("a")).run(cx)
    });
    for flag in [false, true, false, false, true] {
        rig.world.flag = flag;
        rig.step();
    }
    assert_eq!(rig.log(), "a@2 ~a a@5");
}

#[test]
fn no_fiber_of_a_behaviour_runs_in_the_frame_in_which_another_takes_over() {
    fn strike(cx: &mut Cx<World>) {
        cx.wait_frames(3);
        cx.world().say("strike");
    }
    let attacks: [fn(&mut Cx<World>); 2] = [
        |cx| _ = cx.wait_for(cx.branch(strike)),
        |cx| {
            let mut machine = sinew::StateMachine::new(());
            machine.state(()).body(|cx, _| strike(cx));
            machine.run(cx);
        },
    ];
    for attack in attacks {
        let mut rig = Rig::new();
        rig.spawn(move |cx| {
            let flee = |cx: &mut Cx<World>| cx.world().say("flee");
            Selector::<World>::new().when(|world| world.flag, flee).otherwise(attack).run(cx)
        });
        rig.steps(3);
        rig.world.flag = true;
        rig.step();
        assert_eq!(rig.log(), "flee");
    }
}

#[test]
fn a_selector_that_goes_ahead_of_its_branch_lets_earlier_arms_go_first() {
    let mut rig = Rig::new();
    let count = |cx: &mut Cx<World>| {
        loop {
            cx.world().count += 1;
            cx.next_frame();
        }
    };
    let shoot_late = |cx: &mut Cx<World>| {
        cx.branch(|cx| note_after(cx, 4, "shot"));
        forever(cx);
    };
    let think = move |cx: &mut Cx<World>| {
        Selector::new().when(|world: &World| world.count < 5, shoot_late).run(cx);
    };
    rig.spawn(move |cx| _ = cx.race(count, think));
    rig.steps(6);
    assert_eq!(rig.log(), "");
    rig.shut_down();
}

/// Clears the flag, and so its own condition, and arrives three frames later.
fn flee(cx: &mut Cx<World>) {
    cx.world().flag = false;
    note_after(cx, 3, "safe");
}

#[test]
fn only_a_behaviour_that_runs_to_its_end_survives_clearing_its_own_condition() {
    for (runs_to_its_end, expected) in [(false, ""), (true, "safe@4")] {
        let mut rig = Rig::new();
        rig.world.flag = true;
        rig.spawn(move |cx| {
            let brain = Selector::<World>::new();
            let is_afraid = |world: &World| world.flag;
            match runs_to_its_end {
                true => brain.start_when(is_afraid, flee).run(cx),
                false => brain.when(is_afraid, flee).run(cx),
            }
        });
        rig.steps(9);
        assert_eq!(rig.log(), expected);
    }
}

#[test]
fn a_skip_hurries_a_cooldown() {
    let log = play(|cx| {
        let bite = |cx: &mut Cx<World>| (cx.world().count += 1, note(cx, "bite")).1;
        cx.skippable(&fires_in(cx, 1), |cx| {
            cx.race(
                |cx| Selector::new().otherwise(bite).cooldown(5.0).run(cx),
                |cx| cx.wait_until(|world| world.count == 3),
            )
        });
    });
    assert_eq!(log, "bite@1 bite@2 bite@2");
}

#[test]
fn a_cooldown_needs_a_behaviour() {
    let text = crate::rig::panic_text(|| Selector::<World>::new().cooldown(1.0));
    assert!(text.contains("call `when` before it"), "{text}");
}

#[test]
fn the_conditions_are_tested_before_a_turn_that_a_pause_has_held_back() {
    let mut rig = Rig::new();
    let own = rig.root().child("bandit");
    let hit = sinew::Emitter::new();
    let hit_me = hit.clone();
    let strike = move |cx: &mut Cx<World>| (cx.wait_for(&hit_me), note(cx, "strike")).1;
    rig.spawn_with(&own, |cx| Selector::<World>::new().when(|it| !it.flag, strike).run(cx));
    rig.steps(2);
    let pause = own.pause();
    rig.world.flag = true;
    hit.fire(());
    rig.steps(2);
    rig.spawn(move |_| drop(pause));
    rig.steps(2);
    assert_eq!(rig.log(), "");
}
