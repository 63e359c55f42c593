use std::rc::Rc;

use sinew::Task;

pub fn misuse() {
    Task::pending().1.complete(Rc::new(0));
}

fn main() {}
