//! Random scripts, saved at a random frame, and loaded or reloaded after one or two random patches.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::game::Game;
use crate::random::{Action, Block, Generator, Line, Op, Program, Witness, each_body, pick, seeds};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Patch {
    Add,
    Remove,
    Rename,
    Wrap,
    Unwrap,
    MoveAhead,
    /// Ahead, and into a section, which may be new.
    MoveIn,
    ChangeLength,
    SwapArms,
}

fn mark_as_patched(lines: &mut Vec<Line>) {
    each_body(lines, &mut |lines| lines.iter_mut().for_each(|line| line.is_patched = true));
}

fn has_a_pause(line: &Line) -> bool {
    match &line.op {
        Op::Seconds(_) | Op::Realtime(_) | Op::Tween(_) | Op::Start(..) => true,
        Op::Block(_, bodies) => bodies.iter().flatten().any(has_a_pause),
        _ => false,
    }
}

struct Patcher {
    generator: Generator,
    applied: Vec<Patch>,
    /// Whether a pause may be taken for another, which changes only a pause.
    has_removed_a_pause: bool,
}

impl Patcher {
    fn new_line(&mut self, op: Op) -> Line {
        Line { is_patched: true, ..self.generator.line(op) }
    }

    /// Patches the line with this id, if the patch suits it.
    fn try_patch(&mut self, program: &mut Program, id: u32, patch: Patch) {
        for script in &mut program.scripts {
            each_body(script, &mut |lines| {
                let position = lines.iter().position(|line| line.id == id && !line.is_patched);
                if position.is_some_and(|position| self.apply(lines, position, patch)) {
                    self.applied.push(patch);
                }
            });
        }
    }

    fn apply(&mut self, lines: &mut Vec<Line>, at: usize, patch: Patch) -> bool {
        let says_so = self.generator.rng.bool();
        let later = self.generator.rng.u32(at as u32..lines.len() as u32) as usize;
        let length = self.generator.length();
        match (patch, &mut lines[at].op) {
            (Patch::Add, _) => {
                let nothing = Action::Nothing;
                let ops = [
                    Op::Act(nothing),
                    Op::Ask(nothing),
                    Op::CatchUp,
                    Op::Until(0),
                    Op::Seconds(length),
                ];
                let op = ops[pick(&mut self.generator.rng, &[0, 0, 1, 2, 3, 4])].clone();
                lines.insert(at + usize::from(says_so), self.new_line(op));
            }
            (Patch::Remove, _) => {
                let line = lines.remove(at);
                self.has_removed_a_pause |= has_a_pause(&line);
                if says_so {
                    lines.insert(at, Line { name: line.name, ..self.new_line(Op::Removed) });
                }
            }
            (Patch::Rename, _) => {
                let name = format!("renamed {}", lines[at].id);
                let old = std::mem::replace(&mut lines[at].name, name.clone());
                lines[at].is_patched = true;
                if says_so {
                    lines.insert(at, Line { name, ..self.new_line(Op::Renamed(old)) });
                }
            }
            (Patch::Wrap, _) => {
                let blocks = [Block::Group, Block::Section, Block::Timeout(9.0), Block::Skippable];
                let block = pick(&mut self.generator.rng, &blocks);
                let body: Vec<_> = lines.drain(at..=later).collect();
                lines.insert(at, self.new_line(Op::Block(block, vec![body])));
            }
            (
                Patch::Unwrap,
                Op::Block(block @ (Block::Group | Block::Timeout(_) | Block::All), bodies),
            ) => {
                let mut inner = bodies.concat();
                // What a timeout had cut off may now lie behind the bookmark.
                if matches!(block, Block::Timeout(_)) {
                    mark_as_patched(&mut inner);
                }
                lines.splice(at..=at, inner);
            }
            (Patch::MoveAhead, Op::Act(_) | Op::Ask(_)) if later > at => {
                let line = lines.remove(at);
                lines.insert(later, Line { is_patched: true, ..line });
            }
            (Patch::MoveIn, Op::Act(_) | Op::Ask(_)) if later > at => {
                let moved = vec![Line { is_patched: true, ..lines.remove(at) }];
                match &mut lines[later - 1].op {
                    Op::Block(Block::Section | Block::Group, bodies) if says_so => {
                        bodies[0].extend(moved);
                    }
                    _ => lines.insert(later, self.new_line(Op::Block(Block::Group, vec![moved]))),
                }
            }
            (Patch::ChangeLength, Op::Seconds(old) | Op::Tween(old)) => {
                *old = length;
                lines[at].is_patched = true;
            }
            (Patch::SwapArms, Op::Block(Block::Race | Block::All, bodies)) => {
                bodies.reverse();
                bodies.iter_mut().for_each(mark_as_patched);
            }
            _ => return false,
        }
        true
    }
}

#[derive(Debug, Default)]
struct Outcomes {
    loaded: u32,
    reported: u32,
    refused: u32,
    moved_and_wrapped: u32,
    moved_to_another_section: u32,
}

fn check(seed: u64, outcomes: &mut Outcomes) {
    let mut generator = Generator::new(seed);
    generator.has_distinct_pauses = true;
    let old = generator.program();
    let (before, after) = old.host.split_at(generator.rng.u32(6..30) as usize);
    let old_witness = Arc::<Witness>::default();
    let mut old_game = old.witnessed_game(&old_witness);
    before.iter().for_each(|step| step.act_on(&mut old_game));

    // Patches go where the scripts have been, or just beyond.
    let passed = old_witness.passed(true);
    let id_of = |line: &String| line.split_once('#').unwrap().1.parse::<u32>().unwrap();
    let ids: Vec<u32> = passed.iter().map(id_of).chain([1]).collect();
    let mut new = old.clone();
    let wanted = generator.rng.u32(1..3) as usize;
    let mut patcher = Patcher { generator, applied: Vec::new(), has_removed_a_pause: false };
    // The first patch may leave no line for a second.
    for attempt in 0..1000 {
        use Patch::*;
        if patcher.applied.len() >= wanted {
            break;
        }
        let rng = &mut patcher.generator.rng;
        let id = pick(rng, &ids) + pick(rng, &[0, 0, 0, 1, 1, 1, 2, 3, 4, 5, 6, 7]);
        let patch = pick(
            rng,
            &[Add, Remove, Rename, Wrap, Unwrap, MoveAhead, MoveIn, ChangeLength, SwapArms],
        );
        // These seldom come by chance.
        let patch = match patcher.applied[..] {
            [MoveAhead] if attempt < 99 && seed % 4 < 3 => Wrap,
            [Wrap] if attempt < 99 && seed % 4 < 2 => MoveAhead,
            [] if attempt < 99 && seed % 8 == 5 => MoveIn,
            _ => patch,
        };
        // An optimised build looks for such a part only up to the first result that it lacks.
        let may_change_section =
            matches!((&patcher.applied[..], patch), (_, MoveIn) | ([MoveAhead], Wrap));
        if cfg!(debug_assertions) || !may_change_section {
            patcher.try_patch(&mut new, id, patch);
        }
    }

    let save = old_game.save();
    let context =
        || format!("seed {seed}, {:?}\n{save}\nbefore:{old}\nafter:{new}", patcher.applied);
    let witness = Arc::<Witness>::default();
    let is_reloaded = seed.is_multiple_of(3);
    let log = old_game.world.log.clone();
    let mut game = new.witnessed_game(&witness);
    let loaded = if is_reloaded {
        game = old_game;
        new.register(&game, &witness);
        game.reload()
    } else {
        game.copy_world(&old_game);
        game.load(&save).inspect_err(|_| assert!(game.scheduler.is_empty(), "{}", context()))
    };
    let report = match loaded {
        Ok(report) => report,
        Err(refusal) => {
            let is_by_name = refusal.contains("script `script") && refusal.contains(", part `");
            assert!(is_by_name, "{refusal}: {}", context());
            if is_reloaded {
                assert_goes_on_unchanged(game, &old, before.len(), context);
            }
            outcomes.refused += 1;
            outcomes.moved_to_another_section += u32::from(refusal.contains("in its section"));
            return;
        }
    };
    outcomes.loaded += 1;
    outcomes.reported += u32::from(report != Default::default());
    let has = |patch| patcher.applied.contains(&patch);
    outcomes.moved_and_wrapped += u32::from(has(Patch::MoveAhead) && has(Patch::Wrap));
    assert_eq!(game.world.log, log, "the load had an effect: {}", context());
    for line in witness.passed(!patcher.has_removed_a_pause) {
        assert!(passed.contains(&line), "the load went past {line}: {}", context());
    }

    // Half of the games are saved again at once, and now and then after that. A reload leaves a
    // cancelled script in its old code until a tick.
    let first_save = if is_reloaded { game.world.frame + 1 } else { 0 };
    for (position, step) in after.iter().enumerate() {
        if seed.is_multiple_of(2) && position % 5 == 0 && game.world.frame >= first_save {
            game.load(&game.save()).unwrap_or_else(|why| panic!("{why}: {}", context()));
        }
        step.act_on(&mut game);
    }
    let mut effects = BTreeSet::new();
    for line in game.world.log.iter().filter(|line| line.starts_with('!')) {
        let effect = line.split_once('@').unwrap().0;
        assert!(effects.insert(effect), "{effect} was repeated: {}", context());
    }
    let failures = game.failures();
    assert!(failures.is_empty(), "{failures:?}: {}", context());
}

/// For a game whose reload was refused after this many steps of the host.
fn assert_goes_on_unchanged(
    mut game: Game,
    old: &Program,
    steps: usize,
    context: impl Fn() -> String,
) {
    old.register(&game, &Arc::default());
    old.host[steps..].iter().for_each(|step| step.act_on(&mut game));
    let mut straight = old.game();
    old.host.iter().for_each(|step| step.act_on(&mut straight));
    assert_eq!(game.world.log, straight.world.log, "the refusal had an effect: {}", context());
}

fn check_all(seeds: std::ops::Range<u64>) {
    let mut outcomes = Outcomes::default();
    seeds.for_each(|seed| check(seed, &mut outcomes));
    let Outcomes { loaded, reported, refused, moved_and_wrapped, moved_to_another_section } =
        outcomes;
    assert!(refused > 0 && loaded > 4 * refused && 8 * reported > loaded, "{outcomes:?}");
    assert!(moved_and_wrapped > 0, "{outcomes:?}");
    assert!(moved_to_another_section > 0 || !cfg!(debug_assertions), "{outcomes:?}");
}

#[test]
fn no_effect_is_repeated_or_lost_and_no_wait_is_bypassed() {
    (0..15).for_each(|seed| check(seed, &mut Outcomes::default()));
}

#[test]
fn heavy_no_effect_is_repeated_or_lost_and_no_wait_is_bypassed() {
    check_all(seeds(15..250));
}
