//! `all` and its fallible forms.

use crate::rig::{Rig, note};
use crate::script::*;

#[test]
fn all_gives_both_values_in_the_frame_of_the_slower() {
    let log = play(|cx| {
        let both = cx.all(|cx| after(cx, 5, 'a'), |cx| after(cx, 2, 7));
        show(cx, both);
    });
    assert_eq!(log, "('a', 7)@6");
}

#[test]
fn arms_start_at_once_in_listed_order() {
    let log = play(|cx| {
        cx.spawn(|cx| note(cx, "bystander"));
        cx.arm(|cx| note(cx, "a")).arm(|cx| note(cx, "b")).arm(|cx| note(cx, "c")).all();
        note(cx, "caller");
    });
    assert_eq!(log, "a@1 b@1 c@1 caller@1 bystander@1");
}

#[test]
fn arms_that_are_ready_together_resume_in_listed_order() {
    let log = play(|cx| {
        cx.all_each([3, 1, 2], |cx, first_leg| {
            cx.wait_frames(first_leg);
            note_after(cx, 5 - first_leg, &first_leg.to_string());
        });
    });
    assert_eq!(log, "3@6 1@6 2@6");
}

#[test]
fn three_arms_keep_listed_order_whatever_the_order_of_their_ends() {
    let log = play(|cx| {
        let values = cx.arm(|cx| after(cx, 3, 'a')).arm(|_| 'b').arm(|cx| after(cx, 1, 'c')).all();
        show(cx, values);
    });
    assert_eq!(log, "['a', 'b', 'c']@4");
}

#[test]
fn a_list_keeps_input_order_whatever_the_order_of_completion() {
    let log = play(|cx| {
        let values = cx.all_each([4, 1, 3], |cx, frames| after(cx, frames, frames * 10));
        show(cx, values);
    });
    assert_eq!(log, "[40, 10, 30]@5");
}

#[test]
fn an_empty_list_returns_at_once() {
    let log = play(|cx| {
        let values = cx.all_each(0..0, |_, number| number);
        show(cx, values);
    });
    assert_eq!(log, "[]@1");
}

#[test]
fn each_arm_may_change_its_own_item() {
    let log = play(|cx| {
        let mut numbers = [2, 1];
        cx.all_each(&mut numbers, |cx, number| *number += after(cx, *number, 10));
        show(cx, numbers);
    });
    assert_eq!(log, "[12, 11]@3");
}

#[test]
fn an_arms_branch_ends_with_that_arm() {
    let log = play(|cx| {
        cx.all(
            |cx| note_after(cx, 2, "slow"),
            |cx| {
                cx.branch(|cx| hold(cx, "branch"));
                note_after(cx, 1, "quick");
            },
        );
    });
    assert_eq!(log, "quick@2 ~branch slow@3");
}

#[test]
fn a_panic_in_one_arm_unwinds_the_others_before_the_parent_and_is_reported_once() {
    let mut rig = Rig::new();
    rig.spawn(|cx| {
        let cx = &mut cx.defer(|world| world.say("~parent"));
        cx.arm(|cx| hold(cx, "a")).arm(|cx| panic_after(cx, 1, "b")).arm(|cx| hold(cx, "c")).all();
    });
    rig.steps(2);
    assert_eq!(rig.log(), "~a ~c ~parent");
    assert_eq!(reported(&rig), ["it panicked: b"]);
}

#[test]
fn try_all_gives_both_values_if_neither_fails() {
    let log = play(|cx| {
        let both = cx.try_all(|cx| Ok(after(cx, 2, "a").parse::<char>()?), |_| Ok(7));
        show(cx, both);
    });
    assert_eq!(log, "Ok(('a', 7))@3");
}

#[test]
fn try_all_unwinds_the_other_arm_before_it_returns_an_error() {
    let log = play(|cx| {
        let error = cx.try_all(
            |cx| tidy(cx, "slow", |cx| fail_after(cx, 9, "late")),
            |cx| fail_after(cx, 2, "early"),
        );
        note(cx, error.unwrap_err());
    });
    assert_eq!(log, "~slow early@3");
}

#[test]
fn try_all_each_stops_at_the_first_error() {
    let log = play(|cx| {
        let error = cx.try_all_each([(3, "a"), (1, "b"), (1, "c")], |cx, (frames, name)| {
            tidy(cx, name, |cx| fail_after(cx, frames, name))
        });
        note(cx, error.unwrap_err());
    });
    assert_eq!(log, "~b ~a ~c b@2");
}

#[test]
fn three_fallible_arms_give_all_their_values_or_the_first_error() {
    let log = play(|cx| {
        for last in [Ok(3), Err("no")] {
            let arms = cx.arm(|cx| after(cx, 2, Ok(1))).arm(|_| Ok(2));
            let values = arms.arm(|cx| after(cx, 1, last)).try_all();
            show(cx, values);
        }
    });
    assert_eq!(log, r#"Ok([1, 2, 3])@3 Err("no")@4"#);
}

#[test]
fn dropping_the_scheduler_drops_each_arms_locals_once() {
    let mut rig = Rig::new();
    let probes = [rig.drop_probe(), rig.drop_probe(), rig.drop_probe()];
    rig.spawn(|cx| cx.all_each(probes, |cx, _held| forever(cx)));
    rig.step();
    assert_eq!((rig.len(), rig.drops()), (4, 0));
    rig.scheduler = sinew::Scheduler::new();
    assert_eq!(rig.drops(), 3);
}
