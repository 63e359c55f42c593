//! It logs to the file `log` in the folder `STAGE`, and takes its cues from files there.

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use sinew::save::Script;
use sinew::{Emitter, Scheduler};

struct Game {
    stage: PathBuf,
    knocked: Emitter<u32>,
}

impl Game {
    fn log(&self, line: impl std::fmt::Display) {
        let file = std::fs::File::options().create(true).append(true).open(self.stage.join("log"));
        file.unwrap().write_all(format!("{line}\n").as_bytes()).unwrap();
    }
}

fn say(s: &mut Script<Game>, name: &str, line: &str) {
    s.act(name, |game| game.log(line));
}

fn cue(s: &mut Script<Game>, name: &str) {
    s.wait_until(name, |game| game.stage.join(name).exists());
}

fn cutscene(s: &mut Script<Game>, (): ()) {
    let knocks = s.inbox("knocks", |game| &game.knocked);
    s.act("knock", |game| game.knocked.fire(7));
    // BEHIND
    say(s, "first", "first line");
    s.with_cleanup("curtain", |game| game.log("curtain"), |s| {
        cue(s, "one");
        say(s, "second", "second line, as built");
        s.race("wait", |s| cue(s, "two"), |s| s.wait_seconds(9000.0));
        say(s, "third", "third line, as built");
        cue(s, "three");
    });
    let knock = s.receive("door", &knocks);
    // Patched code must wake fibers, and get stacks, as the rest does.
    let heard = s.all(
        "echo",
        |s| s.wait_for_event("hear", |game| &game.knocked),
        |s| s.act("fire", |game| game.knocked.fire(knock + 1)),
    );
    say(s, "last", &format!("last line, as built, heard {}", heard.0));
}

/// It is registered by a pointer.
fn clock(s: &mut Script<Game>, (): ()) {
    s.forever("ticks", |s| {
        s.act("show", |game| std::fs::write(game.stage.join("clock"), "version 0").unwrap());
        s.wait_frames(5);
    });
}

fn main() {
    dioxus_devtools::connect_subsecond();
    let stage = PathBuf::from(std::env::var("STAGE").unwrap());
    let mut game = Game { stage: stage.clone(), knocked: Emitter::new() };
    let mut scheduler = Scheduler::new();
    let reporter = Game { stage, knocked: Emitter::new() };
    scheduler.on_error(move |failure| reporter.log(failure.error()));

    scheduler.register_script("cutscene", cutscene);
    scheduler.register_script("clock", clock as fn(&mut Script<Game>, ()));
    scheduler.start_script("clock", ()).unwrap();
    let id = scheduler.start_script("cutscene", ()).unwrap();
    let audience = scheduler.spawn(move |cx| {
        let ending = cx.wait_for(cx.script(id).unwrap());
        cx.world().log(format!("the audience saw {ending:?}"));
    });
    while !audience.is_finished() {
        scheduler.tick(&mut game, 0.01);
        std::thread::sleep(Duration::from_millis(10));
    }
}
