//! A script that is replayed keeps its place among those that are not.

use sinew::save::Script;

use super::either_way;
use crate::game::{Game, World};

/// Three scripts do `wait`. Guessed frames disturb only the first, which must stay first.
fn order_after(wait: fn(&mut Script<World>), host: fn(&mut Game)) -> String {
    let start = || {
        let game = Game::with_rollback();
        game.scheduler.register_script("target", |s, ()| s.wait_frames(5));
        game.scheduler.register_script("waiter", move |s, me: u32| {
            let disturbance = |s: &mut Script<World>| {
                s.wait_until("disturbed", |world| me == 0 && world.flags[1]);
            };
            let speak = |world: &mut World| world.say(me);
            s.race("race", |s| s.with_cleanup("speak", speak, wait), disturbance);
        });
        game.scheduler.start_script("target", ()).unwrap();
        (0..3).for_each(|me| _ = game.scheduler.start_script("waiter", me).unwrap());
        game
    };
    either_way(start, 7, host, |game| game.world.flags[1] = true)
}

fn in_frame_5(game: &mut Game, action: impl FnOnce(&mut Game)) {
    if game.world.frame == 5 {
        action(game);
    }
}

const IN_ORDER: &str = "0@6 1@6 2@6";

#[test]
fn among_timers_that_tie() {
    assert_eq!(order_after(|s| s.wait_seconds(0.5), |_| ()), IN_ORDER);
}

#[test]
fn among_conditions() {
    let host = |game: &mut Game| in_frame_5(game, |game| game.world.flags[0] = true);
    assert_eq!(order_after(|s| s.wait_until("flag", |world| world.flags[0]), host), IN_ORDER);
}

#[test]
fn among_an_emitters_waiters_and_inboxes() {
    let host = |game: &mut Game| in_frame_5(game, |game| game.world.events[0].fire(0));
    let waiter = |s: &mut Script<World>| _ = s.wait_for_event("event", |world| &world.events[0]);
    assert_eq!(order_after(waiter, host), IN_ORDER);
    let reader = |s: &mut Script<World>| {
        let inbox = s.inbox("inbox", |world| &world.events[0]);
        s.receive("event", &inbox);
    };
    assert_eq!(order_after(reader, host), IN_ORDER);
}

#[test]
fn among_those_who_wait_for_a_script() {
    let wait = |s: &mut Script<World>| s.wait_for_script(serde_json::from_str("0").unwrap());
    assert_eq!(order_after(wait, |_| ()), IN_ORDER);
    let wait = |s: &mut Script<World>| s.wait_for_script(serde_json::from_str("3").unwrap());
    let cancel = |game: &mut Game| {
        let last = game.scheduler.scripts_named("waiter").pop();
        in_frame_5(game, |game| game.scheduler.script(last.unwrap()).unwrap().cancel());
    };
    assert_eq!(order_after(wait, cancel), "2@6 0@6 1@6");
}

#[test]
fn among_those_that_are_cancelled_together() {
    let host = |game: &mut Game| in_frame_5(game, |game| game.scheduler.root().cancel());
    assert_eq!(order_after(|s| s.wait_seconds(60.0), host), IN_ORDER);
}

#[test]
fn among_scenes_that_are_skipped_together() {
    let host = |game: &mut Game| in_frame_5(game, |game| game.world.skip.fire(()));
    let scene = |s: &mut Script<World>| {
        s.skippable(
            |world| &world.skip,
            |s| {
                s.wait_seconds(60.0);
                s.act("mark", |world| world.places.push(0));
            },
        );
    };
    assert_eq!(order_after(scene, host), IN_ORDER);
}
