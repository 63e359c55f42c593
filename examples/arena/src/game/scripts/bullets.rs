//! Enemy bullets: a fiber each, thousands at a time.
//!
//! Nothing cancels a bullet in play, since unwinding costs microseconds. Each leg
//! of its flight fails once it is spent, and `?` returns from the script.

use sinew::Cx;

use crate::game::geometry::around;
use crate::game::pool::Id;
use crate::game::{Bullet, Hue, Ship, Vec2, World};

/// The bullet has hit the ship, met a shockwave or left the arena.
pub struct Spent;

type Flight = Result<(), Spent>;

pub fn straight(cx: &mut Cx<World>, me: Id) -> Flight {
    fly(cx, me, f32::INFINITY, |_, _| ())
}

pub fn left(cx: &mut Cx<World>, me: Id) -> Flight {
    curve(cx, me, -0.5, 2.0)?;
    straight(cx, me)
}

pub fn right(cx: &mut Cx<World>, me: Id) -> Flight {
    curve(cx, me, 0.5, 2.0)?;
    straight(cx, me)
}

pub fn seeker(cx: &mut Cx<World>, me: Id) -> Flight {
    brake(cx, me, 1.2)?;
    let (at, ship) = (cx.peek().bullets[me].at, cx.peek().ship.at);
    cx.world().bullets[me] = Bullet::new(at, at.angle_to(ship), 330.0, Hue::Red);
    straight(cx, me)
}

pub fn shell(cx: &mut Cx<World>, me: Id) -> Flight {
    brake(cx, me, 1.0)?;
    let at = cx.peek().bullets[me].at;
    for angle in around(30, cx.world().random.angle()) {
        fire(cx, Bullet::new(at, angle, 125.0, Hue::Amber), straight);
    }
    Ok(())
}

/// The bullet is spawned, not branched, so it outlives whoever fired it, and
/// flies on while they are stunned.
pub fn fire(cx: &Cx<World>, bullet: Bullet, script: fn(&mut Cx<World>, Id) -> Flight) {
    cx.spawn_with("bullet", move |cx| {
        let me = cx.world().bullets.add(bullet);
        let cx = &mut cx.defer(|world| world.bullets.remove(me));
        cx.world().tally.bullets_fired += 1;
        let (Ok(()) | Err(Spent)) = script(cx, me);
        cx.world().tally.bullets_spent += 1;
    });
}

fn curve(cx: &mut Cx<World>, me: Id, rate: f32, seconds: f32) -> Flight {
    fly(cx, me, seconds, move |v, dt| *v = Vec2::polar(v.angle() + rate * dt, v.length()))
}

fn brake(cx: &mut Cx<World>, me: Id, seconds: f32) -> Flight {
    fly(cx, me, seconds, |v, dt| *v = *v * (-2.2 * dt).exp())
}

/// One leg of a flight. Its steps run without switching to the fiber's stack.
fn fly(cx: &mut Cx<World>, me: Id, seconds: f32, steer: impl Fn(&mut Vec2, f32)) -> Flight {
    let spent = cx.each_frame_for(seconds, move |world, dt| {
        let bullet = &mut world.bullets[me];
        steer(&mut bullet.velocity, dt);
        bullet.at += bullet.velocity * dt;
        collides(world, me).then_some(Spent)
    });
    spent.map_or(Ok(()), Err)
}

fn collides(world: &World, me: Id) -> bool {
    let at = world.bullets[me].at;
    if at.distance(world.ship.at) < Bullet::RADIUS + Ship::RADIUS {
        world.ship.hit.fire(());
        return true;
    }
    at.is_outside() || world.shockwaves.iter().any(|wave| at.distance(wave.at) < wave.radius)
}
