//! The scheduler's snapshot and totals, and what a tick costs.

use std::collections::VecDeque;
use std::time::Duration;

use macroquad::prelude::draw_rectangle;

use super::neon::colour;
use super::text::{self, BRIGHT, DIM, PANEL};
use crate::game::{ARENA, Game, Hue};

const TICKS_KEPT: usize = 120;
const MOST_LINES: usize = 36;
const LINE_HEIGHT: f32 = 15.0;

#[derive(Default)]
pub struct Inspector {
    costs: VecDeque<Duration>,
}

impl Inspector {
    pub fn record(&mut self, cost: Duration) {
        self.costs.push_front(cost);
        self.costs.truncate(TICKS_KEPT);
    }

    pub fn draw(&self, game: &Game) {
        let Some(snapshot) = &game.world.inspector else { return };
        let totals = [self.cost(), game.scheduler.stats().to_string()];
        let mut lines = Vec::from(totals.map(|line| (line, colour(Hue::Green))));
        for line in snapshot.lines().take(MOST_LINES) {
            let ink = if line.contains(" x ") { colour(Hue::Amber) } else { BRIGHT };
            lines
                .push((shorten(line), if line.contains(".rs:") { ink } else { colour(Hue::Cyan) }));
        }
        if let more @ 1.. = snapshot.lines().skip(MOST_LINES).count() {
            lines.push((format!("and {more} more lines"), DIM));
        }

        let width = lines.iter().map(|(line, _)| text::width(line, 16.0)).fold(0.0, f32::max);
        let height = LINE_HEIGHT * lines.len() as f32 + 14.0;
        let (x, y) = (-ARENA.x, ARENA.y - height);
        draw_rectangle(x, y, width + 20.0, height, PANEL.with_alpha(0.93));
        for (row, (line, ink)) in lines.iter().enumerate() {
            text::left(line, x + 10.0, y + 18.0 + LINE_HEIGHT * row as f32, 16.0, *ink);
        }
    }

    fn cost(&self) -> String {
        let mut costs = Vec::from(self.costs.clone());
        costs.sort();
        let ms = |rank: usize| costs.get(rank).map_or(0.0, |cost| 1e3 * cost.as_secs_f64());
        let (median, slow) = (ms(costs.len() / 2), ms(costs.len() * 9 / 10));
        format!("tick: median {median:.2} ms, 90th percentile {slow:.2} ms")
    }
}

/// Drops the spawn site, the stack use and the folders in paths, so that the line fits.
fn shorten(line: &str) -> String {
    let (before, stack) = line.split_once("; stack").unwrap_or((line, ""));
    let line = before.to_owned() + stack.split_once(" KiB").map_or("", |(_, tags)| tags);
    let is_spawn_site = |word: &str| word.starts_with('(') && word.contains(".rs:");
    let words = line.split(' ').filter(|word| !is_spawn_site(word));
    words.flat_map(|word| word.rsplit(['/', '\\']).next()).collect::<Vec<_>>().join(" ")
}
