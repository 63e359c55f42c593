//! Positions that have a type, so that one kind cannot be taken for another.

pub(crate) trait Id: Copy + Eq {
    fn at(index: usize) -> Self;
    fn index(self) -> usize;
}

/// Declares an [`Id`]. It takes four bytes, and so does an `Option` of it.
macro_rules! define_id {
    ($(#[$doc:meta])* $visibility:vis $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $visibility struct $name(std::num::NonZeroU32);

        impl $crate::collections::Id for $name {
            #[inline(always)]
            fn at(index: usize) -> Self {
                let number = u32::try_from(index + 1).ok().and_then(std::num::NonZeroU32::new);
                Self(number.expect("memory runs out before ids do"))
            }

            #[inline(always)]
            fn index(self) -> usize {
                (self.0.get() - 1) as usize
            }
        }

        /// The first.
        impl Default for $name {
            #[inline(always)]
            fn default() -> Self {
                Self(std::num::NonZeroU32::MIN)
            }
        }
    };
}

pub(crate) use define_id;
