#[derive(States, Clone, Debug, PartialEq, Eq, Hash)]
enum Screen {
    Play,
    Menu,
}

/// Spawn with this group whatever the menu should stop.
#[derive(Resource)]
struct Gameplay(Group);

fn plugin(app: &mut App) {
    let gameplay = app.root_group().child("gameplay");
    app.insert_state(Screen::Play)
        .pause_fibers_when(&gameplay, in_state(Screen::Menu))
        .insert_resource(Gameplay(gameplay));
}
