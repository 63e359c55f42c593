//! Results of every shape, through every format.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sinew::save::Save;

use crate::game::{Game, Quest, say};

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Shape {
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
