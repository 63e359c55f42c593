//! Turns a user's options and closure into a queued fiber.

use std::rc::Rc;

use super::core::FiberRef;
use super::cx::{Cx, Runtime};
use super::group_tree::ROOT;
use super::handle::{Handle, Mailbox};
use super::life::{Birth, Kin};
use super::options::Options;
use crate::error::Error;
use crate::label::{Label, Site};
use crate::stack::controls::DEFAULT_SIZE;

/// Who asks for a new fiber.
#[derive(Clone, Copy)]
pub(super) enum Origin<'a> {
    Outside,
    Spawner(FiberRef<'a>),
    Parent(FiberRef<'a>),
}

impl<W: 'static> Runtime<W> {
    #[inline]
    #[track_caller]
    pub(super) fn spawn<T: 'static>(
        self: &Rc<Self>,
        origin: Origin<'_>,
        options: Options,
        site: Site,
        body: impl FnOnce(&mut Cx<'_, W>) -> Result<T, Error> + 'static,
    ) -> Handle<T> {
        let core = &self.core;
        core.catch_up();
        let (creator, kin) = match origin {
            Origin::Outside => (None, Kin::Free),
            Origin::Spawner(fiber) => (Some(fiber), Kin::Free),
            Origin::Parent(fiber) => (Some(fiber), Kin::Branch(fiber.index)),
        };
        let group = match (&options.group, origin) {
            (Some(group), _) => {
                group.expect_owner(&core.inbox.remote);
                core.resolve(group)
            }
            (None, Origin::Outside) => ROOT,
            (None, Origin::Parent(fiber)) => fiber.record.group.get(),
            (None, Origin::Spawner(fiber)) => fiber.visible_node(),
        };
        let home = options.phase.or(creator.map(FiberRef::home)).unwrap_or_default();
        // A fiber's child starts later in the same run, unless it has been told where.
        let start = options.phase.or(creator.and(core.phase.get())).unwrap_or(home);

        let label = Label { name: options.name, site: options.site.unwrap_or(site) };
        let stack_size = options.stack_size.unwrap_or(DEFAULT_SIZE);
        let (outbox, inbox) = Mailbox::pair();
        let watch = self.launch(Birth { label, stack_size, home, group, kin }, move |cx| {
            body(cx).map(|value| outbox.put(value))
        });
        if !watch.is_finished() {
            watch.fiber().make_ready(start);
        }
        Handle::new(watch, inbox)
    }
}
