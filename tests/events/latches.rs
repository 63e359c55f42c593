//! Events that happen once.

use std::cell::Cell;

use sinew::Latch;

use crate::fixture::elsewhere;
use crate::rig::Rig;

#[test]
fn it_wakes_every_waiter_oldest_first() {
    let (mut rig, loaded) = (Rig::new(), Latch::new());
    for name in ["a", "b", "c", "d", "e"] {
        rig.waiter(name, loaded.clone());
    }
    rig.steps(2);
    loaded.fire(7);
    rig.step();
    assert_eq!(rig.log(), "a:7@3 b:7@3 c:7@3 d:7@3 e:7@3");
}

#[test]
fn a_late_waiter_gets_the_value_at_once_each_time() {
    let (mut rig, loaded) = (Rig::new(), Latch::new());
    loaded.fire("cave");
    let late = rig.spawn(move |cx| [cx.wait_for(&loaded), cx.wait_for(&loaded)]);
    rig.step();
    assert_eq!((late.take(), rig.stats().resumed()), (Some(Ok(["cave"; 2])), 1));
}

#[test]
fn it_keeps_the_first_value_and_refuses_the_second() {
    let loaded = Latch::default();
    assert_eq!((loaded.has_fired(), loaded.get()), (false, None));
    assert_eq!([loaded.fire(1), loaded.clone().fire(2)], [true, false]);
    assert_eq!((loaded.has_fired(), loaded.get()), (true, Some(1)));
    assert_eq!(format!("{loaded:?}"), "Latch { fired: true }");
}

#[test]
fn a_refused_value_is_dropped_at_once_and_the_kept_one_with_the_latch() {
    let (rig, loaded) = (Rig::new(), Latch::new());
    loaded.fire(rig.drop_probe());
    loaded.fire(rig.drop_probe());
    assert_eq!(rig.drops(), 1);
    drop(loaded);
    assert_eq!(rig.drops(), 2);
}

#[test]
fn a_cancelled_waiter_does_not_cost_the_others_their_value() {
    let (mut rig, loaded) = (Rig::new(), Latch::new());
    let [a, _] = ["a", "b"].map(|name| rig.waiter(name, loaded.clone()));
    rig.step();
    a.cancel();
    loaded.fire(7);
    rig.step();
    assert_eq!(rig.log(), "b:7@2");
}

#[test]
fn another_thread_can_fire_it_with_a_value_that_is_not_sync() {
    let (mut rig, loaded) = (Rig::new(), Latch::new());
    rig.waiter("a", loaded.clone());
    rig.step();
    assert!(elsewhere(|| loaded.fire(Cell::new(7))));
    rig.step();
    assert_eq!(rig.log(), "a:Cell { value: 7 }@2");
}
