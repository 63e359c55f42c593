//! The menus example.

#[path = "../../examples/menus.rs"]
#[expect(dead_code, reason = "its `main`")]
mod example;

#[test]
fn the_script_plays_from_boot_to_quit() {
    let expected = [
        "  2 boot",
        "  7 loaded maps",
        " 12 loaded sounds",
        " 12 title opens",
        " 20 title closes",
        " 30 hit: 2 lives left",
        " 35 pause dialog opens",
        " 41 console opens",
        " 45 console closes",
        " 55 pause dialog closes",
        " 60 hit: 1 lives left",
        " 70 hit: 0 lives left",
        " 70 game over opens",
        " 80 game over closes",
        " 80 title opens",
        " 85 title closes",
        " 85 quit",
    ];
    assert_eq!(example::timeline(), expected);
}
