//! Groups as the scheduler keeps them: a tree of nodes, each with its members.
//!
//! A node is made when its group is first used here, and lasts until the group's
//! last handle is gone. Members and inner groups hold handles.
//!
//! A game may have a group for each entity, so a group shares the clocks of the
//! one around it. It gets its own when it is first paused or scaled, or when it
//! has grown so large that moving its members later would show in a frame.

mod earlier;

use std::cell::{Cell, Ref, RefCell};
use std::sync::Arc;

pub(crate) use earlier::EarlierGroup;
use smallvec::SmallVec;

use super::group::{Controls, Group};
use super::history::Because;
use super::ids::{ClocksId, FiberId, GroupId};
use super::monitor::Monitor;
use super::record::Fiber;
use super::schedule::{Rate, Schedule};
use crate::collections::{List, Slab, Tree};
use crate::label::Name;
use crate::time::Clock;

/// A group with this many members and inner groups gets clocks of its own.
const LARGE: usize = 256;

struct Node {
    tree: Tree<GroupId>,
    members: List<FiberId>,
    /// How many members and inner groups it has.
    size: Cell<usize>,
    /// How many of its inner groups have a fiber in or below them.
    occupied_children: Cell<usize>,
    /// Those who wait for it to have no fiber in or below it.
    watchers: RefCell<Option<Arc<Monitor<()>>>>,
    name: Name,
    is_hidden: bool,
    /// Whether it is cancelled, or a group around it.
    is_cancelled: Cell<bool>,
    pauses: Cell<u64>,
    clocks: Cell<ClocksId>,
    /// What the scheduler's clocks read when it was made.
    born: [u64; 5],
    /// For a load to find it by.
    weak: super::group::WeakGroup,
    /// Held while it has members.
    handle: RefCell<Option<Group>>,
    /// Whether it waits only for its children's nodes to go.
    is_dropped: Cell<bool>,
}

impl Node {
    #[inline]
    fn is_occupied(&self) -> bool {
        !self.members.is_empty() || self.occupied_children.get() > 0
    }
}

/// Those who wait for groups that have just lost their last fiber.
#[derive(Default)]
#[must_use]
pub(super) struct Emptied(Vec<Arc<Monitor<()>>>);

impl Emptied {
    /// This may run user code.
    #[inline]
    pub fn announce(self) {
        for watchers in &self.0 {
            watchers.update(|()| ());
        }
    }
}

/// What a snapshot shows of a group.
pub(crate) struct GroupFacts {
    pub id: GroupId,
    pub parent: Option<GroupId>,
    pub name: Name,
    /// `None` if the last has gone.
    pub handle: Option<Group>,
    /// Whether it is Sinew's own.
    pub hidden: bool,
    pub cancelled: bool,
    pub paused: bool,
    /// For the top group of a snapshot: the group around it that is paused.
    pub paused_by: Option<Name>,
    /// Its own; for the top group, times those around it.
    pub scale: f64,
}

pub(super) struct Groups {
    nodes: RefCell<Slab<GroupId, Node>>,
    root: Group,
    earlier: RefCell<Vec<EarlierGroup>>,
}

/// Nodes.
impl Groups {
    pub fn new(root: Group, schedule: &Schedule) -> Self {
        let groups = Self { nodes: RefCell::default(), root, earlier: RefCell::default() };
        groups.hold(&groups.root, schedule);
        groups
    }

    pub fn root(&self) -> &Group {
        &self.root
    }

    /// How many there are, apart from the root.
    pub fn len(&self) -> usize {
        self.nodes.borrow().len() - 1
    }

    #[inline]
    fn node(&self, id: GroupId) -> Ref<'_, Node> {
        Ref::map(self.nodes.borrow(), |nodes| &nodes[id])
    }

    fn tree(&self, id: GroupId) -> Ref<'_, Tree<GroupId>> {
        Ref::map(self.node(id), |node| &node.tree)
    }

    /// The group's node, made now if need be.
    pub fn id(&self, group: &Group, schedule: &Schedule) -> GroupId {
        let mut without_node = SmallVec::<[&Group; 2]>::new();
        let mut id = None;
        for group in group.lineage() {
            id = group.controls().id;
            match id {
                Some(_) => break,
                None => without_node.push(group),
            }
        }
        for group in without_node.into_iter().rev() {
            id = Some(self.add(group, id, schedule));
        }
        id.expect("a lineage is not empty")
    }

    fn add(&self, group: &Group, parent: Option<GroupId>, schedule: &Schedule) -> GroupId {
        let id = self.nodes.borrow_mut().insert(Node {
            tree: Tree::default(),
            members: List::default(),
            size: Cell::new(0),
            occupied_children: Cell::new(0),
            watchers: RefCell::new(None),
            name: group.shared_name(),
            is_hidden: group.is_hidden(),
            is_cancelled: Cell::new(false),
            pauses: Cell::new(0),
            clocks: Cell::default(),
            born: Clock::ALL.map(|clock| schedule.real().clocks().now(clock)),
            weak: group.downgrade(),
            handle: RefCell::new(None),
            is_dropped: Cell::new(false),
        });
        if let Some(parent) = parent {
            self.grow(parent, schedule);
            Tree::attach(id, parent, |id| self.tree(id));
            self.node(id).is_cancelled.set(self.is_cancelled(parent));
            self.node(id).clocks.set(self.clocks(parent));
            if schedule.changes.is_rewindable() {
                self.give_own_clocks(id, schedule);
            }
        }
        self.apply(id, group.bind(id), schedule);
        id
    }

    /// For when the group's last handle is gone.
    pub fn remove(&self, id: GroupId, schedule: &Schedule) {
        self.node(id).is_dropped.set(true);
        let mut next = Some(id);
        while let Some(id) = next
            && self.node(id).is_dropped.get()
            && self.node(id).size.get() == 0
        {
            if self.has_own_clocks(id) {
                schedule.remove_clocks(self.clocks(id));
            }
            next = self.tree(id).parent();
            self.tree(id).detach(|id| self.tree(id));
            self.nodes.borrow_mut().remove(id);
            if let Some(parent) = next {
                self.node(parent).size.update(|size| size - 1);
            }
        }
    }

    pub fn facts(&self, top: GroupId, schedule: &Schedule) -> Vec<GroupFacts> {
        let facts = |id| {
            let node = self.node(id);
            let clocks = self.clocks(id);
            GroupFacts {
                id,
                parent: node.tree.parent(),
                name: node.name.clone(),
                handle: node.weak.upgrade(),
                hidden: node.is_hidden,
                cancelled: node.is_cancelled.get(),
                paused: schedule.timing.is_paused(clocks),
                paused_by: None,
                scale: if self.has_own_clocks(id) { schedule.timing.scales(clocks).0 } else { 1.0 },
            }
        };
        self.parents_first(top).into_iter().map(facts).collect()
    }

    /// The groups that can be used, each with the one around it. Parents come first, and
    /// older groups before younger.
    pub fn usable(&self) -> Vec<(GroupId, Option<GroupId>, Group)> {
        let mut all = Vec::new();
        let visit = |id| {
            let node = self.node(id);
            let group = (!node.is_cancelled.get()).then(|| node.weak.upgrade()).flatten();
            group.map(|group| all.push((id, node.tree.parent(), group))).is_some()
        };
        Tree::walk(GroupId::default(), |id| self.tree(id), visit);
        all
    }

    fn parents_first(&self, top: GroupId) -> SmallVec<[GroupId; 8]> {
        let mut all = SmallVec::new();
        let visit = |id| {
            all.push(id);
            true
        };
        Tree::walk(top, |id| self.tree(id), visit);
        all
    }
}

/// Settings.
impl Groups {
    #[inline]
    pub fn is_cancelled(&self, id: GroupId) -> bool {
        self.node(id).is_cancelled.get()
    }

    /// Brings the scheduler up to date with a group's settings.
    pub fn refresh(&self, group: &Group, schedule: &Schedule) {
        let controls = group.controls();
        match controls.id {
            Some(id) => self.apply(id, controls, schedule),
            // A new node begins with them.
            None => _ = self.id(group, schedule),
        }
    }

    fn apply(&self, id: GroupId, controls: Controls, schedule: &Schedule) {
        if schedule.changes.is_noting() {
            self.note_change(id, controls, schedule);
        }
        if schedule.changes.is_rewinding() {
            return;
        }
        let Controls { pauses, freezes, scale, is_unscaled, .. } = controls;
        self.node(id).pauses.set(pauses);
        let mut rate =
            Rate { is_paused: pauses > 0, is_stopped: pauses > freezes, scale, is_unscaled };
        if id == GroupId::default() {
            // The root's scale is in the game clock itself.
            schedule.real().clocks().set_scale(std::mem::replace(&mut rate.scale, 1.0));
        }
        if rate != Rate::default() {
            self.give_own_clocks(id, schedule);
        }
        if self.has_own_clocks(id) {
            schedule.set_rate(self.clocks(id), rate);
        }
        if controls.is_cancelled && !self.is_cancelled(id) {
            Tree::walk(id, |id| self.tree(id), |id| !self.node(id).is_cancelled.replace(true));
            let name = &self.node(id).name;
            self.cancel_members(id, Because::group(name, controls.cancelled_at), schedule);
        }
    }

    #[inline]
    fn clocks(&self, id: GroupId) -> ClocksId {
        self.node(id).clocks.get()
    }

    fn has_own_clocks(&self, id: GroupId) -> bool {
        self.tree(id).parent().is_none_or(|parent| self.clocks(parent) != self.clocks(id))
    }

    #[inline(never)]
    fn give_own_clocks(&self, top: GroupId, schedule: &Schedule) {
        if self.has_own_clocks(top) {
            return;
        }
        let shared = self.clocks(top);
        let born = self.node(top).born;
        let is_unmoved = |&it: &Clock| schedule.real().clocks().now(it) == born[it as usize];
        let own = schedule.add_clocks(shared, Clock::ALL.into_iter().filter(is_unmoved));
        let move_over = |id| {
            if self.clocks(id) != shared {
                schedule.reparent_clocks(self.clocks(id), own);
                return false;
            }
            self.node(id).clocks.set(own);
            for fiber in self.members(id, schedule) {
                schedule.move_to_clocks(&fiber, own);
            }
            true
        };
        Tree::walk(top, |id| self.tree(id), move_over);
    }
}

/// Members.
impl Groups {
    /// The group's node, which holds the group until `release_if_empty`, so that a
    /// member can be added.
    pub fn hold(&self, group: &Group, schedule: &Schedule) -> GroupId {
        let id = self.id(group, schedule);
        self.node(id).handle.borrow_mut().get_or_insert_with(|| group.clone());
        id
    }

    /// Dropping what this gives may run user code.
    #[inline]
    pub fn release_if_empty(&self, id: GroupId) -> Option<Group> {
        let node = (id != GroupId::default()).then(|| self.node(id))?;
        if node.members.is_empty() { node.handle.take() } else { None }
    }

    /// A group that is held.
    pub fn handle(&self, id: GroupId) -> Group {
        self.node(id).handle.borrow().clone().expect("a node with members holds its group")
    }

    /// How many members and inner groups it has.
    pub fn size(&self, id: GroupId) -> usize {
        self.node(id).size.get()
    }

    /// Whether any fiber is in it or below it.
    pub fn is_occupied(&self, id: GroupId) -> bool {
        self.node(id).is_occupied()
    }

    #[inline]
    pub fn is_hidden(&self, id: GroupId) -> bool {
        self.node(id).is_hidden
    }

    /// Gives the clocks that the fiber is to run on.
    #[inline(always)]
    pub fn add_member(&self, id: GroupId, fiber: &Fiber, schedule: &Schedule) -> ClocksId {
        let node = self.node(id);
        self.grow_node(id, &node, schedule);
        self.link_to_node(id, &node, fiber, schedule)
    }

    /// The same for a group that has grown for it already.
    pub fn link_member(&self, id: GroupId, fiber: &Fiber, schedule: &Schedule) -> ClocksId {
        self.link_to_node(id, &self.node(id), fiber, schedule)
    }

    #[inline(always)]
    fn link_to_node(
        &self,
        id: GroupId,
        node: &Node,
        fiber: &Fiber,
        schedule: &Schedule,
    ) -> ClocksId {
        if !node.is_occupied() {
            self.occupy_around(id);
        }
        fiber.set_group(id);
        node.members.push(fiber.id(), &fiber.members, |id| schedule.fibers.members(id));
        node.clocks.get()
    }

    #[inline(always)]
    pub fn remove_member(&self, fiber: &Fiber, schedule: &Schedule) -> Emptied {
        let node = self.node(fiber.group());
        node.members.remove(&fiber.members, |id| schedule.fibers.members(id));
        node.size.update(|size| size - 1);
        if node.is_occupied() { Emptied::default() } else { self.vacate(fiber.group()) }
    }

    #[inline(never)]
    fn occupy_around(&self, id: GroupId) {
        let mut next = self.tree(id).parent();
        while let Some(node) = next.map(|id| self.node(id)) {
            next = node.tree.parent().filter(|_| !node.is_occupied());
            node.occupied_children.update(|count| count + 1);
        }
    }

    #[inline(never)]
    fn vacate(&self, id: GroupId) -> Emptied {
        let mut emptied = Emptied::default();
        let mut node = self.node(id);
        while !node.is_occupied() {
            emptied.0.extend(node.watchers.take());
            let Some(parent) = node.tree.parent() else { break };
            node = self.node(parent);
            node.occupied_children.update(|count| count - 1);
        }
        emptied
    }

    /// What tells of the last fiber in or below the group going, if it has any.
    pub fn occupancy(&self, id: GroupId) -> Option<Arc<Monitor<()>>> {
        let node = self.node(id);
        let watchers =
            || node.watchers.borrow_mut().get_or_insert_with(|| Monitor::new(())).clone();
        node.is_occupied().then(watchers)
    }

    /// Counts a member or an inner group that is about to be added.
    pub fn grow(&self, id: GroupId, schedule: &Schedule) {
        self.grow_node(id, &self.node(id), schedule);
    }

    #[inline(always)]
    fn grow_node(&self, id: GroupId, node: &Node, schedule: &Schedule) {
        node.size.update(|size| size + 1);
        if node.size.get() == LARGE {
            self.give_own_clocks(id, schedule);
        }
    }

    /// Oldest first.
    pub fn members(&self, id: GroupId, schedule: &Schedule) -> impl Iterator<Item = Fiber> {
        let get = |id: Option<FiberId>| Some(schedule.fibers.get(id?));
        std::iter::successors(get(self.node(id).members.first()), move |it| get(it.members.next()))
    }

    /// The fibers in a group and below it, in the order in which they unwind.
    pub fn members_inner_first(
        &self,
        top: GroupId,
        schedule: &Schedule,
    ) -> impl Iterator<Item = Fiber> {
        self.parents_first(top).into_iter().rev().flat_map(move |id| {
            if schedule.changes.is_rewindable() {
                self.sort_members(id, schedule);
            }
            self.members(id, schedule)
        })
    }

    pub fn cancel_members(&self, top: GroupId, because: Because<'_>, schedule: &Schedule) {
        if self.is_occupied(top) {
            self.members_inner_first(top, schedule)
                .for_each(|fiber| schedule.cancel(&fiber, because));
        }
    }
}
