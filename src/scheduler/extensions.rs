//! What the layers above keep for each scheduler. The kernel cannot name their types, so each is
//! found by its type.

use std::any::Any;
use std::cell::RefCell;
use std::rc::Rc;

use crate::error::discard;

#[derive(Default)]
pub(crate) struct Extensions(RefCell<Vec<Rc<dyn Any>>>);

impl Extensions {
    /// The one value of this type, which is made when first asked for.
    pub fn get<T: Default + 'static>(&self) -> Rc<T> {
        let known = self.0.borrow().iter().find_map(|value| value.clone().downcast().ok());
        known.unwrap_or_else(|| {
            let new = Rc::<T>::default();
            self.0.borrow_mut().push(new.clone());
            new
        })
    }

    pub(super) fn clear(&self) {
        discard(self.0.take());
    }
}
