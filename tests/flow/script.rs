//! Pieces that the tests build their scripts from.

use sinew::{Cx, Emitter, Fallible};

use crate::rig::{Rig, World, note};

pub type Script = fn(&mut Cx<World>);

/// Runs `script` until no fiber is left, and gives the log. It must return.
#[track_caller]
pub fn play(script: impl FnOnce(&mut Cx<World>) + 'static) -> String {
    let mut rig = Rig::new();
    let fiber = rig.spawn(script);
    rig.run_out();
    assert_eq!(fiber.take(), Some(Ok(())), "after logging {:?}", rig.log());
    rig.log()
}

/// Logs a value and the frame.
pub fn show(cx: &mut Cx<World>, value: impl std::fmt::Debug) {
    note(cx, format!("{value:?}"));
}

pub fn after<T>(cx: &mut Cx<World>, frames: u32, value: T) -> T {
    cx.wait_frames(frames);
    value
}

pub fn note_after(cx: &mut Cx<World>, frames: u32, text: &str) {
    cx.wait_frames(frames);
    note(cx, text);
}

pub fn note_after_seconds(cx: &mut Cx<World>, seconds: f64, text: &str) {
    cx.wait_seconds(seconds);
    note(cx, text);
}

pub fn panic_after(cx: &mut Cx<World>, frames: u32, text: &str) {
    cx.wait_frames(frames);
    panic!("{text}");
}

pub fn fail_after(cx: &mut Cx<World>, frames: u32, text: &str) -> Fallible<u32> {
    after(cx, frames, Err(text.into()))
}

pub fn forever(cx: &mut Cx<World>) {
    cx.wait_seconds(f64::INFINITY);
}

/// Runs `body`, and logs `~name` however it ends.
pub fn tidy<T>(cx: &mut Cx<World>, name: &str, body: impl FnOnce(&mut Cx<World>) -> T) -> T {
    body(&mut cx.defer(|world| world.say(format!("~{name}"))))
}

/// Waits until it is unwound, and then logs `~name`.
pub fn hold(cx: &mut Cx<World>, name: &str) {
    tidy(cx, name, forever);
}

/// Adds one to the count now and in every frame.
pub fn count_frames(cx: &mut Cx<World>) {
    cx.each_frame(|world, _| {
        world.count += 1;
        None
    })
}

/// An emitter that another fiber fires so many frames from now.
pub fn fires_in(cx: &Cx<World>, frames: u32) -> Emitter {
    fires(cx, [(frames, ())])
}

/// An emitter that fires each payload so many frames from now.
pub fn fires<T: Clone + 'static>(
    cx: &Cx<World>,
    plan: impl IntoIterator<Item = (u32, T)>,
) -> Emitter<T> {
    let emitter = Emitter::new();
    for (frames, payload) in plan {
        let emitter = emitter.clone();
        cx.spawn_with(cx.root(), move |cx| emitter.fire(after(cx, frames, payload)));
    }
    emitter
}

/// Takes the errors that reached the scheduler's handler, as text.
pub fn reported(rig: &Rig) -> Vec<String> {
    rig.failures().iter().map(|failure| failure.error().to_string()).collect()
}
