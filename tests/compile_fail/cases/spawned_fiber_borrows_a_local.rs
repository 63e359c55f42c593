use sinew::Scheduler;

pub fn misuse(scheduler: &Scheduler<()>) {
    let name = String::new();
    scheduler.spawn(|_| name.len());
}

fn main() {}
