//! Enemy bullets: thousands at a time.
//!
//! Most fly straight, and are members of one crowd. The rest have a fiber and a script: each leg of
//! its flight fails once the bullet is spent, and `?` returns. To clear them all, cancel
//! their group and call [`clear`].

use sinew::{Crowd, Cx, Group, Options};

use crate::game::geometry::around;
use crate::game::pool::Id;
use crate::game::{Bullet, Hue, Ship, Vec2, World};

/// The bullet has hit the ship, met a shockwave or left the arena.
pub struct Spent;

type Flight = Result<(), Spent>;

fn straight(cx: &mut Cx<World>, me: Id) -> Flight {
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
        fire(cx, Bullet::new(at, angle, 125.0, Hue::Amber));
    }
    Ok(())
}

/// The crowd that [`fire`] adds to. It stops and slows with `group`.
pub fn crowd(cx: &Cx<World>, group: &Group) -> Crowd<Id> {
    cx.crowd_of(Options::from(group).name("bullets"), |world, &mut me, dt| {
        advance(world, me, dt).map(|Spent| remove(world, me))
    })
}

/// The bullet outlives whoever fired it, and flies on while they are stunned.
pub fn fire(cx: &mut Cx<World>, bullet: Bullet) {
    let world = cx.world();
    let me = add(world, bullet);
    world.straight_bullets.as_ref().expect("a game is being played").add(me);
}

/// Like [`fire`], for a bullet that follows a script. It is spawned, not branched.
pub fn guide(cx: &Cx<World>, bullet: Bullet, script: fn(&mut Cx<World>, Id) -> Flight) {
    cx.spawn_with("bullet", move |cx| {
        let me = add(cx.world(), bullet);
        let (Ok(()) | Err(Spent)) = script(cx, me);
        remove(cx.world(), me);
    });
}

/// For when their fibers have been cancelled.
pub fn clear(world: &mut World) {
    world.straight_bullets = None;
    world.tally.bullets_spent += std::mem::take(&mut world.bullets).iter().count() as u32;
}

fn add(world: &mut World, bullet: Bullet) -> Id {
    world.tally.bullets_fired += 1;
    world.bullets.add(bullet)
}

fn remove(world: &mut World, me: Id) {
    world.tally.bullets_spent += 1;
    world.bullets.remove(me);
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
        steer(&mut world.bullets[me].velocity, dt);
        advance(world, me, dt)
    });
    spent.map_or(Ok(()), Err)
}

fn advance(world: &mut World, me: Id, dt: f32) -> Option<Spent> {
    let bullet = &mut world.bullets[me];
    bullet.at += bullet.velocity * dt;
    let at = bullet.at;
    if at.distance(world.ship.at) < Bullet::RADIUS + Ship::RADIUS {
        world.ship.hit.fire(());
        return Some(Spent);
    }
    let is_swept = world.shockwaves.iter().any(|wave| at.distance(wave.at) < wave.radius);
    (at.is_outside() || is_swept).then_some(Spent)
}
