//! A finished part is gone from its section, and one ahead has its name.

use std::cell::Cell;
use std::hint::black_box;
use std::ops::ControlFlow::Break;
use std::rc::Rc;

use sinew::Reaction;
use sinew::save::Script;

use super::{PLAIN, assert_patched, assert_refused, fight};
use crate::game::{Game, Quest, World, say, wait};

const REMEDY: &str = "keep it in its section; if that is another part, write `s.removed(\"a\")`";

fn without_a(s: &mut Script<World>) {
    say(s, "b");
    fight(s);
}

fn only_a(s: &mut Script<World>) {
    say(s, "a");
}

#[test]
fn a_move_into_anything_with_a_journal_of_its_own_is_refused() {
    let places: [Quest; 5] = [
        |s| s.section("later", only_a),
        |s| s.section("later", |s| s.section("inner", only_a)),
        |s| _ = s.repeat("laps", (), |s, ()| Break(s.act("a", |_| 1))),
        |s| _ = s.race("either", |s| wait(s, "dawn"), |s| s.forever("laps", only_a)),
        |s| {
            let handler = |s: &mut Script<World>, _| (only_a(s), Reaction::Resume).1;
            s.interruptible("hit", |world| &world.events[0], |s| wait(s, "dawn"), handler);
        },
    ];
    let old = Game::playing(PLAIN, 3);
    // A handler is beyond its payload, which only a debug build makes up.
    for place in places.into_iter().take(if cfg!(debug_assertions) { 5 } else { 4 }) {
        let mut new = Game::new();
        new.scheduler.register_script("quest", move |s, ()| {
            without_a(s);
            s.wait_seconds(5.0);
            place(s);
        });
        let refusal = new.load(&old.save()).unwrap_err();
        assert!(refusal.contains("part `a`: ") && refusal.contains(REMEDY), "{refusal}");
        assert!(new.scheduler.is_empty());
    }
}

#[test]
fn only_a_build_that_checks_names_looks_beyond_a_result_that_it_must_make_up() {
    let new: Quest = |s| {
        without_a(s);
        if s.act("is worthy", |_| true) {
            s.section("later", only_a);
        }
    };
    let old = Game::playing(PLAIN, 3);
    assert_eq!(old.reloaded_as(new).is_err(), cfg!(debug_assertions));
}

const IN_A_CHAPTER: Quest = |s| s.section("one", PLAIN);

#[test]
fn a_move_out_of_the_section_of_the_bookmark_is_refused() {
    let outwards: Quest = |s| {
        s.section("one", without_a);
        only_a(s);
    };
    let to_the_next: Quest = |s| {
        s.section("one", without_a);
        s.section("two", only_a);
    };
    assert_refused(IN_A_CHAPTER, outwards, "a", REMEDY);
    assert_refused(IN_A_CHAPTER, to_the_next, "a", REMEDY);
}

#[test]
fn a_namesake_runs_once_the_patch_says_that_the_part_is_gone() {
    let new: Quest = |s| {
        s.removed("a");
        without_a(s);
        s.section("later", only_a);
    };
    assert_patched(PLAIN, new, "reward@10 a@10", "");
}

#[test]
fn a_namesake_is_no_doubt_if_the_part_is_still_in_its_section() {
    let new: Quest = |s| {
        without_a(s);
        s.section("later", only_a);
        only_a(s);
    };
    assert_patched(PLAIN, new, "reward@10 a@10", "ignored `a`");
}

#[test]
fn nor_is_one_behind_the_bookmark() {
    let new: Quest = |s| {
        only_a(s);
        s.section("one", without_a);
    };
    assert_patched(IN_A_CHAPTER, new, "reward@10", "skipped `a`, ignored `one / a`");
}

#[test]
fn the_look_ahead_asks_the_world_nothing_and_ends_in_an_endless_loop() {
    let asked = Rc::new(Cell::new(0));
    let count = asked.clone();
    let mut new = Game::new();
    new.scheduler.register_script("quest", move |s, ()| {
        without_a(s);
        let _inbox = s.inbox("later", |world| (count.update(|it| it + 1), &world.events[0]).1);
        loop {
            s.next_frame();
        }
    });
    assert_eq!(new.load(&Game::playing(PLAIN, 3).save()).unwrap().ignored, ["quest / a"]);
    assert_eq!(asked.get(), 0);
    new.world.flags[0] = true;
    assert_eq!((new.play(2).as_str(), asked.get()), ("reward@1", 1));
}

#[test]
fn a_part_that_is_renamed_and_moved_ahead_in_its_section_is_no_doubt() {
    let new: Quest = |s| {
        without_a(s);
        s.renamed("a", "c");
        say(s, "c");
        s.section("later", only_a);
    };
    assert_patched(PLAIN, new, "reward@10 a@10", "ignored `a`");
}

#[test]
fn a_panic_on_a_made_up_result_neither_refuses_the_load_nor_runs_cleanup() {
    let new: Quest = |s| {
        without_a(s);
        let gift = |s: &mut Script<World>, n| assert_eq!(s.act(format!("pick {n}"), |_| 0), 0);
        s.with_cleanup("clean", |world| world.say("clean"), |s| s.all_each("gifts", 0..3, gift));
    };
    assert_patched(PLAIN, new, "reward@10 clean@10", "ignored `a`");
}

#[test]
fn the_look_ahead_stops_in_a_recursion_before_the_stack_does() {
    fn menu(s: &mut Script<World>, depth: u32) {
        let room = black_box([0_u8; 4096]);
        wait(s, &format!("choice {depth}"));
        s.next_frame();
        if black_box(true) {
            menu(s, depth + 1);
        }
        black_box(&room);
    }
    let new: Quest = |s| {
        without_a(s);
        menu(s, 0);
    };
    let game = Game::playing(PLAIN, 3).reloaded_as(new).unwrap();
    assert_eq!(game.report.ignored, ["quest / a"]);
}

/// It has most kinds of part.
fn busy(s: &mut Script<World>, has_a: bool) {
    if has_a {
        s.act("a", |_| ());
    }
    let inbox = s.inbox("inbox", |world| &world.events[1]);
    let scene = |s: &mut Script<World>, name: &str| {
        s.wait_frames(3);
        say(s, name);
    };
    s.with_cleanup(
        "clean",
        |world| world.say("clean"),
        |s| {
            s.with_pause(|world| &world.groups[1], |s| scene(s, "paused"));
            s.skippable(|world| &world.skip, |s| (s.wait_seconds(5.0), say(s, "skipped")));
        },
    );
    s.catch_up("map", |world| world.say("map"));
    let child = s.start_script("child", ());
    s.skip_while("held", |world| world.flags[1], |s| scene(s, "scene"));
    let stun = |s: &mut Script<World>, _| (scene(s, "stun"), Reaction::Resume).1;
    s.interruptible("hit", |world| &world.events[0], |s| scene(s, "body"), stun);
    s.interruptible_restarting("hit 2", |world| &world.events[0], |s| scene(s, "body 2"), stun);
    let got = s.receive("got", &inbox);
    say(s, &format!("got {got}"));
    s.cancel_script(child);
    s.select("mind", |world| world.frame / 5 % 2, |s, it| scene(s, &format!("urge {it}")));
}

#[test]
fn heavy_the_look_ahead_in_any_frame_changes_nothing() {
    let make = |has_a: bool| {
        let game = Game::new();
        game.scheduler.register_script("quest", move |s, ()| busy(s, has_a));
        game.scheduler.register_script("child", |s, ()| {
            s.forever("ticks", |s| (s.wait_frames(2), say(s, "tick")).1);
        });
        game
    };
    let play = |load_at: Option<u32>, reload_at: Option<u32>| {
        let mut game = make(true);
        game.scheduler.start_script("child", ()).unwrap();
        let first = game.scheduler.start_script("quest", ()).unwrap();
        game.scheduler.start_script("quest", ()).unwrap();
        let inner = sinew::Options::from(&game.world.groups[1]);
        game.scheduler.start_script_with(inner, "child", ()).unwrap();
        game.scheduler.start_script("quest", ()).unwrap();
        for frame in 0..45 {
            game.tick(0.1);
            match frame {
                2 => game.scheduler.script(first).unwrap().cancel(),
                4 => game.world.events[1].fire(7),
                6 => game.world.skip.fire(()),
                10 | 11 | 20 | 21 | 23 => game.world.events[0].fire(1),
                _ => {}
            }
            if load_at == Some(frame) {
                let mut new = make(false);
                new.copy_world(&game);
                assert!(!new.load(&game.save()).unwrap().ignored.is_empty());
                game = new;
            } else if reload_at == Some(frame) {
                game.scheduler.register_script("quest", |s, ()| busy(s, false));
                assert!(!game.reload().unwrap().ignored.is_empty());
            }
        }
        game.play(0)
    };
    let straight = play(None, None);
    for at in 0..45 {
        assert_eq!(play(Some(at), None), straight, "a load in frame {at}");
        assert_eq!(play(None, Some(at)), straight, "a reload in frame {at}");
    }
}
