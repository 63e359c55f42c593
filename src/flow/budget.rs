//! Long work, spread over frames.

use crate::scheduler::{Cx, Reason};

impl<W> Cx<'_, W> {
    /// Counts `work` against the frame's [`Budget`](crate::Budget), which all
    /// fibers share, and waits for the next frame if that is spent.
    ///
    /// Call it after each piece of work, at any depth. Every caller gets at
    /// least from one call to the next in each frame. A budget of wall time
    /// ignores `work`, and counts the time between a fiber's calls.
    ///
    /// ```
    /// # struct Node(Vec<Node>);
    /// fn bake(cx: &mut sinew::Cx<u32>, node: &Node) {
    ///     *cx.world() += 1;
    ///     cx.spend(1);
    ///     node.0.iter().for_each(|child| bake(cx, child));
    /// }
    /// ```
    #[inline]
    #[track_caller]
    pub fn spend(&mut self, work: u64) {
        let meter = &self.runtime().meter;
        let fiber = self.fiber();
        if meter.borrow_mut().spend(work, fiber.turn()) {
            self.current.next_frame(Reason::Budget);
            meter.borrow_mut().spend(0, fiber.turn());
        }
    }
}
