use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::agents::explore::Explore;
use crate::agents::testing::{Senses, interface};
use crate::random::Purpose;

const PARAMETERS: Parameters = Parameters {
    actions: 2,
    k: 2,
    capacity: 100,
    literal: false,
    lags: false,
    joins_episodes: false,
    sees_rewards: true,
    learning_rate: Schedule::Constant(0.5),
    explore: Explore::Greedy,
    discount: 0.5,
};

/// Feeds an agent moments, and overrules its actions.
struct Trace<S: Search> {
    agent: Nsm<S>,
    senses: Senses,
    stream: Stream,
}

impl<S: Search> Trace<S> {
    fn new(search: S, parameters: Parameters, sensor: Values) -> Self {
        let senses = Senses::new(&interface(parameters.actions, &[sensor]));
        Self { agent: Nsm::new(search, parameters), senses, stream: Stream::new(0, Purpose::Learner) }
    }

    fn begin(&mut self, shown: i64) -> Action {
        self.senses.show(&[shown], |observation| self.agent.begin(observation, &mut self.stream)).unwrap()
    }

    fn step(&mut self, action: Action, reward: f64, shown: i64, ending: Ending) -> Action {
        self.agent.neighbours.action = action;
        self.senses
            .show(&[shown], |observation| self.agent.step(reward, ending, observation, &mut self.stream))
            .unwrap()
    }

    #[track_caller]
    fn expect(&self, voters: [&[usize]; 2], q: [f64; 2], chain: &[f64]) {
        assert_eq!(self.agent.neighbours.voters, voters);
        assert_eq!(self.agent.neighbours.values, q);
        assert_eq!(self.agent.memory.chain.values, chain);
    }
}

const FEW: Values = Values::Integers(0, 9);
const X: i64 = 0;
const Y: i64 = 1;
const Z: i64 = 2;

/// With k = 2 and β = γ = ½, so that every number is exact.
fn follow_by_hand(search: impl Search) {
    use Ending::{Continues, Terminal};
    let mut trace = Trace::new(search, PARAMETERS, FEW);
    // X, then Y, then action 1 pays 8. Nothing has a voter. q1 = ½ (8 + 0).
    trace.begin(X);
    trace.step(0, 0.0, Y, Continues);
    trace.step(1, 8.0, X, Terminal);
    assert_eq!(trace.agent.memory.chain.values, [0.0, 4.0]);

    // From Z, record 1 matches Y for one step, so U = 4 and q2 = ½ (0 + ½ · 4) = 1.
    trace.begin(Z);
    trace.expect([&[], &[]], [0.0, 0.0], &[0.0, 4.0]);
    assert_eq!(trace.step(0, 0.0, Y, Continues), 1);
    trace.expect([&[], &[1]], [0.0, 4.0], &[0.0, 4.0, 1.0]);
    // Here it costs 8. Record 1 uses its own reward: ½ · 4 + ½ · 8 = 6. Record 3 starts at Q: ½ · 4 − ½ · 8 = −2.
    trace.step(1, -8.0, X, Terminal);
    assert_eq!(trace.agent.memory.chain.values, [0.0, 6.0, 1.0, -2.0]);

    // The same again. U = (6 − 2) / 2 = 2, so records 2 and 4 become ½ · 1 + ½ (0 + ½ · 2) = 1.
    trace.begin(Z);
    trace.step(0, 0.0, Y, Continues);
    trace.expect([&[], &[3, 1]], [0.0, 2.0], &[0.0, 6.0, 1.0, -2.0, 1.0]);
    // q1 = 3 + 4, q3 = −1 − 4, and q5 = 1 − 4.
    trace.step(1, -8.0, X, Terminal);

    // From X, record 1 matches for two steps. Records 3 and 5 tie at one, and the newer votes: U = (7 − 3) / 2.
    trace.begin(X);
    trace.expect([&[0], &[]], [0.0, 0.0], &[0.0, 7.0, 1.0, -5.0, 1.0, -3.0]);
    assert_eq!(trace.step(0, 0.0, Y, Continues), 1);
    trace.expect([&[], &[5, 1]], [0.0, 2.0], &[0.5, 7.0, 1.0, -5.0, 1.0, -3.0, 0.5]);

    // From Z, records 3 and 5 are the nearer: Q(1) = −4, so U = 0 and the untried action wins.
    trace.begin(Z);
    assert_eq!(trace.step(0, 0.0, Y, Continues), 0);
    trace.expect([&[], &[5, 3]], [0.0, -4.0], &[0.5, 7.0, 0.5, -5.0, 0.5, -3.0, 0.5, 0.5]);

    // No episode has begun with Y, so every match has length 0. The newest records that show Y vote.
    trace.begin(Y);
    assert_eq!(trace.agent.neighbours.voters, [vec![], vec![5, 3]]);
}

/// The paper's states are s1 = (0, 0, Y), s2 = (1, 8, X), s3 = (0, 0, Y) and so on, as (action, reward, percept).
/// Record n here is its s(n + 1). With k = 1 and β = γ = ½.
#[test]
fn the_printed_equations_give_the_trace_worked_by_hand() {
    use Ending::{Continues, Terminal};
    let parameters = Parameters { k: 1, literal: true, lags: true, joins_episodes: true, ..PARAMETERS };
    let mut trace = Trace::new(Scan::new(Exact::default(), parameters), parameters, FEW);
    trace.begin(X);
    trace.step(0, 0.0, Y, Continues);
    trace.step(1, 8.0, Z, Terminal);
    // The chain goes on, so the ending's own percept Z is never recorded. No state had voted for action 1.
    trace.begin(X);
    trace.expect([&[0], &[1]], [0.0, 0.0], &[0.0, 0.0]);
    // The query s3 is its own nearest neighbour.
    trace.step(0, 0.0, Y, Continues);
    trace.expect([&[2], &[1]], [0.0, 0.0], &[0.0, 0.0, 0.0]);
    // s2 voted, and U = 0, so q(s2) = ½ · 8.
    trace.step(1, 8.0, Z, Terminal);
    trace.begin(X);
    trace.expect([&[2], &[3]], [0.0, 0.0], &[0.0, 4.0, 0.0, 0.0]);
    // n(s5, s2) = n(s5, s4) = 0, since s4 is unlike s1 and s3: the present percept Y has no say. The newer votes.
    trace.step(0, 0.0, Y, Continues);
    trace.expect([&[4], &[3]], [0.0, 0.0], &[0.0, 4.0, 0.0, 0.0, 0.0]);
    // Now s5 is like s1 and s3. s6 votes for action 1, and U = 0, so s4, which voted last time, gets ½ · 8.
    trace.step(1, 8.0, Z, Terminal);
    trace.begin(X);
    trace.expect([&[4], &[5]], [0.0, 0.0], &[0.0, 4.0, 0.0, 4.0, 0.0, 0.0]);
}

#[test]
fn a_single_chain_backs_values_up_through_an_ending() {
    let parameters = Parameters { k: 1, joins_episodes: true, ..PARAMETERS };
    let mut trace = Trace::new(Scan::new(Exact::default(), parameters), parameters, FEW);
    trace.begin(X);
    trace.step(0, 8.0, Y, Ending::Terminal);
    trace.begin(X);
    // Both records become ½ · 4 + ½ (8 + ½ · 4). With the episodes apart, they would be 6.
    trace.step(0, 8.0, Y, Ending::Terminal);
    trace.begin(X);
    assert_eq!(trace.agent.memory.chain.values, [7.0, 7.0]);
}

#[test]
fn equations_1_to_6_give_the_trace_worked_by_hand() {
    follow_by_hand(Scan::new(Exact::default(), PARAMETERS));
    follow_by_hand(Index::new(PARAMETERS));
}

#[test]
fn the_literal_reading_lets_any_record_vote_and_divides_by_k() {
    let parameters = Parameters { literal: true, ..PARAMETERS };
    let mut trace = Trace::new(Index::new(parameters), parameters, FEW);
    trace.begin(X);
    trace.step(0, 8.0, X, Ending::Terminal);
    trace.begin(Y);
    trace.expect([&[0], &[]], [0.0, 0.0], &[0.0]);
    trace.step(0, 2.0, X, Ending::Terminal);
    trace.begin(Z);
    trace.expect([&[1, 0], &[]], [2.0, 0.0], &[4.0, 0.0]);
}

#[test]
fn a_graded_match_prefers_the_nearer_reading_and_then_the_nearer_past() {
    let parameters = Parameters { k: 1, ..PARAMETERS };
    let search = Scan::new(Graded::new(&interface(2, &[Values::Reals]), 0.25), parameters);
    let (mut trace, real) = (Trace::new(search, parameters, Values::Reals), |value: f64| value.to_bits() as i64);
    for cue in [10.0, 20.0, 30.0] {
        trace.begin(real(cue));
        trace.step(0, 0.0, real(0.0), Ending::Continues);
        trace.step(1, 0.0, real(0.0), Ending::Terminal);
    }
    for (cue, episode) in [(-5.0, 0), (14.0, 0), (16.0, 1), (99.0, 2)] {
        let (memory, mut neighbours) = (&trace.agent.memory, Neighbours::new(2));
        trace.senses.show(&[real(cue)], |observation| memory.look_up(&mut neighbours, None, observation));
        assert_eq!(neighbours.voters[0], [2 * episode]);
        trace.senses.show(&[real(0.1)], |observation| memory.look_up(&mut neighbours, Some((0, 0.0)), observation));
        assert_eq!(neighbours.voters[1], [2 * episode + 1]);
    }
}

/// How a moment was arrived at, and what it showed.
type Moment = (LastStep, i64);

/// Equations 1 and 2, counted afresh over the records that are kept.
fn nearest_by_brute_force(records: &[(Moment, Action)], episode: &[Moment], parameters: Parameters) -> Vec<Vec<usize>> {
    let oldest = records.len().saturating_sub(parameters.capacity);
    let length = |number: usize| {
        let pairs = records[oldest..=number].iter().rev().zip(episode.iter().rev());
        pairs.take_while(|((then, _), now)| then == *now).count()
    };
    let voters = |action| {
        let took_it = (oldest..records.len()).filter(|number| records[*number].1 == action);
        let mut ranked: Vec<_> = took_it.map(|number| (length(number), number)).collect();
        ranked.retain(|(_, number)| parameters.literal || records[*number].0.1 == episode[episode.len() - 1].1);
        ranked.sort_by(|a, b| b.cmp(a));
        let mut voters: Vec<usize> = ranked.iter().take(parameters.k).map(|(_, number)| *number).collect();
        voters.sort_by(|a, b| b.cmp(a));
        voters
    };
    (0..parameters.actions).map(voters).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 600, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..ProptestConfig::default() })]

    /// The world is a cycle with a chance of surprises. Few surprises make long matches and many ties.
    #[test]
    fn the_index_and_the_scan_make_the_same_decisions(
        (actions, k, capacity, literal) in (1..4usize, 1..19usize, prop_oneof![1..12usize, 12..200usize], any::<bool>()),
        (period, surprise, ending) in (1..5i64, prop_oneof![Just(0.0), 0.0..0.1, 0.0..1.0], prop_oneof![Just(0.0), 0.0..0.3]),
        seed in any::<u64>(),
    ) {
        let parameters = Parameters { actions, k, capacity, literal, explore: Explore::Epsilon(Schedule::Constant(surprise)), ..PARAMETERS };
        let mut index = Trace::new(Index::new(parameters), parameters, FEW);
        let mut scan = Trace::new(Scan::new(Exact::default(), parameters), parameters, FEW);
        let mut world = Stream::new(seed, Purpose::TrainingWorld);
        let (mut records, mut episode, mut action) = (Vec::new(), Vec::<Moment>::new(), 0);
        for _ in 0..500 {
            let shown = if world.coin(surprise) { world.below(3) as i64 } else { episode.len() as i64 % period };
            let (chosen, end) = if let Some(now) = episode.last() {
                let reward = if world.coin(surprise) { [-0.0, -1.0, 0.3][world.below(3)] } else { 0.0 };
                let end = if world.coin(ending) { [Ending::Terminal, Ending::Truncated][world.below(2)] } else { Ending::Continues };
                records.push((*now, action));
                episode.push((Some((action, reward)), shown));
                ([index.step(action, reward, shown, end), scan.step(action, reward, shown, end)], end)
            } else {
                episode.push((None, shown));
                ([index.begin(shown), scan.begin(shown)], Ending::Continues)
            };
            prop_assert_eq!(chosen[0], chosen[1]);
            prop_assert_eq!(&index.agent.memory.chain.values, &scan.agent.memory.chain.values);
            if end != Ending::Terminal {
                prop_assert_eq!(&scan.agent.neighbours.voters, &nearest_by_brute_force(&records, &episode, parameters));
                prop_assert_eq!(&index.agent.neighbours.voters, &scan.agent.neighbours.voters);
            }
            action = chosen[0];
            if end != Ending::Continues {
                episode.clear();
            }
        }
    }
}
