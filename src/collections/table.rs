//! Items that never move, in pages that are given back after a spike.
//!
//! ```text
//!  pages:  [0] ─► │ item │ item │ ... │ item │ ◄─ Row { page, id }
//!          [1] ─► nothing: given back
//!          [2] ─► │ item │ item │ ... │ item │
//! ```
//!
//! A [`Row`] shares its page, so it reaches its item with no search and no
//! borrow of the table. A released item keeps its contents, and whoever claims
//! it next resets what matters.

use std::cell::{Ref, RefCell};
use std::ops::Deref;
use std::rc::Rc;

use super::Id;

const PAGE: usize = u32::BITS as usize;
/// Pages that were not needed for this many frames are given back.
const WINDOW_FRAMES: u32 = 300;
const PAGES_FREED_PER_FRAME: usize = 16;

/// One item. The tag costs no space, and is the holder's to use.
#[derive(Debug)]
pub(crate) struct Row<I, T, Tag = ()> {
    page: Rc<[T; PAGE]>,
    id: I,
    tag: Tag,
}

impl<I: Id, T, Tag: Copy> Row<I, T, Tag> {
    #[inline(always)]
    pub fn id(&self) -> I {
        self.id
    }

    #[inline(always)]
    pub fn tag(&self) -> Tag {
        self.tag
    }

    #[inline(always)]
    pub fn set_tag(&mut self, tag: Tag) {
        self.tag = tag;
    }

    #[inline(always)]
    pub fn with_tag<New>(self, tag: New) -> Row<I, T, New> {
        Row { page: self.page, id: self.id, tag }
    }
}

impl<I: Id, T, Tag: Copy> Clone for Row<I, T, Tag> {
    #[inline]
    fn clone(&self) -> Self {
        Self { page: self.page.clone(), id: self.id, tag: self.tag }
    }
}

impl<I: Id, T, Tag> Deref for Row<I, T, Tag> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.page[place(self.id)]
    }
}

/// Where in its page an item is. An id holds its index plus one, so this needs no subtraction.
#[inline(always)]
fn place(id: impl Id) -> usize {
    (id.index() + 1) % PAGE
}

struct Page<T> {
    items: Option<Rc<[T; PAGE]>>,
    /// A bit for each item that is not claimed.
    vacant: u32,
}

#[derive(Default)]
pub(crate) struct Table<T>(RefCell<Pages<T>>);

#[derive(Default)]
struct Pages<T> {
    all: Vec<Page<T>>,
    /// The numbers of the pages that have a vacant item.
    open: Vec<usize>,
    /// The numbers of the pages that were given back.
    unused: Vec<usize>,
    /// Freed a few at a time, so that no frame pays for them all.
    retired: Vec<Rc<[T; PAGE]>>,
    claimed: usize,
    /// The most that were claimed at once in this window.
    peak: usize,
    frames: u32,
}

impl<T: Default> Table<T> {
    #[inline]
    pub fn claim<I: Id>(&self) -> Row<I, T> {
        let pages = &mut *self.0.borrow_mut();
        let number = pages.open.last().copied().unwrap_or_else(|| pages.add_page());
        let page = &mut pages.all[number];
        let id = I::at(number * PAGE + page.vacant.trailing_zeros() as usize);
        page.vacant &= page.vacant - 1;
        if page.vacant == 0 {
            pages.open.pop();
        }
        pages.claimed += 1;
        pages.peak = pages.peak.max(pages.claimed);
        Row { page: page.items.clone().expect("an open page has items"), id, tag: () }
    }

    #[inline]
    pub fn release(&self, id: impl Id) {
        let pages = &mut *self.0.borrow_mut();
        let number = id.index() / PAGE;
        let page = &mut pages.all[number];
        if page.vacant == 0 {
            pages.open.push(number);
        }
        page.vacant |= 1 << (id.index() % PAGE);
        pages.claimed -= 1;
    }

    /// `None` if the item's page was given back.
    #[inline]
    pub fn row<I: Id>(&self, id: I) -> Option<Row<I, T>> {
        Some(Row { page: self.0.borrow().all[id.index() / PAGE].items.clone()?, id, tag: () })
    }

    /// A claimed item, for a moment: nothing can be claimed or released meanwhile.
    #[inline]
    pub fn get(&self, id: impl Id) -> Ref<'_, T> {
        Ref::map(self.0.borrow(), |pages| {
            let items = pages.all[id.index() / PAGE].items.as_ref();
            &items.expect("the item is claimed")[place(id)]
        })
    }

    /// Counts a frame. If pages are given back, gives the number of items that stay.
    pub fn age(&self) -> Option<usize> {
        let pages = &mut *self.0.borrow_mut();
        pages.retired.truncate(pages.retired.len().saturating_sub(PAGES_FREED_PER_FRAME));
        pages.frames = (pages.frames + 1) % WINDOW_FRAMES;
        if pages.frames == 0 { pages.retire_surplus() } else { None }
    }
}

impl<T: Default> Pages<T> {
    #[cold]
    fn add_page(&mut self) -> usize {
        let number = self.unused.pop().unwrap_or(self.all.len());
        // Built on the heap, since the caller may be on a small stack.
        let items: Rc<[T]> = std::iter::repeat_with(T::default).take(PAGE).collect();
        let page = Page { items: items.try_into().ok(), vacant: u32::MAX };
        match self.all.get_mut(number) {
            Some(place) => *place = page,
            None => self.all.push(page),
        }
        // So that releasing never allocates.
        self.open.reserve(self.all.len());
        self.open.push(number);
        number
    }

    fn retire_surplus(&mut self) -> Option<usize> {
        let needed = std::mem::replace(&mut self.peak, self.claimed).div_ceil(PAGE) + 1;
        let surplus = (self.all.len() - self.unused.len()).checked_sub(needed + 1)?;
        let all = &mut self.all;
        let empty = self.open.extract_if(.., |&mut number| all[number].vacant == u32::MAX);
        let first = self.unused.len();
        self.unused.extend(empty.take(surplus + 1));
        self.retired.extend(self.unused[first..].iter().filter_map(|&it| all[it].items.take()));
        Some((all.len() - self.unused.len()) * PAGE)
    }
}
