//! A game whose scripts are reloaded with no change plays as one whose are not. Plain fibers play
//! the same scripts between them, so that any change of order shows.

use std::sync::Arc;

use sinew::Options;

use crate::game::Game;
use crate::random::{Generator, Host, Program, seeds};

/// The program's log, if `meddle` is done before each step of the host and between phases.
fn log(program: &Program, mut meddle: impl FnMut(&mut Game)) -> Vec<String> {
    let mut game = program.game();
    for step in &program.host {
        meddle(&mut game);
        match *step {
            Host::Tick(dt) => game.tick_by_phases(dt, &mut meddle),
            Host::Start { script, group, phase, .. } => {
                step.act_on(&mut game);
                watch_newest(&game);
                let options =
                    Options::from(&game.world.groups[usize::from(group == 1)]).phase(phase);
                program.spawn_unsaved(&game, options, script);
            }
            _ => step.act_on(&mut game),
        }
    }
    game.scheduler.shutdown(&mut game.world);
    std::mem::take(&mut game.world.log)
}

fn watch_newest(game: &Game) {
    let Some(id) = game.scheduler.scripts_named("script").pop() else { return };
    let script = game.scheduler.script(id).unwrap();
    game.scheduler.spawn(move |cx| {
        let ending = cx.wait_for(script);
        cx.world().say(format!("{id:?} gave {ending:?}"));
    });
}

/// How the program plays differently when it is reloaded, if it does.
fn difference(program: &Program) -> Option<String> {
    let alone = log(program, |_| ());
    [2, 11].into_iter().find_map(|period| {
        let mut chances = 0;
        let log = log(program, |game| {
            chances += 1;
            if chances % period == 0 {
                program.register(game, &Arc::default());
                assert_eq!(game.reload(), Ok(Default::default()), "{program}");
            }
        });
        let same = alone.iter().zip(&log).take_while(|(left, right)| left == right).count();
        let around = |log: &[String]| log[same.saturating_sub(3)..log.len().min(same + 4)].to_vec();
        let (found, expected) = (around(&log), around(&alone));
        (log != alone).then(|| format!("one chance in {period}:\n{found:?}\nand not\n{expected:?}"))
    })
}

fn compare(seeds: std::ops::Range<u64>) {
    let mut lines = 0;
    for seed in seeds.clone() {
        // The second kind has crowds, fibers with no stack, and groups that are cancelled.
        let program = [Generator::new, Generator::for_rollback][seed as usize % 2](seed).program();
        if difference(&program).is_some() {
            let small = program.shrunk(|program| difference(program).is_some());
            panic!("seed {seed}, {}{small}", difference(&small).unwrap());
        }
        lines += log(&program, |_| ()).len();
    }
    assert!(lines > 10 * seeds.count(), "the programs did too little: {lines} lines");
}

#[test]
fn reloads_leave_no_trace() {
    compare(0..2);
}

#[test]
fn heavy_reloads_leave_no_trace() {
    compare(seeds(2..16));
}
