//! A look at the states and readings that random actions lead to, by which to cut each into ranges.

use crate::compile::register::real;
use crate::interface::{Reading, Values};
use crate::model::Stepper;
use crate::plan::online::outlook::Outlook;
use crate::random::Stream;

const STEPS: usize = 4000;
/// Short episodes are mixed in, so that the early steps of a long task are seen too.
const SHORT_EPISODE: usize = 20;

pub(in crate::plan::online) struct Pilot {
    pub states: Vec<Vec<u8>>,
    pub readings: Vec<Vec<Reading>>,
    /// The median size of the rewards that were paid.
    pub reward_size: f64,
}

impl Pilot {
    pub fn fly(stepper: &mut Stepper<'_>, outlook: Outlook) -> Self {
        let (stream, actions) = (&mut Stream::seeded(0), stepper.simulator.interface().actions.len());
        let (mut states, mut readings, mut sizes, mut left, mut action) = (Vec::new(), Vec::new(), Vec::new(), 0, 0);
        for _ in 0..STEPS.min((1 << 24) / (1 + stepper.simulator.state_size() + 8 * stepper.readings.len())).max(2) {
            let step = if left == 0 {
                left = (outlook.length as usize).min(if stream.coin(0.5) { SHORT_EPISODE } else { STEPS / 10 });
                stepper.start(&mut Vec::new(), stream)
            } else {
                if stream.coin(0.6) || !stepper.allowed().has(action) {
                    action = stepper.allowed().draw(actions, stream);
                }
                left -= 1;
                stepper.step(action, stream)
            };
            left = if step.terminal { 0 } else { left };
            sizes.extend((step.reward != 0.0).then_some(step.reward.abs()));
            states.push(stepper.state().to_vec());
            readings.push(stepper.readings.clone());
        }
        Self { states, readings, reward_size: crate::plan::online::typical_size(sizes) }
    }

    pub(super) fn of_variable(&self, stepper: &Stepper<'_>, slot: usize, most: usize) -> Ranges {
        let simulator = stepper.simulator;
        Ranges::new(self.states.iter().map(|state| simulator.value(state, slot)), simulator.is_real(slot), most)
    }

    pub(super) fn of_sensor(&self, stepper: &Stepper<'_>, sensor: usize, most: usize) -> Ranges {
        let is_real = stepper.simulator.interface().sensors[sensor].values == Values::Reals;
        Ranges::new(self.readings.iter().map(|readings| readings[sensor]), is_real, most)
    }
}

/// Numbers the values of one variable or sensor: each by itself if they are few, or else in ranges that are as likely.
#[derive(Clone)]
pub(super) struct Ranges {
    is_real: bool,
    /// Where each but the first begins.
    starts: Vec<f64>,
    /// Whether some range has more than one value.
    pub is_coarse: bool,
    mean: f64,
    deviation: f64,
}

impl Ranges {
    fn new(values: impl Iterator<Item = i64>, is_real: bool, most: usize) -> Self {
        let mut values = Vec::from_iter(values.map(|value| if is_real { real(value) } else { value as f64 }));
        values.sort_by(f64::total_cmp);
        let (count, mut distinct) = (values.len() as f64, values.clone());
        let mean = values.iter().sum::<f64>() / count;
        let deviation = (values.iter().map(|value| (value - mean) * (value - mean)).sum::<f64>() / count).sqrt();
        distinct.dedup();
        let is_coarse = distinct.len() > most;
        let mut starts = match is_coarse {
            true => Vec::from_iter((0..most).map(|range| values[range * values.len() / most])),
            false => distinct,
        };
        starts.dedup();
        starts.remove(0);
        Self { is_real, starts, is_coarse, mean, deviation: if deviation > 0.0 { deviation } else { 1.0 } }
    }

    pub fn count(&self) -> usize {
        self.starts.len() + 1
    }

    #[inline]
    fn number(&self, value: i64) -> f64 {
        if self.is_real { real(value) } else { value as f64 }
    }

    #[inline]
    pub fn range(&self, value: i64) -> usize {
        let value = self.number(value);
        self.starts.partition_point(|start| *start <= value)
    }

    /// In standard deviations from the mean.
    #[inline]
    pub fn standard(&self, value: i64) -> f64 {
        ((self.number(value) - self.mean) / self.deviation).clamp(-8.0, 8.0)
    }
}
