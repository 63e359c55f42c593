//! What is around a script does not notice its reload.

use std::pin::pin;
use std::task::{Context, Poll, Waker};

use sinew::save::Script;
use sinew::{Error, Watch, wait};

use super::{NEW, OLD};
use crate::game::{Game, Quest, World, say};

fn watch(game: &Game) -> Watch {
    game.scheduler.script(game.scheduler.scripts_named("quest")[0]).unwrap()
}

#[test]
fn a_watch_follows_its_script_to_its_end() {
    let failing: Quest = |s| {
        OLD(s);
        s.act("oops", |_| panic!("oops"))
    };
    for (quest, log) in [(NEW, "new@5 ok@5"), (failing, "old@5 it panicked: oops@5")] {
        let mut game = Game::playing(OLD, 1);
        let script = watch(&game);
        let waiter = game.scheduler.spawn(move |cx| {
            let ending = cx.wait_for(script).map_or_else(|it| it.to_string(), |()| "ok".into());
            cx.world().say(ending);
        });
        let script = watch(&game);
        game.play(1);
        (0..3).for_each(|_| _ = game.patch(quest).unwrap());
        assert!(!script.is_finished());
        let snapshot = game.scheduler.snapshot().to_string();
        assert!(snapshot.contains("waits for a fiber (quest, "), "{snapshot}");
        assert_eq!(game.play(9), log);
        assert!(script.is_finished());
        let ended = pin!(waiter).poll(&mut Context::from_waker(Waker::noop()));
        assert!(matches!(ended, Poll::Ready(Ok(()))));
    }
}

#[test]
fn a_watch_cancels_its_script_after_a_thousand_reloads() {
    let mut game = Game::playing(OLD, 1);
    let script = watch(&game);
    (0..1000).for_each(|_| _ = game.reload().unwrap());
    script.cancel();
    let options = sinew::Options::new().stack_size(64 << 10);
    let waiter = game.scheduler.spawn_with(options, move |cx| cx.wait_for(script));
    assert_eq!(game.play(9), "");
    assert!(matches!(waiter.take(), Some(Ok(Err(Error::Cancelled)))));
}

#[test]
fn a_script_keeps_its_very_group_which_is_never_empty() {
    let mut game = Game::knowing(OLD);
    let group = game.scheduler.root().child("npc");
    game.scheduler.start_script_with(&group, "quest", ()).unwrap();
    let emptied = wait::empty(&group);
    game.scheduler.spawn(move |cx| (cx.wait_for(emptied), cx.world().say("empty")));
    game.play(1);
    let pause = group.pause();
    game.patch(NEW).unwrap();
    assert_eq!(game.play(9), "");
    drop(pause);
    assert_eq!(game.play(9), "new@14 empty@14");
}

/// A script does `wait` between two plain fibers that do, and is reloaded twice.
fn order_after(wait: Quest, host: fn(&mut Game)) -> String {
    let speaker = move |s: &mut Script<World>, name: &'static str| {
        s.with_cleanup("speak", move |world| world.say(name), wait);
    };
    let mut game = Game::new();
    game.scheduler.register_script("target", |s, ()| s.wait_frames(3));
    game.scheduler.register_script("quest", move |s, ()| speaker(s, "script"));
    game.scheduler.start_script("target", ()).unwrap();
    game.scheduler.spawn(move |cx| cx.run_unsaved(|s| speaker(s, "first")));
    game.scheduler.start_script("quest", ()).unwrap();
    game.scheduler.spawn(move |cx| cx.run_unsaved(|s| speaker(s, "last")));
    for _ in 0..3 {
        game.reload().unwrap();
        game.tick(0.1);
    }
    game.reload().unwrap();
    host(&mut game);
    game.play(1)
}

#[test]
fn a_script_keeps_its_place_among_plain_fibers() {
    let fire: fn(&mut Game) = |game| game.world.events[0].fire(0);
    let read: Quest = |s| {
        let inbox = s.inbox("inbox", |world| &world.events[0]);
        s.receive("event", &inbox);
    };
    let scene: Quest = |s| s.skippable(|world| &world.skip, |s| s.wait_seconds(60.0));
    type Case = (Quest, fn(&mut Game));
    let cases: [Case; 7] = [
        (|s| s.wait_seconds(0.3), |_| ()),
        (|s| crate::game::wait(s, "flag"), |game| game.world.flags[0] = true),
        (|s| _ = s.wait_for_event("event", |world| &world.events[0]), fire),
        (read, fire),
        (|s| s.wait_for_script(serde_json::from_str("0").unwrap()), |_| ()),
        (|s| s.wait_seconds(60.0), |game| game.scheduler.root().cancel()),
        (scene, |game| game.world.skip.fire(())),
    ];
    for (number, (wait, host)) in cases.into_iter().enumerate() {
        assert_eq!(order_after(wait, host), "first@4 script@4 last@4", "case {number}");
    }
}

#[test]
fn a_pause_that_a_script_holds_has_no_gap_and_ends_if_a_patch_removes_it() {
    let holding: Quest = |s| s.with_pause(|world| &world.groups[1], |s| s.wait_frames(9));
    let mut game = Game::playing(holding, 1);
    game.scheduler.spawn_with(&game.world.groups[1], |cx| cx.run_unsaved(|s| say(s, "free")));
    game.play(1);
    game.patch(holding).unwrap();
    assert_eq!(game.play(1), "");
    game.patch(|s| s.wait_frames(9)).unwrap();
    assert_eq!(game.play(1), "free@4");
}
