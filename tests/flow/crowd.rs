//! Crowds. `tests/model/crowds.rs` compares them with a fiber for each member.

use std::cell::RefCell;
use std::rc::Rc;

use sinew::{Crowd, Emitter, Error, Options, Phase, Scheduler, SchedulerRef};

use crate::rig::{OnDrop, Rig, World, panic_text};
use crate::script::*;

type Member = Box<dyn FnMut(&mut World, f32) -> Option<()>>;

fn crowd(scheduler: &SchedulerRef<World>, options: impl Into<Options>) -> Crowd<Member> {
    scheduler.crowd(options)
}

/// Logs its name in each of its calls.
fn lasting(name: &'static str, mut calls: u32) -> Member {
    Box::new(move |world, _| {
        world.say(name);
        calls -= 1;
        (calls == 0).then_some(())
    })
}

fn once(action: impl FnOnce() + 'static) -> Member {
    let mut action = Some(action);
    Box::new(move |_, _| action.take().map(|action| action()))
}

fn holding(value: impl Sized + 'static, mut member: Member) -> Member {
    Box::new(move |world, dt| {
        let _held = &value;
        member(world, dt)
    })
}

fn frames<const N: usize>(rig: &mut Rig) -> [String; N] {
    [(); N].map(|()| {
        rig.step();
        rig.log()
    })
}

#[test]
fn members_keep_their_order_as_others_end() {
    let mut rig = Rig::new();
    let crowd = crowd(&rig, "crowd");
    for (name, calls) in [("a", 1), ("b", 3), ("c", 2), ("d", 3)] {
        crowd.add(lasting(name, calls));
    }
    assert_eq!(crowd.count(), 4);
    assert_eq!(frames(&mut rig), ["a b c d"]);
    crowd.add(lasting("e", 2));
    assert_eq!(frames(&mut rig), ["b c d e", "b d e", ""]);
}

#[test]
fn a_closure_needs_no_annotation() {
    let mut rig = Rig::new();
    let crowd = rig.crowd("crowd");
    crowd.add(|world, dt| {
        world.say(dt.to_string());
        Some(())
    });
    rig.step_by(0.5);
    assert_eq!(rig.log(), "0.5");
}

#[test]
fn a_member_that_a_member_adds_is_called_in_the_same_frame() {
    let mut rig = Rig::new();
    let crowd = crowd(&rig, "crowd");
    let own = crowd.clone();
    crowd.add(once(move || own.add(lasting("child", 2))));
    crowd.add(lasting("other", 2));
    assert_eq!(frames(&mut rig), ["other child", "other child", ""]);
}

#[test]
fn a_member_added_after_the_crowds_turn_is_called_alone_in_that_frame() {
    let mut rig = Rig::new();
    let crowd = crowd(&rig, "crowd");
    crowd.add(lasting("old", 2));
    rig.spawn(move |_| crowd.add(lasting("new", 2)));
    assert_eq!(frames(&mut rig), ["old new", "old new"]);
}

#[test]
fn it_has_the_group_and_phase_of_the_fiber_that_made_it() {
    let mut rig = Rig::new();
    let group = rig.root().child("slow");
    group.set_time_scale(0.5);
    let maker = rig.spawn_with(Options::from(&group).phase(Phase::Late), |cx| crowd(cx, "crowd"));
    rig.step();
    maker.take().unwrap().unwrap().add(Box::new(|world, dt| {
        world.say(dt);
        Some(())
    }));
    rig.spawn(|cx| cx.world().say("update"));
    rig.step_by(1.0);
    assert_eq!(rig.log(), "update 0.5");
}

#[test]
fn a_panic_ends_only_its_own_member() {
    let mut rig = Rig::new();
    let crowd = crowd(&rig, "sparks");
    crowd.add(lasting("a", 1));
    crowd.add(lasting("b", 2));
    crowd.add(holding(rig.drop_probe(), Box::new(|_, _| panic!("oops"))));
    crowd.add(lasting("c", 2));
    assert_eq!(frames(&mut rig), ["a b c"]);
    assert_eq!((crowd.count(), rig.drops()), (2, 1));
    let [failure] = &rig.failures()[..] else { panic!("one failure is reported") };
    assert_eq!(failure.name(), Some("sparks"));
    assert_eq!(failure.spawn_site().file(), file!());
    assert_eq!(failure.error().to_string(), "it panicked: oops");
    assert_eq!(frames(&mut rig), ["b c"]);
}

#[test]
fn each_destructor_that_panics_is_reported() {
    let mut rig = Rig::new();
    let group = rig.root().child("group");
    let crowd = crowd(&rig, &group);
    let bomb = |text: &'static str| OnDrop(move || panic!("{text}"));
    crowd.add(holding(bomb("ended"), lasting("a", 1)));
    crowd.add(holding(bomb("failed"), Box::new(|_, _| panic!("call"))));
    crowd.add(holding(bomb("cancelled"), lasting("b", 9)));
    crowd.add(holding(bomb("also"), lasting("c", 9)));
    assert_eq!(frames(&mut rig), ["a b c"]);
    assert_eq!(crowd.count(), 2);
    group.cancel();
    rig.step();
    let texts = ["ended", "call", "failed", "cancelled", "also"];
    assert_eq!(reported(&rig), texts.map(|text| format!("it panicked: {text}")));
}

#[test]
fn a_destructor_can_add_when_its_member_ends_or_is_cleared() {
    let mut rig = Rig::new();
    let crowd = crowd(&rig, "crowd");
    let heir = |name| {
        let crowd = crowd.clone();
        OnDrop(move || crowd.add(lasting(name, 1)))
    };
    crowd.add(holding(heir("x"), lasting("a", 1)));
    crowd.add(holding(heir("y"), lasting("b", 9)));
    assert_eq!(frames(&mut rig), ["a b x"]);
    crowd.clear();
    assert_eq!(frames(&mut rig), ["y", ""]);
}

#[test]
fn a_member_that_pauses_the_group_holds_up_those_after_it() {
    let mut rig = Rig::new();
    let group = rig.root().child("group");
    let crowd = crowd(&rig, &group);
    let pause = Rc::new(RefCell::new(None));
    let kept = pause.clone();
    crowd.add(lasting("a", 2));
    crowd.add(once(move || _ = kept.replace(Some(group.pause()))));
    crowd.add(lasting("b", 2));
    assert_eq!(frames(&mut rig), ["a", ""]);
    rig.spawn(move |_| drop(pause.take()));
    assert_eq!(frames(&mut rig), ["b", "a b"]);
}

#[test]
fn a_member_that_clears_the_crowd_stops_those_after_it_but_not_those_it_adds() {
    let mut rig = Rig::new();
    let crowd = crowd(&rig, "crowd");
    let own = crowd.clone();
    crowd.add(holding(rig.drop_probe(), lasting("a", 9)));
    crowd.add(once(move || {
        own.clear();
        own.add(lasting("new", 2));
    }));
    crowd.add(holding(rig.drop_probe(), lasting("b", 9)));
    assert_eq!(frames(&mut rig), ["a new"]);
    assert_eq!((crowd.count(), rig.drops()), (1, 2));
}

#[test]
fn a_cancelled_group_drops_the_members_and_any_that_come_later() {
    let mut rig = Rig::new();
    let group = rig.root().child("group");
    let crowd = crowd(&rig, &group);
    crowd.add(holding(rig.drop_probe(), lasting("a", 9)));
    rig.step();
    group.cancel();
    assert_eq!(crowd.count(), 0);
    rig.step();
    assert_eq!(rig.drops(), 1);
    crowd.add(holding(rig.drop_probe(), lasting("b", 9)));
    rig.step();
    assert_eq!((rig.log(), crowd.count(), rig.drops()), ("a".into(), 0, 2));
}

#[test]
fn a_member_added_just_after_cancel_fibers_lives() {
    let mut rig = Rig::new();
    let crowd = crowd(&rig, "crowd");
    crowd.add(lasting("old", 9));
    rig.root().cancel_fibers();
    crowd.add(lasting("new", 2));
    assert_eq!(frames(&mut rig), ["new", "new", ""]);
}

#[test]
fn an_empty_crowd_has_no_fiber_and_members_outlive_the_handle() {
    let mut rig = Rig::new();
    let crowd = crowd(&rig, "crowd");
    assert!(rig.is_empty());
    crowd.add(lasting("a", 1));
    rig.step();
    assert!(rig.is_empty());
    crowd.add(lasting("b", 2));
    drop(crowd);
    rig.run_out();
    assert_eq!(rig.log(), "a b b");
}

#[test]
fn dropping_the_scheduler_drops_members_that_hold_their_own_crowd() {
    let rig = Rig::new();
    let scheduler = Scheduler::new();
    let crowd = crowd(&scheduler, "crowd");
    crowd.add(holding((crowd.clone(), rig.drop_probe()), lasting("a", 9)));
    drop(scheduler);
    assert_eq!(rig.drops(), 1);
    crowd.add(holding((crowd.clone(), rig.drop_probe()), lasting("b", 9)));
    assert_eq!((crowd.count(), rig.drops()), (0, 2));
}

#[test]
fn members_that_a_skipped_scene_adds_keep_the_games_pace() {
    let mut rig = Rig::new();
    let skip = Emitter::new();
    let key = skip.clone();
    rig.spawn(move |cx| {
        cx.skippable(&key, |cx| {
            let crowd = crowd(cx, "crowd");
            crowd.add(lasting("early", 3));
            cx.wait_seconds(5.0);
            crowd.add(lasting("late", 2));
        });
    });
    assert_eq!(frames(&mut rig), ["early"]);
    skip.fire(());
    assert_eq!(frames(&mut rig), ["early late", "early late", ""]);
}

#[test]
fn members_that_add_without_end_meet_the_resume_limit() {
    fn relay(crowd: Crowd<Member>) {
        crowd.clone().add(once(move || relay(crowd)));
    }

    let mut rig = Rig::new();
    rig.set_resume_limit(100);
    let crowd = crowd(&rig, "relay");
    (0..1000).for_each(|_| crowd.add(lasting("idle", 9)));
    relay(crowd.clone());
    rig.step();
    let [report] = &reported(&rig)[..] else { panic!("one failure is reported") };
    assert!(report.contains("set_resume_limit") && report.contains("`relay`"), "{report}");
    assert_eq!(rig.world.log.len(), 1000);
}

#[test]
fn members_past_the_limit_are_dropped_and_reported_once_a_frame() {
    let mut rig = Rig::new();
    rig.set_fiber_limit(3);
    let crowd = crowd(&rig, "crowd");
    (0..9).for_each(|_| crowd.add(holding(rig.drop_probe(), lasting("a", 9))));
    assert_eq!(frames(&mut rig), ["a a a"]);
    assert_eq!(rig.drops(), 6);
    let [failure] = &rig.failures()[..] else { panic!("one failure is reported") };
    assert!(matches!(failure.error(), Error::Limit(text) if text.contains("set_fiber_limit")));
}

#[test]
fn another_schedulers_group_is_refused_where_the_crowd_is_made() {
    let rig = Rig::new();
    let other = Scheduler::<()>::new();
    let text = panic_text(|| crowd(&rig, other.root()));
    assert!(text.contains("another scheduler"), "{text}");
}

#[test]
fn the_inspector_shows_one_line_with_the_count() {
    let mut rig = Rig::new();
    let crowd = crowd(&rig, "sparks");
    (0..500).for_each(|number| crowd.add(lasting("a", 1 + number % 2)));
    rig.step();
    let snapshot = rig.snapshot().to_string();
    let [_, line] = snapshot.lines().collect::<Vec<_>>()[..] else { panic!("{snapshot}") };
    assert!(line.starts_with("  sparks ("), "{line}");
    assert!(line.ends_with(") is a crowd of 250; no stack"), "{line}");
}
