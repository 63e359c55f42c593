//! A small shooter in which every behaviour is a fiber.
//!
//! ```text
//! cargo run --release -p arena
//! cargo run --release -p arena -- --autoplay --inspect
//! examples/arena/web/build              # for a browser
//! ```
//!
//! | To see | Read, in `game/scripts` |
//! |---|---|
//! | a state machine, a pause screen, groups | `screens.rs` |
//! | a scene that can be skipped | `intro.rs` |
//! | `all`, `all_each` and arms | `waves.rs` |
//! | `race`, `defer`, and a stun with `interruptible` | `enemies.rs`, `boss.rs` |
//! | a crowd, and fibers that end by returning | `bullets.rs` |
//! | branches, and slow motion | `ship.rs` |
//! | snapshots | `inspector.rs` |
//!
//! `game` knows nothing of macroquad. This file feeds it keys, and `view` draws it.

mod arguments;
mod game;
mod view;

use std::process::ExitCode;
use std::time::Duration;

use macroquad::prelude::{
    Conf, KeyCode, get_frame_time, get_time, is_key_down, is_key_pressed, next_frame,
};

use arguments::{Arguments, USAGE};
use game::{ARENA, Controls, FRAME, Game, Vec2, World};
use view::View;

fn main() -> ExitCode {
    match Arguments::parse(std::env::args_os().skip(1)).and_then(Arguments::check_screenshot) {
        Ok(arguments) if arguments.help => println!("{USAGE}"),
        Ok(arguments) => macroquad::Window::from_config(window(), run(arguments)),
        Err(error) => {
            eprintln!("arena: {error}\n\n{USAGE}");
            return ExitCode::from(2);
        }
    }
    ExitCode::SUCCESS
}

fn window() -> Conf {
    Conf {
        window_title: "Sinew arena".into(),
        window_width: 2 * ARENA.x as i32,
        window_height: 2 * ARENA.y as i32,
        ..Conf::default()
    }
}

async fn run(arguments: Arguments) {
    let (mut game, mut view) = (Game::new(arguments.seed), View::new());
    if arguments.autoplay {
        game.autoplay();
    }
    // A button is heard only by fibers that have started.
    game.tick(0.0);
    if arguments.inspect {
        game.world.buttons.inspect.fire(());
    }

    for frame in 1..=arguments.frames.unwrap_or(u64::MAX) {
        let started = get_time();
        game.tick(if arguments.frames.is_some() { FRAME } else { get_frame_time() });
        view.record_tick(Duration::from_secs_f64((get_time() - started).max(0.0)));

        let is_last = Some(frame) == arguments.frames;
        if arguments.screenshot.is_some() && !is_last && frame % 120 != 0 {
            continue;
        }
        view.draw(&game);
        if is_last && let Some(path) = &arguments.screenshot {
            view::save_screenshot(path);
        }
        next_frame().await;

        press_buttons(&game.world);
        if !arguments.autoplay {
            game.world.controls = read_controls();
        }
    }
    game.scheduler.shutdown(&mut game.world);
}

fn press_buttons(World { buttons, .. }: &World) {
    for (key, button) in [
        (KeyCode::Enter, &buttons.confirm),
        (KeyCode::Escape, &buttons.pause),
        (KeyCode::P, &buttons.pause),
        (KeyCode::Q, &buttons.quit),
        (KeyCode::Tab, &buttons.inspect),
    ] {
        if is_key_pressed(key) {
            button.fire(());
        }
    }
}

fn read_controls() -> Controls {
    use KeyCode::*;

    // A tap can be over within one frame.
    let held = |keys: &[KeyCode]| keys.iter().any(|&key| is_key_down(key) || is_key_pressed(key));
    let axis = |less, more| f32::from(held(more)) - f32::from(held(less));
    Controls {
        steer: Vec2::new(axis(&[Left, A], &[Right, D]), axis(&[Up, W], &[Down, S])),
        slow: held(&[LeftShift, RightShift]),
        pulse: held(&[Space]),
    }
}
