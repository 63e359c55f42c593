//! A platformer's player as a state machine, played from a script of button presses.
//!
//! `cargo run --example platformer`

use std::ops::Range;

use sinew::{Control, Cx, Emitter, Group, Scheduler, StateMachine, Visit};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Move {
    Run,
    Air,
    Dash,
    Climb,
    Dead,
    /// A cutscene has the controls.
    Puppet,
}

const SPEED: f32 = 6.0;
const JUMP_SPEED: f32 = 12.0;
const GRAVITY: f32 = 40.0;
/// How long a jump still works after the ground has gone.
const COYOTE_TIME: f32 = 0.1;
/// How long a press is remembered before the ground comes.
const JUMP_BUFFER: f32 = 0.1;

fn moves(killed: &Emitter<&'static str>, gameplay: &Group) -> StateMachine<Game, Move> {
    use Move::*;

    let (mut moves, gameplay) = (StateMachine::<Game, _>::new(Run), gameplay.clone());
    moves.state(Run).update(run);
    moves.state(Air).update(fall).spawn(|cx, _| coyote_time(cx));
    moves.state(Dash).body(move |cx, _| dash(cx, &gameplay));
    moves.state(Climb).enter(|visit| visit.world().show("grabs the wall")).update(climb);
    moves.state(Dead).body(respawn);
    moves.state(Puppet);

    for free in [Run, Air] {
        moves.from(free).when(|game| game.holds(Button::Dash) && game.can_dash).go_to(Dash);
        moves.from(free).when(|game| game.holds(Button::Grab) && game.is_at_wall()).go_to(Climb);
    }
    moves.from(Dash).on_stop().go_to(Air);
    moves.from(Climb).when(|game| !game.holds(Button::Grab) || !game.is_at_wall()).go_to(Air);
    (moves.from_any().on_event(killed))
        .with_payload(|game, cause| game.show(format!("is killed by {cause}")))
        .go_to(Dead);
    moves
}

fn run(visit: &mut Visit<Game, Move>) {
    let dt = visit.cx().delta();
    let game = visit.world();
    game.walk(dt);
    if game.wants_to_jump {
        game.jump("jumps");
        visit.go_to(Move::Air);
    } else if !game.is_on_ground() {
        visit.switch_to(Move::Air);
        visit.world().was_just_on_ground = true;
        visit.world().show("runs off the edge");
    }
}

fn coyote_time(cx: &mut Cx<Game>) {
    let cx = &mut cx.defer(|game| game.was_just_on_ground = false);
    cx.wait_seconds(COYOTE_TIME);
}

fn fall(visit: &mut Visit<Game, Move>) {
    let dt = visit.cx().delta();
    let game = visit.world();
    if game.wants_to_jump && game.was_just_on_ground {
        game.jump("jumps from thin air");
    }
    game.walk(dt);
    if game.fall_and_land(dt) {
        visit.go_to(Move::Run);
    }
}

fn dash(cx: &mut Cx<Game>, gameplay: &Group) {
    cx.world().can_dash = false;
    cx.world().show("freezes");
    gameplay.set_time_scale(0.0);
    cx.defer(|_| gameplay.set_time_scale(1.0)).wait_realtime(0.05);

    // The cooldown is outside the visit, so it goes on after the dash.
    cx.spawn_after_with(gameplay, 0.5, |game| {
        game.can_dash = true;
        game.show("can dash again");
    });
    cx.world().show("dashes");
    cx.world().rise = 0.0;
    cx.each_frame_for(0.15, |game, dt| {
        game.slide(4.0 * SPEED * dt);
        None::<()>
    });
}

fn climb(visit: &mut Visit<Game, Move>) {
    let dt = visit.cx().delta();
    visit.world().rise = 0.0;
    visit.world().y += SPEED * dt;
}

fn respawn(cx: &mut Cx<Game>, moves: &Control<Move>) {
    cx.wait_seconds(0.5);
    let game = cx.world();
    (game.x, game.y, game.rise) = (CHECKPOINT, WALL_HEIGHT, 0.0);
    game.show("respawns");
    moves.go_to(Move::Run);
}

fn buffer_jumps(cx: &mut Cx<Game>) {
    loop {
        cx.wait_until(|game| game.holds(Button::Jump));
        cx.world().wants_to_jump = true;
        cx.each_frame_for(JUMP_BUFFER, |game, _| (!game.wants_to_jump).then_some(()));
        cx.world().wants_to_jump = false;
        cx.wait_while(|game| game.holds(Button::Jump));
    }
}

fn spikes(cx: &mut Cx<Game>, killed: &Emitter<&'static str>) {
    cx.wait_until(|game| SPIKES.contains(&game.x) && game.is_on_ground());
    killed.fire("spikes");
}

fn ending(cx: &mut Cx<Game>, player: &Control<Move>) {
    cx.wait_until(|game| game.x > SUMMIT);
    player.switch_to(cx, Move::Puppet);
    let lock = player.lock();
    cx.world().show("is led to the flag");
    cx.tween(1.0, |game, t| game.x = SUMMIT + 2.0 * t);
    drop(lock);
    player.switch_to(cx, Move::Run);
    cx.world().show("has the controls again");
}

const PIT: Range<f32> = 3.0..6.0;
const WALL: f32 = 18.0;
const WALL_HEIGHT: f32 = 3.0;
const SPIKES: Range<f32> = 21.0..22.0;
const CHECKPOINT: f32 = 23.0;
const SUMMIT: f32 = 25.0;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Button {
    Right,
    Jump,
    Dash,
    Grab,
}

/// Which buttons are held in which frames.
pub(crate) type Input = [(Button, Range<u64>)];

pub(crate) const INPUT: &Input = &[
    (Button::Right, 1..400),
    (Button::Jump, 34..36),
    (Button::Jump, 66..68),
    (Button::Dash, 90..115),
    (Button::Grab, 140..200),
    (Button::Dash, 290..300),
];

#[derive(Default)]
struct Game {
    frame: u64,
    held: Vec<Button>,
    x: f32,
    y: f32,
    rise: f32,
    can_dash: bool,
    wants_to_jump: bool,
    was_just_on_ground: bool,
    timeline: Vec<String>,
}

impl Game {
    fn holds(&self, button: Button) -> bool {
        self.held.contains(&button)
    }

    fn ground(&self) -> f32 {
        match self.x {
            x if PIT.contains(&x) => f32::NEG_INFINITY,
            x if x > WALL => WALL_HEIGHT,
            _ => 0.0,
        }
    }

    fn is_on_ground(&self) -> bool {
        self.y == self.ground()
    }

    fn is_at_wall(&self) -> bool {
        self.x == WALL && self.y < WALL_HEIGHT
    }

    fn walk(&mut self, dt: f32) {
        self.slide(if self.holds(Button::Right) { SPEED * dt } else { 0.0 });
    }

    fn slide(&mut self, distance: f32) {
        let limit = if self.y < WALL_HEIGHT { WALL } else { f32::INFINITY };
        self.x = limit.min(self.x + distance);
    }

    fn jump(&mut self, text: &str) {
        (self.rise, self.wants_to_jump, self.was_just_on_ground) = (JUMP_SPEED, false, false);
        self.show(text);
    }

    /// Says whether the player has landed.
    fn fall_and_land(&mut self, dt: f32) -> bool {
        let was_above = self.y >= self.ground();
        self.rise -= GRAVITY * dt;
        self.y += self.rise * dt;
        let has_landed = was_above && self.y <= self.ground();
        if has_landed {
            (self.y, self.rise) = (self.ground(), 0.0);
            self.show("lands");
        }
        has_landed
    }

    fn show(&mut self, text: impl std::fmt::Display) {
        self.timeline.push(format!("{:>3} {text}", self.frame));
    }
}

/// Plays six seconds, and returns what the player did in which frame.
pub(crate) fn timeline(input: &Input) -> Vec<String> {
    let (mut game, mut scheduler) = (Game { can_dash: true, ..Game::default() }, Scheduler::new());
    let (gameplay, killed) = (scheduler.root().child("gameplay"), Emitter::new());
    let mut moves = moves(&killed, &gameplay);
    let player = moves.control();
    scheduler.spawn_with(&gameplay, buffer_jumps);
    scheduler.spawn_with(&gameplay, move |cx| moves.run(cx));
    scheduler.spawn_with(&gameplay, move |cx| spikes(cx, &killed));
    scheduler.spawn(move |cx| ending(cx, &player));

    for frame in 1..=360 {
        game.frame = frame;
        game.held = input.iter().filter(|it| it.1.contains(&frame)).map(|it| it.0).collect();
        scheduler.tick(&mut game, 1.0 / 60.0);
    }
    game.timeline
}

fn main() {
    println!("{}", timeline(INPUT).join("\n"));
}
