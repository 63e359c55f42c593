//! Waits for a fiber's end.

use super::protocol::{Wait, Waiting};
use crate::error::Error;
use crate::scheduler::{Handle, Watch};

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
                "a fiber"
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
