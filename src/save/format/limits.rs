//! How much a save may hold. A load takes under 2 GB with all of these at their limits.
//!
//! The writer and the reader count alike, so a save that is made can be loaded.

pub(super) const MAX_BYTES: usize = 32 << 20;
/// How deep sections may nest.
pub(in crate::save) const MAX_DEPTH: u32 = 64;

const MAX_FIBERS: u64 = 100_000;
const MAX_GROUPS: u64 = 100_000;
const MAX_RECORDS: u64 = 1 << 20;
const MAX_PAUSES: u64 = 1 << 24;

#[derive(Default)]
pub(super) struct Totals {
    /// Scripts, and arms that are running.
    pub fibers: u64,
    pub groups: u64,
    /// Records, and also each arm and each payload.
    pub records: u64,
    /// Those that have finished. A load replays each.
    pub pauses: u64,
}

impl Totals {
    #[inline]
    pub fn check(&self) -> Result<(), String> {
        let is_within = self.fibers <= MAX_FIBERS
            && self.groups <= MAX_GROUPS
            && self.records <= MAX_RECORDS
            && self.pauses <= MAX_PAUSES;
        if is_within { Ok(()) } else { Err(self.excess()) }
    }

    #[cold]
    fn excess(&self) -> String {
        let (limit, what, remedy) = if self.fibers > MAX_FIBERS {
            (MAX_FIBERS, "scripts and running arms", "keep a crowd's state in the world")
        } else if self.groups > MAX_GROUPS {
            (MAX_GROUPS, "groups", "let scripts share theirs")
        } else if self.records > MAX_RECORDS {
            (
                MAX_RECORDS,
                "parts and unread events",
                "put long loops in `repeat`, and drop an inbox that is not read",
            )
        } else {
            (MAX_PAUSES, "finished pauses", "put long loops in `repeat`")
        };
        format!("a save holds at most {limit} {what}; {remedy}")
    }
}

pub(super) fn too_many_bytes() -> String {
    format!(
        "a save holds at most {} MiB; put long loops in `repeat`, and keep large values in the world",
        MAX_BYTES >> 20
    )
}
