//! Items that never move, so that a reference to one survives growth.

use std::cell::{Cell, OnceCell, RefCell};

use super::Index;

const PAGE: usize = 64;
const PAGES_PER_BOOK: usize = 2048;
const BOOKS: usize = 1024;

type Book<T> = [OnceCell<Box<[T; PAGE]>>; PAGES_PER_BOOK];

/// A freed item keeps its contents; whoever claims it next resets what matters.
pub(crate) struct Arena<T> {
    books: Box<[OnceCell<Box<Book<T>>>; BOOKS]>,
    len: Cell<usize>,
    free: RefCell<Vec<Index>>,
}

impl<T> Default for Arena<T> {
    fn default() -> Self {
        Self { books: boxed_array(), len: Cell::new(0), free: RefCell::default() }
    }
}

/// Built on the heap, since the caller may be on a small stack.
fn boxed_array<T: Default, const N: usize>() -> Box<[T; N]> {
    let items: Box<[T]> = std::iter::repeat_with(T::default).take(N).collect();
    items.try_into().unwrap_or_else(|_| unreachable!("it has N items"))
}

impl<T: Default> Arena<T> {
    #[inline]
    pub fn claim(&self) -> Index {
        self.free.borrow_mut().pop().unwrap_or_else(|| self.grow())
    }

    #[inline]
    pub fn release(&self, index: Index) {
        self.free.borrow_mut().push(index);
    }

    /// How many items are claimed.
    pub fn claimed(&self) -> usize {
        self.len.get() - self.free.borrow().len()
    }

    #[cold]
    fn grow(&self) -> Index {
        let index = self.len.replace(self.len.get() + 1);
        let page = index / PAGE;
        let book = (self.books.get(page / PAGES_PER_BOOK))
            .expect("a scheduler holds at most 2^27 fibers and handles, and as many groups");
        book.get_or_init(boxed_array)[page % PAGES_PER_BOOK].get_or_init(boxed_array);
        index as Index
    }
}

impl<T> std::ops::Index<Index> for Arena<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, index: Index) -> &T {
        let page = index as usize / PAGE;
        let book = self.books[page / PAGES_PER_BOOK % BOOKS].get();
        let page = book.and_then(|book| book[page % PAGES_PER_BOOK].get());
        &page.expect("the index was claimed")[index as usize % PAGE]
    }
}
