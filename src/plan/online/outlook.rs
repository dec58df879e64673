//! How far ahead the online planner looks, and how much it discounts.

use super::space::Feature;
use crate::compile::Limit;
use crate::interface::Interface;

/// An end that the discount leaves less than this share of the weight is ignored.
const DISTANT: f64 = 0.02;
/// Without a discount, a later reward loses this share over the whole episode, so that waiting is never free.
const IMPATIENCE: f64 = 0.01;
/// With no end in sight either, it loses that much in so many steps.
const PATIENT_STEPS: f64 = 10.0;
/// Stands for the steps left where they are not counted.
pub(super) const ENDLESS: u32 = u32::MAX;
/// No simulated episode is longer.
const LONGEST: u32 = 2000;

#[derive(Clone, Copy)]
pub(super) struct Outlook {
    pub discount: f64,
    /// The steps of an episode, if its end matters.
    pub steps: u32,
    /// How many steps of an episode are worth simulating.
    pub length: u32,
}

impl Outlook {
    pub fn new(interface: &Interface, limit: Option<Limit>) -> Self {
        let has_looks = interface.actions.iter().any(|action| action.perceptual);
        let limit = limit.filter(|limit| !limit.overt || !has_looks).and_then(|limit| u32::try_from(limit.steps).ok());
        let end = limit.into_iter().chain(interface.horizon).min();
        let discount = interface.discount.min(1.0 - IMPATIENCE / end.map_or(PATIENT_STEPS, f64::from).max(1.0));
        let discount = if interface.discount < 1.0 { interface.discount } else { discount };
        let steps = end.filter(|end| libm::pow(discount, f64::from(*end)) > DISTANT).unwrap_or(ENDLESS);
        let faded = (libm::log(DISTANT * DISTANT) / libm::log(discount)).ceil().max(1.0) as u32;
        Self { discount, steps, length: end.unwrap_or(faded).min(LONGEST) }
    }

    /// The steps left once so many have been taken.
    pub fn left(self, taken: usize) -> u32 {
        if self.steps == ENDLESS {
            ENDLESS
        } else {
            self.steps.saturating_sub(taken.try_into().unwrap_or(u32::MAX)).max(1)
        }
    }
}

/// The steps left after one more.
pub(super) fn later(left: u32) -> u32 {
    if left == ENDLESS { left } else { left - 1 }
}

/// Begins a belief's features with the first three inputs, which tell the steps left.
pub(super) fn time_features(outlook: Outlook, left: u32, features: &mut Vec<Feature>) {
    features.clear();
    if left != ENDLESS {
        let left = left as f32;
        features.extend([(0, left / outlook.steps as f32), (1, 1.0 / left), (2, 8.0 / (8.0 + left))]);
    }
}
