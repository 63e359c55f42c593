//! Starts to load what later turns will touch, since with many fibers each would wait for memory.
//!
//! A stack is found through its record, so the records come first:
//!
//! ```text
//!  turns ahead:  0      3         7         8 to 23          31
//!                turn   cursors   stack     stacks' pages    record
//! ```
//!
//! Each stack is on a page of its own, and to look up a page that has not been used lately is the
//! slowest part of a turn. The processor looks up several side by side only if it is asked for them
//! close together, so that is done for sixteen turns at once.

use crate::scheduler::schedule::Entry;

const CURSORS_AHEAD: usize = 3;
const STACK_AHEAD: usize = 7;
const RECORD_AHEAD: usize = 31;
const PAGES_AT_ONCE: usize = 16;
/// With fewer stacks than this, those that ran in the last frame are quick to look up.
const MANY_STACKS: usize = 16_384;

/// For before a turn. `later` are the entries after its own.
#[inline(always)]
pub(super) fn fetch_for_turns(later: &[Entry]) {
    // It has no way to prefetch.
    if cfg!(target_family = "wasm") {
        return;
    }
    if later.len().is_multiple_of(PAGES_AT_ONCE) {
        fetch_pages_if_cold(later);
    }
    if let Some(entry) = later.get(RECORD_AHEAD) {
        entry.prefetch();
    }
    if let Some(entry) = later.get(STACK_AHEAD).filter(|entry| !entry.callback.is_set()) {
        entry.execution.prefetch_stack();
        if entry.has_slept() {
            fetch_after_sleep(later);
        }
    }
}

/// The same for a turn in a row of callbacks.
#[inline(always)]
pub(super) fn fetch_for_calls(later: &[Entry], is_large: bool) {
    if let Some(entry) = later.get(RECORD_AHEAD) {
        entry.prefetch_for_call(is_large);
    }
}

/// For after such a row, which has fetched no stacks.
pub(super) fn catch_up(upcoming: &[Entry]) {
    upcoming.iter().take(RECORD_AHEAD).for_each(|entry| entry.prefetch());
    let soon = upcoming.iter().take(STACK_AHEAD + 1);
    soon.clone().for_each(|entry| entry.prefetch_page());
    soon.for_each(|entry| entry.prefetch_stack());
}

#[inline(never)]
fn fetch_pages_if_cold(later: &[Entry]) {
    let Some(several @ [first, ..]) = later.get(STACK_AHEAD + 1..) else { return };
    if later.len() >= MANY_STACKS || first.has_slept() {
        several.iter().take(PAGES_AT_ONCE).for_each(|entry| entry.prefetch_page());
    }
}

#[inline(never)]
fn fetch_after_sleep(later: &[Entry]) {
    later[STACK_AHEAD].prefetch_after_sleep();
    later[CURSORS_AHEAD].prefetch_cursors();
}
