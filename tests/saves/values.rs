//! Results of every shape, through every format.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::{Deserialize, Serialize};
use sinew::save::{Save, Script};

use crate::game::{Game, Quest, World, say};

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Shape {
    Unit,
    Newtype(Option<()>),
    Tuple(i8, char),
    Struct { inner: Option<Option<Box<Shape>>> },
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(untagged)]
enum Loose {
    Number(u64),
    Shape(Shape),
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "kind")]
enum Tagged {
    Flat {
        #[serde(flatten)]
        rest: BTreeMap<String, Loose>,
    },
}

#[derive(Debug, Serialize, Deserialize)]
struct Marker;

#[derive(Debug, Serialize, Deserialize)]
pub struct Awkward {
    floats: (f32, f64, f64, f32),
    naturals: (u8, u64, u128),
    integers: (i64, i128, i128),
    keys: BTreeMap<(Shape, bool), Vec<Marker>>,
    text: String,
    bytes: std::ffi::CString,
    tagged: Tagged,
    result: Result<(), std::net::IpAddr>,
}

pub fn awkward() -> Awkward {
    let shapes = [
        Shape::Unit,
        Shape::Newtype(Some(())),
        Shape::Tuple(-128, 'ß'),
        Shape::Struct { inner: Some(None) },
        Shape::Struct { inner: Some(Some(Shape::Newtype(None).into())) },
    ];
    let loose = [("a".into(), Loose::Number(1)), ("b".into(), Loose::Shape(Shape::Tuple(1, 'x')))];
    Awkward {
        floats: (f32::NAN, f64::NEG_INFINITY, -0.0, 0.1),
        naturals: (0, u64::MAX, u128::MAX),
        integers: (i64::MIN, i128::MIN, i128::MAX),
        keys: shapes.into_iter().map(|shape| ((shape, true), vec![Marker])).collect(),
        text: "\"\0\n🦀".into(),
        bytes: c"\xff".into(),
        tagged: Tagged::Flat { rest: loose.into() },
        result: Err([127, 0, 0, 1].into()),
    }
}

#[test]
fn every_value_goes_through_json_ron_and_postcard() {
    let quest: Quest = |s| {
        let value = s.act("value", |_| awkward());
        s.wait_frames(2);
        say(s, &format!("{value:?}"));
    };
    let save = Game::playing(quest, 1).save();
    let copies: [Save; 3] = [
        serde_json::from_reader(&serde_json::to_vec(&save).unwrap()[..]).unwrap(),
        ron::from_str(&ron::to_string(&save).unwrap()).unwrap(),
        postcard::from_bytes(&postcard::to_allocvec(&save).unwrap()).unwrap(),
    ];
    for copy in copies {
        let mut game = Game::knowing(quest);
        game.load(&copy).unwrap();
        assert_eq!(game.play(2), format!("{:?}@2", awkward()));
    }
}

/// The failure of a quest in its first frame.
fn failure(quest: Quest) -> String {
    Game::playing(quest, 1).failures().concat()
}

#[test]
fn a_hash_table_fails_the_part_that_first_gives_it_however_small_or_deep() {
    #[derive(Default, Serialize, Deserialize)]
    struct Party {
        members: Vec<Option<HashMap<u8, u8>>>,
    }
    #[derive(Serialize, Deserialize)]
    #[serde(tag = "kind")]
    enum Hidden {
        Set { ids: HashSet<u32> },
    }
    let quests: [Quest; 4] = [
        |s| _ = s.act("party", |_| HashSet::<u8>::new()),
        |s| _ = s.step("party", |_| Party { members: vec![Some(HashMap::new())] }),
        |s| s.machine("party", HashSet::from([1]), |_, _| unreachable!()),
        |s| _ = s.act("party", |_| Hidden::Set { ids: (0..64).collect() }),
    ];
    for failure in quests.map(failure) {
        assert!(failure.contains("part `party`") && failure.contains("`BTreeSet`"), "{failure}");
    }

    let game = Game::new();
    game.scheduler.register_script("pay", |_, _: HashSet<u8>| ());
    let refusal = game.scheduler.start_script("pay", HashSet::from([1])).unwrap_err();
    assert!(refusal.to_string().contains("a `HashSet` in it"), "{refusal}");
}

#[test]
fn a_result_that_could_not_be_read_back_refuses_the_save() {
    #[derive(Serialize, Deserialize)]
    #[serde(tag = "kind")]
    enum Wide {
        Id { id: u128 },
    }
    #[derive(Serialize, Deserialize)]
    struct Sparse {
        #[serde(skip_serializing_if = "Vec::is_empty")]
        items: Vec<u8>,
    }
    fn keep<T: Serialize + serde::de::DeserializeOwned>(s: &mut Script<World>, make: fn() -> T) {
        s.act("value", |_| make());
        s.wait_frames(9);
    }
    let quests: [Quest; 2] =
        [|s| keep(s, || Wide::Id { id: u128::MAX }), |s| keep(s, || Sparse { items: Vec::new() })];
    for quest in quests {
        let refusal = Game::playing(quest, 1).scheduler.save_scripts().unwrap_err().to_string();
        assert!(refusal.contains("part `value`: serde cannot read back"), "{refusal}");
    }
}

#[test]
fn a_part_can_return_what_a_race_or_a_timeout_gives() {
    let quest: Quest = |s| {
        let winner = s.section("race", |s| s.race("race", |s| s.next_frame(), |_| 7));
        let late = s.section("late", |s| s.timeout("limit", 0.0, |s| s.wait_frames(9)));
        let caught =
            s.step("catch", |cx| cx.catch(|_| std::panic::resume_unwind(Box::new("oops"))));
        s.wait_frames(3);
        let caught: Result<(), _> = caught;
        say(s, &format!("{winner:?} {late:?} {caught:?}"));
    };
    let log = Game::playing(quest, 3).reloaded_as(quest).unwrap().play(2);
    assert_eq!(log, r#"Right(7) Err(TimedOut) Err(Panicked(Panic("oops")))@5"#);
}
