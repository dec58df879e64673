//! What was seen at one step, and how well a simulated step agrees with it.

use std::ops::Add;

use crate::compile::register::real;
use crate::interface::{Action, Reading, Values};
use crate::model::{Evidence, Step, Stepper};

/// An episode that ends when it should not, or the reverse, counts as this many misfits.
pub(super) const WRONG_ENDING: u32 = 1000;
/// Reals that have no density are compared within a width that this share of the particles fall in.
const NEAR_SHARE: f64 = 0.05;

/// Of one step, or of a whole history.
#[derive(Clone, Copy, Default)]
pub(super) struct Fit {
    /// How many of the things that were seen it makes impossible.
    pub misfits: u32,
    /// Of the rest.
    pub log_likelihood: f64,
}

impl Add for Fit {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { misfits: self.misfits + other.misfits, log_likelihood: self.log_likelihood + other.log_likelihood }
    }
}

#[derive(Clone)]
pub(super) struct Record {
    pub action: Option<Action>,
    is_terminal: bool,
    /// By sensor, and by position among the noisy sensors.
    sure: Vec<(usize, Reading)>,
    noisy: Vec<(usize, Reading)>,
    reals: Vec<SeenReal>,
}

/// A sensor that shows a real without noise of its own, or the reward.
#[derive(Clone)]
struct SeenReal {
    sensor: Option<usize>,
    value: f64,
    /// With none, only the same value fits.
    width: Option<f64>,
}

impl SeenReal {
    fn simulated(&self, stepper: &Stepper<'_>, step: Step) -> f64 {
        self.sensor.map_or(step.reward, |sensor| real(stepper.readings[sensor]))
    }

    fn is(&self, value: f64) -> bool {
        Evidence::is_about(value, self.value)
    }
}

impl Record {
    pub fn new(stepper: &Stepper<'_>, evidence: &Evidence) -> Self {
        let (simulator, (mut sure, mut noisy, mut reals)) = (stepper.simulator, <(Vec<_>, Vec<_>, Vec<_>)>::default());
        let interface = simulator.interface();
        for (sensor, reading) in simulator.sensors.iter().filter_map(|at| Some((*at, evidence.readings[*at]?))) {
            match simulator.noisy.binary_search(&sensor) {
                Ok(position) => noisy.push((position, reading)),
                Err(_) if interface.sensors[sensor].values != Values::Reals => sure.push((sensor, reading)),
                Err(_) => reals.push(SeenReal { sensor: Some(sensor), value: real(reading), width: None }),
            }
        }
        let paid = evidence.reward.filter(|_| evidence.action.is_some() && interface.sees_rewards());
        reals.extend(paid.map(|value| SeenReal { sensor: None, value, width: None }));
        Self { action: evidence.action, is_terminal: evidence.terminal == Some(true), sure, noisy, reals }
    }

    pub fn has_reals(&self) -> bool {
        !self.reals.is_empty()
    }

    /// The reals of a simulated step, if all else that is sure agrees.
    pub fn reals_of(&self, stepper: &Stepper<'_>, step: Step) -> Option<Vec<f64>> {
        (self.sure_misfits(stepper, step) == 0)
            .then(|| self.reals.iter().map(|seen| seen.simulated(stepper, step)).collect())
    }

    /// Unless some of these trials hit the reals exactly, gives each real a width, as in approximate Bayesian computation.
    pub fn widen(&mut self, trials: &[Vec<f64>]) {
        let is_exact = |trial: &Vec<f64>| self.reals.iter().zip(trial).all(|(seen, value)| seen.is(*value));
        if trials.is_empty() || trials.iter().filter(|trial| is_exact(trial)).count() > trials.len() / 500 {
            return;
        }
        let spread = |(at, seen): (usize, &SeenReal)| {
            (trials.iter().map(|trial| (trial[at] - seen.value) * (trial[at] - seen.value)).sum::<f64>()
                / trials.len() as f64)
                .sqrt()
        };
        let spreads =
            Vec::from_iter(self.reals.iter().enumerate().map(spread).map(|spread| spread.max(f64::MIN_POSITIVE)));
        let distance = |trial: &Vec<f64>| -> f64 {
            let gaps =
                self.reals.iter().zip(trial).zip(&spreads).map(|((seen, value), spread)| (value - seen.value) / spread);
            gaps.map(|gap| gap * gap).sum::<f64>().sqrt()
        };
        let mut distances = Vec::from_iter(trials.iter().map(distance));
        distances.sort_by(f64::total_cmp);
        let near = distances[(NEAR_SHARE * distances.len() as f64) as usize].max(1e-9);
        self.reals
            .iter_mut()
            .zip(spreads)
            .for_each(|(seen, spread)| seen.width = Some((near * spread).max(f64::MIN_POSITIVE)));
    }

    #[inline]
    fn sure_misfits(&self, stepper: &Stepper<'_>, step: Step) -> u32 {
        let wrong = self.sure.iter().filter(|(sensor, reading)| stepper.readings[*sensor] != *reading);
        wrong.count() as u32 + WRONG_ENDING * u32::from(step.terminal != self.is_terminal)
    }

    /// Of the step that the stepper has just taken. It stops short once there are more than `most_misfits`.
    #[inline]
    pub fn judge(&self, stepper: &mut Stepper<'_>, step: Step, most_misfits: u32) -> Fit {
        let mut fit = Fit { misfits: self.sure_misfits(stepper, step), log_likelihood: 0.0 };
        stepper.work += 10 + self.sure.len() as u64;
        for seen in &self.reals {
            let value = seen.simulated(stepper, step);
            match seen.width.map(|width| (value - seen.value) / width) {
                Some(gap) => fit.log_likelihood -= (gap * gap).min(1e12),
                None => fit.misfits += u32::from(!seen.is(value)),
            }
        }
        for &(noisy, reading) in &self.noisy {
            if fit.misfits > most_misfits {
                break;
            }
            match stepper.distribution(noisy, self.action).likelihood(reading) {
                0.0 => fit.misfits += 1,
                likelihood => fit.log_likelihood += libm::log(likelihood),
            }
        }
        fit
    }
}
