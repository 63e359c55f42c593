//! Spawning from code that has no scheduler at hand.

use std::collections::HashMap;
use std::fmt;
use std::panic::Location;
use std::sync::Arc;

use super::cx::Cx;
use super::group::Group;
use super::inbox::{Message, Remote};
use super::options::Options;
use crate::error::{Error, Fallible, discard};
use crate::label::Site;
use crate::sync::Mutex;

type Body<W> = Box<dyn FnOnce(&mut Cx<'_, W>) -> Result<(), Error> + Send>;

pub(super) struct Request<W> {
    pub options: Options,
    pub site: Site,
    pub body: Body<W>,
}

/// Requests wait here, typed, while their tickets go through the inbox in order
/// with every other message.
struct Desk<W> {
    requests: HashMap<u64, Request<W>>,
    tickets: u64,
}

/// Spawns fibers from the world or from another thread.
///
/// There is no [`Handle`](crate::Handle), since that would have to cross
/// threads: cancel through a [`Group`], and return values through a
/// [`Task`](crate::Task). Once the scheduler is gone, spawning drops the closure.
///
/// ```
/// # let mut scheduler = sinew::Scheduler::<u32>::new();
/// # let mut score = 0;
/// let spawner = scheduler.spawner();
/// std::thread::spawn(move || spawner.spawn(|cx| *cx.world() += 1)).join().unwrap();
/// scheduler.tick(&mut score, 0.016);
/// assert_eq!(score, 1);
/// ```
pub struct Spawner<W> {
    remote: Remote,
    root: Group,
    /// `None` once the scheduler is gone.
    desk: Arc<Mutex<Option<Desk<W>>>>,
}

impl<W> Spawner<W> {
    pub(super) fn new(remote: Remote, root: Group) -> Self {
        let desk = Desk { requests: HashMap::new(), tickets: 0 };
        Self { remote, root, desk: Arc::new(Mutex::new(Some(desk))) }
    }

    /// Spawns a fiber in the root group. It starts in the next run of `Update`,
    /// or later in this one if a fiber made the call.
    #[track_caller]
    pub fn spawn(&self, body: impl FnOnce(&mut Cx<'_, W>) + Send + 'static) {
        self.spawn_with(Options::new(), body);
    }

    /// Like [`spawn`](Self::spawn), with [`Options`].
    #[track_caller]
    pub fn spawn_with(
        &self,
        options: impl Into<Options>,
        body: impl FnOnce(&mut Cx<'_, W>) + Send + 'static,
    ) {
        self.try_spawn(options, |cx| {
            body(cx);
            Ok(())
        });
    }

    /// Spawns a fiber that can use `?`. Its error goes to the error handler.
    #[track_caller]
    pub fn try_spawn(
        &self,
        options: impl Into<Options>,
        body: impl FnOnce(&mut Cx<'_, W>) -> Fallible + Send + 'static,
    ) {
        let options = options.into();
        if let Some(group) = &options.group {
            group.expect_owner(&self.remote);
        }
        let body: Body<W> = Box::new(|cx| Ok(body(cx)?));
        let request = Request { options, site: Location::caller(), body };
        let ticket = {
            let mut desk = self.desk.lock();
            let Some(desk) = desk.as_mut() else { return };
            desk.tickets += 1;
            desk.requests.insert(desk.tickets, request);
            desk.tickets
        };
        self.remote.post(Message::Spawn(ticket));
    }

    /// The scheduler's outermost group.
    pub fn root(&self) -> &Group {
        &self.root
    }

    pub(super) fn redeem(&self, ticket: u64) -> Option<Request<W>> {
        self.desk.lock().as_mut()?.requests.remove(&ticket)
    }

    pub(super) fn close(&self) {
        let desk = self.desk.lock().take();
        discard(desk);
    }
}

impl<W> Clone for Spawner<W> {
    fn clone(&self) -> Self {
        Self { remote: self.remote.clone(), root: self.root.clone(), desk: self.desk.clone() }
    }
}

impl<W> fmt::Debug for Spawner<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Spawner").finish_non_exhaustive()
    }
}
