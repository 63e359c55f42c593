use std::panic::{AssertUnwindSafe, catch_unwind};

use bevy_ecs::schedule::ScheduleLabel;

use crate::game::*;

fn surround(game: &mut Game, schedule: impl ScheduleLabel) {
    let systems = (says("(").before(SinewSystems), says(")").after(SinewSystems));
    game.app.add_systems(schedule, systems);
}

#[test]
fn each_phase_runs_in_its_schedule_inside_the_set() {
    let schedules = [FixedUpdate.intern(), Update.intern(), PostUpdate.intern(), Last.intern()];
    let phases = [Phase::Fixed, Phase::Update, Phase::Late, Phase::EndOfFrame];
    for (schedule, phase) in schedules.into_iter().zip(phases) {
        let mut game = Game::new();
        game.insert_resource(Time::<Fixed>::from_hz(10.0));
        game.play(1);
        surround(&mut game, schedule);
        game.spawn_fiber_with(phase, |cx| note(cx, "fiber"));
        assert_eq!(game.play(1), "( fiber@2 )", "{phase:?}");
    }
}

#[test]
fn a_fiber_can_pass_through_every_phase_in_one_frame() {
    let mut game = Game::new();
    game.spawn_fiber(|cx| {
        for phase in [Phase::Fixed, Phase::Update, Phase::Late, Phase::EndOfFrame] {
            cx.wait_phase(phase);
            note(cx, format!("{phase:?}"));
        }
    });
    assert_eq!(game.play(2), "Fixed@2 Update@2 Late@2 EndOfFrame@2");
}

#[test]
fn a_fiber_runs_a_system_and_gets_its_output() {
    fn count(names: Query<&Name>) -> usize {
        names.iter().count()
    }
    let mut game = Game::new();
    game.spawn_fiber(|cx| {
        cx.world().spawn_batch([Name::new("a"), Name::new("b")]);
        let named = cx.world().run_system_cached(count).unwrap();
        note(cx, named);
    });
    assert_eq!(game.play(1), "2@1");
}

#[test]
fn a_schedule_that_a_fiber_runs_skips_its_phase() {
    let mut game = Game::new();
    game.app.add_systems(FixedUpdate, says("system"));
    game.spawn_fiber_with(Phase::Fixed, |cx| note(cx, "fixed"));
    game.spawn_fiber(|cx| cx.world().run_schedule(FixedUpdate));
    assert_eq!(game.play(1), "system");
    assert_eq!(game.scheduler().len(), 1);
}

#[test]
fn a_panic_in_a_system_that_a_fiber_runs_ends_only_that_fiber() {
    fn explode() {
        panic!("boom");
    }
    let mut game = Game::new();
    game.spawn_fiber_with("sapper", |cx| cx.world().run_system_cached(explode).unwrap());
    game.actor(ticker("a"));
    assert_eq!(game.play(2), "a@1 a@2");
    assert_eq!(game.failures().iter().map(Failure::name).collect::<Vec<_>>(), [Some("sapper")]);
    assert!(game.run_system_cached::<(), _, _>(explode).is_err());
}

#[test]
fn a_panic_in_the_error_handler_leaves_the_scheduler_in_the_world() {
    let mut game = Game::new();
    game.scheduler().on_error(|failure| panic!("{failure}"));
    game.spawn_fallible_fiber("doomed", |_| Err("no".into()));
    game.spawn_fiber(|cx| cx.next_frame());
    assert!(catch_unwind(AssertUnwindSafe(|| game.app.update())).is_err());
    assert_eq!(game.scheduler().len(), 1);
}

#[test]
fn fibers_run_on_when_bevy_ignores_a_panic_in_the_error_handler() {
    let mut game = Game::new();
    game.app.set_error_handler(bevy_ecs::error::ignore);
    game.scheduler().on_error(|failure| panic!("{failure}"));
    game.spawn_fallible_fiber("doomed", |_| Err("no".into()));
    game.actor(ticker("a"));
    assert_eq!(game.play(2), "a@1 a@2");
}

#[test]
#[should_panic = "add `TimePlugin`"]
fn an_app_without_clocks_is_told_what_to_add() {
    App::new().add_plugins(SinewPlugin).update();
}
