//! The boss example.

#[allow(dead_code, reason = "its `main` is not called")]
#[path = "../../examples/boss.rs"]
mod example;

use example::Arena;
use sinew::Scheduler;

/// The fight after so many frames.
fn fight(frames: usize) -> (Scheduler<Arena>, Arena) {
    let mut scheduler = Scheduler::new();
    scheduler.on_error(|failure| panic!("{failure}"));
    let mut arena = Arena::new(&scheduler);
    (0..frames).for_each(|_| arena.step(&mut scheduler));
    (scheduler, arena)
}

#[test]
fn the_fight_follows_its_timeline() {
    let (scheduler, arena) = fight(511);
    let expected = [
        "0.00 s  phase 1",
        "0.00 s  the fist rises",
        "0.50 s  hit for 10: the boss is stunned",
        "1.00 s  the boss carries on",
        "1.50 s  the fist lands",
        "2.00 s  the fist rises",
        "2.50 s  hit for 30: the boss is stunned",
        "3.00 s  the boss starts over",
        "3.00 s  the fist rises",
        "4.00 s  the fist lands",
        "4.50 s  phase 2",
        "5.00 s  rocket 1 explodes",
        "5.25 s  enemies run at 0.5x",
        "5.75 s  rocket 2 explodes",
        "6.25 s  enemies run at 1x",
        "6.50 s  rocket 3 explodes",
        "6.75 s  hit for 20: the boss is stunned",
        "7.25 s  the boss carries on",
        "7.50 s  phase 3",
        "7.50 s  the beam sweeps",
        "8.25 s  the drone fires",
        r#"8.50 s  hit for 40: the boss dies amid ["beam", "drone"]"#,
    ];
    assert_eq!(arena.timeline, expected);
    assert_eq!((scheduler.len(), arena.hazards.len()), (0, 0));
}

#[test]
fn a_stun_holds_the_fist_in_the_air_and_a_heavy_hit_then_drops_it() {
    let height = |frames| (fight(frames).1.fist_height * 100.0).round();
    assert_eq!([31, 45, 61, 76].map(height), [200.0, 200.0, 200.0, 300.0]);
    assert_eq!([151, 180, 181].map(height), [200.0, 200.0, 0.0]);
}

#[test]
fn a_death_at_any_point_leaves_nothing_but_the_player() {
    for frames in (0..500).step_by(7) {
        let (mut scheduler, mut arena) = fight(frames);
        arena.strike(100);
        arena.step(&mut scheduler);
        let left = (arena.hazards.len(), arena.fist_height, arena.hit.has_listeners());
        assert_eq!(left, (0, 0.0, false), "after {frames} frames");
        assert_eq!((scheduler.len(), scheduler.stats().timers()), (1, 1), "after {frames} frames");
    }
}
