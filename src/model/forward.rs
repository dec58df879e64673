//! The forward algorithm: the probability of each step of a log, given the earlier ones and the actions.

use super::records::{Event, Records};
use super::scorer::Scorer;
use super::{Evidence, Finite, Outcome};
use crate::interface::{Action, Reading};

/// A step that the task rules out.
pub(crate) struct RuledOut {
    /// Its position among the records.
    pub step: usize,
    pub cause: Cause,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Cause {
    PastHorizon,
    Forbidden,
    Reward,
    Ending,
    /// The first sensor that cannot show its reading, given those before it.
    Reading(usize),
    /// Each reading is possible, but the product of their probabilities is rounded to 0.
    Underflow,
}

/// The outcomes of one state that agree with one event.
type Agreeing = Option<Box<[Outcome]>>;

/// A state that a step may reach.
struct Arrival {
    node: u32,
    emission: u32,
    weight: f64,
}

struct Pass<'a> {
    scorer: &'a Scorer,
    finite: &'a Finite,
    records: &'a Records,
    /// The sensors whose values are not those of the records, as when a parameter makes one of them impossible.
    renumbered: Vec<usize>,
    /// By event and then by state, as far as they have been needed.
    agreeing: Vec<Vec<Agreeing>>,
    belief: Vec<(u32, f64)>,
    arrivals: Vec<Arrival>,
    /// For each state, the position that it last had among the arrivals.
    places: Vec<usize>,
    readings: Vec<Option<Reading>>,
}

/// No sensor can show it.
const IMPOSSIBLE: Reading = -1;

impl Scorer {
    /// Gives `each` the position and the probability of every step, openings included. A real reading counts by its density.
    pub fn forward(&self, records: &Records, mut each: impl FnMut(usize, f64)) -> Result<(), RuledOut> {
        let (finite, sensors) = (self.finite(), &self.model.interface.sensors);
        let renumbered =
            (0..sensors.len()).filter(|at| sensors[*at].values != records.interface.sensors[*at].values).collect();
        let mut pass = Pass {
            scorer: self,
            finite,
            records,
            renumbered,
            agreeing: vec![Vec::new(); 2 * records.events.len()],
            belief: Vec::new(),
            arrivals: Vec::new(),
            places: vec![0; finite.nodes()],
            readings: Vec::new(),
        };
        let (horizon, mut elapsed) = (self.model.interface.horizon.unwrap_or(u32::MAX), 0);
        for (step, &[event, observation]) in records.steps.iter().enumerate() {
            elapsed = if records.events[event as usize].action.is_some() { elapsed + 1 } else { 0 };
            let chance = match elapsed > horizon {
                true => Err(Cause::PastHorizon),
                false => pass.step(event as usize, observation as usize, elapsed == horizon),
            };
            each(step, chance.map_err(|cause| RuledOut { step, cause })?);
        }
        Ok(())
    }

    /// The log probability of all the records.
    pub fn log_likelihood(&self, records: &Records) -> Result<f64, RuledOut> {
        // A logarithm costs as much as the rest of a small task's step, so it is taken of a product.
        let (mut total, mut product) = (0.0, 1.0);
        self.forward(records, |_, chance| match product * chance {
            longer if (1e-200..1e200).contains(&longer) => product = longer,
            _ => total += libm::log(std::mem::replace(&mut product, 1.0)) + libm::log(chance),
        })?;
        Ok(total + libm::log(product))
    }

    /// Whether the records can be scored: a parameter may change a task's actions and sensors.
    pub fn can_score(&self, records: &Records) -> bool {
        let (own, theirs) = (&self.model.interface, &records.interface);
        own.actions == theirs.actions
            && own.sensors.iter().map(|one| &one.name).eq(theirs.sensors.iter().map(|one| &one.name))
    }
}

impl Pass<'_> {
    fn step(&mut self, number: usize, observation: usize, is_at_horizon: bool) -> Result<f64, Cause> {
        let mut event = self.records.events[number];
        // There the episode ends whatever the state.
        event.terminal = event.terminal.filter(|_| !is_at_horizon);
        if event.action.is_none() {
            self.belief = vec![(0, 1.0)];
        }
        let allowed = self.advance(event, 2 * number + usize::from(is_at_horizon));
        if self.arrivals.is_empty() {
            return Err(self.cause(event));
        }
        self.observe(observation, event.action)?;
        let total: f64 = self.arrivals.iter().map(|arrival| arrival.weight).sum();
        let possible = self.arrivals.drain(..).filter(|arrival| arrival.weight > 0.0);
        self.belief.clear();
        self.belief.extend(possible.map(|arrival| (arrival.node, arrival.weight / total)));
        Ok(total / allowed)
    }

    /// Fills in the arrivals. Gives the probability that the action was allowed, which its being taken shows.
    fn advance(&mut self, event: Event, key: usize) -> f64 {
        let (finite, known, mut forbidden) = (self.finite, &mut self.agreeing[key], 0.0);
        for &(node, prior) in &self.belief {
            if known.len() <= node as usize {
                known.resize(node as usize + 1, None);
            }
            let agreeing = known[node as usize].get_or_insert_with(|| {
                let agrees = |outcome: &Outcome| pays(event, outcome) && ends(finite, event, outcome);
                outcomes(finite, node, event.action).into_iter().filter(agrees).collect()
            });
            if agreeing.is_empty() && event.action.is_some_and(|action| !finite.allows(node as usize, action)) {
                forbidden += prior;
            }
            for &Outcome { next, emission, probability, .. } in &**agreeing {
                let place = &mut self.places[next as usize];
                let is_it = |arrival: &Arrival| (arrival.node, arrival.emission) == (next, emission);
                *place = match self.arrivals.get(*place) {
                    Some(arrival) if is_it(arrival) => *place,
                    // Only in a file of tables can one action lead to a state with several emissions.
                    Some(arrival) if arrival.node == next => {
                        self.arrivals.iter().position(is_it).unwrap_or(self.arrivals.len())
                    }
                    _ => self.arrivals.len(),
                };
                if *place == self.arrivals.len() {
                    self.arrivals.push(Arrival { node: next, emission, weight: 0.0 });
                }
                self.arrivals[*place].weight += prior * probability;
            }
        }
        1.0 - forbidden
    }

    fn observe(&mut self, observation: usize, action: Option<Action>) -> Result<(), Cause> {
        self.readings.clear();
        self.readings.extend_from_slice(&self.records.observations.rows()[observation]);
        for &sensor in &self.renumbered {
            let [theirs, own] =
                [&self.records.interface, &self.scorer.model.interface].map(|side| &side.sensors[sensor].values);
            self.readings[sensor] =
                self.readings[sensor].map(|seen| own.reading(&theirs.value(seen)).unwrap_or(IMPOSSIBLE));
        }
        for (sensor, reading) in self.readings.iter().enumerate() {
            let Some(reading) = *reading else { continue };
            let continuous = self.scorer.continuous.iter().position(|own| *own == sensor);
            let traced = |node: u32, at: usize| &self.scorer.densities[&(node, action)][at];
            // A reading that has a probability in some state is infinitely likelier there than where it has a density.
            let is_atom = continuous.is_some_and(|at| {
                self.arrivals.iter().any(|arrival| arrival.weight > 0.0 && traced(arrival.node, at).mass(reading) > 0.0)
            });
            let (mut is_possible, mut is_held) = (false, false);
            for &mut Arrival { node, emission, ref mut weight } in &mut self.arrivals {
                let chance = match continuous {
                    Some(at) if is_atom => traced(node, at).mass(reading),
                    Some(at) => traced(node, at).density(reading),
                    None => {
                        let shown = self.finite.sensing.distribution(emission as usize, sensor);
                        shown.iter().find(|(own, _)| *own == reading).map_or(0.0, |(_, chance)| *chance)
                    }
                };
                is_possible |= *weight > 0.0 && chance > 0.0;
                *weight *= chance;
                is_held |= *weight > 0.0;
            }
            is_held.then_some(()).ok_or(if is_possible { Cause::Underflow } else { Cause::Reading(sensor) })?;
        }
        Ok(())
    }

    fn cause(&self, event: Event) -> Cause {
        let all = Vec::from_iter(self.belief.iter().flat_map(|(node, _)| outcomes(self.finite, *node, event.action)));
        if all.is_empty() {
            Cause::Forbidden
        } else if all.iter().any(|outcome| pays(event, outcome)) {
            Cause::Ending
        } else {
            Cause::Reward
        }
    }
}

fn outcomes(finite: &Finite, node: u32, action: Option<Action>) -> Vec<Outcome> {
    action.map_or_else(|| finite.start.clone(), |action| finite.outcomes(node as usize, action).collect())
}

fn pays(event: Event, outcome: &Outcome) -> bool {
    event.reward().is_none_or(|paid| Evidence::is_about(outcome.reward, paid))
}

fn ends(finite: &Finite, event: Event, outcome: &Outcome) -> bool {
    event.terminal.is_none_or(|ends| ends == finite.node(outcome.next as usize).terminal)
}
