//! Exports for what only some builds can get wrong.

use std::hint::black_box;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use sinew::{Options, Scheduler};

/// With `--no-stack-first`, statics lie under the main stack, where they could pass for room.
#[unsafe(no_mangle)]
fn outgrow_the_main_stack() {
    static ZEROS: [AtomicU8; 600_000] = [const { AtomicU8::new(0) }; _];

    /// It neither waits nor recurses, so its frame is on the main stack.
    #[inline(never)]
    fn fill() {
        black_box(&mut [7_u8; 1_300_000]);
    }
    black_box(&ZEROS);
    let mut scheduler = Scheduler::new();
    scheduler.spawn_with(Options::new().stack_size(16 << 20), |_| {
        fill();
        let changed = black_box(&ZEROS).iter().filter(|byte| byte.load(Relaxed) != 0).count();
        panic!("it went deep, and {changed} bytes of a static changed")
    });
    scheduler.tick(&mut (), 0.25);
}

/// wasm-bindgen exports a closure's entry only after `sinew-web` has run.
#[cfg(feature = "wasm-bindgen")]
mod after_a_trap {
    use std::hint::black_box;

    use sinew::{Fiber, Yielder};
    use wasm_bindgen::prelude::*;

    #[wasm_bindgen]
    pub fn trap_in_a_small_fiber() {
        let builder = Fiber::builder().stack_size(16 << 10);
        builder.build(|_: &mut Yielder<(), ()>, ()| std::process::abort()).run(());
    }

    /// It needs more stack than that fiber has.
    #[wasm_bindgen]
    pub fn large_closure() -> JsValue {
        Closure::<dyn Fn() -> usize>::new(|| black_box(&mut [1_u8; 1000 << 10]).len())
            .into_js_value()
    }
}
