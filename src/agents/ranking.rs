//! The best of a row of action values, kept up to date as one value after another changes.

use crate::interface::Action;

#[derive(Clone, Copy)]
pub(super) struct Ranking {
    pub best: f64,
    /// No other action is worth more. It reaches `best` only in a tie.
    runner_up: f64,
    leader: Action,
}

impl Ranking {
    #[inline(always)]
    pub fn of(values: &[f64]) -> Self {
        // With its length known, a short row's loop unrolls.
        match *values {
            [a, b] => Self::among(&[a, b]),
            [a, b, c] => Self::among(&[a, b, c]),
            [a, b, c, d] => Self::among(&[a, b, c, d]),
            _ => Self::among(values),
        }
    }

    #[inline(always)]
    fn among(values: &[f64]) -> Self {
        let first =
            Self { best: *values.first().unwrap_or(&f64::NEG_INFINITY), runner_up: f64::NEG_INFINITY, leader: 0 };
        values.iter().enumerate().skip(1).fold(first, |Self { best, runner_up, leader }, (action, &value)| Self {
            best: greater(value, best),
            runner_up: greater(if value < best { value } else { best }, runner_up),
            leader: std::hint::select_unpredictable(value > best, action, leader),
        })
    }

    /// The best action, unless there is a tie.
    #[inline(always)]
    pub fn sole(&self) -> Option<Action> {
        (self.runner_up < self.best).then_some(self.leader)
    }

    /// Takes in an action's new value. Most changes leave the leader in place, and then `row` is not asked for.
    #[inline(always)]
    pub fn revise<'v>(&mut self, action: Action, value: f64, row: impl FnOnce() -> &'v [f64]) {
        if action == self.leader && value > self.runner_up {
            self.best = value;
        } else if action != self.leader && value < self.best && self.runner_up < self.best {
            self.runner_up = greater(value, self.runner_up);
        } else {
            *self = Self::of(row());
        }
    }
}

/// One instruction, where `f64::max` takes several to mind NaN.
#[inline(always)]
fn greater(one: f64, other: f64) -> f64 {
    if one > other { one } else { other }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{Purpose, Stream};

    #[test]
    fn revising_agrees_with_a_search() {
        let mut stream = Stream::new(0, Purpose::Search);
        for actions in 1..=6 {
            let mut values = vec![0.0; actions];
            let mut ranking = Ranking::of(&values);
            for _ in 0..2000 {
                let action = stream.below(actions);
                values[action] = stream.below(5) as f64;
                ranking.revise(action, values[action], || &values);
                let best = values.iter().copied().fold(f64::MIN, f64::max);
                let leaders: Vec<Action> = (0..actions).filter(|action| values[*action] == best).collect();
                assert_eq!((ranking.best, ranking.sole()), (best, (leaders.len() == 1).then_some(leaders[0])));
            }
        }
    }
}
