//! A save in version 2 of the format, with every kind of record. Every release must load it. Never
//! write the file again, nor change what these scripts have finished.

use sinew::Reaction;
use sinew::save::{Save, Script};

use crate::game::{Game, Quest, World, say};

fn tour(s: &mut Script<World>, stop: u8) {
    let fee = s.act("fee", |_| 50);
    s.catch_up("map", |world| world.say("map"));
    let _ = s.timeout("lost", 0.0, |s| s.section("cut short", |s| s.wait_frames(9)));
    visit(s, stop);
    // A patch has moved this from before the visit.
    s.act("moved", |world| world.say("moved"));
    say(s, &format!("stop{stop}:{fee}"));
}

fn visit(s: &mut Script<World>, stop: u8) {
    match stop {
        0 => (0..8).for_each(|_| s.next_frame()),
        1 => {
            let pauses: [Quest; 2] = [|s| s.wait_seconds(1.0), |s| s.wait_realtime(0.8)];
            s.all_each("pauses", pauses, |s, pause| pause(s));
        }
        2 => s.tween(0.4, |world, t| world.say(t)),
        3 => {
            let step = |s: &mut Script<World>| s.step("step", |cx| cx.wait_frames(2));
            s.all("both", step, |s| s.wait_until("ninth", |world| world.frame == 9));
        }
        4 => s.each_frame("each", |world, _| (world.frame == 10).then_some(())),
        5 => s.wait_for("wait", sinew::wait::until(|world: &World| world.frame == 11)),
        6 => {
            let payload = s.wait_for_event("event", |world| &world.events[0]);
            say(s, &payload.to_string());
        }
        7 => {
            let inbox = s.inbox("inbox", |world| &world.events[0]);
            let sum: u32 = (0..3).map(|n| s.receive(format!("receive {n}"), &inbox)).sum();
            say(s, &sum.to_string());
        }
        8 => {
            let child = s.start_script("tour", 0);
            s.cancel_script(child);
            let child = s.start_script("tour", 4);
            s.wait_for_script(child);
        }
        9 => {
            let handler = |s: &mut Script<World>, payload: u32| {
                s.wait_frames(3);
                say(s, &format!("handled{payload}"));
                Reaction::Resume
            };
            s.interruptible("hit", |world| &world.events[1], |s| s.wait_frames(4), handler);
        }
        10 => {
            let _ = s.timeout("limit", 0.9, |s| {
                let choose = |world: &World| world.frame > 7;
                s.select("brain", choose, |s, is_late| {
                    s.wait_frames(3);
                    say(s, &format!("late:{is_late}"));
                });
            });
        }
        _ => s.skip_while("held", |_| true, |s| s.wait_frames(55)),
    }
}

/// The file was saved after frame 4. It has a tour for each stop; the one at stop 1 carries time
/// in `Fixed`, in a fast group. An interrupt is being handled, and events have come since the last
/// tick.
#[test]
fn it_loads_and_plays_on() {
    let save: Save = serde_json::from_str(include_str!("version_2.json")).unwrap();
    let mut game = Game::new();
    game.scheduler.register_script("tour", tour);
    game.world.frame = 4;
    assert_eq!(game.load(&save), Ok(Default::default()));
    game.world.events[0].fire(100);
    let expected = "late:false@5 0.75@5 7@5 stop6:50@5 127@5 stop7:50@5 handled1@6 1@6 \
        stop2:50@6 stop11:50@7 stop1:50@9 handled2@9 stop3:50@9 stop0:50@10 stop4:50@10 \
        stop4:50@10 stop8:50@10 late:true@11 stop5:50@11 stop10:50@11 stop9:50@13";
    assert_eq!(game.play(20), expected);
}
