use sinew::Scheduler;

pub fn misuse() {
    let name = String::new();
    Scheduler::new().tick(&mut name.as_str(), 0.0);
}

fn main() {}
