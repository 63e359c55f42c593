//! A finished part is gone from its section, and one ahead has its name.

use std::cell::Cell;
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
    for place in places {
        let mut new = Game::new();
        new.scheduler.register_script("quest", move |s, ()| {
            without_a(s);
            if s.act("is worthy", |_| true) {
                place(s);
            }
        });
        let refusal = new.load(&old.save()).unwrap_err();
        assert!(refusal.contains("part `a`: ") && refusal.contains(REMEDY), "{refusal}");
        assert!(new.scheduler.is_empty());
    }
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
