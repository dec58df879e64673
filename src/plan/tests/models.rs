//! Small models, written out or drawn at random.

use crate::model::{Outcome, Pomdp};
use crate::random::{Purpose, Stream};

/// `(probability, next state, observation, reward)`. The state after the last is the ending.
pub(in crate::plan) type Way = (f64, usize, usize, f64);

/// `sizes` counts the states before the ending, the actions and the observations.
pub(in crate::plan) fn model(
    discount: f64,
    sizes: [usize; 3],
    start: &[Way],
    mut step: impl FnMut(usize, usize) -> Vec<Way>,
) -> Pomdp {
    let [states, actions, observations] = sizes;
    let names = |prefix: char, count: usize| (0..count).map(|number| format!("{prefix}{number}").into()).collect();
    let outcome = |(probability, next, seen, reward): Way| Outcome {
        next: next as u32,
        emission: seen as u32,
        probability,
        reward,
    };
    let ways = (0..(states + 1) * actions)
        .map(|row| if row / actions < states { step(row / actions, row % actions) } else { Vec::new() });
    Pomdp {
        discount,
        states: names('s', states + 1),
        actions: names('a', actions),
        observations: names('o', observations),
        terminal: (0..=states).map(|state| state == states).collect(),
        start: start.iter().copied().map(outcome).collect(),
        transitions: ways.map(|ways| ways.into_iter().map(outcome)).collect(),
        substitutes: Vec::new(),
        emissions: (0..observations as u32).map(|seen| [(seen, 1.0)]).collect(),
    }
}

pub(in crate::plan) fn tiger(discount: f64) -> Pomdp {
    model(discount, [2, 3, 2], &[(0.5, 0, 0, 0.0), (0.5, 1, 0, 0.0)], |state, action| match action {
        0 => vec![(0.85, state, state, -1.0), (0.15, state, 1 - state, -1.0)],
        door => (0..2).map(|next| (0.5, next, 0, if door - 1 == state { -100.0 } else { 10.0 })).collect(),
    })
}

/// The first cell shows which way to turn at the last. The actions are up, down, forward and back.
pub(super) fn t_maze(length: usize, discount: f64, step_reward: f64) -> Pomdp {
    let cells = length + 2;
    let enter = |cue: usize, cell: usize| {
        let seen = if cell == 0 { cue } else { 2 + usize::from(cell == cells - 1) };
        vec![(1.0, cue * cells + cell, seen, step_reward)]
    };
    model(discount, [2 * cells, 4, 4], &[(0.5, 0, 0, 0.0), (0.5, cells, 1, 0.0)], |state, action| {
        let (cue, cell) = (state / cells, state % cells);
        match action {
            0 | 1 if cell == cells - 1 => vec![(1.0, 2 * cells, 0, if action == cue { 4.0 } else { -0.1 })],
            2 => enter(cue, (cell + 1).min(cells - 1)),
            3 => enter(cue, cell.saturating_sub(1)),
            _ => enter(cue, cell),
        }
    })
}

/// How a random model ends and pays.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Rules {
    /// Any rewards, and each step ends the episode with at least this probability.
    Ending(f64),
    /// Only a step that may end the episode pays. Others cost or are free, and may go on for ever.
    Looping,
}

/// Rewards lie within ±1, rows are sparse, and both the first and later observations may be noisy.
pub(crate) fn random_model(seed: u64, discount: f64, rules: Rules) -> Pomdp {
    let mut stream = Stream::new(seed, Purpose::Search);
    let sizes @ [states, _, observations] = [1 + stream.below(6), 1 + stream.below(3), 1 + stream.below(3)];
    let ways = |stream: &mut Stream, total: f64| {
        let count = 1 + stream.below(3);
        let weights: Vec<f64> = (0..count).map(|_| 0.05 + stream.unit()).collect();
        let scale = total / weights.iter().sum::<f64>();
        weights
            .iter()
            .map(|weight| (weight * scale, stream.below(states), stream.below(observations), 0.0))
            .collect::<Vec<Way>>()
    };
    let start = ways(&mut stream, 1.0);
    let mut pomdp = model(discount, sizes, &start, |_, action| {
        let ending = match rules {
            Rules::Ending(least) => least + if stream.coin(0.2) { 0.3 } else { 0.0 },
            Rules::Looping if action == 0 || stream.coin(0.2) => 0.2 + 0.7 * stream.unit(),
            Rules::Looping => 0.0,
        };
        let mut ways = ways(&mut stream, 1.0 - ending);
        ways.push((ending, states, 0, 0.0));
        for way in &mut ways {
            way.3 = match rules {
                Rules::Looping if ending == 0.0 => -stream.unit() * f64::from(stream.coin(0.2)),
                _ => 2.0 * stream.unit() - 1.0,
            };
        }
        ways
    });
    let blur = |seen: u32| {
        let noise = if stream.coin(0.5) { 0.4 * stream.unit() } else { 0.0 };
        let other = (seen + 1) % observations as u32;
        if other == seen { vec![(seen, 1.0)] } else { vec![(seen, 1.0 - noise), (other, noise)] }
    };
    pomdp.emissions = (0..observations as u32).map(blur).collect();
    pomdp
}
