//! On Linux, a process runs out of mappings or of address space.
//!
//! Each case runs in a child. They count as heavy because an emulator shares
//! these limits with its guest, and does not survive them.

use std::{fs, ptr, thread};

use sinew::{Error, Generator, Options, stacks};

use crate::rig::Rig;
use crate::{KIB, MIB, child, limit_text, stack_address};

fn page_size() -> usize {
    // SAFETY: `sysconf` has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

fn first_number(path: &str) -> usize {
    fs::read_to_string(path).unwrap().split_whitespace().next().unwrap().parse().unwrap()
}

fn max_map_count() -> usize {
    first_number("/proc/sys/vm/max_map_count")
}

/// Maps `len` bytes for good.
fn map(len: usize) -> *mut libc::c_void {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    // SAFETY: the system picks the address, so nothing is overwritten.
    unsafe { libc::mmap(ptr::null_mut(), len, libc::PROT_NONE, flags, -1, 0) }
}

/// Takes all but about `left` of the process's mappings, for good.
fn use_up_mappings(left: usize) {
    let used = fs::read_to_string("/proc/self/maps").unwrap().lines().count();
    let (pages, page) = (max_map_count() - used - left, page_size());
    let start = map(pages * page);
    for index in (0..pages).step_by(2) {
        // SAFETY: the page is in the new mapping, which nothing else uses.
        let result = unsafe { libc::mprotect(start.byte_add(index * page), page, libc::PROT_READ) };
        assert_eq!(result, 0);
    }
}

/// Lets the address space grow by `room` bytes and no more.
fn cap_address_space(room: usize) {
    let cap = (first_number("/proc/self/statm") * page_size() + room) as libc::rlim_t;
    let limit = libc::rlimit { rlim_cur: cap, rlim_max: cap };
    // SAFETY: the pointer is to a live `rlimit`.
    assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_AS, &limit) }, 0);
}

/// Whether a guard lies just past the end of the running fiber's stack.
fn is_guarded() -> bool {
    let end = stack_address() - stacks::DEFAULT_SIZE;
    (0..4).any(|pages| {
        // SAFETY: the kernel checks the pointer, and only reads through it.
        unsafe { libc::access(ptr::without_provenance(end - pages * page_size()), libc::F_OK) };
        std::io::Error::last_os_error().raw_os_error() == Some(libc::EFAULT)
    })
}

/// Spawns until a fiber is refused. Each of the others counts itself in the
/// second frame, if its stack has a guard.
fn fill(rig: &Rig) -> usize {
    let spawn = || {
        rig.spawn(|cx| {
            cx.next_frame();
            cx.world().count += i64::from(is_guarded());
        })
    };
    std::iter::repeat_with(spawn).take_while(|fiber| !fiber.is_finished()).count()
}

/// Checks that one fiber is refused in words that name `limit`, that the rest
/// run on with guards, and that their stacks then serve again.
fn assert_refuses_cleanly(limit: &str) -> usize {
    let mut rig = Rig::new();
    let admitted = fill(&rig);
    rig.steps(2);
    let [refusal] = &rig.failures()[..] else { panic!("expected one failure") };
    assert!(limit_text(refusal).contains(limit), "{refusal}");
    assert_eq!(rig.world.count, admitted as i64);

    let late = rig.spawn(|_| is_guarded());
    rig.step();
    assert_eq!(late.take(), Some(Ok(true)));
    admitted
}

#[test]
fn heavy_when_mappings_run_out_the_error_names_the_limit_and_the_rest_run_on() {
    let ending = child::run_this(|| {
        stacks::force_mprotect();
        use_up_mappings(1000);
        assert!((450..=500).contains(&assert_refuses_cleanly("`vm.max_map_count`")));
    });
    ending.assert_succeeded();
}

#[test]
fn heavy_guards_leave_the_game_some_mappings() {
    if max_map_count() > 300_000 {
        return eprintln!("skipped: this many stacks would take gigabytes");
    }
    let ending = child::run_this(|| {
        stacks::force_mprotect();
        let admitted = assert_refuses_cleanly("`vm.max_map_count`");
        assert!(admitted > max_map_count() * 45 / 100, "only {admitted} fibers");
        let threads: Vec<_> = (0..100).map(|_| thread::spawn(|| 1)).collect();
        assert_eq!(threads.into_iter().map(|t| t.join().unwrap()).sum::<u32>(), 100);

        stacks::trim();
        assert_eq!(assert_refuses_cleanly("`vm.max_map_count`"), admitted);
    });
    ending.assert_succeeded();
}

#[test]
fn heavy_under_an_address_space_cap_the_error_names_it_and_the_rest_run_on() {
    let ending = child::run_this(|| {
        cap_address_space(512 * MIB);
        let taken = assert_refuses_cleanly("`ulimit -v`") * stacks::DEFAULT_SIZE;
        assert!((350 * MIB..475 * MIB).contains(&taken), "{} MiB", taken / MIB);
    });
    ending.assert_succeeded();
}

#[test]
fn heavy_stacks_leave_the_game_some_address_space() {
    let ending = child::run_this(|| {
        cap_address_space(512 * MIB);
        assert_refuses_cleanly("`ulimit -v`");
        assert_ne!(map(48 * MIB), libc::MAP_FAILED);
    });
    ending.assert_succeeded();
}

#[test]
fn heavy_idle_stacks_make_way_for_another_size() {
    let ending = child::run_this(|| {
        cap_address_space(512 * MIB);
        assert_refuses_cleanly("`ulimit -v`");
        let mut rig = Rig::new();
        let large = rig.spawn_with(Options::new().stack_size(128 * MIB), |_| 1);
        rig.step();
        assert_eq!(large.take(), Some(Ok(1)));
    });
    ending.assert_succeeded();
}

#[test]
fn heavy_warming_past_the_cap_is_refused_and_keeps_what_it_made() {
    let ending = child::run_this(|| {
        cap_address_space(512 * MIB);
        assert!(matches!(stacks::warm(100_000, 64 * KIB), Err(Error::Limit(_))));
        assert!(Rig::new().stats().pooled_stacks() > 4000);
        assert_eq!(Generator::new(|y| y.yield_(1)).sum::<u32>(), 1);
    });
    ending.assert_succeeded();
}

#[test]
fn heavy_under_a_data_limit_the_error_names_that_one() {
    let ending = child::run_this(|| {
        let cap = (kilobytes("VmData") * KIB + 512 * MIB) as libc::rlim_t;
        let limit = libc::rlimit { rlim_cur: cap, rlim_max: cap };
        // SAFETY: the pointer is to a live `rlimit`.
        assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_DATA, &limit) }, 0);
        assert_refuses_cleanly("raise the data limit (`ulimit -d`)");
    });
    ending.assert_succeeded();
}

#[test]
fn heavy_a_process_that_locks_its_memory_gets_only_the_pages_that_it_touches() {
    let ending = child::run_this(|| {
        // SAFETY: `mlockall` has no preconditions.
        if unsafe { libc::mlockall(libc::MCL_FUTURE) } != 0 || map(128 * MIB) == libc::MAP_FAILED {
            return eprintln!("skipped: this user may not lock that much memory");
        }
        let (before, mut rig) = (kilobytes("VmHWM"), Rig::new());
        let fiber = rig.spawn(|_| is_guarded());
        rig.step();
        assert_eq!(fiber.take(), Some(Ok(true)));
        assert!(kilobytes("VmHWM") - before < 4 * KIB, "{} KiB", kilobytes("VmHWM") - before);
    });
    ending.assert_succeeded();
}

fn kilobytes(field: &str) -> usize {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find(|line| line.starts_with(field)).unwrap();
    line.split_whitespace().nth(1).unwrap().parse().unwrap()
}

#[test]
fn heavy_stacks_that_are_released_together_keep_their_guards() {
    let mut rig = Rig::new();
    // It keeps the mapping that the others are in.
    rig.spawn(|cx| cx.wait_frames(9));
    for _ in 0..2 {
        (0..20).for_each(|_| _ = rig.spawn(|cx| cx.world().count += i64::from(is_guarded())));
        rig.step();
        stacks::trim();
    }
    assert_eq!(rig.world.count, 40);
}
