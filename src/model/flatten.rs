//! Multiplies out the sensors of a finite task into whole observations.

use super::pomdp::NO_SENSORS;
use super::{Finite, Noise, Pomdp};
use crate::interface::{Interface, Reading};
use crate::rows::{RowSet, Rows};

/// The most joint readings of noise sensors that are kept, since each multiplies the observations.
const MOST_NOISE: usize = 16;

/// The states are the graph's nodes, in order. Sensors that say nothing about the world are left out.
/// That changes no belief and no optimum, but a deterministic policy may use such a sensor as a coin: see `noise`.
pub(crate) struct Flat {
    pub pomdp: Pomdp,
    /// The sensors that are kept.
    pub sensors: Vec<usize>,
    /// For each observation, what they show.
    pub readings: RowSet<Reading>,
    /// The first few of the sensors that are left out, and are random.
    pub noise: Noise,
}

impl Flat {
    /// An entry is a pair of an emission and an observation.
    pub(super) fn new(finite: &Finite, interface: &Interface, most_entries: usize) -> Option<Self> {
        let sensing = &finite.sensing;
        let sensors: Vec<usize> = (0..interface.sensors.len()).filter(|sensor| sensing.informs(*sensor)).collect();
        let factors = |emission| sensors.iter().map(move |sensor| sensing.distribution(emission, *sensor));
        let size = |emission| factors(emission).fold(1usize, |size, factor| size.saturating_mul(factor.len()));
        if (0..sensing.emissions()).map(size).fold(0, usize::saturating_add) > most_entries {
            return None;
        }
        let (mut readings, mut emissions, mut shown) = (RowSet::default(), Rows::default(), Vec::new());
        for emission in 0..sensing.emissions() {
            emissions.push((0..size(emission)).map(|mut combination| {
                shown.clear();
                let mut probability = 1.0;
                for factor in factors(emission) {
                    let (reading, chance) = factor[combination % factor.len()];
                    combination /= factor.len();
                    probability *= chance;
                    shown.push(reading);
                }
                (readings.intern(&shown), probability)
            }));
        }
        let describe = |shown: &[Reading]| match shown {
            [] => NO_SENSORS.into(),
            _ => interface.describe(sensors.iter().copied().zip(shown.iter().copied())).into(),
        };
        let (nodes, actions) = (0..finite.nodes(), interface.actions.len());
        let choices = || nodes.clone().flat_map(|node| (0..actions).map(move |action| (node, action)));
        let substitutes: Vec<u32> = match interface.has_guards {
            true => choices().map(|(node, action)| finite.taken(node, action) as u32).collect(),
            false => Vec::new(),
        };
        let taken = |node, action| substitutes.get(node * actions + action).map_or(action, |taken| *taken as usize);
        let pomdp = Pomdp {
            discount: interface.discount,
            states: nodes.clone().map(|node| finite.name(node).into()).collect(),
            actions: interface.actions.iter().map(|action| action.name.clone()).collect(),
            observations: readings.rows().iter().map(describe).collect(),
            terminal: nodes.clone().map(|node| finite.node(node).terminal).collect(),
            start: finite.start.clone(),
            transitions: choices().map(|(node, action)| finite.outcomes(node, taken(node, action))).collect(),
            substitutes,
            emissions,
        };
        let most_readings = MOST_NOISE.min(most_entries / pomdp.emissions.items().max(1));
        let noise = Noise::new(finite, interface, 0..interface.sensors.len(), most_readings);
        Some(Self { pomdp, sensors, readings, noise })
    }
}
