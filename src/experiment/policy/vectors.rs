//! A policy of alpha vectors, as other solvers give: it keeps the belief, and takes the action of the best vector there.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::exact::Numbered;
use crate::agents::{Actor, Agent, Decision};
use crate::diagnostic::Diagnostic;
use crate::interface::{Action, Ending, Interface, Observation, Reading};
use crate::model::{Evidence, Filter, Finite, Model, Step};
use crate::random::Stream;
use crate::rows::RowSet;
use crate::stored::{Restored, Stored};

/// Beliefs that differ only in so many of their last bits differ by rounding, and share a memory.
const ROUNDING_BITS: u32 = 12;

type Belief = Vec<(u32, f64)>;

pub(crate) struct AlphaVector {
    pub action: Action,
    pub values: Vec<f64>,
}

pub(crate) struct VectorPolicy {
    /// It must be finite.
    pub model: Arc<Model>,
    pub sees_rewards: bool,
    /// By the number of the observed part of the state.
    pub vectors: FxHashMap<u64, Vec<AlphaVector>>,
    /// For each node, the number of its observed part and its place in a vector: at the first step, and at the others.
    pub places: [Vec<(u64, usize)>; 2],
}

impl VectorPolicy {
    fn finite(&self) -> &Finite {
        self.model.finite().expect("vectors are read only for a finite task")
    }

    pub fn action(&self, belief: &[(u32, f64)], is_first_step: bool) -> Result<Action, Diagnostic> {
        let places = &self.places[usize::from(!is_first_step)];
        let likeliest = belief.iter().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |entry| entry.0 as usize);
        let alike = || belief.iter().filter(|(node, _)| places[*node as usize].0 == places[likeliest].0);
        let value = |vector: &AlphaVector| -> f64 {
            alike().map(|&(node, chance)| chance * vector.values[places[node as usize].1]).sum()
        };
        let vectors = self.vectors.get(&places[likeliest].0).into_iter().flatten();
        let best = vectors.rev().map(|vector| (value(vector), vector.action)).max_by(|a, b| a.0.total_cmp(&b.0));
        best.map(|(_, action)| self.finite().taken(likeliest, action)).ok_or_else(|| {
            Diagnostic::error(
                "policy-file",
                format!("the policy has no vector for the state {}", self.finite().name(likeliest)),
            )
        })
    }

    fn updated(&self, belief: Belief, evidence: &Evidence) -> Option<Belief> {
        let mut filter = Filter::new(self.finite(), self.sees_rewards).with_belief(belief);
        filter.update(evidence).then_some(filter.belief)
    }
}

pub(super) struct Follower {
    policy: Arc<VectorPolicy>,
    belief: Belief,
    last_action: Action,
}

impl Follower {
    pub fn new(policy: Arc<VectorPolicy>) -> Self {
        Self { policy, belief: Vec::new(), last_action: 0 }
    }

    fn decide(&mut self, action: Option<Action>, reward: f64, observation: &mut Observation<'_>) -> Decision {
        let evidence = Evidence::whole(action, Step { reward, terminal: false }, observation.features());
        let impossible =
            || Diagnostic::error("impossible", "the policy has met an observation that its task rules out");
        self.belief = self.policy.updated(std::mem::take(&mut self.belief), &evidence).ok_or_else(impossible)?;
        self.last_action = self.policy.action(&self.belief, action.is_none())?;
        Ok(self.last_action)
    }
}

impl Actor for Follower {
    fn begin(&mut self, observation: &mut Observation<'_>, _: &mut Stream) -> Decision {
        self.decide(None, 0.0, observation)
    }

    fn step(&mut self, reward: f64, ending: Ending, observation: &mut Observation<'_>, _: &mut Stream) -> Decision {
        if ending == Ending::Continues { self.decide(Some(self.last_action), reward, observation) } else { Ok(0) }
    }

    fn take_instead(&mut self, action: Action) -> bool {
        self.last_action = action;
        true
    }
}

/// Its file is all that there is to keep.
impl Agent for Follower {
    fn frozen(&self) -> Box<dyn Actor + '_> {
        Box::new(Self::new(self.policy.clone()))
    }

    fn store(&self, _: &mut Stored) {}

    fn restore(&mut self, _: &Stored, _: &Interface) -> Restored {
        Ok(())
    }
}

/// A memory is a belief, with the action that is taken there.
pub(super) struct Beliefs<'p> {
    policy: &'p VectorPolicy,
    /// The action is part of the key, so rounding never changes the action at a belief that is met.
    keys: RowSet<(u32, u64)>,
    memories: Vec<(Belief, Action)>,
}

impl<'p> Beliefs<'p> {
    pub fn new(policy: &'p VectorPolicy) -> Self {
        Self { policy, keys: RowSet::default(), memories: Vec::new() }
    }
}

impl Numbered for Beliefs<'_> {
    fn sensors(&self) -> Vec<usize> {
        let sensors = 0..self.policy.model.interface.sensors.len();
        sensors.filter(|sensor| self.policy.model.is_informed_by(*sensor)).collect()
    }

    fn reads_rewards(&self) -> bool {
        self.policy.sees_rewards
    }

    fn chance(&self, memory: u32, action: usize) -> Result<f64, Diagnostic> {
        Ok(f64::from(self.memories[memory as usize].1 == action))
    }

    fn next(&mut self, memory: Option<u32>, shown: &[Reading], reward: f64, next: &mut Vec<(u32, f64)>) -> Option<u64> {
        let (before, last_action) = memory.map(|memory| self.memories[memory as usize].clone()).unzip();
        let mut readings = vec![None; self.policy.model.interface.sensors.len()];
        self.sensors().into_iter().zip(shown).for_each(|(sensor, reading)| readings[sensor] = Some(*reading));
        let evidence = Evidence { action: last_action, readings, reward: Some(reward), terminal: Some(false) };
        let belief = self.policy.updated(before.unwrap_or_default(), &evidence)?;
        let action = self.policy.action(&belief, memory.is_none()).ok()?;
        let vectors: usize = self.policy.vectors.values().map(Vec::len).sum();
        let work = 1000 + belief.len() * (400 + 4 * vectors / self.policy.vectors.len().max(1));
        let rounded = belief.iter().map(|(node, chance)| (*node, chance.to_bits() >> ROUNDING_BITS));
        let number = self.keys.intern(&rounded.chain([(action as u32, 0)]).collect::<Vec<_>>());
        self.memories.extend((number as usize == self.memories.len()).then_some((belief, action)));
        next.push((number, 1.0));
        Some(work as u64)
    }
}
