//! Sinew in a headless Bevy app.

fn main() {}
