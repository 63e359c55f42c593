//! A boss fight in three phases, with stuns, slow motion and a clean death.
//!
//! Nothing in an attack knows about any of those: it is frozen, slowed and
//! unwound from outside.

use sinew::{Cx, Emitter, Group, GroupGuard, Reaction, Scheduler};

/// A hit of this much makes the boss start its attack over.
const HEAVY: u32 = 30;

fn boss(cx: &mut Cx<Arena>) {
    cx.world().say("phase 1");
    while cx.peek().health() > 60 {
        perform(cx, slam);
    }
    cx.world().say("phase 2");
    while cx.peek().health() > 40 {
        perform(cx, volley);
    }
    cx.world().say("phase 3");
    cx.spawn(drone);
    loop {
        perform(cx, beam);
    }
}

/// Carries an attack through, however often it has to start over.
fn perform(cx: &mut Cx<Arena>, attack: fn(&mut Cx<Arena>)) {
    let hit = cx.peek().hit.clone();
    while cx.interruptible(&hit, attack, stagger).is_none() {}
}

fn stagger(cx: &mut Cx<Arena>, damage: u32) -> Reaction {
    cx.wait_seconds(0.5);
    if damage >= HEAVY {
        cx.world().say("the boss starts over");
        Reaction::Abandon
    } else {
        cx.world().say("the boss carries on");
        Reaction::Resume
    }
}

fn slam(cx: &mut Cx<Arena>) {
    cx.world().say("the fist rises");
    let cx = &mut cx.defer(|arena| arena.fist_height = 0.0);
    cx.tween(1.0, |arena, t| arena.fist_height = 4.0 * t);
    cx.world().say("the fist lands");
    with_hazard(cx, "shockwave", |cx| cx.wait_seconds(0.5));
}

fn volley(cx: &mut Cx<Arena>) {
    cx.all_each(1..=3, |cx, number| {
        with_hazard(cx, "rocket", |cx| cx.wait_seconds(0.5 * f64::from(number)));
        cx.world().say(format!("rocket {number} explodes"));
    });
    cx.wait_seconds(0.5);
}

fn beam(cx: &mut Cx<Arena>) {
    cx.world().say("the beam sweeps");
    with_hazard(cx, "beam", |cx| cx.wait_seconds(2.0));
}

/// Spawned into the boss's group, so it ignores stuns and dies with the boss.
fn drone(cx: &mut Cx<Arena>) {
    with_hazard(cx, "drone", |cx| {
        loop {
            cx.wait_seconds(0.75);
            cx.world().say("the drone fires");
        }
    });
}

/// Keeps a hazard in the arena for as long as `body` runs, however it ends.
fn with_hazard(cx: &mut Cx<Arena>, name: &'static str, body: impl FnOnce(&mut Cx<Arena>)) {
    cx.world().hazards.push(name);
    body(&mut cx.defer(|arena| arena.remove_hazard(name)));
}

/// Stands in for the person at the controls.
fn player(cx: &mut Cx<Arena>) {
    cx.wait_seconds(0.5);
    cx.world().strike(10);
    cx.wait_seconds(2.0);
    cx.world().strike(30);
    cx.wait_seconds(2.75);
    slow_motion(cx, 1.0);
    cx.wait_seconds(0.5);
    cx.world().strike(20);
    cx.wait_seconds(1.75);
    cx.world().strike(40);
}

/// The caller is not among the enemies, so its own second stays a second.
fn slow_motion(cx: &mut Cx<Arena>, seconds: f64) {
    cx.world().set_enemy_speed(0.5);
    let cx = &mut cx.defer(|arena| arena.set_enemy_speed(1.0));
    cx.wait_seconds(seconds);
}

/// The world.
pub struct Arena {
    /// What is there to hurt the player.
    pub hazards: Vec<&'static str>,
    /// How far the slam is wound up.
    pub fist_height: f32,
    /// Fires with the damage when the boss is struck and lives.
    pub hit: Emitter<u32>,
    /// What has happened, and when.
    pub timeline: Vec<String>,
    boss: Option<Boss>,
    enemies: Group,
    time: f64,
}

struct Boss {
    health: u32,
    /// Dropped with the boss, which cancels all that it was doing.
    _fibers: GroupGuard,
}

impl Arena {
    /// Sets up the fight, and spawns both sides.
    pub fn new(scheduler: &Scheduler<Self>) -> Self {
        let enemies = scheduler.root().child("enemies");
        let fibers = enemies.child("boss").cancel_on_drop();
        scheduler.spawn_with(&fibers, boss);
        scheduler.spawn_with("player", player);
        Self {
            hazards: Vec::new(),
            fist_height: 0.0,
            hit: Emitter::new(),
            timeline: Vec::new(),
            boss: Some(Boss { health: 100, _fibers: fibers }),
            enemies,
            time: 0.0,
        }
    }

    /// Runs one frame.
    pub fn step(&mut self, scheduler: &mut Scheduler<Self>) {
        self.time = scheduler.time();
        scheduler.tick(self, 1.0 / 60.0);
    }

    /// Hurts the boss, if there still is one.
    pub fn strike(&mut self, damage: u32) {
        let Some(boss) = &mut self.boss else { return };
        if damage < boss.health {
            boss.health -= damage;
            self.hit.fire(damage);
            self.say(format!("hit for {damage}: the boss is stunned"));
        } else {
            self.boss = None;
            self.say(format!("hit for {damage}: the boss dies amid {:?}", self.hazards));
        }
    }

    fn health(&self) -> u32 {
        self.boss.as_ref().map_or(0, |boss| boss.health)
    }

    fn remove_hazard(&mut self, name: &str) {
        if let Some(position) = self.hazards.iter().position(|&hazard| hazard == name) {
            self.hazards.remove(position);
        }
    }

    fn set_enemy_speed(&mut self, scale: f64) {
        self.enemies.set_time_scale(scale);
        self.say(format!("enemies run at {scale}x"));
    }

    fn say(&mut self, event: impl std::fmt::Display) {
        self.timeline.push(format!("{:.2} s  {event}", self.time));
    }
}

fn main() {
    let mut scheduler = Scheduler::new();
    let mut arena = Arena::new(&scheduler);
    while !scheduler.is_empty() {
        arena.step(&mut scheduler);
    }
    println!("{}", arena.timeline.join("\n"));
    println!("left behind: {} fibers, {} hazards", scheduler.len(), arena.hazards.len());
}
