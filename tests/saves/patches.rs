//! Saves that are loaded by a script that has changed.

use std::ops::ControlFlow::Continue;

use serde::{Deserialize, Serialize};

use crate::game::{Game, Quest, say};

/// What `new` does after it loads the save that `old` made in frame 3. Saving again changes
/// nothing.
fn patched(old: Quest, new: Quest) -> String {
    let game = Game::playing(old, 3);
    let mut once = game.reloaded_as(new).unwrap();
    let mut twice = once.reloaded_as(new).unwrap();
    assert_eq!(once.play(0), "", "the load had an effect");
    let log = once.play(50);
    assert_eq!(twice.play(50), log);
    log
}

const PLAIN: Quest = |s| {
    say(s, "a");
    say(s, "b");
    s.wait_seconds(1.0);
    say(s, "end");
};

#[test]
fn a_removed_part_is_ignored_and_the_order_of_parts_is_free() {
    let new: Quest = |s| {
        say(s, "b");
        s.wait_seconds(1.0);
        say(s, "a");
        say(s, "end");
    };
    assert_eq!([patched(PLAIN, PLAIN), patched(PLAIN, new)], ["end@11"; 2]);
}

#[test]
fn a_new_part_runs_in_the_first_tick_and_the_wait_loses_no_frame() {
    let new: Quest = |s| {
        say(s, "new");
        PLAIN(s);
    };
    assert_eq!(patched(PLAIN, new), "new@4 end@11");
}

#[test]
fn a_new_wait_does_not_take_an_old_ones_place() {
    let new: Quest = |s| {
        s.wait_seconds(0.5);
        PLAIN(s);
    };
    assert_eq!(patched(PLAIN, new), "end@17");
}

#[test]
fn the_time_that_has_passed_counts_towards_a_changed_length() {
    fn waiting(s: &mut sinew::save::Script<crate::game::World>, length: f64) {
        say(s, "a");
        say(s, "b");
        s.wait_seconds(length);
        say(s, "end");
    }
    assert_eq!(patched(PLAIN, |s| waiting(s, 2.0)), "end@21");
    assert_eq!(patched(PLAIN, |s| waiting(s, 0.1)), "end@4");
}

#[test]
fn a_script_with_nothing_left_ends_in_the_first_tick() {
    let mut game = Game::playing(PLAIN, 3).reloaded_as(|s| say(s, "a")).unwrap();
    assert_eq!((game.scheduler.len(), game.play(1).as_str(), game.scheduler.len()), (1, "", 0));
}

const RACE: Quest = |s| {
    s.race(
        |s| {
            say(s, "loser");
            s.section("inner", |s| {
                say(s, "deep");
                s.wait_seconds(9.0);
            });
        },
        |s| say(s, "winner"),
    );
    s.wait_seconds(1.0);
    say(s, "end");
};

#[test]
fn effects_in_a_race_are_not_repeated_when_another_is_put_before_it() {
    let new: Quest = |s| {
        s.race(|_| (), |_| ());
        RACE(s);
    };
    assert_eq!(patched(RACE, new), "end@11");
}

#[test]
fn a_part_can_move_into_an_arm() {
    let new: Quest = |s| _ = s.all(PLAIN, |_| ());
    assert_eq!(patched(PLAIN, new), "end@14");
}

#[test]
fn a_part_added_to_a_long_loop_runs_once_a_lap() {
    let old: Quest = |s| {
        (0..5000).for_each(|_| s.act("old", |world| world.places.push(0)));
        s.wait_seconds(1.0);
    };
    let new: Quest = |s| {
        for _ in 0..5000 {
            s.act("new", |world| world.places.push(1));
            s.act("old", |world| world.places.push(0));
        }
    };
    let mut game = Game::playing(old, 3).reloaded_as(new).unwrap();
    game.play(1);
    assert_eq!((game.world.places.len(), game.world.places.iter().sum()), (10_000, 5000));
}

#[derive(Serialize, Deserialize)]
struct Loot {
    gold: u8,
    junk: String,
}

const LOOT: Quest = |s| {
    s.section("cave", |s| {
        s.act("loot", |_| Loot { gold: 7, junk: "rope".into() });
        s.wait_seconds(1.0);
    });
};

#[test]
fn a_result_can_gain_and_lose_fields_and_widen() {
    #[derive(Debug, Serialize, Deserialize)]
    struct Loot {
        gem: Option<bool>,
        gold: Option<u64>,
        #[serde(default)]
        weight: u32,
    }
    let new: Quest = |s| {
        let loot: Loot = s.section("cave", |s| s.act("loot", |_| unreachable!()));
        say(s, &format!("{loot:?}"));
    };
    assert_eq!(patched(LOOT, new), "Loot { gem: None, gold: Some(7), weight: 0 }@4");
}

#[test]
fn a_result_that_no_longer_fits_refuses_the_load_by_name() {
    let new: Quest = |s| _ = s.section("cave", |s| s.act("loot", |_| true));
    let refusal = Game::playing(LOOT, 3).reloaded_as(new).err().unwrap();
    let expected =
        "cannot load the save: script `quest / cave`, part `loot`: its saved value is not a `bool`";
    assert!(refusal.starts_with(expected), "{refusal}");
}

#[test]
fn behind_a_new_part_it_fails_the_script_instead() {
    let new: Quest = |s| {
        say(s, "new");
        s.section("cave", |s| s.act("loot", |_| true));
    };
    let mut game = Game::playing(LOOT, 3).reloaded_as(new).unwrap();
    game.play(1);
    assert!(game.failures()[0].starts_with("script `quest / cave`, part `loot`"));
}

#[test]
fn an_open_section_cannot_become_another_kind_of_part() {
    let kinds: [Quest; 3] = [
        |s| s.act("cave", |_| ()),
        |s| s.step("cave", |_| ()),
        |s| s.repeat("cave", (), |_, ()| Continue(())),
    ];
    for new in kinds {
        let refusal = Game::playing(LOOT, 3).reloaded_as(new).err().unwrap();
        assert!(
            refusal.contains("script `quest`, part `cave`: it was saved in the middle"),
            "{refusal}"
        );
    }
}
