//! Why a state is to leave, and where the machine goes then. Nothing here has an effect.

/// Why a state is to leave. It has one at most.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Departure<K> {
    /// An event has come for which a transition leaves it.
    Event,
    /// The machine can enter this state.
    GoTo(K),
    Stop,
    /// Its body or one of its hooks has failed. No transition of its own applies.
    Fail,
}

impl<K> Departure<K> {
    /// Whether it takes the place of one that came before. Of two requests, the first wins.
    pub fn overrules(&self, earlier: &Self) -> bool {
        matches!((earlier, self), (Self::Event, _) | (Self::Stop, Self::Fail))
    }
}

/// A change to the stack.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Move<K> {
    GoTo(K),
    Push(K),
    Pop,
    ResetTo(K),
}

/// Which transitions are meant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum From {
    AnyState,
    TopState,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Decision<K> {
    pub then: Move<K>,
    /// The transition that makes the move, unless the departure alone does.
    pub transition: Option<(From, usize)>,
}

/// What becomes of the top state. `first_that_holds` tests some transitions, and is asked only for
/// those that can win, since a test may use an event up.
#[inline]
pub(super) fn decide<K>(
    departure: Option<Departure<K>>,
    mut first_that_holds: impl FnMut(From) -> Option<Decision<K>>,
) -> Option<Decision<K>> {
    let asked = |then| Decision { then, transition: None };
    first_that_holds(From::AnyState).or_else(|| match departure {
        Some(Departure::GoTo(key)) => Some(asked(Move::GoTo(key))),
        Some(Departure::Fail) => Some(asked(Move::Pop)),
        Some(Departure::Stop) => first_that_holds(From::TopState).or(Some(asked(Move::Pop))),
        Some(Departure::Event) | None => first_that_holds(From::TopState),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The move, if a transition from any state leads to 'a' and one of the state's own to 'o'.
    fn outcome(departure: Option<Departure<char>>, holding: &[From]) -> Option<Move<char>> {
        let first_that_holds = |from| {
            let then = Move::GoTo(if from == From::AnyState { 'a' } else { 'o' });
            holding.contains(&from).then_some(Decision { then, transition: Some((from, 0)) })
        };
        decide(departure, first_that_holds).map(|decision| decision.then)
    }

    #[test]
    fn each_departure_has_its_rank_among_the_transitions() {
        use Departure::{Event, Fail, GoTo, Stop};
        let departures = [None, Some(Event), Some(GoTo('r')), Some(Stop), Some(Fail)];
        let [any, own, asked] = ['a', 'o', 'r'].map(|key| Some(Move::GoTo(key)));
        let pop = Some(Move::Pop);

        assert_eq!(departures.map(|it| outcome(it, &[])), [None, None, asked, pop, pop]);
        assert_eq!(
            departures.map(|it| outcome(it, &[From::TopState])),
            [own, own, asked, own, pop]
        );
        assert_eq!(departures.map(|it| outcome(it, &[From::AnyState, From::TopState])), [any; 5]);
    }
}
