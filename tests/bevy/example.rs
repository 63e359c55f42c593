#[path = "../../examples/bevy.rs"]
#[expect(dead_code, reason = "its `main`")]
mod program;

#[test]
fn the_example_tells_its_story_and_exits() {
    let mut app = program::app();
    let last_frame = (1..1000).find(|_| {
        app.update();
        app.should_exit().is_some()
    });
    assert_eq!(last_frame, Some(61));
    assert_eq!(
        app.world().resource::<program::Story>().0,
        [
            "Ada hears the alarm",
            "Bors hears the alarm",
            "Ada holds the gate",
            "Bors holds the gate",
            "Ada is hit, and has 50 left",
            "Ada is hit, and has 0 left",
            "Ada's watch ends",
            "Bors's watch ends",
        ]
    );
    let hud = ["aiming at Ada", "score 10", "score 20", "the tune ends"];
    assert_eq!(app.world().resource::<program::Hud>().0, hud);
}
