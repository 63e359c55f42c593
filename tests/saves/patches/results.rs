//! Patches to the type of a result.

use serde::{Deserialize, Serialize};

use super::{PLAIN, assert_patched, fight, patched};
use crate::game::{Game, Quest, say};

#[derive(Serialize, Deserialize)]
struct Loot {
    gold: u8,
    junk: String,
}

const LOOT: Quest = |s| {
    s.section("cave", |s| {
        s.act("loot", |_| Loot { gold: 7, junk: "rope".into() });
        s.wait_seconds(1.0);
    });
};

#[test]
fn one_can_gain_and_lose_fields_and_widen() {
    #[derive(Debug, Serialize, Deserialize)]
    struct Loot {
        gem: Option<bool>,
        gold: Option<u64>,
        #[serde(default)]
        weight: u32,
    }
    let new: Quest = |s| {
        let loot: Loot = s.section("cave", |s| s.act("loot", |_| unreachable!()));
        say(s, &format!("{loot:?}"));
    };
    assert_eq!(patched(LOOT, new).0, "Loot { gem: None, gold: Some(7), weight: 0 }@4");
}

#[test]
fn a_part_that_had_none_can_gain_an_optional_one() {
    let new: Quest = |s| {
        let fee = s.act("a", |_| Some(5));
        fight(s);
        say(s, &format!("{fee:?}"));
    };
    assert_eq!(patched(PLAIN, new).0, "reward@10 None@10");
}

#[test]
fn one_that_no_longer_fits_refuses_the_load_by_name_even_behind_a_new_part() {
    let new: Quest = |s| {
        say(s, "new");
        s.section("cave", |s| s.act("loot", |_| true));
    };
    let refusal = Game::playing(LOOT, 3).reloaded_as(new).err().unwrap();
    let expected = "cannot load the save: script `quest / cave`, part `loot`: its saved value \
                    is not a `bool`";
    assert!(refusal.starts_with(expected), "{refusal}");
}

#[test]
fn a_load_can_look_past_one_of_any_shape() {
    let new: Quest = |s| {
        say(s, "a");
        say(s, "b");
        s.act("value", |_| crate::values::Shape::Tuple(1, 'x'));
        s.act("other", |_| (0.5, String::new(), std::collections::BTreeMap::from([(1, ())])));
        say(s, "reward");
    };
    assert_patched(PLAIN, new, "reward@4", "moved on from `dragon`");
}
