//! Alternates entrants, checks that they agree, and prints a row for each peer.

use std::time::Instant;

/// Something that does one step of the work, such as a frame, at each call.
pub trait Work {
    /// Runs before each step, and is not timed.
    fn prepare(&mut self) {}
    fn step(&mut self);
    /// Sums up what the steps computed. Every entrant must give the same.
    fn checksum(&self) -> u64;
}

/// Work made of a state and two functions.
pub struct Plain<S, Step>(pub S, pub Step, pub fn(&S) -> u64);

impl<S, Step: FnMut(&mut S)> Work for Plain<S, Step> {
    fn step(&mut self) {
        self.1(&mut self.0);
    }

    fn checksum(&self) -> u64 {
        self.2(&self.0)
    }
}

struct Entrant {
    name: &'static str,
    work: Box<dyn Work>,
    target: Option<f64>,
    /// The median step of each round, in nanoseconds.
    rounds: Vec<f64>,
}

/// Sinew and its peers on one kind of work.
pub struct Contest {
    title: String,
    /// How many operations a step is. Times are printed for one.
    units: usize,
    entrants: Vec<Entrant>,
}

const ROUNDS: usize = 15;

impl Contest {
    pub fn new(title: impl Into<String>, units: usize, sinew: impl Work + 'static) -> Self {
        Self { title: title.into(), units, entrants: Vec::new() }.against("Sinew", None, sinew)
    }

    /// Adds a peer. `target` is the most that Sinew's time may be of the peer's.
    pub fn against(
        mut self,
        name: &'static str,
        target: Option<f64>,
        work: impl Work + 'static,
    ) -> Self {
        self.entrants.push(Entrant { name, work: Box::new(work), target, rounds: Vec::new() });
        self
    }

    /// The entrants take turns at `steps` steps. The first round is a warm-up,
    /// and a ratio is the median of the other rounds' ratios.
    pub fn run(mut self, steps: usize) {
        for round in 0..=ROUNDS {
            for entrant in &mut self.entrants {
                let time = median((0..steps).map(|_| time_step(&mut *entrant.work)));
                entrant.rounds.extend((round > 0).then_some(time / self.units as f64));
            }
        }
        let (sinew, peers) = self.entrants.split_first().expect("Sinew is entered first");
        let time = |entrant: &Entrant| duration(median(entrant.rounds.iter().copied()));
        for peer in peers {
            let (ours, theirs) = (sinew.work.checksum(), peer.work.checksum());
            assert_eq!(ours, theirs, "{}: {} computed another world", self.title, peer.name);
            let ratio = median(sinew.rounds.iter().zip(&peer.rounds).map(|(a, b)| a / b));
            print_row(&self.title, &time(sinew), peer.name, &time(peer), ratio, peer.target);
        }
    }
}

/// In nanoseconds.
pub fn time_step(work: &mut dyn Work) -> f64 {
    work.prepare();
    let began = Instant::now();
    work.step();
    began.elapsed().as_secs_f64() * 1e9
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

pub fn duration(nanos: f64) -> String {
    match nanos {
        ..100.0 => format!("{nanos:.1} ns"),
        ..1e3 => format!("{nanos:.0} ns"),
        ..1e6 => format!("{:.1} µs", nanos / 1e3),
        _ => format!("{:.2} ms", nanos / 1e6),
    }
}

/// 10000 as "10,000".
pub fn count(number: usize) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", count(number / 1000), number % 1000),
    }
}

pub fn print_header() {
    println!("| Work | Sinew | Beside | Its cost | Ratio | Target |\n|---|--:|---|--:|--:|---|");
}

pub fn print_row(title: &str, ours: &str, peer: &str, theirs: &str, ratio: f64, most: Option<f64>) {
    let verdict = |most| format!("{most}: {}", if ratio <= most { "met" } else { "**missed**" });
    let target = most.map(verdict).unwrap_or_default();
    println!("| {title} | {ours} | {peer} | {theirs} | {ratio:.2} | {target} |");
}
