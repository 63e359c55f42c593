//! Saves that are loaded by a script that has changed.

use std::ops::ControlFlow::Continue;

use serde::{Deserialize, Serialize};
use sinew::save::Script;
use sinew::{Either, Phase};

use crate::game::{Game, Quest, World, say, wait};

/// What `new` does after it loads the save that `old` made in frame 3, if the first flag is set
/// before frame 10; and the load's report. Saving again at once changes nothing.
pub fn patched(old: Quest, new: Quest) -> (String, String) {
    let mut once = Game::playing(old, 3).reloaded_as(new).unwrap();
    let mut twice = once.reloaded_as(new).unwrap();
    assert_eq!(once.play(0), "", "the load had an effect");
    let logs = [&mut once, &mut twice].map(|game| {
        (0..6).for_each(|_| game.tick(0.1));
        game.world.flags[0] = true;
        game.play(50)
    });
    assert_eq!(logs[0], logs[1]);
    (
        logs[0].clone(),
        once.report.to_string().trim_end().replace('\n', ", ").replace("quest / ", ""),
    )
}

#[track_caller]
fn assert_patched(old: Quest, new: Quest, log: &str, report: &str) {
    assert_eq!(patched(old, new), (log.into(), report.into()));
}

#[track_caller]
fn assert_refused(old: Quest, new: Quest, part: &str, remedy: &str) {
    let refusal = Game::playing(old, 3).reloaded_as(new).err().expect("it loaded");
    assert!(refusal.contains(&format!("part `{part}`: ")) && refusal.contains(remedy), "{refusal}");
}

fn fight(s: &mut Script<World>) {
    wait(s, "dragon");
    say(s, "reward");
}

const PLAIN: Quest = |s| {
    say(s, "a");
    say(s, "b");
    fight(s);
};

/// The same with a pause for its bookmark.
const PAUSED: Quest = |s| {
    say(s, "a");
    say(s, "b");
    s.wait_seconds(1.0);
    say(s, "end");
};

mod behind_the_bookmark {
    use super::*;

    #[test]
    fn the_fight_goes_on_when_a_finished_wait_or_timeout_is_removed() {
        let after_a_wait: Quest = |s| {
            s.wait_until("door", |_| true);
            fight(s);
        };
        assert_patched(after_a_wait, fight, "reward@10", "ignored `door`");

        fn timed_fight(s: &mut Script<World>) {
            s.timeout("fight", 60.0, |s| wait(s, "dragon")).unwrap();
            say(s, "reward");
        }
        let after_a_timeout: Quest = |s| {
            s.timeout("riddle", 9.0, |s| s.next_frame()).unwrap();
            timed_fight(s);
        };
        assert_patched(after_a_timeout, timed_fight, "reward@10", "ignored `riddle`");
    }

    #[test]
    fn a_gift_added_before_another_through_one_helper_pays_neither_again() {
        fn give(s: &mut Script<World>, item: &str) {
            s.act("give", |world| world.say(item));
        }
        let old: Quest = |s| {
            give(s, "gold");
            fight(s);
        };
        let new: Quest = |s| {
            give(s, "map");
            give(s, "gold");
            fight(s);
        };
        assert_patched(old, new, "reward@10", "skipped `give`");
    }

    #[test]
    fn a_part_that_is_renamed_or_wrapped_does_not_run_again() {
        let renamed: Quest = |s| {
            say(s, "a");
            say(s, "bee");
            fight(s);
        };
        assert_patched(PLAIN, renamed, "reward@10", "skipped `bee`, ignored `b`");
        let wrapped: Quest = |s| {
            s.section("both", |s| {
                say(s, "a");
                say(s, "b");
            });
            fight(s);
        };
        assert_patched(PLAIN, wrapped, "reward@10", "skipped `both`");
        let timed: Quest = |s| {
            s.timeout("limit", 0.0, |s| {
                say(s, "a");
                say(s, "b");
            })
            .unwrap();
            fight(s);
        };
        assert_patched(PLAIN, timed, "reward@10", "skipped `limit`");
    }

    #[test]
    fn a_new_effect_or_wait_does_nothing() {
        let new: Quest = |s| {
            say(s, "lock the door");
            s.wait_until("never", |_| false);
            s.wait_seconds(99.0);
            s.start_script("quest", ());
            PLAIN(s);
        };
        let (log, report) = patched(PLAIN, new);
        assert_eq!(log, "reward@10");
        assert!(
            report.starts_with("skipped `lock the door`, skipped `never`, skipped `(start quest")
        );
    }

    #[test]
    fn a_part_that_asks_to_catches_up_in_the_first_tick_before_the_script_goes_on() {
        let new: Quest = |s| {
            let item = String::from("map");
            say(s, "a");
            s.section("gifts", |s| s.catch_up("map", |world| world.say(&item)));
            say(s, "b");
            fight(s);
        };
        assert_patched(PLAIN, new, "map@4 reward@10", "skipped `gifts`, caught up `gifts / map`");
        assert_eq!(Game::playing(new, 0).play(1), "a@1 map@1 b@1");

        for phase in [Phase::Fixed, Phase::Update, Phase::Late] {
            let mut old = Game::knowing(PLAIN);
            old.scheduler.start_script_with(phase, "quest", ()).unwrap();
            old.play(3);
            old.world.flags[0] = true;
            let mut game = old.reloaded_as(new).unwrap();
            assert_eq!(game.play(1), "map@4 reward@4");
        }
    }

    #[test]
    fn one_that_may_have_caught_up_by_another_name_refuses_the_load() {
        fn gift(s: &mut Script<World>, section: &str, part: &str) {
            s.section(section, |s| s.catch_up("map", |world| world.say("map")));
            s.catch_up(part, |world| world.say("rope"));
            fight(s);
        }
        let old: Quest = |s| gift(s, "gifts", "gift");
        assert_refused(old, |s| gift(s, "presents", "gift"), "gifts", "may be the same one");
        assert_refused(old, |s| gift(s, "gifts", "present"), "gift", "may be the same one");
    }

    #[test]
    fn it_catches_up_once_and_misses_no_event_meanwhile() {
        fn listen(s: &mut Script<World>) {
            let payload = s.wait_for_event("knock", |world| &world.events[0]);
            say(s, &payload.to_string());
            fight(s);
        }
        let new: Quest = |s| {
            s.catch_up("map", |world| world.say("map"));
            listen(s);
        };
        let mut game = Game::playing(listen, 3).reloaded_as(new).unwrap();
        game.world.events[0].fire(7);
        assert_eq!(game.play(1), "map@4 7@4");
        assert_eq!(game.reloaded_as(new).unwrap().play(5), "");
    }

    #[test]
    fn a_result_that_no_record_holds_refuses_the_load_and_the_remedies_work() {
        let new: Quest = |s| {
            if s.act("is rich", |_| true) {
                PLAIN(s);
            }
        };
        assert_refused(PLAIN, new, "is rich", "in a `section` that returns `()`");
        let just_before: Quest = |s| {
            say(s, "a");
            say(s, "b");
            if !s.act("is poor", |_| false) {
                fight(s);
            }
        };
        assert_refused(PLAIN, just_before, "is poor", "s.renamed(old, \"is poor\")");
        let race: Quest = |s| {
            s.race("duel", |s| wait(s, "won"), |s| wait(s, "lost"));
            PLAIN(s);
        };
        assert_refused(PLAIN, race, "duel", "needs its result");

        let in_a_section: Quest = |s| {
            s.section("tax", |s| {
                let gold: u32 = s.act("count", |_| 9);
                say(s, &(90 / gold).to_string());
            });
            PLAIN(s);
        };
        assert_patched(PLAIN, in_a_section, "reward@10", "skipped `tax`");

        let old: Quest = |s| {
            s.act("ask", |_| 5);
            fight(s);
        };
        let renamed: Quest = |s| {
            s.renamed("ask", "request");
            s.renamed("request", "offer");
            let fee: u8 = s.act("offer", |_| unreachable!());
            fight(s);
            say(s, &fee.to_string());
        };
        assert_patched(old, renamed, "reward@10 5@10", "");
    }

    #[test]
    fn a_renamed_race_is_not_won_by_a_loser_that_had_finished_some_parts() {
        fn duel(s: &mut Script<World>, name: &str) {
            let slow = |s: &mut Script<World>| {
                say(s, "draw");
                s.wait_frames(9);
            };
            s.race(name, |s| s.next_frame(), slow);
            fight(s);
        }
        assert_refused(|s| duel(s, "duel"), |s| duel(s, "bout"), "bout", "s.renamed(old");
    }

    #[test]
    fn a_part_added_to_a_long_loop_is_skipped_in_each_lap() {
        fn laps(s: &mut Script<World>, names: &[&str]) {
            for lap in 0..5000 {
                names.iter().for_each(|name| say(s, &format!("{name} {lap}")));
            }
            fight(s);
        }
        let old = Game::playing(|s| laps(s, &["old"]), 3);
        let mut game = old.reloaded_as(|s| laps(s, &["new", "old"])).unwrap();
        assert_eq!((game.report.skipped.len(), game.play(1).as_str()), (5000, ""));
    }
}

mod ahead_of_the_bookmark {
    use super::*;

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
}

mod the_bookmark_itself {
    use super::*;

    #[test]
    fn when_it_is_removed_or_renamed_the_script_goes_on_after_its_last_part() {
        let removed: Quest = |s| {
            say(s, "a");
            say(s, "b");
            say(s, "reward");
        };
        assert_patched(PLAIN, removed, "reward@4", "moved on from `dragon`");
        let renamed: Quest = |s| {
            say(s, "a");
            say(s, "b");
            wait(s, "wyrm");
            let (loot, outcome) = s.act("loot", |_| (vec![Some(3)], Either::<u8, ()>::Left(1)));
            say(s, &format!("{loot:?} {outcome:?}"));
            s.forever("idle", |s| s.wait_seconds(99.0));
        };
        assert_patched(PLAIN, renamed, "[Some(3)] Left(1)@10", "moved on from `dragon`");
    }

    #[test]
    fn a_script_with_nothing_left_ends_in_the_first_tick() {
        let mut game = Game::playing(PLAIN, 3)
            .reloaded_as(|s| {
                say(s, "a");
                say(s, "b");
            })
            .unwrap();
        assert_eq!((game.scheduler.len(), game.play(1).as_str(), game.scheduler.len()), (1, "", 0));
    }

    #[test]
    fn when_another_record_does_not_match_either_the_load_is_refused() {
        let new: Quest = |s| {
            say(s, "a");
            say(s, "bee");
            say(s, "reward");
        };
        assert_refused(PLAIN, new, "b", "nor to `dragon`");
        let says_so: Quest = |s| {
            say(s, "a");
            say(s, "bee");
            s.removed("dragon");
            say(s, "reward");
        };
        assert_patched(PLAIN, says_so, "reward@4", "skipped `bee`, ignored `b`");
    }

    #[test]
    fn an_endless_loop_beyond_it_does_not_hang_the_load() {
        let new: Quest = |s| {
            loop {
                s.next_frame();
            }
        };
        assert_refused(PLAIN, new, "a pause", "goes round a loop");
    }

    #[test]
    fn it_can_be_wrapped_in_a_section_or_in_any_arm() {
        let section: Quest = |s| s.section("cave", PLAIN);
        assert_patched(PLAIN, section, "reward@10", "");
        let timeout: Quest = |s| {
            let outcome = s.timeout("limit", 0.2, PLAIN);
            say(s, &format!("{outcome:?}"));
        };
        assert_patched(PLAIN, timeout, "Err(TimedOut)@6", "");
        let race: Quest =
            |s| _ = s.race("or", |s| s.wait_for_event("e", |it| &it.events[0]), PLAIN);
        assert_patched(PLAIN, race, "reward@10", "");
        let timeout: Quest = |s| _ = s.timeout("limit", 0.5, PLAIN);
        assert_patched(
            timeout,
            PLAIN,
            "reward@10",
            "moved on from `limit`, moved on from `a pause`",
        );
    }

    #[test]
    fn a_new_section_with_the_same_names_does_not_make_them_run_again() {
        let twice: Quest = |s| {
            s.section("practice", PLAIN);
            say(s, "a");
            say(s, "b");
        };
        assert_eq!(patched(PLAIN, twice).0, "reward@10");
    }

    const CAVE: Quest = |s| {
        s.section("cave", PLAIN);
        say(s, "out");
    };

    #[test]
    fn a_section_that_the_save_is_in_cannot_be_renamed_or_removed_without_a_word() {
        let cavern: Quest = |s| s.section("cavern", PLAIN);
        assert_refused(CAVE, cavern, "cave", "write `s.renamed(\"cave\", new)`");
        assert_refused(CAVE, PLAIN, "cave", "write `s.removed(\"cave\")`");
        let renamed: Quest = |s| {
            s.renamed("cave", "cavern");
            s.section("cavern", PLAIN);
        };
        assert_patched(CAVE, renamed, "reward@10", "");
        assert_patched(
            CAVE,
            |s| {
                s.removed("cave");
                say(s, "out");
            },
            "out@4",
            "",
        );
    }

    #[test]
    fn an_open_section_cannot_become_another_kind_of_part() {
        let kinds: [Quest; 4] = [
            |s| s.act("cave", |_| ()),
            |s| s.step("cave", |_| ()),
            |s| s.repeat("cave", (), |_, ()| Continue(())),
            |s| _ = s.timeout("cave", 1.0, |_| ()),
        ];
        kinds.into_iter().for_each(|new| assert_refused(CAVE, new, "cave", "keep its kind"));
    }

    #[test]
    fn the_arms_of_a_finished_race_cannot_change_places() {
        fn loser(s: &mut Script<World>) {
            wait(s, "slow");
        }
        let old: Quest = |s| {
            s.race("duel", loser, |s| say(s, "quick"));
            fight(s);
        };
        let new: Quest = |s| {
            s.race("duel", |s| say(s, "quick"), loser);
            fight(s);
        };
        assert_refused(old, new, "slow", "keep the arms of a fork in their order");
    }
}

mod a_pause_for_a_bookmark {
    use super::*;

    fn rest(s: &mut Script<World>, length: f64) {
        s.wait_seconds(length);
        say(s, "end");
    }

    #[test]
    fn it_loses_no_frame_to_a_patch_behind_it() {
        assert_patched(PAUSED, PAUSED, "end@11", "");
        assert_patched(
            PAUSED,
            |s| {
                say(s, "new");
                PAUSED(s);
            },
            "end@11",
            "skipped `new`",
        );
        assert_patched(
            PAUSED,
            |s| {
                s.wait_seconds(1.0);
                PAUSED(s);
            },
            "end@11",
            "",
        );
        let renamed: Quest = |s| {
            say(s, "a");
            say(s, "bee");
            rest(s, 1.0);
        };
        assert_patched(PAUSED, renamed, "end@11", "skipped `bee`, ignored `b`");
        let moved: Quest = |s| {
            say(s, "a");
            rest(s, 1.0);
            say(s, "b");
        };
        assert_patched(PAUSED, moved, "end@11", "ignored `b`");
    }

    #[test]
    fn the_time_that_has_passed_counts_towards_a_changed_length() {
        assert_patched(
            PAUSED,
            |s| {
                say(s, "a");
                say(s, "b");
                rest(s, 2.0);
            },
            "end@21",
            "",
        );
        assert_patched(
            PAUSED,
            |s| {
                say(s, "a");
                say(s, "b");
                rest(s, 0.1);
            },
            "end@4",
            "",
        );
    }

    const TALK: Quest = |s| {
        say(s, "a");
        s.next_frame();
        s.next_frame();
        say(s, "b");
        s.next_frame();
        say(s, "c");
        s.next_frame();
        say(s, "d");
    };

    #[test]
    fn its_removal_loses_no_effect_though_the_next_pause_is_alike() {
        let new: Quest = |s| {
            say(s, "a");
            s.next_frame();
            s.next_frame();
            say(s, "b");
            say(s, "c");
            s.next_frame();
            say(s, "d");
        };
        assert_patched(TALK, new, "c@4 d@5", "moved on from `a pause`");
    }

    #[test]
    fn in_a_series_of_like_pauses_a_new_name_is_not_taken_for_an_old() {
        let new: Quest = |s| {
            say(s, "a");
            s.next_frame();
            s.next_frame();
            say(s, "c");
            s.next_frame();
            say(s, "d");
        };
        assert_refused(TALK, new, "b", "s.removed(old)");
    }
}

mod results {
    use super::*;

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
    fn one_can_gain_and_lose_fields_and_widen() {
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
        assert_eq!(patched(LOOT, new).0, "Loot { gem: None, gold: Some(7), weight: 0 }@4");
    }

    #[test]
    fn a_part_that_had_none_can_gain_an_optional_one() {
        let new: Quest = |s| {
            let fee = s.act("a", |_| Some(5));
            fight(s);
            say(s, &format!("{fee:?}"));
        };
        assert_eq!(patched(PLAIN, new).0, "reward@10 None@10");
    }

    #[test]
    fn one_that_no_longer_fits_refuses_the_load_by_name_even_behind_a_new_part() {
        let new: Quest = |s| {
            say(s, "new");
            s.section("cave", |s| s.act("loot", |_| true));
        };
        let refusal = Game::playing(LOOT, 3).reloaded_as(new).err().unwrap();
        let expected = "cannot load the save: script `quest / cave`, part `loot`: its saved value \
                        is not a `bool`";
        assert!(refusal.starts_with(expected), "{refusal}");
    }

    #[test]
    fn a_load_can_look_past_one_of_any_shape() {
        let new: Quest = |s| {
            say(s, "a");
            say(s, "b");
            s.act("value", |_| crate::values::Shape::Tuple(1, 'x'));
            s.act("other", |_| (0.5, String::new(), std::collections::BTreeMap::from([(1, ())])));
            say(s, "reward");
        };
        assert_patched(PLAIN, new, "reward@4", "moved on from `dragon`");
    }
}
