//! Starting scripts, finding them, and looking at them.

use sinew::Error;

use crate::game::{Game, Quest, say};

const NAP: Quest = |s| {
    s.wait_frames(3);
    say(s, "woke");
};

#[test]
fn a_script_starts_from_a_fiber_a_spawner_and_another_script() {
    let mut game = Game::knowing(NAP);
    game.scheduler.register_script("outer", |s, ()| {
        let id = s.start_script("quest", ());
        s.wait_for_script(id);
        say(s, "outer");
    });
    game.scheduler.spawn(|cx| cx.start_script("quest", ()).unwrap());
    game.scheduler.spawner().start_script("outer", ());
    assert_eq!(game.play(4), "woke@4 woke@4 outer@4");
}

#[test]
fn a_bad_start_names_its_cause() {
    let mut game = Game::new();
    game.scheduler.register_script("count", |_, _: u8| ());
    let refusal =
        |name, argument: i32| game.scheduler.start_script(name, argument).unwrap_err().to_string();
    assert!(
        refusal("cou\nnt", 1).contains(r"there is no script `cou\nnt`; call `register_script`")
    );
    assert!(refusal("count", 256).contains("`count` takes another type of argument"));
    game.scheduler.spawner().start_script("missing", ());
    game.play(1);
    assert!(game.failures()[0].contains("no script `missing`"));
    game.scheduler.set_fiber_limit(0);
    assert!(matches!(game.scheduler.start_script("count", 1), Err(Error::Limit(_))));
}

#[test]
fn ids_find_scripts_after_a_load_to_wait_for_and_to_cancel() {
    let mut game = Game::knowing(NAP);
    let ids = [(); 2].map(|()| game.scheduler.start_script("quest", ()).unwrap());
    game.play(1);
    let mut game = game.reloaded_as(NAP).unwrap();
    assert_eq!(game.scheduler.scripts_named("quest"), ids);
    game.scheduler.script(ids[0]).unwrap().cancel();
    game.scheduler.spawn(move |cx| {
        cx.wait_for(cx.script(ids[1]).unwrap()).unwrap();
        cx.world().say("waited");
    });
    assert_eq!(game.play(5), "woke@4 waited@4");
    assert!(game.scheduler.script(ids[1]).is_none());
    assert!(!ids.contains(&game.scheduler.start_script("quest", ()).unwrap()));
}

#[test]
fn a_failure_is_reported_though_another_script_waits_for_its_script() {
    let mut game = Game::knowing(|s| s.act("oops", |_| panic!("oops")));
    game.scheduler.register_script("outer", |s, ()| {
        let id = s.start_script("quest", ());
        s.wait_for_script(id);
    });
    game.scheduler.start_script("outer", ()).unwrap();
    game.play(1);
    assert_eq!(game.failures(), ["it panicked: oops"]);
}

#[test]
fn the_inspector_shows_the_part_before_and_after_a_load() {
    let quest: Quest = |s| {
        s.section("north", |s| {
            s.all("both", |s| s.step("walk", |cx| cx.wait_seconds(9.0)), |s| s.wait_seconds(5.0));
        });
    };
    let game = Game::playing(quest, 1);
    for game in [&game.reloaded_as(quest).unwrap(), &game] {
        let snapshot = game.scheduler.snapshot().to_string();
        assert!(snapshot.contains("quest / north / walk ("), "{snapshot}");
        assert!(
            snapshot.contains("waits for time, 5 s left, at tests/saves/hosts.rs"),
            "{snapshot}"
        );
    }
}

#[test]
fn a_script_starts_others_with_options_and_cancels_one() {
    fn game() -> Game {
        let game = Game::knowing(NAP);
        game.scheduler.register_script("outer", |s, ()| {
            let paused = |world: &crate::game::World| (&world.groups[1]).into();
            let ids = [s.start_script_with(paused, "quest", ()), s.start_script("quest", ())];
            s.start_script("quest", ());
            s.wait_frames(2);
            s.cancel_script(ids[1]);
            s.wait_for_script(ids[0]);
            s.cancel_script(ids[1]);
            say(s, "outer");
        });
        game
    }
    let mut old = game();
    old.world.toggle_pause(1);
    old.scheduler.start_script("outer", ()).unwrap();
    old.play(1);
    let mut new = game();
    new.copy_world(&old);
    new.load(&old.save()).unwrap();
    assert_eq!(new.play(4), "woke@4");
    new.world.toggle_pause(1);
    assert_eq!(new.play(4), "woke@9 outer@9");
}

#[test]
fn a_retired_scripts_runs_are_dropped_and_whoever_waits_for_one_goes_on() {
    let outer: Quest = |s| {
        let id = s.start_script("old", ());
        s.wait_for_script(id);
        say(s, "outer");
    };
    let mut old = Game::knowing(outer);
    old.scheduler.register_script("old", |s, ()| NAP(s));
    old.scheduler.start_script("quest", ()).unwrap();
    old.play(1);
    assert!(old.reloaded_as(outer).err().unwrap().contains("or `retire_script`"));

    let mut new = Game::knowing(outer);
    new.scheduler.retire_script("old");
    assert_eq!(new.load(&old.save()).unwrap().retired, ["old"]);
    assert_eq!([new.play(0), new.play(9)], ["", "outer@1"]);
    assert!(new.scheduler.start_script("old", ()).unwrap_err().to_string().contains("is retired"));
}
