//! A save in version 1 of the format, with every kind of record and of place. Every release
//! must load it. Never write the file again, nor change what these scripts have finished. Their
//! conditions and forks had no names when it was written.

use std::ops::ControlFlow::{Break, Continue};

use sinew::save::Script;

use crate::game::{Game, World, say};
use crate::values::awkward;

fn tour(s: &mut Script<World>, (name, wait): (String, u8)) {
    let value = s.act("value", |_| awkward());
    s.race("race", |s| (say(s, "lost"), s.wait_seconds(9.0)), |s| s.all("all", |_| (), |_| ()));
    s.section("outer", |s| {
        s.repeat("laps", 0, |s, lap: u8| {
            if lap == 0 {
                s.next_frame();
                return Continue(1);
            }
            let _ = s.timeout("limit", 60.0, |s| wait_as(s, wait));
            Break(())
        })
    });
    assert_eq!(format!("{value:?}"), format!("{:?}", awkward()));
    say(s, &name);
}

fn wait_as(s: &mut Script<World>, wait: u8) {
    match wait {
        0 => s.wait_frames(5),
        1 => s.wait_seconds(1.0),
        2 => s.wait_realtime(0.8),
        3 => s.tween(0.4, |world, t| world.say(t)),
        4 => s.wait_until("ninth", |world| world.frame == 9),
        5 => s.step("step", |cx| cx.wait_frames(2)),
        6 | 7 => {
            let payload = s.wait_for_event("event", |world| &world.events[usize::from(wait - 6)]);
            say(s, &payload.to_string());
        }
        8 => {
            let id = s.start_script("tour", ("child", 0));
            s.wait_for_script(id);
        }
        9 => s.skippable(
            |world| &world.skip,
            |s| (s.wait_until("sixth", |it| it.frame == 6), s.wait_seconds(30.0)).1,
        ),
        _ => s.with_cleanup("tidy", |world| world.say("tidied"), |s| s.wait_seconds(30.0)),
    }
}

/// The file was saved after frame 3. It has a tour for each wait; one in `Fixed`, one in a fast
/// group, one that is paused and one that has not started; and a skip under way, and an event
/// and a cancel that came after the last tick.
#[test]
fn it_loads_and_plays_on() {
    let mut game = Game::new();
    game.scheduler.register_script("tour", tour);
    game.world.frame = 3;
    game.world.toggle_pause(1);
    let report = game.load(&serde_json::from_str(include_str!("version_1.json")).unwrap());
    assert_eq!(report, Ok(Default::default()));
    game.world.events[1].fire(71);
    game.world.toggle_pause(1);
    let expected = "tidied@4 0.525@4 70@4 lost@4 71@4 wait6@4 wait7@4 0.775@5 1@6 wait5@6 \
        wait3@6 wait9@6 wait0@7 fast@7 child@8 wait8@8 wait4@9 paused@9 unstarted@10 wait2@10 \
        fixed@11 wait1@12";
    assert_eq!(game.play(20), expected);
}

/// Written by the release, after frame 5 of this script:
///
/// ```text
/// for _ in 0..3 {
///     let fee = s.act("fee", |world| world.frame);
///     s.wait_until(|world| world.frame % 3 == 0);
///     s.act("pay", |world| world.say(fee));
///     s.next_frame();
/// }
/// ```
const ONE_NAME_MANY_TIMES: &str = r#"{"version":1,"data":"AQBlzR0AAAAAAGXNHQAAAAAAAQAFcXVlc3QBAAABAAAAAAEAAANmZWUCAwEAAQAEBAABAAEAAANwYXkBAAABAAQAAQEAAQAAA2ZlZQIDBAABAAQEAAABAQEBAwAAAIqD9lc="}"#;

#[test]
fn a_loop_that_had_one_name_for_each_lap_goes_on_with_keys() {
    fn ported(s: &mut Script<World>) {
        for n in 0..3 {
            s.renamed("fee", format!("fee {n}"));
            s.renamed("pay", format!("pay {n}"));
            let fee = s.act(format!("fee {n}"), |world| world.frame);
            s.wait_until(format!("due {n}"), |world| world.frame % 3 == 0);
            s.act(format!("pay {n}"), |world| world.say(fee));
            s.next_frame();
        }
    }
    let save = serde_json::from_str(ONE_NAME_MANY_TIMES).unwrap();
    let mut game = Game::knowing(ported);
    game.world.frame = 5;
    assert_eq!(game.load(&save), Ok(Default::default()));
    assert_eq!(game.play(9), "4@6 7@9");

    let with_one_condition_less = Game::knowing(|s| s.wait_until("due", |_| false)).load(&save);
    assert!(with_one_condition_less.unwrap_err().contains("such a save counts them"));
}
