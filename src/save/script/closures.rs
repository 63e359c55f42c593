//! What the compiler asks of the closures that a load may not run again.

/// A closure that changes no local of its script.
///
/// A load does not run a finished part again, so a local that its closure had assigned to would
/// have its old value. Any closure is one of these if it can be cloned: it may borrow anything to
/// read it, and may own what is `Clone`.
#[diagnostic::on_unimplemented(
    message = "a part's closure cannot change a local, or own what is not `Clone`",
    label = "a load does not run this again",
    note = "return the new value from the part, as in `let gold = s.act(\"count\", |game| game.gold);`"
)]
pub trait ChangesNoLocal {}

#[diagnostic::do_not_recommend]
impl<Closure: Clone> ChangesNoLocal for Closure {}

/// An arm that changes no local of its script, even through a `Cell` or a `RefCell`.
///
/// A load replays arms one after the other, and not in the order in which they ran. Any closure is
/// one of these if it is `Clone` and `Sync`.
#[diagnostic::on_unimplemented(
    message = "an arm cannot change a local, or capture what is not `Clone` and `Sync`",
    label = "a load does not replay arms in the order in which they ran",
    note = "return the value from the arm, or keep what the arms share in the world; of an `Rc`, \
            capture a reference to its contents"
)]
pub trait SharesNoLocal {}

#[diagnostic::do_not_recommend]
impl<Closure: Clone + Sync> SharesNoLocal for Closure {}
