//! The same in a Bevy app, for a script on an entity. `.ci/reload` puts this in place of `main.rs`.

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use bevy_app::hotpatch::HotPatchPlugin;
use bevy_app::{ScheduleRunnerPlugin, prelude::*};
use bevy_ecs::{HotPatched, prelude::*};
use bevy_time::TimePlugin;
use sinew::bevy_0_20::{SinewApp, SinewPlugin, SpawnEntityFiber};
use sinew::save::Script;

fn file(name: &str) -> PathBuf {
    PathBuf::from(std::env::var("STAGE").unwrap()).join(name)
}

fn log(line: &str) {
    let file = std::fs::File::options().create(true).append(true).open(file("log"));
    file.unwrap().write_all(format!("{line}\n").as_bytes()).unwrap();
}

fn cutscene(s: &mut Script<World>, (me, ()): (Entity, ())) {
    s.act("first", |_| log("first line"));
    s.with_cleanup(
        "curtain",
        |_| log("curtain"),
        |s| {
            s.wait_until("one", |_| file("one").exists());
            s.act("second", |world| {
                log(&format!("second line, as built, by {}", world.get::<Name>(me).unwrap()));
                world.despawn(me);
            });
            s.next_frame();
            s.act("third", |_| log("it has outlived its entity"));
        },
    );
}

fn main() -> AppExit {
    let runner = ScheduleRunnerPlugin::run_loop(Duration::from_millis(10));
    let mut app = App::new();
    app.add_plugins((runner, TimePlugin, HotPatchPlugin, SinewPlugin))
        .add_script("cutscene", cutscene)
        .add_systems(Update, (|| log("HotPatched")).run_if(on_message::<HotPatched>));
    app.world_mut().spawn(Name::new("the hero")).start_script("cutscene", ());
    app.run()
}
