use sinew::Scheduler;

pub fn misuse<'a>(scheduler: Scheduler<&'static str>) -> Scheduler<&'a str> {
    scheduler
}

fn main() {}
