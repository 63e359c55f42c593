//! Stacks come out of linear memory.

use sinew::{Error, Options, stacks};

use crate::rig::Rig;

fn memory() -> usize {
    std::arch::wasm32::memory_size(0) << 16
}

fn run_guards(rig: &mut Rig, options: &Options) {
    for _ in 0..10_000 {
        rig.spawn_with(options.clone(), |cx| cx.wait_seconds(0.05));
    }
    rig.run_out();
}

#[test]
fn ten_thousand_fibers_fit_in_400_megabytes_and_the_next_take_no_more() {
    let mut rig = Rig::new();
    run_guards(&mut rig, &Options::new());
    let first = memory();
    assert!(first < 400_000_000, "{first}");
    run_guards(&mut rig, &Options::new());
    stacks::trim();
    run_guards(&mut rig, &Options::new().stack_size(1));
    assert!(memory() - first < 1 << 20, "{first}, then {}", memory());
}

#[test]
fn when_memory_runs_out_a_fiber_is_refused_and_the_rest_go_on() {
    let mut rig = Rig::new();
    let huge = || rig.spawn_with(Options::new().stack_size(1 << 30), |cx| cx.next_frame());
    let fibers = [(); 4].map(|()| huge());
    rig.run_out();
    let [first, .., last] = fibers.map(|fiber| fiber.take().unwrap());
    assert_eq!(first, Ok(()));
    assert!(matches!(last, Err(Error::Limit(text)) if text.contains("smaller `stack_size`")));
    rig.failures();
}
