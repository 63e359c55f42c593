//! A game that is saved and loaded plays as one that is not.

use std::collections::BTreeSet;
use std::ops::ControlFlow::Continue;

use sinew::save::Script;
use sinew::{Options, Phase};

use crate::game::{Game, Quest, World, say};
use crate::random::{Generator, Host, Program, seeds};

/// The program's log, if `meddle` is done before each step of the host.
fn log(program: &Program, mut meddle: impl FnMut(usize, &mut Game)) -> Vec<String> {
    let mut game = program.game();
    for (position, step) in program.host.iter().enumerate() {
        meddle(position, &mut game);
        step.act_on(&mut game);
    }
    std::mem::take(&mut game.world.log)
}

/// How the program plays differently when it is saved and loaded, if it does.
fn difference(program: &Program) -> Option<String> {
    let restart = |game: &mut Game| {
        let mut new = program.game();
        new.copy_world(game);
        assert_eq!(new.load(&game.save()), Ok(Default::default()), "{program}");
        *game = new;
    };
    let alone = log(program, |_, _| ());
    type Meddle<'a> = &'a dyn Fn(usize, &mut Game);
    let ways: [(&str, Meddle<'_>); 3] = [
        ("restarted at every step", &|_, game| restart(game)),
        ("restarted now and then", &|at, game| _ = (at % 7 == 6).then(|| restart(game))),
        ("quick-loaded", &|_, game| _ = game.load(&game.save()).unwrap()),
    ];
    ways.into_iter().find_map(|(way, meddle)| {
        let log = log(program, meddle);
        let same = alone.iter().zip(&log).take_while(|(left, right)| left == right).count();
        let around = |log: &[String]| log[same.saturating_sub(3)..log.len().min(same + 4)].to_vec();
        (log != alone).then(|| format!("{way}:\n{:?}\nand not\n{:?}", around(&log), around(&alone)))
    })
}

fn compare(seeds: std::ops::Range<u64>) {
    let mut lines = 0;
    for seed in seeds.clone() {
        let program = Program::new(seed);
        if difference(&program).is_some() {
            let small = program.shrunk(|program| difference(program).is_some());
            panic!("seed {seed}, {}{small}", difference(&small).unwrap());
        }
        lines += log(&program, |_, _| ()).len();
    }
    assert!(lines > 10 * seeds.count(), "the programs did too little: {lines} lines");
}

#[test]
fn random_scripts_leave_the_same_trace() {
    compare(0..2);
}

#[test]
fn heavy_random_scripts_leave_the_same_trace() {
    compare(seeds(2..20));
}

#[test]
fn heavy_saves_between_phases_load_and_repeat_no_effect() {
    let mut effects = 0;
    for seed in seeds(0..8) {
        let program = Generator::new(seed).program();
        let quick_load = |game: &mut Game| {
            assert_eq!(game.load(&game.save()), Ok(Default::default()), "seed {seed}{program}");
        };
        let mut game = program.game();
        for step in &program.host {
            match *step {
                Host::Tick(dt) => game.tick_by_phases(dt, quick_load),
                _ => step.act_on(&mut game),
            }
        }
        let mut seen = BTreeSet::new();
        for line in game.world.log.iter().filter(|line| line.starts_with('!')) {
            assert!(seen.insert(line.split('@').next()), "{line} again: seed {seed}{program}");
        }
        effects += seen.len();
    }
    assert!(effects > 50, "the programs did too little: {effects} effects");
}

/// The log of `frames` frames, which must be the same with a restart before each.
pub fn either_way(
    quest: Quest,
    start: impl Fn(&Game),
    frames: u32,
    dt: f64,
    host: fn(&Game),
) -> String {
    let [alone, restarted] = [false, true].map(|restarts| {
        let mut game = Game::knowing(quest);
        start(&game);
        for _ in 0..frames {
            host(&game);
            if restarts {
                game = game.reloaded_as(quest).unwrap();
            }
            game.tick(dt);
        }
        game.play(0)
    });
    assert_eq!(restarted, alone);
    alone
}

pub fn start(game: &Game) {
    game.scheduler.start_script("quest", ()).unwrap();
}

#[test]
fn time_left_is_exact_in_a_scaled_group_and_in_fixed_steps() {
    let quest: Quest = |s| {
        s.wait_seconds(6.0);
        say(s, "end");
    };
    let in_both = |game: &Game| {
        game.world.groups[1].set_time_scale(0.3);
        for phase in [Phase::Update, Phase::Fixed] {
            let options = Options::from(&game.world.groups[1]).phase(phase);
            game.scheduler.start_script_with(options, "quest", ()).unwrap();
        }
    };
    assert_eq!(either_way(quest, in_both, 700, 1.0 / 30.0, |_| ()), "end@601 end@601");
}

#[test]
fn an_event_is_heard_on_either_side_of_a_save() {
    let quest: Quest = |s| {
        let payload = s.wait_for_event("knock", |world| &world.events[0]);
        say(s, &payload.to_string());
    };
    let game = Game::playing(quest, 1);
    let mut after = game.reloaded_as(quest).unwrap();
    after.world.events[0].fire(8);
    game.world.events[0].fire(7);
    let mut before = game.reloaded_as(quest).unwrap();
    assert_eq!([before.play(1), after.play(1)], ["7@2", "8@2"]);
}

#[test]
fn a_loop_on_an_event_hears_every_firing_on_either_side_of_a_save() {
    fn knock(s: &mut Script<World>, n: u32) -> u32 {
        s.wait_for_event(format!("knock {n}"), |world| &world.events[0])
    }
    let plain: Quest = |s| {
        let total: u32 = (0..4).map(|n| knock(s, n)).sum();
        say(s, &total.to_string());
    };
    let in_timeouts: Quest = |s| {
        let lap = |n| s.timeout(format!("limit {n}"), 9.0, |s| knock(s, n)).unwrap();
        let total: u32 = (0..4).map(lap).sum();
        say(s, &total.to_string());
    };
    for quest in [plain, in_timeouts] {
        let mut game = Game::playing(quest, 1);
        [10, 20, 30].into_iter().for_each(|value| game.world.events[0].fire(value));
        let mut loaded = game.reloaded_as(quest).unwrap().reloaded_as(quest).unwrap();
        for game in [&mut game, &mut loaded] {
            game.world.events[0].fire(40);
            assert_eq!(game.play(1), "100@2");
        }
    }
}

#[test]
fn a_skip_that_is_under_way_is_saved() {
    let quest: Quest = |s| {
        s.skippable(
            |world| &world.skip,
            |s| {
                s.tween(9.0, |world, t| world.flags[0] = t == 1.0);
                say(s, "menu");
                s.wait_for_event("choice", |world| &world.events[0]);
                s.unskippable(|s| s.wait_frames(2));
                s.wait_seconds(60.0);
                say(s, "end");
            },
        );
        s.wait_frames(2);
        say(s, "after");
    };
    let host = |game: &Game| match game.world.frame {
        2 => game.world.skip.fire(()),
        5 => game.world.events[0].fire(0),
        _ => {}
    };
    assert_eq!(either_way(quest, start, 12, 0.1, host), "menu@3 end@8 after@10");
}

#[test]
fn a_step_with_arms_starts_again_in_their_place() {
    let quest: Quest = |s| {
        let me = s.act("me", |world| world.log.len());
        say(s, "start");
        let walk = |cx: &mut sinew::Cx<crate::game::World>| {
            cx.each_frame(|world, _| (world.say(me), None::<()>).1)
        };
        s.step("walk", |cx| match me {
            0 => _ = cx.race(walk, |cx| cx.wait_seconds(9.0)),
            _ => walk(cx),
        });
    };
    let log = either_way(quest, |game| (0..2).for_each(|_| start(game)), 3, 0.1, |_| ());
    assert_eq!(log, "start@1 0@1 start@1 2@1 0@2 2@2 0@3 2@3");
}

#[test]
fn a_loops_save_does_not_grow() {
    let quest: Quest = |s| {
        s.repeat("laps", (), |s, ()| {
            s.act("count", |world| world.flags[0] ^= true);
            s.race("race", |s| s.next_frame(), |_| ());
            s.next_frame();
            Continue::<(), _>(())
        })
    };
    let sizes = [10, 2000]
        .map(|laps| postcard::to_allocvec(&Game::playing(quest, laps).save()).unwrap().len());
    assert_eq!(sizes[0], sizes[1]);
}

#[test]
fn a_skip_ends_in_a_stopped_group_though_its_body_has_been_interrupted() {
    let quest: Quest = |s| {
        let body = |s: &mut Script<World>| s.wait_seconds(60.0);
        let handler = |_: &mut Script<World>, _| sinew::Reaction::Resume;
        s.skippable(
            |world| &world.skip,
            |s| s.interruptible("hit", |world| &world.events[0], body, handler),
        );
        say(s, "end");
    };
    let in_group = |game: &Game| {
        game.scheduler.start_script_with(&game.world.groups[0], "quest", ()).unwrap();
    };
    let host = |game: &Game| match game.world.frame {
        1 => game.world.events[0].fire(0),
        2 => game.world.groups[0].set_time_scale(0.0),
        3 => game.world.skip.fire(()),
        _ => {}
    };
    assert_eq!(either_way(quest, in_group, 6, 0.1, host), "end@4");
}
