//! Events: the next firing of an emitter, and a queue of all of them.

use std::fmt;
use std::rc::Rc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Script;
use super::listening::{Freezes, Listening};
use crate::emitter::{Buffered, Emitter, Hook};
use crate::save::journal::{Activity, Journal, Part, SavedPart, Subscribed};
use crate::save::replay::{CHANGED_KIND, Gone, Line, Lookup, Naming, wait_for_turn};
use crate::save::value::encode_checked;
use crate::scheduler::place::Queued;
use crate::scheduler::{Group, Kernel, Pause, Reason};

/// The firings of an emitter that a script has yet to [receive](Script::receive). They are saved
/// with it. [`Script::inbox`] makes one, and dropping it stops it.
pub struct Inbox<T>(Arc<Queue<T>>);

/// An interrupt's firing brings a pause, so that its body freezes as it fires.
type Firing<T> = (T, Option<Pause>);

struct Queue<T> {
    /// A load makes it only once it is certain.
    subscription: OnceLock<(Buffered<T, Firing<T>>, Subscribed)>,
    /// During a load: how many arms had been woken for a firing, and had not had their turn.
    spoken_for: AtomicUsize,
    _alarm: Option<Hook<T>>,
    _gone: Option<Gone>,
}

impl<T> Queue<T> {
    fn firings(&self) -> &Buffered<T, Firing<T>> {
        &self.subscription.get().expect("nothing is read before a load is certain").0
    }
}

impl<T> Inbox<T> {
    pub(super) fn is_empty(&self) -> bool {
        self.0.firings().is_empty()
    }
}

impl<T> fmt::Debug for Inbox<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inbox").finish_non_exhaustive()
    }
}

/// Events.
impl<W: 'static> Script<'_, '_, W> {
    /// Keeps every firing of an emitter in the world, from this line on, until the script
    /// [receives](Self::receive) it. None is lost or counted twice, whatever the script is doing
    /// meanwhile, and whenever the game is saved.
    ///
    /// ```
    /// # struct Game { replied: sinew::Emitter<bool>, question: String }
    /// # fn offer(s: &mut sinew::save::Script<Game>) {
    /// let replies = s.inbox("replies", |game| &game.replied);
    /// s.act("ask", |game| game.question = "Will you hunt?".into());
    /// s.wait_seconds(1.0);
    /// let has_agreed = s.receive("reply", &replies);
    /// # }
    /// ```
    #[track_caller]
    pub fn inbox<T: Serialize + DeserializeOwned + Clone + Send + 'static>(
        &mut self,
        name: impl AsRef<str>,
        emitter: impl FnOnce(&W) -> &Emitter<T>,
    ) -> Inbox<T> {
        self.open_inbox(name.as_ref(), emitter, Freezes::Nothing).0
    }

    /// Gives the oldest firing in the inbox, and waits for one if it is empty. If the emitter is
    /// gone, that is for ever.
    #[track_caller]
    pub fn receive<T: Serialize + DeserializeOwned>(
        &mut self,
        name: impl AsRef<str>,
        inbox: &Inbox<T>,
    ) -> T {
        self.receive_firing(name.as_ref(), inbox).0
    }

    /// Waits for the next firing of an emitter in the world, and gives its payload.
    ///
    /// A loop of these hears every firing, as [a fiber's](Emitter) does. It does not hear what is
    /// fired while the script waits for something else; an [`inbox`](Self::inbox) does.
    ///
    /// ```
    /// # struct Game { opened: sinew::Emitter<u32> }
    /// # fn loot(s: &mut sinew::save::Script<Game>) {
    /// let chest = s.wait_for_event("chest", |game| &game.opened);
    /// # }
    /// ```
    #[track_caller]
    pub fn wait_for_event<T: Serialize + DeserializeOwned + 'static>(
        &mut self,
        name: impl AsRef<str>,
        emitter: impl FnOnce(&W) -> &Emitter<T>,
    ) -> T {
        let name = name.as_ref();
        let site = std::panic::Location::caller();
        let mut find = Some(emitter);
        let found = self.restore_passed(name, &mut find);
        self.leaf(name, Naming::Unique, Some(Activity::Event), |s, leaf| {
            let age = leaf.turn.map_or(0, |turn| turn.age);
            let ask =
                |world: &W| find.map(|find| find(world).clone()).or(found).unwrap_or_default();
            let Listening { mut emitter, source, alarm, gone: _gone, .. } =
                s.listen(name, age, ask, Freezes::Nothing);
            s.note_heard(leaf.position, &emitter);
            let Script { cx, cursor } = s;
            // Before the gate, so that a failure here refuses the load.
            let payloads: Vec<T> =
                leaf.unheard.payloads.iter().map(|it| cursor.decode(name, it)).collect();
            if alarm.is_some() {
                emitter = emitter.only_to_wait_on();
                cursor.journal.at(leaf.position).source = source;
            }
            cursor.run.join_line(cx.fiber().kernel(), Line::Emitter(emitter.id()), || {
                let emitter = emitter.clone();
                move |rank| emitter.sort_waiters(rank)
            });
            cursor.run.pass_gate(cx, leaf.turn);

            let turn = leaf.turn.filter(|turn| turn.queued != Queued::No || !payloads.is_empty());
            let waiter = emitter.waiter_with(cx.fiber(), payloads);
            if leaf.unheard.is_paused {
                let cursors = cx.fiber().cursors();
                cursor.run.after_gates(cx, move |_| cursors.pause());
            }
            let source = emitter.clone();
            let cursors = cx.fiber().cursors();
            let unheard = Rc::new(move || source.map_unheard(&cursors, encode_checked));
            cursor.journal.set(leaf.position, Part::Listening(unheard));
            let _stop_listening = StopListening(cursor.journal, leaf.position);
            cursor.suspend_in(cx, leaf.position, None);
            if let Some(turn) = turn {
                wait_for_turn(cx, turn, Reason::Frame);
            }
            cx.wait_at(site, waiter)
        })
    }

    /// Gives the group too, if there is one that each firing freezes until it has been received.
    #[track_caller]
    pub(super) fn open_inbox<T: Serialize + DeserializeOwned + Clone + Send + 'static>(
        &mut self,
        name: &str,
        emitter: impl FnOnce(&W) -> &Emitter<T>,
        freezes: Freezes,
    ) -> (Inbox<T>, Option<Group>) {
        let (saved, age) = match self.cursor.look_up(self.cx, name, Naming::Unique) {
            Lookup::Ahead | Lookup::Behind => (Vec::new(), 0),
            Lookup::Found(SavedPart::Inbox { unread, age }, _) => (unread, age),
            Lookup::Found(..) => self.cursor.fail(name, CHANGED_KIND),
        };
        let Listening { emitter, freezer, gone, source, alarm } =
            self.listen(name, age, |world| emitter(world).clone(), freezes);
        let Self { cx, cursor } = self;
        let restore = |payload| (cursor.decode(name, payload), freezer.as_ref().map(Group::freeze));
        let restored = saved.iter().map(restore).collect();
        let queue = Arc::new(Queue {
            subscription: OnceLock::new(),
            spoken_for: AtomicUsize::new(0),
            _alarm: alarm,
            _gone: gone,
        });

        let weak = Arc::downgrade(&queue);
        let frozen = freezer.clone();
        let kept = source.clone();
        let before_reload = cursor.run.succession().and_then(|it| it.inbox(age).cloned());
        let subscribe = move |kernel: &Kernel| {
            let Some(queue) = weak.upgrade() else { return };
            let mut firings = emitter.buffer_freezing(frozen.clone());
            firings.never_close();
            let old_listener = before_reload.as_ref().map(|it| it.listener);
            let old_listener = old_listener.or_else(|| kept.as_ref()?.listener.get());
            let listener = firings.hook().take_place_of(old_listener);
            kept.inspect(|source| source.listener.set(Some(listener)));
            let number = before_reload.map_or_else(|| kernel.next_number(), |it| it.number);
            queue
                .subscription
                .get_or_init(|| (firings, Subscribed { number, listener, freezer: frozen }));
        };

        let weak = Arc::downgrade(&queue);
        let fill = move |_: &Kernel| {
            let Some(queue) = weak.upgrade() else { return };
            queue.firings().put_back(restored, queue.spoken_for.load(Relaxed));
        };
        cursor.run.before_gates(cx, age, subscribe);
        cursor.run.after_gates(cx, fill);

        let weak = Arc::downgrade(&queue);
        let unread = move || {
            let queue = weak.upgrade()?;
            let (firings, subscribed) = queue.subscription.get()?;
            let copies = firings.map_items(|firing| firing.0.clone());
            Some((copies.iter().map(encode_checked).collect(), subscribed.clone()))
        };
        let position = cursor.add(name, Part::Inbox(Rc::new(unread)));
        cursor.journal.at(position).source = source;
        (Inbox(queue), freezer)
    }

    /// A firing that is replayed has no pause.
    #[track_caller]
    pub(super) fn receive_firing<T: Serialize + DeserializeOwned>(
        &mut self,
        name: &str,
        Inbox(queue): &Inbox<T>,
    ) -> Firing<T> {
        let site = std::panic::Location::caller();
        let mut pause = None;
        let payload = self.leaf(name, Naming::Unique, Some(Activity::Inbox), |s, leaf| {
            let Script { cx, cursor } = s;
            cursor.run.pass_gate(cx, leaf.turn);
            cursor.suspend_in(cx, leaf.position, None);
            let firing = match leaf.turn.filter(|turn| turn.queued != Queued::No) {
                None => cx.wait_at(site, queue.firings().next()),
                Some(turn) => {
                    queue.spoken_for.fetch_add(1, Relaxed);
                    let next = queue.firings().next_as_called(cx.fiber());
                    wait_for_turn(cx, turn, Reason::Frame);
                    cx.wait_at(site, next)
                }
            };
            let (payload, its_pause) = firing.expect("an inbox never closes");
            pause = its_pause;
            payload
        });
        (payload, pause)
    }
}

/// Keeps a wait that is cut short from holding its emitter.
struct StopListening<'a>(&'a Journal, usize);

impl Drop for StopListening<'_> {
    fn drop(&mut self) {
        self.0.set(self.1, Part::Unfinished(Activity::Event));
    }
}
