//! Fibers with no stack. Each test runs its twin with a stack, and expects the same.

use std::cell::OnceCell;
use std::rc::Rc;

use sinew::{Error, Group, Handle, Options, Pause, Phase};

use crate::rig::{Rig, World};
use crate::script::*;

type Spawn = fn(&Rig, Options) -> Handle<()>;

fn three_frames(world: &mut World, dt: f32) -> Option<()> {
    world.say(format!("{dt:.3}"));
    world.count += 1;
    (world.count % 3 == 0).then_some(())
}

fn fade(world: &mut World, t: f32) {
    world.say(format!("{t:.2}"));
}

const TWINS: [[Spawn; 2]; 5] = [
    [
        |rig, options| rig.spawn_each_frame_with(options, three_frames),
        |rig, options| rig.spawn_with(options, |cx| cx.each_frame(three_frames)),
    ],
    [
        |rig, options| rig.spawn_tween_with(options, 0.1, fade),
        |rig, options| rig.spawn_with(options, |cx| cx.tween(0.1, fade)),
    ],
    [
        |rig, options| rig.spawn_tween_with(options, 0.0, fade),
        |rig, options| rig.spawn_with(options, |cx| cx.tween(0.0, fade)),
    ],
    [
        |rig, options| rig.spawn_after_with(options, 0.1, |world| world.say("late")),
        |rig, options| {
            rig.spawn_with(options, |cx| {
                cx.wait_seconds(0.1);
                cx.world().say("late");
            })
        },
    ],
    [
        |rig, options| rig.spawn_after_with(options, 0.0, |_| panic!("oops")),
        |rig, options| rig.spawn_with(options, |cx| panic_after(cx, 1, "oops")),
    ],
];

/// What happens in each frame, between two other fibers, while `meddle` works on its group.
fn story(spawn: Spawn, phase: Phase, meddle: fn(&Group, u64)) -> Vec<String> {
    let mut rig = Rig::new();
    let group = rig.root().child("group");
    let neighbour = |rig: &Rig, name| {
        rig.spawn_each_frame_with(phase, move |world, _| {
            world.say(name);
            None::<()>
        })
    };
    neighbour(&rig, "<");
    let fiber = spawn(&rig, Options::from(&group).phase(phase));
    neighbour(&rig, ">");
    let frame = |frame| {
        meddle(&group, frame);
        let _pause = (frame == 4).then(|| group.pause());
        rig.step();
        format!("{} {:?} {:?}", rig.log(), reported(&rig), fiber.take())
    };
    (1..20).map(frame).collect()
}

#[test]
fn they_match_their_twins_in_every_phase_paused_scaled_and_cancelled() {
    let meddlers: [fn(&Group, u64); 3] = [
        |_, _| (),
        |group, frame| group.set_time_scale(if frame < 3 { 2.0 } else { 0.5 }),
        |group, frame| _ = (frame == 3).then(|| group.cancel()),
    ];
    for [without, with] in TWINS {
        for phase in [Phase::Fixed, Phase::Update, Phase::Late, Phase::EndOfFrame] {
            for meddle in meddlers {
                assert_eq!(story(without, phase, meddle), story(with, phase, meddle));
            }
        }
    }
}

#[test]
fn a_fiber_waits_for_their_values() {
    let log = play(|cx| {
        let (soon, late) = (cx.spawn_each_frame(|_, _| Some(1)), cx.spawn_after(0.1, |_| 2));
        let values = (cx.wait_for(soon), cx.wait_for(late));
        show(cx, values);
    });
    assert_eq!(log, "(Ok(1), Ok(2))@7");
}

#[test]
fn cancelling_drops_the_closure_once() {
    let mut rig = Rig::new();
    let probe = rig.drop_probe();
    let fiber = rig.spawn_after(9.0, move |_| drop(probe));
    rig.step();
    fiber.cancel();
    rig.step();
    assert_eq!((rig.drops(), fiber.take()), (1, Some(Err(Error::Cancelled))));
}

#[test]
fn a_spawners_fiber_starts_each_kind_in_its_own_frame() {
    let mut rig = Rig::new();
    rig.spawner().spawn(|cx| {
        cx.spawn_each_frame(|world, _| {
            world.say("frame");
            Some(())
        });
        cx.spawn_tween(0.0, fade);
        cx.spawn_after(0.1, |world| world.say("late"));
    });
    rig.run_out();
    assert_eq!(rig.log(), "frame 0.00 1.00 late");
}

#[test]
fn the_inspector_shows_them_with_no_stack() {
    let mut rig = Rig::new();
    rig.spawn_after_with("fuse", 2.0, |_| ());
    rig.step();
    let snapshot = rig.snapshot().to_string();
    assert!(snapshot.contains("fuse (") && snapshot.contains("time, 2 s left"), "{snapshot}");
    assert!(!snapshot.contains("KiB"), "{snapshot}");
}

/// It is given the row's group, the next fiber, and a place for a pause.
type Meddle = fn(&Group, &Handle<()>, &mut Option<Pause>);

/// The calls in the third frame of a row of twelve, of which the fourth does `meddle` then.
fn third_frame_of_a_row(meddle: Meddle) -> (String, usize) {
    let mut rig = Rig::new();
    let group = rig.root().child("row");
    // With clocks of its own already, a pause changes nothing in its fibers.
    group.set_time_scale(2.0);
    let fifth = Rc::new(OnceCell::new());
    for place in 1..=12 {
        let own_group = group.clone();
        let next = (place == 4).then(|| fifth.clone());
        let mut pause = None;
        let mut calls = 0;
        let fiber = rig.spawn_each_frame_with(&group, move |world, _| {
            calls += 1;
            if calls == 3 {
                world.say(place);
                meddle(&own_group, next.as_ref()?.get()?, &mut pause);
            }
            None
        });
        if place == 5 {
            fifth.set(fiber).unwrap();
        }
    }
    rig.steps(3);
    (rig.log(), reported(&rig).len())
}

#[test]
fn in_a_long_row_each_call_sees_what_the_one_before_did() {
    let cases: [(Meddle, _, _); 3] = [
        (|_, _, _| panic!("oops"), "1 2 3 4 5 6 7 8 9 10 11 12", 1),
        (|_, next, _| next.cancel(), "1 2 3 4 6 7 8 9 10 11 12", 0),
        (|group, _, pause| *pause = Some(group.pause()), "1 2 3 4", 0),
    ];
    for (meddle, calls, failures) in cases {
        assert_eq!(third_frame_of_a_row(meddle), (calls.to_owned(), failures));
    }
}
