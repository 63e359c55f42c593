//! The same game, as a program.

fn main() {
    game_library::play();
}
