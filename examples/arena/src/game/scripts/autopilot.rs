//! A player for `--autoplay` and the tests. It uses only the controls that a person has.

use sinew::Cx;

use crate::game::geometry::around;
use crate::game::{Controls, Kind, Ship, Vec2, World};

/// How many seconds ahead it looks.
const HORIZON: f32 = 0.3;

/// Something to keep clear of, as seen from the ship.
struct Threat {
    offset: Vec2,
    velocity: Vec2,
    clearance: f32,
}

/// Starts a game from the title screen, and flies.
pub fn play(cx: &mut Cx<World>) {
    cx.wait_seconds(2.0);
    cx.peek().buttons.confirm.fire(());
    loop {
        cx.world().controls = decide(cx.peek());
        cx.next_frame();
    }
}

/// Tries standing still and eight directions, and takes the safest that leads to the goal.
fn decide(world: &World) -> Controls {
    let (threats, goal) = (threats(world), goal(world));
    let rate = |steer: Vec2| {
        let velocity = steer * Ship::SPEED;
        let danger: f32 = threats.iter().map(|threat| danger(threat, velocity)).sum();
        let end = world.ship.at + velocity * 0.1;
        let cost = danger + 0.002 * end.distance(goal) + 0.02 * end.distance(end.confined(50.0));
        (cost, danger, steer)
    };
    let moves = around(8, 0.0).map(|angle| rate(Vec2::polar(angle, 1.0)));
    let (_, danger, steer) =
        moves.fold(rate(Vec2::ZERO), |best, next| if next.0 < best.0 { next } else { best });
    let can_stun_boss = (world.enemies.iter())
        .any(|enemy| enemy.kind == Kind::BOSS && enemy.is_within(Ship::PULSE_REACH, world.ship.at));
    Controls { steer, slow: danger > 0.1, pulse: danger > 0.3 || can_stun_boss }
}

fn threats(world: &World) -> Vec<Threat> {
    let bullets = world.bullets.iter().map(|bullet| (bullet.at, bullet.velocity, 24.0));
    let enemies =
        world.enemies.iter().map(|enemy| (enemy.at, Vec2::ZERO, enemy.kind.radius + 70.0));
    (bullets.chain(enemies))
        .map(|(at, velocity, clearance)| Threat { offset: at - world.ship.at, velocity, clearance })
        .filter(|threat| threat.offset.length() < threat.clearance + 130.0)
        .collect()
}

/// 0 if the threat stays clear, and up to 1 for a hit that is about to happen.
fn danger(threat: &Threat, velocity: Vec2) -> f32 {
    let closing = threat.velocity - velocity;
    let when = (-threat.offset.dot(closing) / (closing.dot(closing) + 1.0)).clamp(0.02, HORIZON);
    let gap = (threat.offset + closing * when).length();
    (1.0 - gap / threat.clearance).max(0.0).powi(2) * (1.0 - 0.7 * when / HORIZON)
}

/// The nearest gem, or else a good range from the nearest enemy.
fn goal(world: &World) -> Vec2 {
    let ship = world.ship.at;
    let gem = world.gems.iter().min_by(|a, b| a.distance(ship).total_cmp(&b.distance(ship)));
    let post = world.nearest_enemy().map(|foe| foe.at + Vec2::polar(foe.at.angle_to(ship), 260.0));
    gem.copied().or(post).unwrap_or(Vec2::new(0.0, 120.0))
}
