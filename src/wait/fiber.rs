//! Waits for fibers to end.

use super::protocol::{Described, Wait, Waiting};
use crate::error::Error;
use crate::scheduler::{Group, Handle, Watch, Watcher};

pub(crate) const A_FIBER: &str = "a fiber";

macro_rules! waits_for_a_fiber {
    ($(impl[$($generics:tt)*] $handle:ty => $value:ty;)*) => {$(
        impl<W, $($generics)*> Wait<W> for $handle {
            type Output = Result<$value, Error>;

            fn begin(self) -> impl FnMut(&mut Waiting<'_, W>) -> Option<Self::Output> {
                let mut watcher = None;
                move |waiting| {
                    waiting.fiber.note_awaited(self.fiber());
                    self.check(&mut watcher, || waiting.sleeper())
                }
            }

            fn describe(&self) -> &'static str {
                A_FIBER
            }
        }
    )*};
}

waits_for_a_fiber! {
    impl[T: 'static] Handle<T> => T;
    impl[T: 'static] &Handle<T> => T;
    impl[] Watch => ();
    impl[] &Watch => ();
}

/// Waits for a fiber's end, and leaves any failure for the error handler.
#[cfg(feature = "save")]
pub(crate) fn end_of<W>(fiber: Watch) -> impl Wait<W, Output = ()> {
    let mut watcher = None;
    Described::new(A_FIBER, move |waiting| {
        waiting.fiber.note_awaited(fiber.fiber());
        fiber.has_ended_or_wakes(&mut watcher, || waiting.sleeper()).then_some(())
    })
}

/// Waits until `group` and its inner groups have no fiber, which still holds on return.
///
/// ```
/// # fn orc(_: &mut sinew::Cx<()>) {}
/// # fn wave(cx: &mut sinew::Cx<()>) {
/// let orcs = cx.group().child("orcs");
/// (0..5).for_each(|_| _ = cx.spawn_with(&orcs, orc));
/// cx.wait_for(sinew::wait::empty(&orcs));
/// # }
/// ```
///
/// # Panics
///
/// The wait panics if its own fiber is in the group, or the group belongs to another scheduler.
pub fn empty<W>(group: &Group) -> impl Wait<W, Output = ()> + use<W> {
    let group = group.clone();
    let mut watcher = None;
    Described::new("a group to be empty", move |waiting| {
        waiting.fiber.expect_own(&group);
        assert!(
            !waiting.fiber.is_in(&group),
            "cannot wait for group {:?} to be empty: this fiber is in it; make a group for the \
             others with `Group::child`, and spawn them there",
            group.name()
        );
        let Some(occupancy) = waiting.fiber.occupancy(&group) else { return Some(()) };
        watcher.insert(Watcher::new(occupancy)).check(waiting.sleeper(), |()| None)
    })
}
