//! Groups as the scheduler keeps them: a tree of nodes, each with its members
//! and its own pace for every clock.
//!
//! A node is made when its group is first used here, and lasts until the
//! group's last handle is gone. Members and inner groups hold handles.

use std::cell::{Cell, RefCell};

use smallvec::SmallVec;

use super::core::{Core, FiberRef};
use super::group::{Controls, Group};
use super::record::{Flags, State};
use crate::collections::{Index, List, Tree};
use crate::label::Name;
use crate::time::{Clock, Pace};

pub(super) const ROOT: Index = 0;

/// Keeps a product of scales finite.
const MAX_SCALE: f64 = 1e18;

#[derive(Default)]
pub(super) struct Node {
    paces: [Cell<Pace>; 5],
    pub tree: Tree,
    pub members: List,
    pub name: RefCell<Name>,
    pub hidden: Cell<bool>,
    pub own: Cell<Controls>,
    /// `own`, combined with the settings of the groups around it.
    effective: Cell<Controls>,
    /// Held while it has members.
    handle: RefCell<Option<Group>>,
    /// Whether it waits only for its children's nodes to go.
    dropped: Cell<bool>,
}

impl Node {
    #[inline]
    pub fn is_cancelled(&self) -> bool {
        self.effective.get().cancelled
    }

    #[inline]
    pub fn is_paused(&self) -> bool {
        self.effective.get().pauses > 0
    }

    fn rate(&self, clock: Clock) -> f64 {
        match self.is_paused() {
            true => 0.0,
            false if clock.obeys_scale() => self.effective.get().scale,
            false => 1.0,
        }
    }
}

impl Core {
    #[inline]
    pub(super) fn pace(&self, node: Index, clock: Clock) -> Pace {
        self.groups[node].paces[clock as usize].get()
    }

    /// The group's node, made now if need be. The node holds the group until
    /// `release_if_empty`, so that a member can be added.
    pub(super) fn resolve(&self, group: &Group) -> Index {
        let node = self.node_of(group);
        self.groups[node].handle.borrow_mut().get_or_insert_with(|| group.clone());
        node
    }

    pub(super) fn node_of(&self, group: &Group) -> Index {
        let mut unbound = SmallVec::<[&Group; 2]>::new();
        let bound = group.lineage().find_map(|group| {
            group.controls().node.or_else(|| {
                unbound.push(group);
                None
            })
        });
        let node = unbound.iter().rfold(bound, |parent, group| Some(self.add_node(group, parent)));
        node.expect("a lineage is not empty")
    }

    fn add_node(&self, group: &Group, parent: Option<Index>) -> Index {
        let index = self.groups.claim();
        let node = &self.groups[index];
        node.name.replace(group.shared_name());
        node.hidden.set(group.is_hidden());
        node.own.set(group.bind(index));
        node.dropped.set(false);
        if let Some(parent) = parent {
            Tree::attach(index, parent, |index| &self.groups[index].tree);
        }
        self.inherit(index);
        // Its clocks start from its parent's, so that time does not jump for an arm in it.
        for clock in Clock::ALL {
            let now = self.clocks.now(clock);
            let local = parent.map_or(now, |parent| self.pace(parent, clock).local(now));
            node.paces[clock as usize].set(Pace::starting(now, local, node.rate(clock)));
        }
        index
    }

    fn inherit(&self, index: Index) {
        let node = &self.groups[index];
        let own = node.own.get();
        node.effective.set(match node.tree.parent().map(|p| self.groups[p].effective.get()) {
            Some(outer) => Controls {
                cancelled: own.cancelled || outer.cancelled,
                pauses: own.pauses + outer.pauses,
                scale: (own.scale * outer.scale).min(MAX_SCALE),
                ..own
            },
            // The root's scale is in the game clock itself.
            None => Controls { scale: 1.0, ..own },
        });
    }

    pub(super) fn release_node(&self, index: Index) {
        self.groups[index].dropped.set(true);
        let unused = |&index: &Index| {
            self.groups[index].dropped.get() && self.groups[index].tree.children.is_empty()
        };
        let mut next = Some(index);
        while let Some(index) = next.filter(unused) {
            next = self.groups[index].tree.parent();
            Tree::detach(index, |index| &self.groups[index].tree);
            self.groups.release(index);
        }
    }

    /// Gives up the node's hold on its group if it has no members. Dropping the
    /// result may run user code.
    #[inline]
    pub(super) fn release_if_empty(&self, index: Index) -> Option<Group> {
        let node = &self.groups[index];
        (index != ROOT && node.members.is_empty()).then(|| node.handle.take()).flatten()
    }

    /// Brings a group's node, and all below it, up to date with its settings.
    pub(super) fn refresh(&self, group: &Group) {
        let top = self.node_of(group);
        let controls = group.controls();
        let was_cancelled = self.groups[top].is_cancelled();
        self.groups[top].own.set(controls);
        if top == ROOT {
            self.clocks.set_scale(controls.scale);
        }
        let mut thawed = Vec::new();
        Tree::walk(top, |index| &self.groups[index].tree, |index| self.repace(index, &mut thawed));

        thawed.sort_unstable_by_key(|fiber| fiber.record.held_at.get());
        for fiber in thawed {
            match fiber.record.state.get() {
                State::HeldFramed(phase) => fiber.make_framed(phase, fiber.record.stack()),
                State::HeldReady(phase) => fiber.make_ready(phase),
                _ => {}
            }
        }
        if controls.cancelled && !was_cancelled {
            self.members_inner_first(top).for_each(FiberRef::mark);
        }
    }

    /// Applies a node's settings to its clocks and members, and says whether
    /// its children need the same.
    fn repace<'a>(&'a self, index: Index, thawed: &mut Vec<FiberRef<'a>>) -> bool {
        let node = &self.groups[index];
        let (before, was_paused) = (node.effective.get(), node.is_paused());
        self.inherit(index);
        let after = node.effective.get();
        if node.is_paused() == was_paused && after.scale == before.scale {
            return (after.pauses, after.cancelled) != (before.pauses, before.cancelled);
        }
        for clock in Clock::ALL {
            let mut pace = self.pace(index, clock);
            pace.set_rate(self.clocks.now(clock), node.rate(clock));
            if was_paused && clock.obeys_scale() {
                // Its last frame is the one before the pause, in which time did pass.
                pace.backdate_rate();
            }
            node.paces[clock as usize].set(pace);
        }
        for fiber in self.members(index) {
            fiber.record.flags.set(Flags::PAUSED, node.is_paused());
            fiber.reset_alarms();
            let held =
                matches!(fiber.record.state.get(), State::HeldFramed(_) | State::HeldReady(_));
            thawed.extend((held && !node.is_paused()).then_some(fiber));
        }
        true
    }

    pub(super) fn members(&self, node: Index) -> impl Iterator<Item = FiberRef<'_>> {
        let members = self.groups[node].members.iter(|index| &self.records[index].members);
        members.map(|index| self.fiber(index))
    }

    /// The fibers in a group and below it; inner groups come before outer ones.
    pub(super) fn members_inner_first(&self, top: Index) -> impl Iterator<Item = FiberRef<'_>> {
        let mut nodes = SmallVec::<[Index; 8]>::new();
        let visit = |index| {
            nodes.push(index);
            true
        };
        Tree::walk(top, |index| &self.groups[index].tree, visit);
        nodes.into_iter().rev().flat_map(|node| self.members(node))
    }

    /// Cancels a group and unwinds it. The caller must hold `&mut Cx`.
    pub(super) fn cancel_group_now(&self, group: &Group) {
        group.cancel();
        self.refresh(group);
        self.cancel_now(self.members_inner_first(self.node_of(group)));
    }
}

impl FiberRef<'_> {
    #[inline]
    pub(super) fn join_group(self) {
        let node = &self.core.groups[self.record.group.get()];
        node.members.push(self.index, |index| &self.core.records[index].members);
        self.record.flags.set(Flags::PAUSED, node.is_paused());
    }

    #[inline]
    pub(super) fn leave_group(self) -> Option<Group> {
        let node = self.record.group.get();
        let members = &self.core.groups[node].members;
        members.remove(self.index, |index| &self.core.records[index].members);
        self.core.release_if_empty(node)
    }

    /// The group that runs the fiber's clocks, which may be a hidden one.
    pub(crate) fn own_group(self) -> Group {
        let handle = self.core.groups[self.record.group.get()].handle.borrow();
        handle.clone().expect("a node with members holds its group")
    }

    /// The node of `visible_group`, ready for a member.
    #[inline]
    pub(super) fn visible_node(self) -> Index {
        let node = self.record.group.get();
        let hidden = self.core.groups[node].hidden.get();
        if hidden { self.core.resolve(&self.visible_group()) } else { node }
    }

    /// The group that the user put the fiber in.
    pub(crate) fn visible_group(self) -> Group {
        let own = self.own_group();
        own.lineage().find(|group| !group.is_hidden()).expect("the root is visible").clone()
    }
}
