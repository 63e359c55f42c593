//! Ordinary work fits on a fiber that asks for no `stack_size`.

use std::fmt::Debug;
use std::hint::black_box;

use sinew::Cx;

use crate::rig::{Rig, World};

#[track_caller]
fn assert_gives<T: Debug + PartialEq + 'static>(expected: T, body: fn(&mut Cx<World>) -> T) {
    let mut rig = Rig::new();
    let fiber = rig.spawn(body);
    rig.run_out();
    assert_eq!(fiber.take(), Some(Ok(expected)));
}

#[test]
fn a_fiber_can_compress_a_save() {
    assert_gives(vec![7; 999], |cx| {
        let packed = miniz_oxide::deflate::compress_to_vec(black_box(&[7; 999]), 6);
        cx.next_frame();
        miniz_oxide::inflate::decompress_to_vec(&packed).unwrap()
    });
}

#[test]
fn a_fiber_can_keep_a_map_of_100_by_100_tiles_across_its_waits() {
    assert_gives(4950, |cx| {
        let mut tiles = [[0_u32; 100]; 100];
        for step in 0..100 {
            black_box(&mut tiles)[step][step] = step as u32;
            cx.next_frame();
        }
        tiles.as_flattened().iter().sum::<u32>()
    });
}

#[test]
fn a_fiber_can_read_and_write_json_that_is_nested_115_deep() {
    assert_gives(true, |cx| {
        let text = format!("{}1{}", r#"{"a":"#.repeat(115), "}".repeat(115));
        let value: serde_json::Value = serde_json::from_str(&text).unwrap();
        cx.next_frame();
        let written = value.to_string();
        written == text
    });
}
