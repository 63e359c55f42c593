//! What this Linux kernel allows, found out once a process.

use std::sync::LazyLock;

use super::mapping::{Mapping, page_size};

/// Makes a guard region, which does not split a mapping as `mprotect` does.
pub(super) const MADV_GUARD_INSTALL: libc::c_int = 102;

/// The `libc` crate lacks it for Android.
const MADV_POPULATE_READ: libc::c_int = 22;

const DEFAULT_MAX_MAP_COUNT: usize = 65_530;

/// The mappings that guards leave for the rest of the process. With none, it
/// could start no thread and load no library, and some allocators would abort.
const SPARE_MAPPINGS: usize = 4096;

/// Whether a guard region has been seen to fault.
pub(super) fn has_guard_regions() -> bool {
    static PROVEN: LazyLock<bool> = LazyLock::new(|| guard_faults().unwrap_or(false));
    *PROVEN
}

/// qemu-user reports success and installs nothing, so ask for a read.
fn guard_faults() -> Option<bool> {
    let page = page_size();
    let trial = Mapping::new(page).ok()?;
    trial.advise(0, page, MADV_GUARD_INSTALL).ok()?;
    let refusal = trial.advise(0, page, MADV_POPULATE_READ).err()?;
    Some(refusal.raw_os_error() == Some(libc::EFAULT))
}

/// How many guards may be made with `mprotect`. Each takes two mappings.
pub(super) fn max_protected() -> usize {
    static MAX: LazyLock<usize> = LazyLock::new(|| {
        let setting = std::fs::read_to_string("/proc/sys/vm/max_map_count").unwrap_or_default();
        let mappings = setting.trim().parse().unwrap_or(DEFAULT_MAX_MAP_COUNT);
        (mappings - SPARE_MAPPINGS.min(mappings / 2)) / 2
    });
    *MAX
}
