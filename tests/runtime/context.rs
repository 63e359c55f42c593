//! An engine's context, lent for a tick; and the scheduler's own stack size.

use sinew::{Options, Phase, Scheduler, UsesContext};

use crate::rig::{Rig, panic_text};

struct Game;

struct Engine<'a> {
    frame: &'a str,
    sounds: &'a mut Vec<String>,
}

impl UsesContext for Game {
    type Context<'a> = Engine<'a>;
}

#[test]
fn each_tick_lends_its_own_context_to_every_phase_and_arm() {
    let (mut scheduler, mut sounds) = (Scheduler::<Game>::new(), Vec::new());
    for phase in [Phase::Fixed, Phase::Late] {
        scheduler.spawn_with(phase, move |cx| {
            for _ in 0..2 {
                let frame =
                    cx.all(|cx| cx.with_context(|_, engine| engine.frame.to_owned()), |_| ()).0;
                cx.with_context(|_, engine| engine.sounds.push(format!("{phase:?} {frame}")));
                cx.next_frame();
            }
        });
    }
    for frame in [1, 2] {
        let frame = frame.to_string();
        scheduler.tick_with(&mut Game, &mut Engine { frame: &frame, sounds: &mut sounds }, 0.02);
    }
    assert_eq!(sounds, ["Fixed 1", "Late 1", "Fixed 2", "Late 2"]);
}

#[test]
fn it_is_gone_after_its_tick_even_if_that_panics() {
    let mut scheduler = Scheduler::<Game>::new();
    scheduler.on_error(|failure| panic!("{}", failure.error()));
    scheduler.spawn(|cx| {
        cx.report("oops");
        cx.next_frame();
        cx.with_context(|_, engine| engine.sounds.clear());
    });
    let mut engine = Engine { frame: "", sounds: &mut Vec::new() };
    assert_eq!(panic_text(|| scheduler.tick_with(&mut Game, &mut engine, 0.02)), "oops");
    assert!(
        panic_text(|| scheduler.tick(&mut Game, 0.02)).ends_with("call `Scheduler::tick_with`")
    );
}

#[test]
fn a_schedulers_stack_size_is_for_fibers_that_ask_for_none() {
    let rig = Rig::new();
    rig.set_stack_size(1 << 20);
    rig.spawn(|_| ());
    rig.spawn_with(Options::new().stack_size(1 << 17), |_| ());
    let sizes: Vec<_> = rig.snapshot().fibers().map(|fiber| fiber.stack_size()).collect();
    assert_eq!(sizes, [1 << 20, 1 << 17]);
}

#[test]
fn a_destructor_has_it_at_shutdown() {
    struct Hush<'a, 'fiber>(&'a mut sinew::Cx<'fiber, Game>);

    impl Drop for Hush<'_, '_> {
        fn drop(&mut self) {
            self.0.with_context(|_, engine| engine.sounds.push("hush".into()));
        }
    }

    let (mut scheduler, mut engine) =
        (Scheduler::new(), Engine { frame: "", sounds: &mut Vec::new() });
    scheduler.spawn(|cx| Hush(cx).0.wait_frames(9));
    scheduler.tick_with(&mut Game, &mut engine, 0.02);
    scheduler.shutdown_with(&mut Game, &mut engine);
    assert_eq!(*engine.sounds, ["hush"]);
}
