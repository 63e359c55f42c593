//! Each operation at a size and at ten times it. Over about 15 times the cost is a fault.
//!
//! The cost is in instructions. In time, a larger size also leaves a cache, which alone can
//! triple it.

use sinew::{Cx, Emitter, Group, Latch, Options, Reaction, Scheduler, StateMachine, Task};

use crate::harness::{count, print_row};
use crate::instructions;

const SIZE: usize = 300;
const CHILD: &str = "SINEW_PEERS_GROW";

type Game = Scheduler<()>;

/// Sets the work going. The cost includes its frames, up to the end of every fiber.
type Operation = fn(&mut Game, usize);

fn tick(game: &mut Game) {
    game.tick(&mut (), 1.0 / 60.0);
}

fn forever(cx: &mut Cx<()>) {
    cx.wait_seconds(f64::INFINITY);
}

/// Spawns that many, and gives them their first turn.
fn crowd(game: &mut Game, size: usize, script: impl Fn(&mut Cx<()>) + Clone + 'static) {
    (0..size).for_each(|_| drop(game.spawn(script.clone())));
    tick(game);
}

/// The same with an emitter, which then fires.
fn audience(game: &mut Game, size: usize, script: fn(&mut Cx<()>, &Emitter)) {
    let emitter = Emitter::new();
    let heard = emitter.clone();
    crowd(game, size, move |cx| script(cx, &heard));
    emitter.fire(());
}

/// Has that many wait on one subscription, and gives its emitter.
fn readers(game: &mut Game, size: usize) -> Emitter {
    let emitter = Emitter::new();
    let subscription = std::rc::Rc::new(emitter.subscribe());
    crowd(game, size, move |cx| _ = cx.wait_for(&*subscription));
    emitter
}

fn chain_of_groups(game: &Game, size: usize) -> Vec<Group> {
    let groups = std::iter::successors(Some(game.root().child("")), |it| Some(it.child("")));
    groups.take(size).collect()
}

/// Runs its second argument inside one more of something.
type Level = fn(&mut Cx<()>, &dyn Fn(&mut Cx<()>));

/// Waits inside that many of `level`.
fn nest(cx: &mut Cx<()>, depth: usize, level: Level) {
    match depth {
        0 => cx.wait_seconds(1.0),
        _ => level(cx, &|cx| nest(cx, depth - 1, level)),
    }
}

fn deep() -> Options {
    Options::new().stack_size(64 << 20)
}

fn branches(cx: &mut Cx<()>, depth: usize) {
    if depth > 0 {
        cx.branch(move |cx| branches(cx, depth - 1));
    }
    forever(cx);
}

const OPERATIONS: &[(&str, Operation)] = &[
    ("fibers that wait frames", |game, n| crowd(game, n, |cx| cx.wait_frames(3))),
    ("timers that end together", |game, n| crowd(game, n, |cx| cx.wait_seconds(0.1))),
    ("tweens", |game, n| crowd(game, n, |cx| cx.tween(0.1, |_, _| ()))),
    ("calls with no stack", |game, n| (0..n).for_each(|_| drop(game.spawn_after(0.1, |_| ())))),
    ("timeouts that run out", |game, n| crowd(game, n, |cx| _ = cx.timeout(0.1, forever))),
    ("waiters on an emitter", |game, n| audience(game, n, |cx, it| cx.wait_for(it))),
    ("as many firings as waiters", |game, n| {
        let emitter = Emitter::new();
        let heard = emitter.clone();
        crowd(game, n, move |cx| cx.wait_for(&heard));
        (0..n).for_each(|_| emitter.fire(()));
    }),
    ("firings that one loop hears", |game, n| {
        let emitter = Emitter::new();
        let heard = emitter.clone();
        crowd(game, 1, move |cx| (0..n).for_each(|_| cx.wait_for(&heard)));
        (0..n).for_each(|_| emitter.fire(()));
    }),
    ("waiters on one subscription, fed at once", |game, n| {
        let emitter = readers(game, n);
        (0..n).for_each(|_| emitter.fire(()));
    }),
    ("waiters on one subscription, fed one a frame", |game, n| {
        let emitter = readers(game, n);
        for _ in 0..n {
            emitter.fire(());
            tick(game);
        }
    }),
    ("requests to a paused machine", |game, n| {
        let mut machine = StateMachine::<(), _>::new(0);
        (0..3).for_each(|key| _ = machine.state(key));
        let control = machine.control();
        game.spawn(move |cx| machine.run(cx));
        tick(game);
        let _pause = game.root().pause();
        for _ in 0..10 * n {
            control.ensure(1);
            control.stop_state(2);
        }
        control.force_stop();
    }),
    ("subscriptions", |game, n| audience(game, n, |cx, it| _ = cx.wait_for(&it.subscribe()))),
    ("`cancel_on`s", |game, n| audience(game, n, |cx, it| _ = cx.cancel_on(it, forever))),
    ("interrupts", |game, n| {
        audience(game, n, |cx, it| _ = cx.interruptible(it, forever, |_, ()| Reaction::Abandon));
    }),
    ("regions skipped together", |game, n| {
        audience(game, n, |cx, it| cx.skippable(it, |cx| cx.wait_seconds(9.0)));
    }),
    ("waiters on a latch", |game, n| {
        let latch = Latch::new();
        let awaited = latch.clone();
        crowd(game, n, move |cx| cx.wait_for(&awaited));
        latch.fire(());
    }),
    ("waiters on a fiber", |game, n| {
        let watch = game.spawn(|cx| cx.wait_frames(2)).watch();
        crowd(game, n, move |cx| _ = cx.wait_for(&watch));
    }),
    ("tasks", |game, n| {
        let (tasks, _completers): (Vec<Task<()>>, Vec<_>) = (0..n).map(|_| Task::pending()).unzip();
        tasks.into_iter().for_each(|task| drop(game.spawn(|cx| cx.wait_for(task))));
        tick(game);
    }),
    ("state machines", |game, n| {
        crowd(game, n, |cx| {
            let mut machine = StateMachine::new(());
            machine.state(()).body(|cx, _| cx.next_frame());
            machine.run(cx);
        });
    }),
    ("arms of `race_each`", |game, n| {
        game.spawn(move |cx| cx.race_each(0..n, move |cx, arm| cx.wait_frames(n - arm)));
    }),
    ("arms of `all_each`, each looping on `all`", |game, n| {
        let both = |cx: &mut Cx<()>| _ = cx.all(|cx| cx.next_frame(), |cx| cx.wait_frames(2));
        game.spawn(move |cx| cx.all_each(0..n, |cx, _| (0..3).for_each(|_| both(cx))));
    }),
    ("arms of a skipped `all_each`", |game, n| {
        let scene = move |cx: &mut Cx<()>| cx.all_each(0..n, |cx, arm| cx.wait_frames(n - arm));
        game.spawn(move |cx| cx.skip_while(|()| true, scene));
    }),
    ("nested arms", |game, n| {
        game.spawn(move |cx| nest(cx, n, |cx, inner| _ = cx.all(|cx| inner(cx), |_| ())));
    }),
    ("nested timeouts that run out together", |game, n| {
        game.spawn_with(deep(), move |cx| nest(cx, n, |cx, it| _ = cx.timeout(0.1, |cx| it(cx))));
    }),
    ("nested regions, skipped", |game, n| {
        let level: Level = |cx, inner| cx.skippable(&Emitter::<()>::new(), |cx| inner(cx));
        game.spawn_with(deep(), move |cx| cx.skip_while(|()| true, |cx| nest(cx, n, level)));
    }),
    ("a chain of branches, cancelled", |game, n| {
        let top = game.spawn(move |cx| branches(cx, n));
        tick(game);
        top.cancel();
    }),
    ("failures down a chain of groups", |game, n| {
        game.on_error(|_| ());
        for group in chain_of_groups(game, n) {
            game.spawn_with(&group, |cx| cx.report("no"));
        }
    }),
    ("a chain of groups, paused and cancelled", |game, n| {
        let groups = chain_of_groups(game, n);
        groups.iter().for_each(|group| drop(game.spawn_with(group, forever)));
        tick(game);
        drop(groups[0].pause());
        groups[0].cancel();
    }),
    ("groups with scales of their own", |game, n| {
        for _ in 0..n {
            let group = game.root().child("");
            group.set_time_scale(2.0);
            game.spawn_with(&group, |cx| cx.wait_seconds(0.2));
        }
    }),
    ("waits for a group to be empty", |game, n| {
        let wave = game.root().child("");
        (0..n).for_each(|it| drop(game.spawn_with(&wave.child(""), move |cx| cx.wait_frames(it))));
        crowd(game, n, move |cx| cx.wait_for(sinew::wait::empty(&wave)));
    }),
    ("scripts, saved and loaded", |game, n| {
        game.register_script("", |s, ()| s.wait_frames(2));
        (0..n).for_each(|_| drop(game.start_script_with(&game.root().child(""), "", ())));
        tick(game);
        game.load_scripts(&mut (), &game.save_scripts().unwrap()).unwrap();
    }),
    ("parts of a script, loaded after a patch", |game, n| {
        let mut old = Game::new();
        let laps = move |name: &'static str| {
            move |s: &mut sinew::save::Script<()>, ()| {
                for lap in 0..n {
                    s.act(format!("{name} {lap}"), |_| ());
                    s.next_frame();
                }
                s.step("rest", |cx| cx.wait_frames(2));
            }
        };
        old.register_script("", laps("old"));
        game.register_script("", laps("new"));
        old.start_script("", ()).unwrap();
        (0..=n).for_each(|_| tick(&mut old));
        game.load_scripts(&mut (), &old.save_scripts().unwrap()).unwrap();
    }),
    ("a snapshot, printed", |game, n| {
        crowd(game, n, |cx| cx.next_frame());
        std::hint::black_box(game.snapshot().to_string());
    }),
];

/// If this process was started to run an operation, does so.
pub fn serve_as_child() -> bool {
    let Ok(order) = std::env::var(CHILD) else { return false };
    let (row, size) = order.split_once(' ').unwrap();
    let mut game = Game::new();
    OPERATIONS[row.parse::<usize>().unwrap()].1(&mut game, size.parse().unwrap());
    while !game.is_empty() {
        tick(&mut game);
    }
    true
}

pub fn run() {
    for (row, (name, _)) in OPERATIONS.iter().enumerate() {
        let cost = |size| instructions::count(CHILD, format!("{row} {size}"));
        let overhead = cost(1);
        let [large, small] = [10 * SIZE, SIZE].map(|size| cost(size) - overhead);
        let [ours, theirs] = [large, small].map(|it| count(it as usize));
        let title = format!("instructions for {}: {name}", count(10 * SIZE));
        print_row(&title, &ours, "a tenth as many", &theirs, large / small, Some(15.0));
    }
}
