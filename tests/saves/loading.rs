//! What a load does to the world, and to the scheduler that it goes into.

use sinew::Error;

use crate::game::{Game, Quest, World, say};

const GUARDED: Quest = |s| {
    s.with_cleanup(
        "tidy",
        |world| world.say("~script"),
        |s| {
            s.step("watch", |cx| {
                cx.branch(|cx| cx.defer(|world| world.say("~branch")).wait_seconds(9.0));
                cx.world().say("step");
                cx.defer(|world| world.say("~step")).wait_seconds(0.5);
            });
        },
    );
};

#[test]
fn a_quick_load_replaces_scripts_without_their_cleanup_and_leaves_other_fibers() {
    let mut game = Game::playing(GUARDED, 1);
    let save = game.save();
    let [old] = game.scheduler.scripts_named("quest")[..] else { panic!() };
    let old = game.scheduler.script(old).unwrap();
    game.scheduler.start_script("quest", ()).unwrap();
    game.scheduler.spawn_after(0.2, |world| world.say("other"));
    game.play(1);
    game.load(&save).unwrap();
    assert_eq!((game.play(0).as_str(), old.is_finished(), game.scheduler.len()), ("", true, 2));
    assert_eq!(game.play(9), "step@3 other@4 ~step@8 ~branch@8 ~script@8");
}

#[test]
fn an_old_scripts_destructor_cannot_reach_a_loaded_one() {
    struct Knock(sinew::Emitter<u32>);

    impl Drop for Knock {
        fn drop(&mut self) {
            self.0.fire(0);
        }
    }

    let mut game = Game::playing(
        |s| {
            s.race(
                "race",
                |s| s.wait_for_event("knock", |world| &world.events[0]),
                |s| {
                    s.step("hold", |cx| {
                        (Knock(cx.peek().events[0].clone()), cx.wait_seconds(9.0)).1
                    })
                },
            );
            say(s, "spoiled");
        },
        1,
    );
    game.load(&game.save()).unwrap();
    assert_eq!(game.play(3), "");
}

#[test]
fn a_refused_load_leaves_the_scheduler_as_it_was() {
    let mut other = Game::playing(GUARDED, 1);
    other.scheduler.register_script("late", |s, ()| s.wait_seconds(9.0));
    other.scheduler.start_script_with(&other.scheduler.root().child("new"), "late", ()).unwrap();
    other.play(1);

    type Preparation = fn(&Game);
    let refusals: [(Preparation, &str); 4] = [
        (|_| (), "there is no script `late`; call `register_script`"),
        (
            |game| game.scheduler.register_script("late", |_, _: u8| ()),
            "takes another type of argument",
        ),
        (
            |game| game.scheduler.register_script("late", |_, ()| panic!("oops")),
            "`late` did not replay: it panicked: oops",
        ),
        (
            |game| {
                game.scheduler.register_script("late", |_, ()| ());
                game.scheduler.set_fiber_limit(3);
            },
            "set_fiber_limit",
        ),
    ];
    for (prepare, cause) in refusals {
        let mut game = Game::playing(GUARDED, 1);
        prepare(&game);
        let snapshot = game.scheduler.snapshot().to_string();
        let refusal = game.load(&other.save()).unwrap_err();
        assert!(
            refusal.starts_with("cannot load the save: ") && refusal.contains(cause),
            "{refusal}"
        );
        assert_eq!(game.scheduler.snapshot().to_string(), snapshot);
        assert_eq!(game.play(9), "~step@6 ~branch@6 ~script@6");
    }
}

#[test]
fn a_script_that_was_cancelled_just_before_the_save_has_its_cleanup_after_the_load() {
    let game = Game::playing(GUARDED, 1);
    game.scheduler.root().cancel();
    let mut loaded = game.reloaded_as(GUARDED).unwrap();
    assert_eq!([loaded.play(0), loaded.play(1)], ["", "~script@2"]);
}

#[test]
fn a_result_that_serde_refuses_keeps_the_script_from_being_saved_until_its_section_ends() {
    let mut game = Game::playing(
        |s| {
            s.section("deep", |s| {
                s.act("nest", |_| {
                    (0..99).fold(serde_json::Value::Null, |inner, _| vec![inner].into())
                });
                s.wait_frames(2);
            });
            s.wait_frames(9);
        },
        1,
    );
    let Err(Error::Script(refusal)) = game.scheduler.save_scripts() else { panic!() };
    assert!(refusal.starts_with("cannot save script `quest`, part `nest`: it nests more than 64"));
    game.play(2);
    game.save();
}

#[test]
fn sections_that_nest_too_deep_fail_by_name() {
    fn dive(s: &mut sinew::save::Script<World>) {
        s.section("down", dive)
    }
    let mut game = Game::knowing(dive);
    game.scheduler
        .start_script_with(sinew::Options::new().stack_size(1 << 20), "quest", ())
        .unwrap();
    game.play(1);
    assert!(game.failures()[0].ends_with("part `down`: sections nest over 64 deep; use `repeat`"));
}

#[test]
fn no_room_for_an_arm_is_a_limit_too() {
    let mut game =
        Game::playing(|s| _ = s.all("both", |s| s.wait_frames(9), |s| s.wait_frames(9)), 1);
    game.scheduler.set_fiber_limit(5);
    let save = game.save();
    assert!(matches!(game.scheduler.load_scripts(&mut game.world, &save), Err(Error::Limit(_))));
}

#[test]
#[cfg(not(target_family = "wasm"))]
fn a_script_that_another_thread_starts_during_a_load_comes_after_it() {
    let mut game = Game::knowing(|s| s.wait_frames(9));
    let spawner = game.scheduler.spawner();
    game.scheduler.register_script("meddler", move |s, ()| {
        // Code between parts runs during the load.
        std::thread::scope(|scope| drop(scope.spawn(|| spawner.start_script("quest", ()))));
        s.wait_frames(9);
    });
    (0..2).for_each(|_| _ = game.scheduler.start_script("meddler", ()).unwrap());
    game.play(1);
    game.load(&game.save()).unwrap();
    let save = game.save();
    assert_eq!(game.scheduler.scripts_named("quest").len(), 4);
    game.load(&save).unwrap();
}

#[test]
fn a_script_loads_though_what_it_listened_to_has_left_the_world() {
    fn boss(world: &World) -> &sinew::Emitter<u32> {
        assert!(!world.flags[1], "the boss is dead");
        &world.events[0]
    }
    fn lair(world: &World) -> &sinew::Group {
        boss(world);
        &world.groups[1]
    }
    let quest: Quest = |s| {
        let _hits = s.inbox("hits", boss);
        s.with_pause(lair, |s| s.skippable(boss, |s| s.next_frame()));
        s.interruptible("fight", boss, |s| s.next_frame(), |_, _| sinew::Reaction::Resume);
        let kill = |s: &mut sinew::save::Script<World>| {
            s.act("kill", |world| world.flags[1] = true);
            crate::game::wait(s, "home");
        };
        s.race("return", |s| s.wait_for_event("roar", boss), kill);
        say(s, "reward");
    };
    let mut game = Game::playing(quest, 4).reloaded_as(quest).unwrap();
    assert_eq!(game.report.gone, ["quest / hits", "quest / roar"]);
    game.world.flags[0] = true;
    assert_eq!(game.play(1), "reward@5");
}
