//! Its last act is a failure, so the story reaches the console through Sinew's own report.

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
    if cfg!(feature = "wait-in-core") {
        let cx = RefCell::new(&mut *cx);
        _ = std::hint::black_box(format!(
            "<{}>",
            fmt::from_fn(|_| {
                cx.borrow_mut().next_frame();
                Ok(())
            })
        ));
    }
    panic!("the end: {} in frame {}", cx.peek().join(", "), cx.frame());
}
