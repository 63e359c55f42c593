//! The arena with no window, played by its autopilot. Natively it prints the time of a frame.

#[path = "../../../../examples/arena/src/game/mod.rs"]
#[allow(dead_code, unused_imports, reason = "the window uses the rest")]
mod game;

use std::time::Instant;

use game::{FRAME, Game, Screen};

/// Plays a whole game, and gives the number of its frames.
#[unsafe(no_mangle)]
extern "C" fn play() -> u32 {
    let mut game = Game::new(1);
    game.autoplay();
    let mut frames = 0;
    while !matches!(game.screen(), Screen::Victory | Screen::GameOver) {
        game.tick(FRAME);
        frames += 1;
    }
    game.scheduler.shutdown(&mut game.world);
    frames
}

/// Prints nanoseconds. The first game warms up.
fn main() {
    play();
    let start = Instant::now();
    let frames = play();
    println!("{}", (start.elapsed() / frames).as_nanos());
}
