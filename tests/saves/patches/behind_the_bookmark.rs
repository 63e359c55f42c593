//! Patches to what the player has passed.

use sinew::Phase;
use sinew::save::Script;

use super::{PLAIN, assert_patched, assert_refused, fight, patched};
use crate::game::{Game, Quest, World, say, wait};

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
    assert!(report.starts_with("skipped `lock the door`, skipped `never`, skipped `(start quest"));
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

#[test]
fn a_part_catches_up_before_its_script_goes_on_whatever_it_waits_for() {
    fn rest(s: &mut Script<World>) {
        s.wait_frames(3);
        say(s, "end");
    }
    let patched: Quest = |s| {
        s.catch_up("map", |world| world.say("map"));
        rest(s);
    };
    let old = Game::playing(rest, 3);
    assert_eq!(old.reloaded_as(patched).unwrap().play(1), "map@4 end@4");

    let mut paused = Game::knowing(patched);
    let pause = paused.scheduler.root().pause();
    paused.load(&old.save()).unwrap();
    assert_eq!(paused.play(2), "map@1");
    drop(pause);
    assert_eq!(paused.play(1), "end@3");
    assert!(paused.scheduler.is_empty());
}
