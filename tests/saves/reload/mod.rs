//! Scripts that are given new code while they run.

mod bystanders;
mod random;
mod rollback;

use sinew::save::LoadReport;

use crate::game::{Game, Quest, say, wait};

impl Game {
    fn register(&self, quest: Quest) {
        self.scheduler.register_script("quest", move |s, ()| quest(s));
    }

    fn patch(&mut self, quest: Quest) -> Result<LoadReport, String> {
        self.register(quest);
        self.reload()
    }
}

const OLD: Quest = |s| {
    say(s, "hello");
    s.wait_frames(4);
    say(s, "old");
};

const NEW: Quest = |s| {
    say(s, "lights");
    say(s, "hello");
    s.wait_frames(4);
    say(s, "new");
};

#[test]
fn a_script_goes_on_from_its_line_in_the_new_code() {
    let mut game = Game::playing(OLD, 2);
    let ids = game.scheduler.scripts_named("quest");
    assert_eq!(game.patch(NEW).unwrap().skipped, ["quest / lights"]);
    assert_eq!(game.scheduler.scripts_named("quest"), ids);
    assert_eq!([game.play(0), game.play(9)], ["", "new@5"]);
}

#[test]
fn until_a_reload_only_new_runs_have_the_new_code() {
    let mut game = Game::playing(OLD, 2);
    game.register(NEW);
    game.scheduler.start_script("quest", ()).unwrap();
    assert_eq!(game.play(9), "lights@3 hello@3 old@5 new@7");
}

#[test]
fn if_one_script_does_not_fit_all_keep_their_old_code_and_a_later_reload_can_succeed() {
    for is_mended in [false, true] {
        let mut game = Game::playing(OLD, 1);
        game.scheduler.register_script("other", |s, ()| wait(s, "home"));
        game.scheduler.start_script("other", ()).unwrap();
        game.play(1);
        game.scheduler.register_script("other", |s, ()| {
            s.act("roll", |_| 6);
            wait(s, "home");
        });
        let snapshot = game.scheduler.snapshot().to_string();
        let refusal = game.patch(NEW).unwrap_err();
        assert!(refusal.starts_with("cannot reload the scripts: script `other`, part `roll`"));
        assert_eq!(game.scheduler.snapshot().to_string(), snapshot);

        if is_mended {
            game.scheduler.register_script("other", |s, ()| wait(s, "home"));
            game.reload().unwrap();
        }
        assert_eq!(game.play(9), if is_mended { "new@5" } else { "old@5" });
    }
}

#[test]
fn no_cleanup_runs_until_the_script_is_cancelled_and_then_it_is_the_new_one() {
    fn guarded(s: &mut sinew::save::Script<crate::game::World>, version: &str) {
        let tidy = |world: &mut crate::game::World| world.say(format!("~{version} script"));
        s.with_cleanup("tidy", tidy, |s| {
            s.step("hold", |cx| {
                cx.defer(|world| world.say(format!("~{version} step"))).wait_seconds(9.0);
            });
        });
    }
    let mut game = Game::playing(|s| guarded(s, "old"), 1);
    game.patch(|s| guarded(s, "new")).unwrap();
    assert_eq!(game.play(1), "");
    game.scheduler.root().cancel();
    // One that is cancelled unwinds in the code that it has.
    game.patch(|s| guarded(s, "newest")).unwrap();
    assert_eq!(game.play(1), "~new step@3 ~new script@3");
}

#[test]
fn a_step_starts_again_only_if_its_script_has_new_code() {
    let quest: Quest = |s| {
        s.section("inner", |s| {
            s.step("walk", |cx| {
                cx.world().say("begins");
                cx.wait_frames(3);
            });
        });
        say(s, "end");
    };
    let mut game = Game::playing(quest, 1);
    game.reload().unwrap();
    assert_eq!(game.play(1), "");
    game.patch(quest).unwrap();
    assert_eq!(game.play(9), "begins@3 end@6");
}

#[test]
fn unread_events_are_kept_and_none_comes_twice() {
    let quest: Quest = |s| {
        let inbox = s.inbox("inbox", |world| &world.events[0]);
        let first = s.wait_for_event("first", |world| &world.events[1]);
        let rest = [0, 1, 2].map(|n| s.receive(format!("rest {n}"), &inbox));
        say(s, &format!("{first}{rest:?}"));
    };
    let mut game = Game::playing(quest, 1);
    game.world.events[0].fire(1);
    game.world.events[1].fire(9);
    for payload in [2, 3] {
        game.patch(quest).unwrap();
        game.world.events[0].fire(payload);
    }
    assert_eq!(game.play(1), "9[1, 2, 3]@2");
}

#[test]
fn a_part_catches_up_once_though_the_script_is_reloaded_twice_before_a_tick() {
    let patched: Quest = |s| {
        s.catch_up("map", |world| world.say("map"));
        OLD(s);
    };
    let mut game = Game::playing(OLD, 4);
    for _ in 0..2 {
        assert_eq!(game.patch(patched).unwrap().caught_up, ["quest / map"]);
    }
    // It catches up in the code that it was moved to.
    game.register(OLD);
    assert_eq!(game.play(9), "map@5 old@5");
}

#[test]
fn a_script_that_is_retired_ends_with_no_cleanup_and_can_be_registered_again() {
    let mut game = Game::playing(|s| s.with_cleanup("tidy", |world| world.say("~"), OLD), 1);
    let script = game.scheduler.script(game.scheduler.scripts_named("quest")[0]).unwrap();
    game.scheduler.retire_script("quest");
    assert_eq!(game.reload().unwrap().retired, ["quest"]);
    assert!(script.is_finished() && game.scheduler.is_empty());
    game.register(NEW);
    game.scheduler.start_script("quest", ()).unwrap();
    assert_eq!(game.play(1), "lights@2 hello@2");
}

#[test]
fn reloads_leak_nothing() {
    let quest: Quest = |s| {
        let stagger = |_: &mut sinew::save::Script<_>, _| sinew::Reaction::Resume;
        s.interruptible("hit", |world| &world.events[0], |s| wait(s, "home"), stagger);
    };
    let mut game = Game::playing(quest, 1);
    let mut most_held = |reloads| {
        let held = |_| {
            game.patch(quest).unwrap();
            game.play(1);
            crate::held::bytes()
        };
        (0..reloads).map(held).max().unwrap()
    };
    assert!(most_held(40) >= most_held(100));
}
