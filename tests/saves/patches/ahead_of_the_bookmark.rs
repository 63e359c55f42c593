//! Patches to what the player has yet to come to.

use sinew::Either;
use sinew::save::Script;

use super::{PLAIN, assert_patched, fight, patched};
use crate::game::{Game, Quest, World, say, wait};

#[test]
fn a_new_part_runs_and_a_finished_one_that_has_moved_does_not() {
    let new: Quest = |s| {
        say(s, "b");
        fight(s);
        say(s, "a");
        say(s, "new");
    };
    assert_patched(PLAIN, new, "reward@10 new@10", "ignored `a`");
}

#[test]
fn a_finished_race_that_has_moved_has_the_same_winner_and_takes_no_time() {
    fn duel(s: &mut Script<World>) -> Either<(), ()> {
        s.race(
            "duel",
            |s| {
                say(s, "x");
                s.wait_frames(9);
            },
            |s| {
                say(s, "y");
                s.next_frame();
            },
        )
    }
    let old: Quest = |s| {
        duel(s);
        fight(s);
    };
    let new: Quest = |s| {
        fight(s);
        let winner = duel(s);
        say(s, &format!("{winner:?}"));
    };
    assert_eq!(patched(old, new).0, "reward@10 Right(())@10");
}

#[test]
fn a_start_is_not_taken_for_a_removed_start_of_the_same_script() {
    fn game(quest: Quest) -> Game {
        let game = Game::knowing(quest);
        game.scheduler.register_script("guard", |s, post: String| say(s, &post));
        game
    }
    fn rest(s: &mut Script<World>) {
        wait(s, "night");
        s.start_script("guard", "south");
    }
    let mut old = game(|s| {
        s.start_script("guard", "north");
        rest(s);
    });
    old.scheduler.start_script("quest", ()).unwrap();
    old.play(3);
    let patches: [Quest; 2] = [rest, |s| {
        s.start_script("guard", "east");
        rest(s);
    }];
    for quest in patches {
        let mut new = game(quest);
        new.load(&old.save()).unwrap();
        new.world.flags[0] = true;
        assert_eq!(new.play(1), "south@1");
    }
}

#[test]
fn each_script_keeps_its_own_records_of_parts_that_have_moved() {
    fn game(is_patched: bool) -> Game {
        let game = Game::new();
        game.scheduler.register_script("quest", move |s, (id, has_gift): (u32, bool)| {
            let gift = |s: &mut Script<World>| s.act("gift", |world| world.say(id));
            if has_gift && !is_patched {
                gift(s);
            }
            wait(s, "night");
            if is_patched {
                gift(s);
            }
        });
        game
    }
    let mut old = game(false);
    old.scheduler.register_script("retired", |s, ()| PLAIN(s));
    for (id, has_gift) in [false, true, false, true, true, false].into_iter().enumerate() {
        old.scheduler.start_script("quest", (id, has_gift)).unwrap();
    }
    old.scheduler.start_script("retired", ()).unwrap();
    old.play(1);
    let mut new = game(true);
    new.scheduler.retire_script("retired");
    assert_eq!(new.load(&old.save()).unwrap().ignored.len(), 3);
    new.load(&new.save()).unwrap();
    new.world.flags[0] = true;
    assert_eq!(new.play(1), "0@1 2@1 5@1");
}
