//! What helps whoever ships a game: names that are checked, the rig, and a save as text.

use std::panic::catch_unwind;

use sinew::save::Script;
use sinew::testing::Rig;

use crate::game::{Game, Quest, say, wait};

#[test]
fn a_name_that_comes_twice_fails_in_a_debug_build_and_is_numbered_in_any_other() {
    let quest: Quest = |s| {
        for _ in 0..3 {
            say(s, "pay");
            s.wait_frames(2);
        }
    };
    let game = Game::playing(quest, 3);
    if cfg!(debug_assertions) {
        let failure = game.failures().concat();
        assert!(
            failure.contains("part `pay`") && failure.contains("put a key in the name"),
            "{failure}"
        );
    } else {
        assert_eq!(game.reloaded_as(quest).unwrap().play(9), "pay@5");
    }
}

fn rig(script: fn(&mut Script<u32>)) -> Rig<u32> {
    let rig = Rig::new(0);
    rig.scheduler().register_script("quest", move |s, ()| script(s));
    rig.scheduler().start_script("quest", ()).unwrap();
    rig
}

#[test]
#[should_panic = "part `pay`: this name has been used"]
fn in_the_rig_it_fails_in_any_build() {
    rig(|s| (0..2).for_each(|_| s.act("pay", |_| ()))).step(1);
}

/// What the rig says of a script that a save changes.
fn complaint(script: fn(&mut Script<u32>)) -> String {
    let check = || Rig::check_saves(20, || rig(script), |gold, _| *gold);
    *catch_unwind(check).unwrap_err().downcast().unwrap()
}

#[test]
fn the_rig_names_the_frame_and_the_step_that_pays_and_then_waits() {
    let complaint = complaint(|s| {
        s.wait_frames(4);
        s.section("shop", |s| {
            s.step("pay", |cx| {
                *cx.world() += 50;
                cx.wait_frames(3);
            });
        });
    });
    let expected = "in frame 6, a save and a load changed the game, at part `quest / shop / pay`";
    assert!(complaint.starts_with(expected) && complaint.contains("with them: 100"), "{complaint}");
}

#[test]
fn the_rig_finds_a_value_that_is_smuggled_out_of_a_part() {
    let complaint = complaint(|s| {
        let fee = std::cell::Cell::new(0);
        s.act("haggle", |_| fee.set(5));
        s.wait_frames(2);
        s.act("pay", |gold| *gold += fee.get());
    });
    assert!(
        complaint.starts_with("in frame 3, ") && complaint.contains("`quest / pay`"),
        "{complaint}"
    );
}

#[test]
fn the_rig_passes_a_sound_script_and_plays_the_players_part() {
    let script: fn(&mut Script<u32>) = |s| {
        s.wait_until("rich", |&gold| gold > 9);
        s.act("tax", |gold| *gold -= 3);
    };
    Rig::check_saves(
        9,
        || rig(script),
        |gold, frame| {
            *gold += if frame == 5 { 10 } else { 0 };
            assert_eq!(*gold == 7, frame > 5);
            *gold
        },
    );
}

#[test]
fn a_save_says_where_each_script_is() {
    let quest: Quest = |s| {
        let _kills = s.inbox("kills", |world| &world.events[0]);
        let _ = s.timeout("lost", 0.0, |s| wait(s, "never"));
        s.section("cave\n", |s| {
            let _ = s.timeout("dusk", 5.0, |s| {
                let nap = |s: &mut Script<_>| {
                    say(s, "yawn");
                    s.wait_frames(4);
                };
                s.all("both", |s| wait(s, "dragon"), nap)
            });
        });
    };
    let game = Game::playing(quest, 3);
    game.world.events[0].fire(1);
    game.scheduler.start_script("quest", ()).unwrap();
    let expected = r"script `quest` (id 0)
  inbox `kills`: 1 unread
  at `cave\n / dragon`: waits for a condition
  after `cave\n / yawn`: waits for 3 more frames
  in `cave\n / dusk`: waits for 4.9 s more
script `quest` (id 1)
  has not started
";
    assert_eq!(game.save().to_string(), expected);
}

#[test]
fn a_script_is_shown_by_the_part_that_it_waits_in() {
    let mut rig = rig(|s| {
        s.section("hunt", |s| {
            s.race("ambush", |s| s.wait_until("wolf", |&it| it > 0), |s| s.wait_seconds(9.0));
        });
        s.wait_seconds(9.0);
    });
    rig.step(1);
    assert!(rig.scheduler().snapshot().to_string().contains("    quest / hunt / wolf ("));
    *rig.world_mut() = 1;
    rig.step(1);
    assert!(rig.scheduler().snapshot().to_string().contains("  quest ("));
    let history = rig.scheduler().history().to_string();
    assert!(history.contains("`quest / hunt / wolf` waits for a condition"), "{history}");
}
