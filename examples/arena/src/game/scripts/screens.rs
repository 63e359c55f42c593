//! The screens, as a state machine. Leaving a screen ends every fiber that it began.

use sinew::{Control, Cx, Either, StateMachine};

use super::effects::{burst, shockwave};
use super::{bullets, intro, ship, waves};
use crate::game::geometry::around;
use crate::game::{ARENA, Bullet, Buttons, Hue, Vec2, World};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Screen {
    Title,
    Play,
    Pause,
    GameOver,
    Victory,
}

pub fn machine(buttons: &Buttons) -> StateMachine<World, Screen> {
    use Screen::*;

    let mut screens = StateMachine::new(Title);
    screens.state(Title).body(|cx, _| title(cx)).exit(|visit| bullets::clear(visit.world()));
    screens.state(Play).body(play).pause_when_covered().exit(|visit| bullets::clear(visit.world()));
    screens.state(Pause);
    screens.state(GameOver);
    screens.state(Victory).body(|cx, _| fireworks(cx));

    screens.from(Title).on(&buttons.confirm).go_to(Play);
    screens.from(Play).on(&buttons.pause).push(Pause);
    screens.from(Pause).on(&buttons.pause).pop();
    screens.from(Pause).on(&buttons.quit).reset_to(Title);
    for ending in [GameOver, Victory] {
        screens.from(ending).on(&buttons.confirm).go_to(Play);
        screens.from(ending).on(&buttons.quit).go_to(Title);
    }
    screens
}

fn title(cx: &mut Cx<World>) {
    cx.world().reset();
    loop {
        for angle in around(6, cx.time() as f32 * 0.5) {
            let start = Vec2::polar(angle, 250.0);
            bullets::guide(cx, Bullet::new(start, angle + 1.0, 150.0, Hue::Violet), bullets::left);
            bullets::guide(cx, Bullet::new(start, angle - 1.0, 150.0, Hue::Pink), bullets::right);
        }
        cx.wait_seconds(0.1);
    }
}

fn play(cx: &mut Cx<World>, screens: &Control<Screen>) {
    cx.world().reset();
    let skip = cx.peek().buttons.confirm.clone();
    cx.skippable(&skip, intro::launch);

    // Enemies and their bullets inherit this group, and slow motion scales it.
    let hostiles = cx.group().child("hostiles");
    cx.world().straight_bullets = Some(bullets::crowd(cx, &hostiles));
    let outcome = cx.race(
        |cx| cx.in_group(&hostiles, waves::campaign),
        |cx| ship::fly_until_destroyed(cx, &hostiles),
    );

    cx.cancel_now(&hostiles);
    bullets::clear(cx.world());
    shockwave(cx, cx.peek().ship.at, 2.0 * ARENA.length(), 1.5);
    screens.go_to(match outcome {
        Either::Left(_) => Screen::Victory,
        Either::Right(()) => Screen::GameOver,
    });
}

fn fireworks(cx: &mut Cx<World>) {
    for hue in [Hue::Cyan, Hue::Amber, Hue::Pink, Hue::Green].into_iter().cycle() {
        let at = cx.world().random.place(80.0);
        burst(cx, at, 150.0, hue);
        cx.wait_seconds(0.2);
    }
}
