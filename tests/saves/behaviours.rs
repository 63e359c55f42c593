//! Machines, selectors, interrupts and the rest of what a fiber can do. Each is played straight
//! through, and with a restart before every frame.

use sinew::Reaction;
use sinew::save::Script;

use crate::game::{Game, Quest, World, say};
use crate::invisible::{either_way, start};

/// The same as `either_way`, for a quest that is its own host.
fn play(quest: Quest, frames: u32) -> String {
    either_way(quest, start, frames, 0.1, |_| ())
}

#[test]
fn a_machine_goes_on_in_its_state() {
    let quest: Quest = |s| {
        s.machine("light", String::from("red"), |s, colour| {
            say(s, &colour);
            s.wait_frames(if colour == "red" { 3 } else { 2 });
            String::from(if colour == "red" { "green" } else { "red" })
        });
    };
    assert_eq!(play(quest, 10), "red@1 green@4 red@6 green@9");
}

#[test]
fn a_selector_goes_on_in_its_behaviour_and_changes_before_that_has_its_turn() {
    let quest: Quest = |s| {
        let choose = |world: &World| (4..7).contains(&world.frame);
        s.select("brain", choose, |s, is_afraid| {
            if is_afraid {
                return say(s, "flee");
            }
            say(s, "graze");
            s.wait_frames(3);
            say(s, "chew");
        });
    };
    assert_eq!(play(quest, 10), "graze@1 flee@4 flee@5 flee@6 graze@7 chew@10 graze@10");
}

#[test]
fn an_interrupted_body_stays_frozen_and_the_queued_firings_are_handled() {
    let quest: Quest = |s| {
        let body = |s: &mut Script<World>| {
            s.wait_seconds(0.4);
            say(s, "strike");
            s.wait_seconds(9.0);
        };
        let handler = |s: &mut Script<World>, damage: u32| {
            say(s, &format!("hit{damage}"));
            s.wait_frames(3);
            if damage < 9 { Reaction::Resume } else { Reaction::Abandon }
        };
        let outcome = s.interruptible("stagger", |world| &world.events[0], body, handler);
        s.next_frame();
        say(s, &format!("{outcome:?}"));
    };
    let host = |game: &Game| match game.world.frame {
        2 => [1, 2].into_iter().for_each(|damage| game.world.events[0].fire(damage)),
        14 => game.world.events[0].fire(9),
        _ => {}
    };
    assert_eq!(either_way(quest, start, 20, 0.1, host), "hit1@3 hit2@6 strike@11 hit9@15 None@19");
}

#[test]
fn three_stuns_last_one_from_the_last_in_a_script_as_in_a_fiber() {
    let in_script: Quest = |s| {
        let stun = |s: &mut Script<World>, damage: u32| {
            say(s, &format!("hit{damage}"));
            s.wait_frames(3);
            say(s, "up");
            Reaction::Resume
        };
        s.interruptible_restarting("stun", |world| &world.events[0], |s| s.wait_frames(5), stun);
        say(s, "end");
    };
    let in_fiber: Quest = |s| {
        s.step("fiber", |cx| {
            let hit = cx.peek().events[0].clone();
            let stun = |cx: &mut sinew::Cx<World>, damage| {
                cx.world().say(format!("hit{damage}"));
                cx.wait_frames(3);
                cx.world().say("up");
                Reaction::Resume
            };
            cx.interruptible_restarting(&hit, |cx| cx.wait_frames(5), stun);
        });
        say(s, "end");
    };
    // The last hit comes in the frame in which the stun would end.
    let host = |game: &Game| match game.world.frame {
        2 => [1, 2].into_iter().for_each(|damage| game.world.events[0].fire(damage)),
        4 => game.world.events[0].fire(3),
        7 => game.world.events[0].fire(4),
        _ => {}
    };
    let expected = "hit1@3 hit2@3 hit3@5 hit4@8 up@11 end@14";
    assert_eq!(either_way(in_script, start, 20, 0.1, host), expected);
    let mut game = Game::playing(in_fiber, 0);
    for _ in 0..20 {
        host(&game);
        game.tick(0.1);
    }
    assert_eq!(game.play(0), expected);
}

#[test]
fn a_handler_that_restarts_itself_meets_the_resume_limit() {
    let quest: Quest = |s| {
        let stun = |s: &mut Script<World>, _| {
            s.act("hit back", |world| world.events[0].fire(0));
            s.wait_frames(3);
            Reaction::Resume
        };
        s.interruptible_restarting("stun", |world| &world.events[0], |s| s.wait_frames(5), stun);
    };
    let mut game = Game::playing(quest, 1);
    game.scheduler.set_resume_limit(50);
    game.world.events[0].fire(0);
    game.play(1);
    assert!(game.failures()[0].contains("set_resume_limit"));
}

#[test]
fn an_interrupt_takes_as_long_in_a_script_as_in_a_fiber() {
    let in_script: Quest = |s| {
        let handler = |s: &mut Script<World>, _| {
            s.wait_frames(3);
            Reaction::Resume
        };
        s.interruptible("hit", |world| &world.events[0], |s| s.wait_frames(5), handler);
        say(s, "end");
    };
    let in_fiber: Quest = |s| {
        s.step("fiber", |cx| {
            let hit = cx.peek().events[0].clone();
            let handler = |cx: &mut sinew::Cx<World>, _| {
                cx.wait_frames(3);
                Reaction::Resume
            };
            cx.interruptible(&hit, |cx| cx.wait_frames(5), handler);
        });
        say(s, "end");
    };
    let logs = [in_script, in_fiber].map(|quest| {
        let mut game = Game::playing(quest, 2);
        game.world.events[0].fire(0);
        game.play(20)
    });
    assert_eq!(logs, ["end@9"; 2]);
}

#[test]
fn work_in_each_frame_and_any_wait_go_on() {
    let quest: Quest = |s| {
        let steps = s.each_frame("walk", |world, _| {
            world.places.push(0);
            (world.frame == 3).then_some(world.places.len())
        });
        s.wait_for("fifth", sinew::wait::until(|world: &World| world.frame == 5));
        say(s, &steps.to_string());
    };
    assert_eq!(play(quest, 6), "3@5");
}

#[test]
fn arms_over_a_list_and_an_endless_loop_go_on() {
    let quest: Quest = |s| {
        let nap = |s: &mut Script<World>, frames: u32| {
            s.wait_frames(frames);
            frames
        };
        let all = s.all_each("all", [3, 1, 2], nap);
        let first = s.race_each("race", [3, 1, 2], nap).unwrap();
        let none = (s.all_each("no arms", [], nap), s.race_each("no race", [], nap));
        say(s, &format!("{all:?} {first:?} {none:?}"));
        s.forever("bells", |s| {
            s.wait_frames(2);
            say(s, "ring");
        });
    };
    assert_eq!(play(quest, 9), "[3, 1, 2] (1, 1) ([], Err(EmptyRace))@5 ring@7 ring@9");
}

#[test]
fn a_held_skip_goes_on_at_its_speed_until_the_key_is_let_go() {
    let quest: Quest = |s| {
        let is_held = |world: &World| (2..4).contains(&world.frame);
        s.skip_while("chapter", is_held, |s| {
            for line in ["a", "b", "c", "d"] {
                s.wait_frames(6);
                say(s, line);
            }
        });
    };
    assert_eq!(play(quest, 9), "a@2 b@3 c@3 d@7");
}

#[test]
fn a_tween_that_a_skip_has_put_to_sleep_has_no_extra_call() {
    let quest: Quest = |s| {
        s.skippable(
            |world| &world.skip,
            |s| {
                s.act("freeze", |world| world.skip.fire(()));
                s.tween(1.0, |world, t| world.say(t));
            },
        );
    };
    let log = either_way(quest, start, 3, 0.1, |_| ());
    assert_eq!(log, "0@1 1@1");
}

#[test]
fn a_plain_fiber_runs_a_scripts_helper_and_saves_nothing() {
    fn helper(s: &mut Script<World>) -> usize {
        for _ in 0..2 {
            let _ = s.timeout("limit", 0.1, |s| s.section("nap", |s| s.wait_frames(9)));
            say(s, "again");
        }
        s.act("set", |_| std::collections::HashSet::from([1])).len()
    }
    let mut game = Game::new();
    let fiber = game.scheduler.spawn(|cx| cx.run_unsaved(helper));
    assert_eq!(
        (game.play(2).as_str(), game.save().to_string().as_str()),
        ("again@2", "no scripts\n")
    );
    assert_eq!((game.play(1).as_str(), fiber.take()), ("again@3", Some(Ok(1))));
}

#[test]
fn what_played_on_small_stacks_loads_on_them() {
    fn nested(s: &mut Script<World>, depth: u32) {
        let local = std::hint::black_box([0_u8; 64 << 10]);
        if depth > 0 {
            s.timeout(format!("limit {depth}"), 9.0, |s| nested(s, depth - 1)).unwrap();
        }
        std::hint::black_box(&local);
    }
    fn dialogue(s: &mut Script<World>, line: u32) {
        if line > 0 {
            s.race(format!("line {line}"), |s| dialogue(s, line - 1), |s| s.wait_frames(9));
        }
    }
    let quest: Quest = |s| {
        nested(s, 4);
        dialogue(s, 150);
        s.wait_frames(2);
        say(s, "end");
    };
    let start = |game: &Game| {
        let options = sinew::Options::new().stack_size(256 << 10);
        game.scheduler.start_script_with(options, "quest", ()).unwrap();
    };
    assert_eq!(either_way(quest, start, 3, 0.1, |_| ()), "end@3");
}
