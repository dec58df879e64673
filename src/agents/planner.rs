//! Plays the planner's policy. It is no learner: the policy was computed from the true model.

use std::borrow::Cow;
use std::sync::Arc;

use super::{Actor, Agent, AgentBelief, Algorithm, Build, Decision, Requirements};
use crate::interface::{Action, Ending, Interface, Observation, Reading};
use crate::plan::{Memory, Policy, PolicyGraph, RewardObservations};
use crate::random::Stream;
use crate::rows::RowSet;
use crate::stored::{ANY, Restored, Stored, require};

/// How far from 1 the stored probabilities of the actions may sum.
const SUM_TOLERANCE: f64 = 1e-6;

pub(super) static ALGORITHM: Algorithm = Algorithm {
    name: Cow::Borrowed("planner"),
    summary: "plays the best policy that the planner finds from the true model",
    explanation: "It learns nothing, and needs a finite task. Like a learner, it sees only observations, and rewards unless they \
        are hidden. Its expected return is at least the lower bound on the optimum, which scores are measured against.",
    hyperparameters: &[],
    directives: &[],
    requirements: Requirements::NONE,
    build: Build::FromPlan,
};

/// A policy, and how to number what the sensors show as it does.
#[derive(Default)]
pub(crate) struct SolvedPolicy {
    pub policy: Policy,
    pub pairings: RewardObservations,
    pub sensors: Vec<usize>,
    pub readings: RowSet<Reading>,
}

impl SolvedPolicy {
    /// The policy's number for what its sensors show. One that its model lacks gets a number that none has.
    pub fn number(&self, shown: &[Reading], reward: f64) -> usize {
        let seen = self.readings.find(shown);
        seen.and_then(|seen| self.pairings.observation(seen as usize, reward)).unwrap_or(usize::MAX)
    }

    /// A node's action is stored as one more than its position, and 0 is one drawn at random.
    pub fn store(&self, stored: &mut Stored) {
        let Policy { graph, start, chances, .. } = &self.policy;
        if !chances.is_empty() {
            stored.put("action_chances", chances);
        }
        stored.put("plan_actions", graph.actions.iter().map(|action| action.map_or(0, |action| action + 1)));
        let edges = (0..).zip(graph.edges.iter());
        stored.put_rows("edges", edges.flat_map(|(node, row)| row.iter().map(move |&(seen, next)| [node, seen, next])));
        stored.put_rows("start", start.iter().map(|&(seen, node)| [seen, node]));
        stored.put("sensors", &self.sensors);
        stored.put_rows("readings", self.readings.rows().iter());
        stored.put_rows("rewards", self.pairings.0.iter().map(|row| row.iter().map(|(reward, _)| reward)));
        stored.put_rows("observations", self.pairings.0.iter().map(|row| row.iter().map(|(_, seen)| seen)));
    }

    pub fn restore(stored: &Stored, interface: &Interface) -> Restored<Self> {
        let actions = stored.below("plan_actions", interface.actions.len() + 1)?;
        require("plan_actions", !actions.is_empty())?;
        let mut edges = vec![Vec::new(); actions.len()];
        for [node, seen, next] in stored.positions("edges", [actions.len(), ANY, actions.len()])? {
            edges[node].push((seen as u32, next as u32));
        }
        let start = stored.positions("start", [ANY, actions.len()])?;
        let start = start.into_iter().map(|[seen, node]| (seen as u32, node as u32)).collect();
        let actions = actions.into_iter().map(|action| (action as u32).checked_sub(1)).collect();
        let policy =
            Policy::new(PolicyGraph { actions, edges: edges.into_iter().collect() }, start, interface.actions.len());

        let policy = if stored.has("action_chances") { memoryless(stored, interface.actions.len())? } else { policy };

        let mut readings = RowSet::default();
        stored.rows("readings")?.iter().for_each(|row| _ = readings.intern(row));
        let (rewards, observations) = (stored.rows("rewards")?, stored.rows("observations")?);
        require("observations", rewards.iter().map(Vec::len).eq(observations.iter().map(Vec::len)))?;
        let rows = rewards.into_iter().zip(observations).map(|(paid, seen)| paid.into_iter().zip(seen).collect());
        let sensors = stored.below("sensors", interface.sensors.len())?;
        Ok(Self { policy, pairings: RewardObservations(rows.collect()), sensors, readings })
    }
}

/// A policy with a probability for each observation and action.
fn memoryless(stored: &Stored, actions: usize) -> Restored<Policy> {
    let chances: Vec<f64> = stored.list("action_chances")?;
    let is_row = |row: &[f64]| {
        row.len() == actions && row.iter().all(|p| *p >= 0.0) && (row.iter().sum::<f64>() - 1.0).abs() < SUM_TOLERANCE
    };
    require("action_chances", chances.chunks(actions.max(1)).all(is_row))?;
    Ok(Policy::memoryless(chances, actions))
}

pub(crate) struct Planner {
    solved: Arc<SolvedPolicy>,
    memory: Memory,
    shown: Vec<Reading>,
}

impl Planner {
    pub fn new(solved: Arc<SolvedPolicy>) -> Self {
        Self { memory: solved.policy.start(0), solved, shown: Vec::new() }
    }

    fn number(&mut self, observation: &mut Observation<'_>, reward: f64) -> usize {
        let (solved, readings) = (&self.solved, observation.features());
        self.shown.clear();
        self.shown.extend(solved.sensors.iter().map(|sensor| readings[*sensor]));
        solved.number(&self.shown, reward)
    }
}

impl Actor for Planner {
    /// Its plan has no place for another action.
    fn take_instead(&mut self, _: Action) -> bool {
        false
    }

    fn belief(&self) -> Option<AgentBelief> {
        Some(AgentBelief::Exact)
    }

    fn begin(&mut self, observation: &mut Observation<'_>, stream: &mut Stream) -> Decision {
        let seen = self.number(observation, 0.0);
        self.memory = self.solved.policy.start(seen);
        Ok(observation.allowed().or_substitute(self.solved.policy.action(self.memory, stream)))
    }

    fn step(
        &mut self,
        reward: f64,
        ending: Ending,
        observation: &mut Observation<'_>,
        stream: &mut Stream,
    ) -> Decision {
        if ending == Ending::Continues {
            let seen = self.number(observation, reward);
            self.memory = self.solved.policy.next(self.memory, seen);
        }
        Ok(observation.allowed().or_substitute(self.solved.policy.action(self.memory, stream)))
    }
}

impl Agent for Planner {
    fn frozen(&self) -> Box<dyn Actor + '_> {
        Box::new(Self::new(self.solved.clone()))
    }

    fn store(&self, stored: &mut Stored) {
        self.solved.store(stored);
    }

    fn restore(&mut self, stored: &Stored, interface: &Interface) -> Restored {
        *self = Self::new(Arc::new(SolvedPolicy::restore(stored, interface)?));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::tests::model;
    use crate::random::Purpose;

    #[test]
    fn a_memoryless_policy_is_stored_and_played_with_its_chances() {
        let model = model("task T { var x: bool = false; action a { x = true }; action b { x = false } }");
        let solved = SolvedPolicy { policy: Policy::memoryless(vec![1.0, 0.0, 0.25, 0.75], 2), ..Default::default() };
        let mut stored = Stored::default();
        solved.store(&mut stored);
        let policy = SolvedPolicy::restore(&stored, &model.interface).unwrap().policy;
        let stream = &mut Stream::new(0, Purpose::Search);
        for (seen, share) in [(0, 0.0), (1, 0.75), (usize::MAX, 0.5)] {
            let memory = policy.next(policy.start(1), seen);
            let taken: usize = (0..4000).map(|_| policy.action(memory, stream)).sum();
            assert!((taken as f64 / 4000.0 - share).abs() < 0.03, "{taken} on seeing {seen}");
        }
        for chances in ["0.5", "0.5 0.6", "2 -1", "NaN 1"] {
            stored.put_text("action_chances", chances.to_owned());
            assert!(SolvedPolicy::restore(&stored, &model.interface).is_err(), "{chances}");
        }
    }
}
