//! Which observations are consistent: every state that can show one has the same optimal value for each overt action.

use crate::interface::Reading;
use crate::model::{Flat, Model};
use crate::plan::fully_observed;

/// A larger task is not judged, as each run would have to solve it.
const MOST_STATES: usize = 100_000;
/// Values count as equal within this share of the largest.
const PRECISION: f64 = 1e-9;

pub(crate) struct Consistency<'m> {
    flat: &'m Flat,
    /// By the model's numbering of observations.
    consistent: Vec<bool>,
}

impl<'m> Consistency<'m> {
    /// `None` where the task cannot be solved exactly.
    pub fn of(model: &'m Model) -> Option<Self> {
        let flat = model.flat_within(MOST_STATES).ok()?;
        let (pomdp, actions) = (&flat.pomdp, &model.interface.actions);
        let optimal = fully_observed(pomdp, None).ok()?;
        let values = |state: u32| {
            let values = optimal.action_values(state as usize);
            pomdp.allowed(state as usize).filter(|action| !actions[*action].perceptual).map(|action| values[action])
        };
        let largest = (0..pomdp.states.len() as u32)
            .flat_map(values)
            .filter(|value| value.is_finite())
            .fold(0.0, |most, value| value.abs().max(most));
        let mut first_states = vec![None; pomdp.observations.len()];
        let mut consistent = vec![true; pomdp.observations.len()];
        let arrivals = pomdp.start.iter().chain(pomdp.transitions.iter().flatten());
        for arrival in arrivals.filter(|arrival| !pomdp.terminal[arrival.next as usize]) {
            for &(seen, _) in &pomdp.emissions[arrival.emission as usize] {
                let first = *first_states[seen as usize].get_or_insert(arrival.next);
                let mut pairs = values(first).zip(values(arrival.next));
                let verdict = &mut consistent[seen as usize];
                *verdict = *verdict && pairs.all(|(a, b)| a == b || (a - b).abs() <= PRECISION * largest);
            }
        }
        Some(Self { flat, consistent })
    }

    /// `readings` has one for each sensor.
    pub fn holds_for(&self, readings: &[Reading]) -> bool {
        let kept: Vec<Reading> = self.flat.sensors.iter().map(|sensor| readings[*sensor]).collect();
        self.flat.readings.find(&kept).is_none_or(|seen| self.consistent[seen as usize])
    }
}
