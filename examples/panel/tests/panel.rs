//! The panel, used as a person would. Pictures go to `panel-pictures`, in cargo's `target/tmp`.

#[path = "../src/camp.rs"]
mod camp;
// Built outside Sinew, which shows that it needs only the public API.
#[path = "../../../src/egui/mod.rs"]
mod panel;

use egui::accesskit::Role;
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use panel::Panel;
use sinew::*;

struct Game {
    panel: Panel,
    scheduler: Scheduler<camp::Camp>,
    camp: camp::Camp,
}

type Window = Harness<'static, Game>;

fn open(guards: usize) -> Window {
    let (scheduler, camp) = camp::start(guards);
    let show = |ui: &mut egui::Ui, game: &mut Game| game.panel.show(ui, &game.scheduler);
    let game = Game { panel: Panel::default(), scheduler, camp };
    Harness::builder().with_size([1100.0, 520.0]).wgpu().build_ui_state(show, game)
}

/// In frames of a twentieth of a second.
fn play(window: &mut Window, seconds: u32) {
    let Game { scheduler, camp, .. } = window.state_mut();
    (0..20 * seconds).for_each(|_| scheduler.tick(camp, 0.05));
    window.run_steps(2);
}

fn click(window: &mut Window, label: &str) {
    window.get_by_label(label).click();
    window.run_steps(2);
}

fn filter(window: &mut Window, text: &str) {
    window.get_by_role(Role::TextInput).focus();
    window.step();
    window.get_by_role(Role::TextInput).type_text(text);
    window.run_steps(2);
}

fn count(window: &Window, text: &str) -> usize {
    window.query_all_by_label_contains(text).count()
}

fn picture(window: &mut Window, name: &str) -> image::RgbaImage {
    let folder = concat!(env!("CARGO_TARGET_TMPDIR"), "/panel-pictures");
    std::fs::create_dir_all(folder).unwrap();
    window.remove_cursor();
    window.step();
    let picture = window.render().unwrap();
    picture.save(format!("{folder}/{name}.png")).unwrap();
    picture
}

fn group(window: &Window, name: &str) -> Group {
    let snapshot = window.state().scheduler.snapshot();
    snapshot.rows().filter_map(|row| row.group()).find(|it| it.name() == name).unwrap().clone()
}

#[test]
fn the_tree_shows_each_fiber_and_a_group_can_be_collapsed() {
    let mut window = open(3);
    play(&mut window, 2);
    picture(&mut window, "tree");
    assert_eq!([count(&window, "(noise)"), count(&window, "[stuck: ")], [3, 1]);
    click(&mut window, "- guard 2");
    assert_eq!(count(&window, "(noise)"), 2);
    click(&mut window, "+ guard 2");
    assert_eq!(count(&window, "(noise)"), 3);
}

#[test]
fn a_filter_keeps_what_matches_and_what_is_around_and_inside_it() {
    let mut window = open(3);
    play(&mut window, 1);
    filter(&mut window, "GUARD 2");
    let shown = ["- guards", "- guard 2", "(noise)", "- guard 1", "gatekeeper"];
    assert_eq!(shown.map(|text| count(&window, text)), [1, 1, 1, 0, 0]);
}

#[test]
fn a_group_can_be_paused_and_scaled_and_a_pause_ends_with_the_panel() {
    let mut window = open(1);
    play(&mut window, 1);
    let guard = group(&window, "guard 1");
    for is_paused in [true, false, true] {
        window.get_all_by_label("Pause").last().unwrap().click();
        window.run_steps(2);
        assert_eq!([guard.is_paused(), group(&window, "guards").is_paused()], [is_paused, false]);
    }
    window.get_all_by_role(Role::SpinButton).last().unwrap().set_value_accesskit(0.25);
    window.run_steps(2);
    assert_eq!(guard.time_scale(), 0.25);
    window.state_mut().panel = Panel::default();
    assert!(!guard.is_paused());
}

#[test]
fn the_timeline_has_the_last_seconds_and_can_be_frozen() {
    let mut window = open(3);
    play(&mut window, 10);
    click(&mut window, "Timeline");
    // Of the four races so far, the first was over before the last five seconds.
    assert_eq!(count(&window, "guard 1: patrol"), 3);
    let moving = picture(&mut window, "timeline");
    play(&mut window, 1);
    let bars =
        |picture: &image::RgbaImage| picture.rows().skip(60).flatten().copied().collect::<Vec<_>>();
    assert!(bars(&moving) != bars(&picture(&mut window, "timeline-later")));

    click(&mut window, "Freeze");
    let frozen = picture(&mut window, "timeline-frozen");
    play(&mut window, 1);
    assert!(bars(&frozen) == bars(&picture(&mut window, "timeline-frozen")));
}

#[test]
fn the_events_say_why() {
    let mut window = open(3);
    play(&mut window, 4);
    click(&mut window, "Events");
    picture(&mut window, "events");
    filter(&mut window, "lost the race");
    assert_eq!(count(&window, "to `hears_thief`"), 3);
}

#[test]
fn with_ten_thousand_fibers_only_what_is_in_sight_is_laid_out() {
    let mut window = open(2500);
    play(&mut window, 1);
    assert_eq!(count(&window, "10002 fibers"), 1);
    for view in ["Timeline", "Events", "Tree"] {
        click(&mut window, view);
        assert!((5..40).contains(&count(&window, "guard ")), "{view}");
    }
    filter(&mut window, "guard 2345");
    assert_eq!(count(&window, "(noise)"), 1);
}
