//! Finds scripts in the patches that subsecond applies.
//!
//! Subsecond's table leads from each function of the first build to its copy in the newest patch.
//! So the way to a script's newest code starts from the code that was registered, and never from an
//! earlier patch's. It leads to a function that makes a [`Code`], and not to the script itself: that
//! code then stays what it is, for a run that a refused reload leaves in it, or for a checkpoint.
//!
//! A patch has its own copy of any thread-local that its code names. So with this feature, whatever
//! reaches one of Sinew's must be neither generic nor inlined.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Arc, Once};

use serde::de::DeserializeOwned;
use subsecond::{HotFn, HotFunction};

use super::Code;
use crate::label::Name;
use crate::save::script::Script;

/// How many patches there have been since the first call.
fn patches() -> u64 {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    static COUNTING: Once = Once::new();
    COUNTING
        .call_once(|| subsecond::register_handler(Arc::new(|| _ = COUNT.fetch_add(1, Release))));
    COUNT.load(Acquire)
}

/// `None` if there has been no patch, or the newest does not have the function.
fn newest<W: 'static, F, A>(function: &Rc<F>) -> Option<Code<W>>
where
    F: Fn(&mut Script<'_, '_, W>, A) + 'static,
    A: DeserializeOwned + 'static,
{
    // A pointer's type does not say which function it is, so it is looked up at each call.
    let pointer = (&**function as &dyn Any).downcast_ref::<fn(&mut Script<'_, '_, W>, A)>();
    if let Some(&pointer) = pointer {
        let call = move |s: &mut Script<'_, '_, W>, it| HotFn::current(pointer).call((s, it));
        return Some(Code::new(Rc::new(call)));
    }
    call_in_patch(|function: Rc<F>| Code::new(function), (function.clone(),))
}

fn call_in_patch<F: HotFunction<Arguments, Marker>, Arguments, Marker>(
    function: F,
    arguments: Arguments,
) -> Option<F::Return> {
    let mut function = HotFn::current(function);
    let unpatched = (F::call_it as *const ()).addr() as u64;
    (function.ptr_address().0 != unpatched).then(|| function.call(arguments))
}

/// Calls [`newest`] for one function.
type Finder<W> = Box<dyn Fn() -> Option<Code<W>>>;

/// The function that each script was registered with.
pub(in crate::save) struct Originals<W> {
    by_name: RefCell<BTreeMap<Name, Finder<W>>>,
    patches_seen: Cell<u64>,
}

impl<W> Default for Originals<W> {
    fn default() -> Self {
        Self { by_name: RefCell::default(), patches_seen: Cell::new(patches()) }
    }
}

impl<W: 'static> Originals<W> {
    /// Gives its code in the newest patch, if it has any.
    pub fn set<A: DeserializeOwned + 'static>(
        &self,
        name: Name,
        function: Rc<impl Fn(&mut Script<'_, '_, W>, A) + 'static>,
    ) -> Option<Code<W>> {
        let code = newest(&function);
        let old = self.by_name.borrow_mut().insert(name, Box::new(move || newest(&function)));
        drop(old);
        code
    }

    pub fn remove(&self, name: &str) {
        let old = self.by_name.borrow_mut().remove(name);
        drop(old);
    }

    /// If a patch has come since the last call: each script, with its code in that if it has any.
    pub fn take_patch(&self) -> Option<Vec<(Name, Option<Code<W>>)>> {
        let count = patches();
        (self.patches_seen.replace(count) != count).then(|| {
            self.by_name.borrow().iter().map(|(name, find)| (name.clone(), find())).collect()
        })
    }
}
