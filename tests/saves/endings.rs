//! `process::exit` drops thread-locals on top of the fiber that calls it, even in a load.

use std::cell::RefCell;
use std::process;

use sinew::Scheduler;
use sinew::save::Save;

use crate::child;

struct Exit;

impl Drop for Exit {
    fn drop(&mut self) {
        process::exit(7)
    }
}

#[test]
fn a_load_on_top_of_a_tick_that_ends_the_process_runs_no_cleanup() {
    struct LoadsOnDrop(Scheduler<()>, Save);

    impl Drop for LoadsOnDrop {
        fn drop(&mut self) {
            let _ = self.0.load_scripts(&mut (), &self.1);
        }
    }

    thread_local!(static GAME: RefCell<Option<LoadsOnDrop>> = const { RefCell::new(None) });

    let ending = child::run_this(|| {
        let scheduler = Scheduler::new();
        let empty = scheduler.save_scripts().unwrap();
        scheduler.register_script("quest", |s, ()| {
            s.step("sleep", |cx| cx.defer(|_| eprintln!("cleanup ran")).wait_frames(9));
        });
        scheduler.start_script("quest", ()).unwrap();
        scheduler.spawn(|cx| (cx.next_frame(), Exit).0);
        GAME.with_borrow_mut(|game| {
            let LoadsOnDrop(scheduler, _) = game.insert(LoadsOnDrop(scheduler, empty));
            (0..2).for_each(|_| scheduler.tick(&mut (), 0.1));
        });
    });
    assert_eq!((ending.status.code(), ending.stderr.contains("cleanup ran")), (Some(7), false));
}

#[test]
fn a_script_that_a_load_replaces_can_end_the_process() {
    thread_local!(static SCHEDULER: RefCell<Scheduler<()>> = RefCell::default());

    let ending = child::run_this(|| {
        SCHEDULER.with_borrow_mut(|scheduler| {
            let empty = scheduler.save_scripts().unwrap();
            scheduler.register_script("quest", |s, ()| {
                let _exit = Exit;
                s.wait_frames(9);
            });
            scheduler.start_script("quest", ()).unwrap();
            scheduler.tick(&mut (), 0.1);
            scheduler.load_scripts(&mut (), &empty).unwrap();
        });
    });
    assert_eq!(ending.status.code(), Some(7), "{ending:?}");
}
