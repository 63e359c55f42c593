//! 10,000 guards, each a plain function. They patrol, sleep, react to an alarm,
//! and wait for paths that are found on a background thread.
//!
//! ```text
//! cargo run --release --example patrol
//! ```
//!
//! On a terminal it shows a few of them for ten seconds. Piped, it runs the same
//! 600 frames as fast as it can.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::thread;
use std::time::{Duration, Instant};

use sinew::{Cx, Emitter, Scheduler};

const HALLS: usize = 40;
const GUARDS_PER_HALL: usize = 250;
const GUARDS_SHOWN: usize = 6;
const FRAMES: u32 = 600;
const DT: Duration = Duration::from_nanos(1_000_000_000 / 60);

/// Speeds, in tiles a second.
const WALK: f32 = 7.0;
const RUN: f32 = 16.0;

// The behaviours.

fn guard(cx: &mut Cx<Game>, id: GuardId) {
    let hall = cx.peek().guards[id].hall;
    let alarm = cx.peek().alarms[hall].clone();
    loop {
        cx.cancel_on(&alarm, |cx| patrol(cx, id));
        investigate(cx, id);
    }
}

fn patrol(cx: &mut Cx<Game>, id: GuardId) {
    let (west, east) = beat(id);
    loop {
        for post in [east, west] {
            cx.world().guards[id].doing = Doing::Patrolling;
            go_to(cx, id, post, WALK);
            cx.world().guards[id].doing = Doing::Sleeping;
            cx.world().tally.naps += 1;
            cx.wait_seconds(1.5);
        }
    }
}

fn investigate(cx: &mut Cx<Game>, id: GuardId) {
    cx.world().tally.alerted += 1;
    run_to(cx, id, VAULT);
    cx.world().tally.searches += 1;
    cx.wait_seconds(0.5);
    run_to(cx, id, beat(id).0);
    cx.world().tally.returns += 1;
}

fn run_to(cx: &mut Cx<Game>, id: GuardId, goal: Tile) {
    cx.world().guards[id].doing = Doing::Thinking;
    let start = cx.peek().guards[id].tile();
    let path = cx.wait_for(cx.background(move || find_path(start, goal)));
    let Ok(Some(path)) = path else { return };
    cx.world().tally.paths += 1;
    cx.world().guards[id].doing = Doing::Running;
    for tile in path {
        go_to(cx, id, tile, RUN);
    }
}

fn go_to(cx: &mut Cx<Game>, id: GuardId, goal: Tile, speed: f32) {
    let goal = [goal.0 as f32, goal.1 as f32];
    cx.each_frame(move |game, dt| game.guards[id].step_towards(goal, speed * dt).then_some(()));
    // The last step used this frame's time.
    cx.next_frame();
}

/// Sets off each hall's alarm in turn.
fn thief(cx: &mut Cx<Game>) {
    cx.wait_seconds(3.0);
    for alarm in cx.peek().alarms.clone() {
        alarm.fire(());
        cx.wait_seconds(0.05);
    }
}

// The world.

type GuardId = usize;

/// What every behaviour shares.
pub struct Game {
    guards: Vec<Guard>,
    /// One for each hall.
    alarms: Vec<Emitter>,
    /// What has happened so far.
    pub tally: Tally,
}

/// Totals over all the guards.
#[derive(Debug, Default, PartialEq)]
pub struct Tally {
    /// Sleeps begun.
    pub naps: usize,
    /// Patrols that an alarm broke off.
    pub alerted: usize,
    /// Paths received from other threads.
    pub paths: usize,
    /// Arrivals at the vault.
    pub searches: usize,
    /// Arrivals back at a post.
    pub returns: usize,
}

struct Guard {
    hall: usize,
    position: [f32; 2],
    doing: Doing,
}

enum Doing {
    Patrolling,
    Sleeping,
    Thinking,
    Running,
}

impl Game {
    /// Fills the halls, and spawns a fiber for each guard and one for the thief.
    pub fn new(scheduler: &Scheduler<Self>, halls: usize, guards_per_hall: usize) -> Self {
        let guards = (0..halls * guards_per_hall).map(|id| {
            scheduler.spawn(move |cx| guard(cx, id));
            let (x, y) = beat(id).0;
            let position = [x as f32, y as f32];
            Guard { hall: id / guards_per_hall, position, doing: Doing::Patrolling }
        });
        let guards = guards.collect();
        scheduler.spawn(thief);
        let alarms = (0..halls).map(|_| Emitter::new()).collect();
        Self { guards, alarms, tally: Tally::default() }
    }
}

impl Guard {
    fn tile(&self) -> Tile {
        let [x, y] = self.position.map(|value| value.round() as usize);
        (x, y)
    }

    /// Says whether the guard has arrived.
    fn step_towards(&mut self, goal: [f32; 2], reach: f32) -> bool {
        for (value, goal) in self.position.iter_mut().zip(goal) {
            *value = goal.clamp(*value - reach, *value + reach);
        }
        self.position == goal
    }
}

// The floor plan, which every hall shares.

/// A column and a row.
type Tile = (usize, usize);

const WIDTH: usize = 40;
const VAULT: Tile = (20, 4);
const MAP: [&[u8; WIDTH]; 9] = [
    b"########################################",
    b"#            #            #            #",
    b"#            #  ########  #            #",
    b"#               #      #               #",
    b"######  ######  #   $  #  ######  ######",
    b"#               ###  ###               #",
    b"#            #            #            #",
    b"#            #            #            #",
    b"########################################",
];

/// The west and east ends of a guard's patrol.
fn beat(id: GuardId) -> (Tile, Tile) {
    let (x, y) = [(1, 1), (27, 2), (1, 6), (14, 7), (27, 6), (14, 1)][id % 6];
    ((x, y), (x + 11 - id % 7, y))
}

/// The tiles after `start` on a shortest way to `goal`, by breadth-first search.
pub fn find_path(start: Tile, goal: Tile) -> Option<Vec<Tile>> {
    let mut next = [[None::<Tile>; WIDTH]; MAP.len()];
    let mut frontier = VecDeque::from([goal]);
    while let Some(tile @ (x, y)) = frontier.pop_front() {
        if tile == start {
            return Some(std::iter::successors(next[y][x], |&(x, y)| next[y][x]).collect());
        }
        for (x, y) in [(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)] {
            if MAP[y][x] != b'#' && (x, y) != goal && next[y][x].is_none() {
                next[y][x] = Some(tile);
                frontier.push_back((x, y));
            }
        }
    }
    None
}

// The game loop and its output.

/// The first hall with a few of its guards, and a key.
pub fn picture(game: &Game) -> String {
    let mut rows = MAP.map(|row| row.map(char::from));
    for guard in game.guards.iter().take(GUARDS_SHOWN) {
        let (x, y) = guard.tile();
        rows[y][x] = match guard.doing {
            Doing::Patrolling => 'G',
            Doing::Sleeping => 'z',
            Doing::Thinking => '?',
            Doing::Running => '!',
        };
    }
    let hall: String = rows.iter().flat_map(|row| row.iter().chain(&['\n'])).collect();
    hall + "G patrols  z sleeps  ? thinks  ! runs\n"
}

/// Runs every frame and calls `show` after each. Gives the time that each tick took.
pub fn play(
    scheduler: &mut Scheduler<Game>,
    game: &mut Game,
    mut show: impl FnMut(&Game, u32) -> io::Result<()>,
) -> io::Result<Vec<Duration>> {
    let mut costs = Vec::new();
    for frame in 1..=FRAMES {
        let start = Instant::now();
        scheduler.tick(game, DT);
        costs.push(start.elapsed());
        show(game, frame)?;
    }
    Ok(costs)
}

/// What happened, and what a frame cost.
pub fn summary(game: &Game, mut costs: Vec<Duration>) -> String {
    let Tally { naps, alerted, paths, searches, returns } = game.tally;
    let (guards, frames, first) = (game.guards.len(), costs.len(), costs.remove(0));
    let alarms: u64 = game.alarms.iter().map(Emitter::firings).sum();
    costs.sort();
    let (median, worst) = (costs[costs.len() / 2], costs[costs.len() - 1]);
    format!(
        "{guards} guards patrolled for {frames} frames and took {naps} naps.\n\
         {alarms} alarms alerted {alerted} guards, who got {paths} paths from other threads.\n\
         {searches} searched the vault, and {returns} are back on patrol.\n\
         A frame cost {median:.2?} (median) and {worst:.2?} at worst, \
         after {first:.2?} for the first.\n"
    )
}

/// The whole program, with its stream passed in.
pub fn run(mut out: impl Write, animate: bool) -> io::Result<()> {
    let mut scheduler = Scheduler::new();
    let mut game = Game::new(&scheduler, HALLS, GUARDS_PER_HALL);
    let start = Instant::now();
    let costs = play(&mut scheduler, &mut game, |game, frame| {
        if animate {
            let picture = picture(game);
            if frame > 1 {
                // Moves the cursor up, to draw over the last picture.
                write!(out, "\x1b[{}A", picture.lines().count())?;
            }
            out.write_all(picture.as_bytes())?;
            thread::sleep((DT * frame).saturating_sub(start.elapsed()));
        }
        Ok(())
    })?;
    out.write_all(summary(&game, costs).as_bytes())
}

fn main() -> io::Result<()> {
    let out = io::stdout();
    match run(out.lock(), out.is_terminal()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}
