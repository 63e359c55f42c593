//! Its last act is a failure, so the story reaches the console through Sinew's own report.

mod checks;

use std::cell::RefCell;
use std::fmt;

use sinew::{Cx, Generator, Scheduler};

type Story = Vec<String>;

#[cfg_attr(feature = "wasm-bindgen", wasm_bindgen::prelude::wasm_bindgen)]
#[cfg_attr(not(feature = "wasm-bindgen"), unsafe(no_mangle))]
pub fn play() {
    let (mut scheduler, mut story) = (Scheduler::new(), Story::new());
    scheduler.spawn_with("narrator", narrate);
    for _ in 0..20 {
        scheduler.tick(&mut story, 0.25);
    }
}

fn narrate(cx: &mut Cx<Story>) {
    cx.race(
        |cx| cx.defer(|story| story.push("cancelled".into())).wait_seconds(60.0),
        |cx| cx.wait_seconds(1.0),
    );
    for number in Generator::new(|y| (1..=2).for_each(|number| y.yield_(number))) {
        cx.next_frame();
        cx.world().push(format!("{number}"));
    }
    let job = cx.background(|| "loaded");
    let loaded = cx.wait_for(job).unwrap();
    cx.world().push(loaded.into());
    let typed = type_slowly(cx);
    cx.world().push(typed);
    panic!("the end: {} in frame {}", cx.peek().join(", "), cx.frame());
}

/// Waits under the standard library's own `dyn` calls.
fn type_slowly(cx: &mut Cx<Story>) -> String {
    let cx = RefCell::new(cx);
    let slow = fmt::from_fn(|formatter| {
        cx.borrow_mut().next_frame();
        formatter.write_str("ped")
    });
    format!("ty{slow}")
}
