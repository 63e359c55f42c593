//! A game's screens as a stack of states, played from a script of key presses.
//!
//! `cargo run --example menus`

use sinew::{Control, Cx, Emitter, Scheduler, State, StateMachine, Visit};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Screen {
    /// Lies under the others, and listens for the console's key.
    Shell,
    Boot,
    Loading,
    Title,
    Play,
    Pause,
    GameOver,
    Console,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Key {
    Enter,
    Escape,
    Tilde,
    Q,
}

/// What the player presses, and in which frame.
const SCRIPT: [(u64, Key); 7] = [
    (20, Key::Enter),
    (35, Key::Escape),
    (40, Key::Tilde),
    (45, Key::Tilde),
    (55, Key::Escape),
    (80, Key::Enter),
    (85, Key::Q),
];

#[derive(Default)]
struct Game {
    frame: u64,
    key: Option<Key>,
    lives: u32,
    timeline: Vec<String>,
}

impl Game {
    fn show(&mut self, text: impl std::fmt::Display) {
        self.timeline.push(format!("{:>3} {text}", self.frame));
    }

    fn pressed(key: Key) -> impl Fn(&Self) -> bool {
        move |game| game.key == Some(key)
    }
}

/// A state that knows nothing of the others, so any machine can use it.
struct Dialog(&'static str);

impl State<Game, Screen> for Dialog {
    fn enter(&mut self, visit: &mut Visit<Game, Screen>) {
        visit.world().show(format!("{} opens", self.0));
    }

    fn exit(&mut self, visit: &mut Visit<Game, Screen>) {
        visit.world().show(format!("{} closes", self.0));
    }
}

fn shell_keys(visit: &mut Visit<Game, Screen>) {
    match visit.peek().key {
        Some(Key::Tilde) if visit.current() == Some(Screen::Console) => {
            visit.stop_state(Screen::Console);
        }
        Some(Key::Tilde) => visit.push(Screen::Console),
        Some(Key::Q) => visit.force_stop(),
        _ => {}
    }
}

fn load(cx: &mut Cx<Game>, _: &Control<Screen>) {
    for asset in ["maps", "sounds"] {
        cx.wait_seconds(0.5);
        cx.world().show(format!("loaded {asset}"));
    }
}

fn play(cx: &mut Cx<Game>, screens: &Control<Screen>) {
    cx.world().lives = 3;
    while cx.peek().lives > 0 {
        cx.wait_seconds(1.0);
        let game = cx.world();
        game.lives -= 1;
        game.show(format!("hit: {} lives left", game.lives));
    }
    screens.go_to(Screen::GameOver);
}

fn screens(escape: &Emitter) -> StateMachine<Game, Screen> {
    use Screen::*;

    let mut screens = StateMachine::<Game, _>::new(Shell);
    screens
        .state(Shell)
        .enter(|visit| visit.push(Boot))
        .background_update(shell_keys)
        .exit(|visit| visit.world().show("quit"));
    screens.state(Boot).enter(|visit| visit.world().show("boot")).update(|visit| visit.stop());
    screens.state(Loading).body(load);
    screens.add(Title, Dialog("title"));
    screens.state(Play).body(play).pause_when_covered();
    screens.add(Pause, Dialog("pause dialog"));
    screens.add(GameOver, Dialog("game over"));
    screens.add(Console, Dialog("console"));

    screens.from(Boot).on_stop().go_to(Loading);
    screens.from(Loading).on_stop().go_to(Title);
    screens.from(Title).when(Game::pressed(Key::Enter)).go_to(Play);
    screens.from(Play).on(escape).push(Pause);
    screens.from(Pause).on(escape).pop();
    screens.from(GameOver).when(Game::pressed(Key::Enter)).go_to(Title);
    screens
}

/// Plays the script at ten frames a second, and returns what was shown.
pub fn timeline() -> Vec<String> {
    let (mut game, escape) = (Game::default(), Emitter::new());
    let mut screens = screens(&escape);
    let mut scheduler = Scheduler::new();
    scheduler.spawn_with("screens", move |cx| screens.run(cx));

    while !scheduler.is_empty() {
        game.frame += 1;
        game.key = SCRIPT.iter().find(|(frame, _)| *frame == game.frame).map(|&(_, key)| key);
        if game.key == Some(Key::Escape) {
            escape.fire(());
        }
        scheduler.tick(&mut game, 0.1);
    }
    game.timeline
}

fn main() {
    println!("{}", timeline().join("\n"));
}
