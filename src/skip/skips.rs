//! One scheduler's regions and scenes, and which fibers are on which timeline.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;
use std::ops::ControlFlow::{self, Continue};
use std::rc::{Rc, Weak};

use super::region::{Mode, Region, RegionId, SkipState};
use super::scene::{Scene, Speed};
use crate::scheduler::{Cx, Driver, FiberKey, FiberRef, FirstBatch, Kernel, Run, Runaway, Waker};

#[derive(Default)]
pub(crate) struct Skips {
    pub(super) kernel: OnceCell<Weak<Kernel>>,
    open_regions: RefCell<BTreeMap<RegionId, Rc<Region>>>,
    /// By the ranks of their regions.
    scenes: RefCell<BTreeMap<u64, Rc<Scene>>>,
    /// The fibers that wait to be skipped.
    watchers: RefCell<BTreeMap<FiberKey, Waker>>,
    speed: Cell<Speed>,
}

/// For the layers above.
impl Skips {
    pub fn set_speed(kernel: &Kernel, speed: Speed) {
        kernel.extension::<Self>().speed.set(speed);
    }

    pub fn is_skipping(fiber: FiberRef<'_>) -> bool {
        !fiber.is_on_real_timeline()
            && matches!(fiber.kernel().extension::<Self>().skip_state(fiber), SkipState::Skipped(_))
    }

    /// Whether a fiber that is being skipped goes at a limited speed.
    pub fn is_held(fiber: FiberRef<'_>) -> bool {
        let skips = fiber.kernel().extension::<Self>();
        let scene = skips.skip_state(fiber).scene().and_then(|id| skips.scene(id));
        scene.is_some_and(|scene| scene.is_held()) && skips.speed.get().0.is_finite()
    }

    /// Puts a new heir in the regions that it has inherited, though it is no descendant.
    #[inline]
    pub fn add_guest(heir: FiberRef<'_>) {
        if heir.tag() != 0
            && let Some(region) = heir.kernel().extension::<Self>().region_of(heir)
        {
            region.add_guest(heir.key(), heir.kernel());
        }
    }
}

impl Skips {
    /// The innermost.
    fn region_of(&self, fiber: FiberRef<'_>) -> Option<Rc<Region>> {
        self.open_region(fiber.tag())
    }

    pub(super) fn open_region(&self, id: RegionId) -> Option<Rc<Region>> {
        self.open_regions.borrow().get(&id).cloned()
    }

    fn skip_state(&self, fiber: FiberRef<'_>) -> SkipState {
        self.region_of(fiber).map_or(SkipState::Watched, |region| region.skip_state())
    }

    pub(super) fn scene(&self, id: RegionId) -> Option<Rc<Scene>> {
        self.scenes.borrow().get(&self.open_region(id)?.rank.get()).cloned()
    }

    /// Changes an open region's mode, and moves the fibers whose skip state that changes.
    pub(super) fn set_mode(&self, region: &Rc<Region>, mode: Mode, kernel: &Kernel) {
        if region.mode() == mode {
            return;
        }
        let revision = kernel.next_number();
        let old_scene = region.skip_state().scene().and_then(|id| self.scene(id));
        let has_moved = region.set_mode(mode, revision);
        old_scene.inspect(|scene| scene.note_mode(region));
        self.enter_scene(region.id, kernel);
        if !has_moved {
            return;
        }
        let mut moves = Vec::new();
        let mut to_wake = Vec::new();
        region.visit_fibers(kernel, |fiber| {
            let inside = self.region_of(fiber).expect("it is in the region");
            inside.revise(revision, |inner| self.enter_scene(inner.id, kernel));
            let scene = inside.skip_state().scene().and_then(|id| self.scene(id));
            moves.push((fiber.key(), scene.map(|scene| scene.timeline().clone())));
            to_wake.extend(self.watchers.borrow().get(&fiber.key()).cloned());
        });
        kernel.move_to_timelines(moves);
        to_wake.iter().for_each(Waker::wake);
    }

    /// Tells the scene that an open region is now in, and makes or ends the region's own.
    fn enter_scene(&self, id: RegionId, kernel: &Kernel) {
        let Some(region) = self.open_region(id) else { return };
        let scene = region.skip_state().scene();
        if scene == Some(id) {
            self.add_scene(&region, kernel);
        } else {
            self.scenes.borrow_mut().remove(&region.rank.get());
        }
        scene.and_then(|id| self.scene(id)).inspect(|scene| scene.note_mode(&region));
    }

    /// The region's own, made now if need be.
    pub(super) fn add_scene(&self, region: &Rc<Region>, kernel: &Kernel) -> Rc<Scene> {
        let new = || Rc::new(Scene::new(region.clone(), kernel));
        self.scenes.borrow_mut().entry(region.rank.get()).or_insert_with(new).clone()
    }

    /// Oldest first, in a walk during which scenes may begin and end.
    fn each_scene(&self) -> impl Iterator<Item = Rc<Scene>> {
        let mut from = 0;
        std::iter::from_fn(move || {
            let scenes = self.scenes.borrow();
            let (rank, scene) = scenes.range(from..).next()?;
            from = rank + 1;
            Some(scene.clone())
        })
    }

    /// Serves each scene, and goes round again while one's fibers wake another's.
    fn serve_scenes(&self, run: &Run<'_>) -> ControlFlow<Runaway> {
        let mut first = FirstBatch::Uncounted;
        loop {
            let turn_before = run.kernel().turn();
            for scene in self.each_scene() {
                scene.serve(run, first, self.speed.get(), &|fiber| self.skip_state(fiber))?;
            }
            if run.kernel().turn() == turn_before {
                return Continue(());
            }
            first = FirstBatch::Counted;
        }
    }
}

impl Driver for Skips {
    fn drive(&self, run: &Run<'_>, real_queue: ControlFlow<Runaway>) {
        if self.scenes.borrow().is_empty() {
            return;
        }
        if real_queue.is_continue() {
            _ = self.serve_scenes(run);
        }
        self.each_scene().for_each(|scene| scene.end_run(run));
    }
}

/// Keeps the running fiber in a region until dropped.
pub(crate) struct OpenRegion<'fiber> {
    owner: FiberRef<'fiber>,
    pub(super) skips: Rc<Skips>,
    pub(super) region: Rc<Region>,
}

impl<'fiber> OpenRegion<'fiber> {
    pub fn skippable<W>(cx: &Cx<'fiber, W>) -> Self {
        let owner = cx.fiber();
        let skips = owner.kernel().extension::<Skips>();
        skips.kernel.get_or_init(|| {
            cx.runtime().set_driver(skips.clone());
            Rc::downgrade(cx.runtime().kernel())
        });
        let region = Region::new(owner.kernel().next_number(), owner.key(), skips.region_of(owner));
        skips.open_regions.borrow_mut().insert(region.id, region.clone());
        owner.set_tag(region.id);
        Self { owner, skips, region }
    }

    pub fn unskippable<W>(cx: &Cx<'fiber, W>) -> Self {
        let open = Self::skippable(cx);
        open.set_mode(Mode::Unskippable);
        open
    }

    /// Skips the region to its end, from any thread. Does nothing once the region has closed.
    pub fn trigger(&self) -> impl FnOnce() + Send + use<> {
        let address = self.owner.address().clone();
        let id = self.region.id;
        move || {
            address.call(move |recipient| {
                let skips = recipient.extensions().get::<Skips>();
                let kernel = skips.kernel.get().and_then(Weak::upgrade);
                if let Some((region, kernel)) = skips.open_region(id).zip(kernel) {
                    skips.set_mode(&region, Mode::Skipped, &kernel);
                }
            });
        }
    }

    pub fn set_held(&self, is_held: bool) {
        self.set_mode(if is_held { Mode::Held } else { Mode::Inherit });
    }

    fn set_mode(&self, mode: Mode) {
        self.skips.set_mode(&self.region, mode, self.owner.kernel());
    }
}

impl Drop for OpenRegion<'_> {
    fn drop(&mut self) {
        // The branches that outlive the region go on as the one around it does.
        self.set_mode(Mode::Inherit);
        let id = self.region.id;
        let mut open_regions = self.skips.open_regions.borrow_mut();
        open_regions.remove(&id);
        let outer = self.region.chain().find(|outer| open_regions.contains_key(&outer.id));
        self.region.visit_fibers(self.owner.kernel(), |fiber| {
            if fiber.tag() == id {
                fiber.set_tag(outer.map_or(0, |outer| outer.id));
            }
        });
    }
}

/// Has a fiber's wait checked again whenever its skip state changes, until dropped.
pub(crate) struct SkipWatcher(Rc<Skips>, FiberKey);

impl SkipWatcher {
    /// `None` for a fiber that is in no region.
    pub fn new(fiber: FiberRef<'_>) -> Option<Self> {
        let skips = (fiber.tag() != 0).then(|| fiber.kernel().extension::<Skips>())?;
        skips.watchers.borrow_mut().insert(fiber.key(), fiber.waker());
        Some(Self(skips, fiber.key()))
    }
}

impl Drop for SkipWatcher {
    fn drop(&mut self) {
        self.0.watchers.borrow_mut().remove(&self.1);
    }
}
