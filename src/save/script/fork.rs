//! The general fork: any number of arms, until one returns or all have.
//!
//! Its record says only which arms have returned. Their parts have names in the section around
//! it, so a patch can move one in or out. A load gives each arm a fiber again, even in a fork that
//! was over: its result then need not be recorded, and replay takes no more stack than play did.

use std::cell::Cell;

use smallvec::smallvec;

use super::Script;
use crate::flow::join::{Join, Verdict};
use crate::save::journal::{
    Arm, Fork, ForkKind, NO_ARM, Part, Pause, SavedPart, Suspension, nameless,
};
use crate::save::replay::{CHANGED_KIND, Cursor, Lookup, Mode, Naming, Stage, wait_for_turn};
use crate::save::value::StandIn;
use crate::scheduler::{Group, Reason};

/// The arms of a fork.
#[derive(Clone, Copy)]
pub(super) struct Shape<'a> {
    pub kind: ForkKind,
    pub arms: usize,
    /// An arm that is Sinew's own, such as a timer, and is replayed only if it won.
    pub helper: Option<usize>,
    /// Whether the helper never returns, so that there is no doubt who wins.
    pub is_foregone: bool,
    /// The group of the first arm, if that is not its caller's.
    pub first_group: Option<&'a Group>,
}

impl Shape<'_> {
    pub fn new(kind: ForkKind, arms: usize) -> Self {
        Self { kind, arms, helper: None, is_foregone: false, first_group: None }
    }
}

/// Runs the arm at a position in the list. It is called once for each at most.
pub(super) type Body<'a, W> = &'a dyn Fn(&mut Script<'_, '_, W>, usize);

/// What the past says of a fork.
enum History {
    Ahead,
    /// With the number that its first arm had.
    Saved(Fork, Arm),
    /// A patch has put it behind the bookmark, or around it.
    Unknown,
    /// It is around the bookmark, which is in this arm.
    AroundBookmark(usize),
}

impl<W: 'static> Script<'_, '_, W> {
    /// Gives the position of the winner, if it is a race.
    #[track_caller]
    pub(super) fn fork(&mut self, name: &str, shape: Shape<'_>, body: Body<'_, W>) -> usize {
        let (history, saved) = self.look_up_fork(name, shape);
        let cursor = &self.cursor;
        let fork = Fork { kind: shape.kind, finished: smallvec![false; shape.arms] };
        let position = cursor.add(name, Part::Fork(fork));
        let first_arm = cursor.journal.add_arms(shape.arms);
        let arms = Arms { caller: cursor.inner(), shape, history, position, first_arm, body };
        let progress = cursor.past.map(|past| past.progress(cursor.past_arm));
        let winners_pauses = arms.winners_pauses();

        if let Some(saved) = saved {
            self.cursor.run.take_over(self.cx, saved.turn);
        }
        self.cursor.suspend_in(self.cx, position, None);
        let outcome = arms.run(self, name);
        winners_pauses.inspect(|(winner, pauses)| arms.check_order(name, *winner, pauses));

        let mut winner = outcome.winner.get();
        match &arms.history {
            History::Saved(fork, _) if fork.is_over() => self.rejoin(position, saved),
            History::Unknown if self.cursor.is_behind() => {
                winner = self.judge_unknown(name, shape, &outcome);
                winner.inspect(|&winner| arms.note_finished(winner));
                self.cursor.report_skipped(name);
                if let Some((past, progress)) = self.cursor.past.zip(progress)
                    && outcome.with_records.get() == 0
                {
                    past.note_new_part(self.cursor.past_arm, progress);
                }
            }
            // A patch may have left it with no arm to wait for.
            _ => self.cursor.go_live(self.cx),
        }
        self.cursor.journal.at(position).pending = None;
        winner.unwrap_or(0)
    }

    #[track_caller]
    fn look_up_fork(&mut self, name: &str, shape: Shape<'_>) -> (History, Option<Suspension>) {
        let nameless = if shape.kind == ForkKind::Race { nameless::RACE } else { nameless::ALL };
        match self.cursor.look_up(self.cx, name, Naming::OnceNameless(nameless)) {
            Lookup::Ahead => (History::Ahead, None),
            Lookup::Found(SavedPart::Unfinished(..), _) => {
                self.cursor.go_live(self.cx);
                (History::Ahead, None)
            }
            Lookup::Found(SavedPart::Fork(fork, first_arm), saved) if fork.kind == shape.kind => {
                if fork.winner().is_some_and(|winner| winner >= shape.arms) {
                    self.cursor.fail(name, "the arm that had won it is gone; keep an arm there");
                }
                (History::Saved(fork, first_arm), saved)
            }
            Lookup::Found(..) => self.cursor.fail(name, CHANGED_KIND),
            Lookup::Behind => {
                let plan = self.cursor.run.replay().plan.borrow();
                let holder = plan.holders.get(&(self.cursor.goal(), self.cursor.path_to(name)));
                let holder = holder.filter(|_| self.cursor.mode() == Mode::Seeking);
                (holder.map_or(History::Unknown, |&arm| History::AroundBookmark(arm)), None)
            }
        }
    }

    /// If the save came between the last arm's end and its caller's turn, waits for that.
    #[track_caller]
    fn rejoin(&mut self, position: usize, saved: Option<Suspension>) {
        if let Some(Suspension { turn, .. }) = saved.filter(|_| self.cursor.mode() != Mode::Lost) {
            if let Some(past) = self.cursor.past {
                past.caller(self.cursor.past_arm).set(Some(self.cx.fiber().key()));
            }
            self.cursor.run.pass_gate(self.cx, Some(turn));
            self.cursor.suspend_in(self.cx, position, None);
            wait_for_turn(self.cx, turn, Reason::Frame);
            self.cx.fiber().take_up_cursors();
        }
    }

    /// Of a race that a patch has put behind the bookmark, the winner is the one arm with records.
    #[track_caller]
    fn judge_unknown(&mut self, name: &str, shape: Shape<'_>, outcome: &Outcome) -> Option<usize> {
        if shape.kind == ForkKind::All {
            return None;
        }
        let mut candidates = (0..shape.arms).filter(|&arm| Some(arm) != shape.helper);
        let stand_in = self.cursor.run.replay().plan.borrow().stand_in;
        match stand_in {
            _ if outcome.with_records.get() == 1 => Some(outcome.last_with_records.get()),
            _ if shape.is_foregone => candidates.next(),
            Some(StandIn::Yes) => candidates.next(),
            Some(StandIn::No) => candidates.next_back(),
            None => self.cursor.miss_result(self.cx, name),
        }
    }
}

/// A fork that is under way.
struct Arms<'a, W> {
    caller: Cursor<'a>,
    shape: Shape<'a>,
    history: History,
    position: usize,
    first_arm: Arm,
    body: Body<'a, W>,
}

#[derive(Default)]
struct Outcome {
    winner: Cell<Option<usize>>,
    started: Cell<usize>,
    /// Of an unknown fork: how many arms have found records, none of them a loser's, and the last
    /// that did.
    with_records: Cell<usize>,
    last_with_records: Cell<usize>,
}

impl<'a, W: 'static> Arms<'a, W> {
    #[track_caller]
    fn run(&self, script: &mut Script<'_, '_, W>, name: &str) -> Outcome {
        let outcome = Outcome::default();
        let saved_winner = match &self.history {
            History::Saved(fork, _) => fork.winner(),
            _ => None,
        };
        // The losers take their records before the winner ends the race.
        let others = (0..self.shape.arms).filter(|&arm| Some(arm) != saved_winner);
        let order = others.chain(saved_winner);
        Join::new(script.cx).run(script.cx, |arms| {
            for arm in order {
                let Some(cursor) = self.cursor_of(arm) else { continue };
                let outcome = &outcome;
                let started = outcome.started.get();
                let group = self.shape.first_group.filter(|_| arm == 0);
                arms.start_in(group, Default::default(), move |cx| {
                    self.play(&mut Script { cx, cursor }, arm, outcome)
                });
                if self.caller.run.stage() == Stage::Replaying
                    && !self.goes_on(name, arm, started, outcome)
                {
                    break;
                }
            }
            arms.wait();
        });
        outcome
    }

    /// After an arm has been replayed: whether the next is to be.
    fn goes_on(&self, name: &str, arm: usize, started_before: usize, outcome: &Outcome) -> bool {
        let Self { caller, .. } = self;
        let replay = caller.run.replay();
        if outcome.started.get() == started_before {
            replay.findings.borrow_mut().has_no_room |= !outcome.is_decided();
            return false;
        }
        let holds_bookmark = matches!(self.history, History::Unknown)
            && caller.mode() == Mode::Seeking
            && caller.past.is_some_and(|past| past.is_reached(caller.past_arm));
        if holds_bookmark {
            replay.plan.borrow_mut().holders.insert((caller.goal(), caller.path_to(name)), arm);
            replay.findings.borrow_mut().has_new_holder = true;
        }
        !holds_bookmark
    }

    /// `None` for an arm that need not run.
    fn cursor_of(&self, arm: usize) -> Option<Cursor<'a>> {
        let Self { caller, shape, .. } = self;
        let is_helper = shape.helper == Some(arm);
        let mut cursor = match &self.history {
            History::Ahead => caller.as_arm(NO_ARM, caller.mode()),
            History::Unknown if is_helper && !caller.is_surveying() => return None,
            History::AroundBookmark(holder) if *holder != arm => {
                caller.as_arm(NO_ARM, Mode::Resuming)
            }
            History::Unknown | History::AroundBookmark(_) => {
                let mut cursor = caller.inner();
                cursor.is_wrapped = true;
                cursor.may_skip_section &= matches!(self.history, History::Unknown);
                cursor
            }
            History::Saved(fork, first_arm) => {
                let finished = fork.finished.get(arm).copied();
                let is_known = finished.is_some() && *first_arm != NO_ARM;
                let past_arm = if is_known { first_arm + arm as Arm } else { NO_ARM };
                let is_over = finished.unwrap_or(fork.kind == ForkKind::All && fork.is_over());
                if is_over {
                    caller.as_arm(past_arm, Mode::Over)
                } else if fork.is_over() || caller.mode() == Mode::Lost {
                    if is_helper || !is_known {
                        return None;
                    }
                    caller.as_arm(past_arm, Mode::Lost)
                } else if is_known {
                    caller.as_arm(past_arm, Mode::Seeking).seeking(caller.past?, past_arm)
                } else {
                    caller.as_arm(NO_ARM, Mode::Resuming)
                }
            }
        };
        cursor.arm = self.first_arm.wrapping_add(arm as Arm);
        Some(cursor)
    }

    fn play(&self, s: &mut Script<'_, '_, W>, arm: usize, outcome: &Outcome) -> Verdict {
        outcome.started.update(|started| started + 1);
        if s.cx.fiber().carries_time() {
            let saved = s.cursor.past.and_then(|past| past.clocks(s.cursor.past_arm));
            saved.inspect(|&readings| s.cx.fiber().set_readings(readings));
            s.cursor.add("", Part::Clocks(s.cx.fiber().wait_start()));
        }
        let finds = || self.caller.past.map(|past| past.finds()).unwrap_or_default();
        let before = finds();
        (self.body)(s, arm);

        if matches!(self.history, History::Unknown) && s.cursor.is_behind() {
            let after = finds();
            if after.all > before.all && after.in_losers == before.in_losers {
                outcome.with_records.update(|count| count + 1);
                outcome.last_with_records.set(arm);
            }
            if self.shape.kind == ForkKind::Race {
                return Verdict::GoOn;
            }
        } else if s.cursor.mode() != Mode::Over {
            s.cursor.come_to_end(s.cx);
        }
        if self.shape.kind == ForkKind::All {
            self.note_finished(arm);
            return Verdict::GoOn;
        }
        if !outcome.is_decided() {
            outcome.winner.set(Some(arm));
            self.note_finished(arm);
        }
        Verdict::Decided
    }

    /// Of a race that was over, if its winner had only pauses: that arm, and those.
    fn winners_pauses(&self) -> Option<(usize, Vec<Pause>)> {
        let History::Saved(fork, first_arm) = &self.history else { return None };
        let winner =
            fork.winner().filter(|_| *first_arm != NO_ARM && self.shape.helper.is_none())?;
        Some((winner, self.caller.past?.only_pauses(first_arm + winner as Arm)?))
    }

    /// Pauses have no names, so only their lengths can show that arms have changed places.
    fn check_order(&self, name: &str, winner: usize, saved: &[Pause]) {
        let mut pauses = vec![Vec::new(); self.shape.arms];
        for record in &self.caller.journal.read().records[self.position..] {
            let arm = pauses.get_mut(record.arm.wrapping_sub(self.first_arm) as usize);
            if let (Some(arm), &Part::Pauses { pause, .. }) = (arm, &record.part)
                && arm.last() != Some(&pause)
            {
                arm.push(pause);
            }
        }
        let fits_better =
            |loser: &Vec<_>| saved.starts_with(loser) && !pauses[winner].starts_with(loser);
        if pauses.iter().any(fits_better) {
            self.caller.fail(
                name,
                "the pauses of the arm that had won it are now those of one that lost; keep the \
                 arms of a fork in their order, or if only lengths have changed, put what is in \
                 that loser in a `section`",
            );
        }
    }

    fn note_finished(&self, arm: usize) {
        if let Part::Fork(fork) = &mut self.caller.journal.at(self.position).part
            && let Some(finished) = fork.finished.get_mut(arm)
        {
            *finished = true;
        }
    }
}

impl Outcome {
    fn is_decided(&self) -> bool {
        self.winner.get().is_some()
    }
}
