use std::cell::RefCell;

use sinew::save::Script;

fn run(s: &mut Script<()>, order: &RefCell<Vec<u32>>, frames: u32) {
    s.wait_frames(frames);
    order.borrow_mut().push(frames);
}

fn contest(s: &mut Script<()>) {
    let order = RefCell::new(Vec::new());
    s.all_each("runners", [9, 3], |s, frames| run(s, &order, frames));
}

fn main() {}
