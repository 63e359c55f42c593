//! Lists whose items go stale without being removed.

/// The list sheds its stale items before it grows. So one that is never read, as in
/// a phase that has stopped, does not keep what has ended.
#[inline(always)]
pub(crate) fn push_and_prune<T>(list: &mut Vec<T>, item: T, is_current: impl Fn(&T) -> bool) {
    prune_if_full(list, is_current);
    list.push(item);
}

/// Makes room for one item in the same way.
#[inline(always)]
pub(crate) fn prune_if_full<T>(list: &mut Vec<T>, is_current: impl Fn(&T) -> bool) {
    #[cold]
    fn make_room<T>(list: &mut Vec<T>, is_current: impl Fn(&T) -> bool) {
        list.retain(is_current);
        list.reserve(list.len().max(16));
    }

    if list.len() == list.capacity() {
        make_room(list, is_current);
    }
}
