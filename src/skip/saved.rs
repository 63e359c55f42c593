//! What a save keeps of a skippable region, between ticks.

use std::rc::{Rc, Weak};

use super::burst::Burst;
use super::lead::Lead;
use super::region::{Mode, Region, RegionId};
use super::scene::Scene;
use super::skips::{OpenRegion, Skips};
use crate::scheduler::Kernel;
use crate::time::{Clocks, Nanos};

#[derive(Clone, Copy, Default)]
pub(crate) struct SavedRegion {
    /// How long ago it opened, in the scheduler's sequence.
    pub age: u64,
    pub mode: SavedMode,
    /// If it has a timeline of its own.
    pub scene: Option<SavedScene>,
}

#[derive(Clone, Copy, Default)]
pub(crate) enum SavedMode {
    #[default]
    Watched,
    Skipped,
    Held,
}

#[derive(Clone, Copy)]
pub(crate) struct SavedScene {
    pub step_position: [Nanos; 2],
    /// The fraction of a frame that a held skip has in hand.
    pub allowance: f64,
    pub has_restarted_clocks: bool,
}

/// What a rollback or a reload keeps besides, since it is of the very same moment.
pub(crate) struct RegionCopy {
    pub rank: u64,
    scene: Option<Box<SceneCopy>>,
}

struct SceneCopy {
    clocks: Clocks,
    lead: Lead,
    burst: Burst,
    allowance: (u64, f64),
}

impl SceneCopy {
    fn put_into(&self, scene: &Scene) {
        scene.timeline().clocks().copy_from(&self.clocks);
        scene.lead.copy_from(&self.lead);
        scene.burst.copy_from(&self.burst);
        scene.allowance.set(self.allowance);
    }
}

/// Refers to a region without keeping it open. Once that has closed, it does nothing.
#[derive(Clone)]
pub(crate) struct RegionHandle(Weak<Skips>, RegionId);

impl OpenRegion<'_> {
    pub fn handle(&self) -> RegionHandle {
        RegionHandle(Rc::downgrade(&self.skips), self.region.id)
    }
}

impl RegionHandle {
    fn open(&self) -> Option<(Rc<Skips>, Rc<Region>, Rc<Kernel>)> {
        let skips = self.0.upgrade()?;
        let region = skips.open_region(self.1)?;
        let kernel = skips.kernel.get()?.upgrade()?;
        Some((skips, region, kernel))
    }

    pub fn set_held(&self, is_held: bool) {
        if let Some((skips, region, kernel)) = self.open() {
            skips.set_mode(&region, if is_held { Mode::Held } else { Mode::Inherit }, &kernel);
        }
    }

    pub fn save(&self) -> Option<SavedRegion> {
        let (skips, region, kernel) = self.open()?;
        let mode = match region.mode() {
            Mode::Inherit | Mode::Unskippable => SavedMode::Watched,
            Mode::Skipped => SavedMode::Skipped,
            Mode::Held => SavedMode::Held,
        };
        let scene = skips.scene(region.id).map(|scene| SavedScene {
            step_position: scene.timeline().clocks().step_position(),
            allowance: scene.allowance.get().1.fract(),
            has_restarted_clocks: scene.has_restarted_clocks.get(),
        });
        Some(SavedRegion { age: kernel.last_number() - region.rank.get(), mode, scene })
    }

    pub fn copy(&self) -> Option<RegionCopy> {
        let (skips, region, _) = self.open()?;
        let scene = skips.scene(region.id).map(|scene| SceneCopy {
            clocks: scene.timeline().clocks().clone(),
            lead: scene.lead.clone(),
            burst: scene.burst.clone(),
            allowance: scene.allowance.get(),
        });
        Some(RegionCopy { rank: region.rank.get(), scene: scene.map(Box::new) })
    }

    /// For after every region has been restored. The scene's fibers must then be given their time.
    pub fn rewind(&self, copy: &RegionCopy) {
        let scene = self.open().and_then(|(skips, region, _)| skips.scene(region.id));
        scene.zip(copy.scene.as_ref()).inspect(|(scene, copy)| copy.put_into(scene));
    }

    /// Like `restore`, but its scene is where the copy's was before any fiber moves to it.
    pub fn succeed(&self, saved: SavedRegion, copy: &RegionCopy) {
        self.restore_with(saved, Some(copy.rank), copy.scene.as_deref());
    }

    /// Regions must be restored oldest first. Without a `rank`, it is the youngest.
    pub fn restore(&self, saved: SavedRegion, rank: Option<u64>) {
        self.restore_with(saved, rank, None);
    }

    fn restore_with(&self, saved: SavedRegion, rank: Option<u64>, copy: Option<&SceneCopy>) {
        let Some((skips, region, kernel)) = self.open() else { return };
        // Its rank may change only while it has no scene.
        skips.set_mode(&region, Mode::Inherit, &kernel);
        region.rank.set(rank.unwrap_or_else(|| kernel.next_number()));
        let mode = match saved.mode {
            SavedMode::Watched => Mode::Inherit,
            SavedMode::Skipped => Mode::Skipped,
            SavedMode::Held => Mode::Held,
        };
        copy.inspect(|copy| copy.put_into(&skips.add_scene(&region, &kernel)));
        skips.set_mode(&region, mode, &kernel);
        if let Some((scene, saved)) = skips.scene(region.id).zip(saved.scene) {
            if copy.is_none() {
                scene.timeline().clocks().set_step_position(saved.step_position);
                scene.allowance.set((0, saved.allowance));
            }
            scene.has_restarted_clocks.set(saved.has_restarted_clocks);
            if saved.has_restarted_clocks {
                scene.visit_owners_group(&kernel, |fiber| fiber.restart_clocks());
            }
        }
    }
}
