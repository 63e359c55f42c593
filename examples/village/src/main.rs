//! A small Bevy game in which everything that takes time is a fiber or a script.
//!
//! `cargo run` plays it, and keeps its save in `village.json`. `cargo run -- FILE` uses that file.
//!
//! | Read | For |
//! |---|---|
//! | `screens` | a loading screen, a menu and a pause |
//! | `quest`, `dialogue` | a quest with a cutscene, and typewriter text |
//! | `brains` | villagers, and the goose that they fear |
//! | `saves` | saving and loading, with scripts in the middle of their work |
//! | `village`, `view` | ordinary Bevy code |

mod brains;
mod dialogue;
mod quest;
mod saves;
mod screens;
mod storage;
mod view;
mod village;

use bevy::prelude::*;
use sinew::Group;
use sinew::bevy_0_20::{SinewApp, SinewPlugin};

#[derive(States, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
enum Screen {
    #[default]
    Loading,
    Menu,
    Village,
}

#[derive(SubStates, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[source(Screen = Screen::Village)]
enum Play {
    #[default]
    Running,
    Paused,
}

/// The group of all that a pause stops, and that ends when the player leaves the village.
#[derive(Resource)]
struct Gameplay(Group);

fn main() -> AppExit {
    let window = Window {
        title: "Village".into(),
        resolution: (960, 540).into(),
        resizable: false,
        ..default()
    };
    let mut app = App::new();
    app.add_plugins(DefaultPlugins.set(WindowPlugin { primary_window: Some(window), ..default() }))
        .add_plugins(SinewPlugin)
        .init_state::<Screen>()
        .add_sub_state::<Play>();

    let gameplay = app.root_group().child("gameplay");
    app.pause_fibers_when(&gameplay, in_state(Play::Paused))
        .cancel_fibers_on_exit(&gameplay, Screen::Village)
        .insert_resource(Gameplay(gameplay))
        .add_plugins((screens::plugin, village::plugin, view::plugin))
        .add_plugins((quest::plugin, brains::plugin, saves::plugin))
        .run()
}
