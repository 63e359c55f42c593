//! Draws the game with shapes and text. Nothing here waits.

use bevy::prelude::*;

use crate::Screen;
use crate::village::{Progress, Remark, Thing};

pub const TREES: u32 = 14;

/// How far east each villager lives.
pub const COTTAGES: [f32; 3] = [-170.0, 50.0, 270.0];

const GRASS: Color = Color::srgb(0.33, 0.55, 0.30);
const ROAD: Color = Color::srgb(0.76, 0.66, 0.47);
const WOOD: Color = Color::srgb(0.42, 0.28, 0.17);
const PLASTER: Color = Color::srgb(0.93, 0.88, 0.76);
const TILE: Color = Color::srgb(0.66, 0.27, 0.20);
const SKIN: Color = Color::srgb(0.96, 0.79, 0.64);
const APPLE: Color = Color::srgb(0.88, 0.13, 0.13);
const PANEL: Color = Color::srgba(0.07, 0.08, 0.12, 0.88);

/// How full the loading bar is.
#[derive(Component)]
pub struct Bar(pub f32);

#[derive(Component)]
struct GoalText;

#[derive(Component)]
struct SpeechText;

pub fn plugin(app: &mut App) {
    app.insert_resource(ClearColor(GRASS))
        .add_systems(Startup, build_scenery)
        .add_systems(OnEnter(Screen::Village), build_panels)
        .add_systems(Update, (dress_new_things, show_remarks, show_progress, fill_bar).chain());
}

pub fn loading_bar() -> impl Bundle {
    let node = Node { top: percent(80), height: px(16), ..absolute() };
    (node, BackgroundColor(PLASTER), Bar(0.0))
}

pub fn title() -> impl Bundle {
    let shadow = bevy::sprite::Text2dShadow::default();
    (Text2d::new("Village"), font(96.0), shadow, Transform::from_xyz(0.0, 120.0, 9.0))
}

/// A line of text across the middle of the screen.
pub fn notice() -> impl Bundle {
    let node = Node { top: percent(60), width: percent(100), ..panel() };
    (
        node,
        Text::default(),
        font(26.0),
        TextLayout::justify(Justify::Center),
        BackgroundColor(PANEL),
    )
}

pub fn plant_tree(world: &mut World, number: u32) {
    let x = number as f32 * 47.0 - 200.0;
    let y = 90.0 + (number * 53 % 130) as f32;
    let leaves = Color::hsl(105.0 + (number * 7 % 30) as f32, 0.45, 0.25);
    let tree = world.spawn((Transform::from_xyz(x, y, -y / 1000.0), Visibility::default())).id();
    draw(world, tree, Rectangle::new(10.0, 34.0), WOOD, (0.0, -24.0));
    draw(world, tree, Circle::new(30.0), leaves, (0.0, 10.0));
    draw(world, tree, Circle::new(4.0), APPLE, (-11.0, 16.0));
    draw(world, tree, Circle::new(4.0), APPLE, (12.0, 3.0));
}

fn build_scenery(world: &mut World) {
    world.spawn((Camera2d, Msaa::Off));
    let ground = world.spawn((Transform::from_xyz(0.0, 0.0, -1.0), Visibility::default())).id();
    draw(world, ground, Rectangle::new(960.0, 64.0), ROAD, (0.0, 0.0));
    let cottages = COTTAGES.map(|x| (x - 50.0, -200.0));
    for (x, y) in cottages.into_iter().chain([(-290.0, 150.0)]) {
        let roof = Triangle2d::new(vec2(-46.0, 0.0), vec2(46.0, 0.0), vec2(0.0, 38.0));
        draw(world, ground, Rectangle::new(72.0, 52.0), PLASTER, (x, y));
        draw(world, ground, roof, TILE, (x, y + 26.0));
        draw(world, ground, Rectangle::new(16.0, 30.0), WOOD, (x + 14.0, y - 11.0));
    }
}

fn build_panels(mut commands: Commands) {
    let panel_of = |node| {
        (node, Text::default(), font(22.0), BackgroundColor(PANEL), DespawnOnExit(Screen::Village))
    };
    let speech = Node { bottom: px(12), left: px(120), right: px(120), height: px(130), ..panel() };
    commands.spawn((GoalText, panel_of(Node { top: px(12), left: px(12), ..panel() })));
    commands.spawn((SpeechText, panel_of(speech)));
}

fn dress_new_things(world: &mut World, new: &mut QueryState<(Entity, &Thing), Added<Thing>>) {
    let new: Vec<_> = new.iter(world).map(|(entity, &thing)| (entity, thing)).collect();
    for (entity, thing) in new {
        let words = (Text2d::default(), font(16.0), Transform::from_xyz(0.0, 42.0, 1.0));
        world.entity_mut(entity).insert(Visibility::default()).with_child(words);
        let mut person = |clothes| {
            draw(world, entity, Capsule2d::new(11.0, 12.0), clothes, (0.0, 0.0));
            draw(world, entity, Circle::new(9.0), SKIN, (0.0, 21.0));
        };
        match thing {
            Thing::Player => person(Color::srgb(0.18, 0.38, 0.85)),
            Thing::Elder => person(Color::srgb(0.48, 0.25, 0.62)),
            Thing::Villager => person(Color::srgb(0.85, 0.58, 0.18)),
            Thing::Apple => draw(world, entity, Circle::new(9.0), APPLE, (0.0, 0.0)),
            Thing::Goose => {
                draw(world, entity, Ellipse::new(16.0, 10.0), Color::WHITE, (0.0, 0.0));
                draw(world, entity, Capsule2d::new(5.0, 18.0), Color::WHITE, (-11.0, 13.0));
                draw(
                    world,
                    entity,
                    Ellipse::new(6.0, 3.0),
                    Color::srgb(1.0, 0.6, 0.1),
                    (-19.0, 22.0),
                );
            }
        }
    }
}

fn show_remarks(
    things: Query<(&Remark, &Children), Changed<Remark>>,
    mut texts: Query<&mut Text2d>,
) {
    for (remark, children) in things {
        if let Ok(mut text) = texts.get_mut(children[0]) {
            text.0.clone_from(&remark.0);
        }
    }
}

fn show_progress(
    progress: Res<Progress>,
    goal: Single<(&mut Text, &mut Visibility), (With<GoalText>, Without<SpeechText>)>,
    speech: Single<(&mut Text, &mut Visibility), With<SpeechText>>,
) {
    let goal_text = match progress.is_watching {
        true => "[Space] Next    [Esc] Skip".into(),
        false => format!("{}\n[Arrows] Walk    [P] Pause", progress.goal),
    };
    let speech_text = progress.speech.as_ref().map(|line| format!("Elder\n{line}"));
    for ((mut text, mut visibility), shown) in
        [(goal.into_inner(), Some(goal_text)), (speech.into_inner(), speech_text)]
    {
        visibility.set_if_neq(if shown.is_some() {
            Visibility::Visible
        } else {
            Visibility::Hidden
        });
        text.set_if_neq(Text(shown.unwrap_or_default()));
    }
}

fn fill_bar(mut bar: Single<(&Bar, &mut Node)>) {
    bar.1.width = percent(100.0 * bar.0.0);
}

/// Adds a shape to `parent`, in front of those that it has.
fn draw(world: &mut World, parent: Entity, shape: impl Into<Mesh>, color: Color, at: (f32, f32)) {
    let mesh = Mesh2d(world.add_asset::<Mesh>(shape));
    let material = MeshMaterial2d(world.add_asset::<ColorMaterial>(color));
    let depth = world.get::<Children>(parent).map_or(0, |children| children.len()) as f32 / 1000.0;
    world.spawn((mesh, material, Transform::from_xyz(at.0, at.1, depth), ChildOf(parent)));
}

fn absolute() -> Node {
    Node { position_type: PositionType::Absolute, ..default() }
}

fn panel() -> Node {
    Node { padding: px(14).all(), border_radius: BorderRadius::all(px(6)), ..absolute() }
}

fn font(size: f32) -> TextFont {
    TextFont { font_size: FontSize::Px(size), ..default() }
}
