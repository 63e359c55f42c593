//! Inboxes, and the payloads of events.

use serde::{Deserialize, Serialize};
use sinew::save::Script;
use sinew::{Emitter, Scheduler};

use crate::game::{Game, Quest, say};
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
