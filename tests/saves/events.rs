//! Inboxes, and the payloads of events.

use serde::{Deserialize, Serialize};
use sinew::save::Script;
use sinew::{Emitter, Phase, Scheduler};

use crate::game::{Game, Quest, World, say};
use crate::invisible::{either_way, start};

const ASK: Quest = |s| {
    let replies = s.inbox("replies", |world| &world.events[0]);
    s.act("ask", |world| world.events[0].fire(1));
    s.wait_frames(3);
    for n in 0..4 {
        let reply = s.receive(format!("reply {n}"), &replies);
        say(s, &reply.to_string());
    }
};

#[test]
fn an_inbox_keeps_what_comes_before_the_wait_and_gives_each_once() {
    let host = |game: &Game| match game.world.frame {
        0 => game.world.events[0].fire(0),
        2 => game.world.events[0].fire(2),
        6 => [3, 4, 5].into_iter().for_each(|reply| game.world.events[0].fire(reply)),
        _ => {}
    };
    assert_eq!(either_way(ASK, start, 9, 0.1, host), "1@4 2@4 3@7 4@7");
}

#[test]
fn what_is_fired_between_a_load_and_the_first_tick_comes_after_what_was_saved() {
    let mut game = Game::playing(ASK, 3).reloaded_as(ASK).unwrap();
    game.world.events[0].fire(2);
    assert_eq!(game.play(1), "1@4 2@4");
}

#[test]
fn a_quick_load_forgets_the_firings_since_the_save() {
    let mut game = Game::playing(ASK, 3);
    let save = game.save();
    game.world.events[0].fire(2);
    game.load(&save).unwrap();
    assert_eq!(game.play(1), "1@4");
}

#[test]
fn an_inbox_that_is_dropped_stops_listening() {
    let quest: Quest = |s| {
        drop(s.inbox("unwanted", |world| &world.events[0]));
        s.wait_frames(9);
    };
    let game = Game::playing(quest, 1).reloaded_as(quest).unwrap();
    assert!(!game.world.events[0].has_listeners());
}

#[test]
fn a_payload_comes_as_it_was_fired_when_nothing_is_saved() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Hit {
        #[serde(skip)]
        damage: u32,
    }
    type World = (Emitter<Hit>, Vec<u32>);
    let mut world = World::default();
    let mut scheduler = Scheduler::new();
    scheduler.register_script("hurt", |s: &mut Script<World>, ()| {
        let inbox = s.inbox("hits", |world| &world.0);
        let hits = [s.wait_for_event("first", |world| &world.0), s.receive("second", &inbox)];
        s.act("note", |world| world.1.extend(hits.map(|hit| hit.damage)));
    });
    scheduler.start_script("hurt", ()).unwrap();
    scheduler.tick(&mut world, 0.1);
    world.0.fire(Hit { damage: 42 });
    scheduler.tick(&mut world, 0.1);
    assert_eq!(world.1, [42, 42]);
}

fn knock(s: &mut Script<World>, name: &str) -> u32 {
    s.wait_for_event(name, |world| &world.events[0])
}

fn knock_twice_more(s: &mut Script<World>) {
    for name in ["second", "third"] {
        let payload = knock(s, name);
        say(s, &payload.to_string());
    }
}

#[test]
fn a_caller_that_is_paused_keeps_the_firings_that_its_arms_had_yet_to_hear() {
    fn pause(s: &mut Script<World>) {
        s.act("pause", |world| world.toggle_pause(0));
    }
    let winner: Quest = |s| {
        _ = s.timeout("limit", 9.0, |s| {
            knock(s, "first");
            pause(s);
        });
        knock_twice_more(s);
    };
    let loser: Quest = |s| {
        let fire = |s: &mut Script<World>| {
            s.wait_for_event("other", |world| &world.events[1]);
            pause(s);
        };
        s.race("race", fire, |s| s.timeout("limit", 9.0, |s| knock(s, "first")).is_ok());
        knock_twice_more(s);
    };
    for (quest, log) in [(winner, "2@5 4@6"), (loser, "1@5 2@5")] {
        for restarts in [false, true] {
            let mut game = Game::knowing(quest);
            game.scheduler.start_script_with(&game.world.groups[0], "quest", ()).unwrap();
            for frame in 0..6 {
                match frame {
                    1 => [1, 0, 0]
                        .into_iter()
                        .zip(0..)
                        .for_each(|(at, it)| game.world.events[at].fire(it)),
                    2 => game.world.events[0].fire(3),
                    4 => game.world.toggle_pause(0),
                    5 => game.world.events[0].fire(4),
                    _ => {}
                }
                game.tick(0.1);
                if restarts {
                    game = game.reloaded_as(quest).unwrap();
                }
            }
            assert_eq!(game.play(0), log, "with restarts: {restarts}");
        }
    }
}

#[test]
fn a_caller_that_has_not_had_its_turn_hears_what_is_fired_until_it_has() {
    let quest: Quest = |s| {
        _ = s.timeout("limit", 9.0, |s| {
            s.step("move", |cx| cx.move_to(Phase::Late));
            knock(s, "first");
        });
        knock_twice_more(s);
    };
    let host = |game: &Game| match game.world.frame {
        2 => [1, 2].into_iter().for_each(|payload| game.world.events[0].fire(payload)),
        3 => game.world.events[0].fire(3),
        _ => {}
    };
    assert_eq!(either_way(quest, start, 6, 0.1, host), "2@4 3@4");
}
