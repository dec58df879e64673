//! What passes between a world and an agent: observation, action, reward.

mod allowed;
mod observation;
mod scalar;

use std::sync::Arc;

use crate::diagnostic::abridged;
use serde::{Deserialize, Serialize};
use std::ops::Range;

pub(crate) use allowed::Allowed;
pub(crate) use observation::{Observation, ObservationId, Observer, UNNUMBERED};
pub(crate) use scalar::{Scalar, Word, applied};

/// What policies and logs call the actions that guards allow.
pub(crate) const ALLOWED: &str = "allowed";

/// A position in [`Interface::actions`].
pub(crate) type Action = usize;

/// What a belief says of each variable, in the task's order: each value that it may have, with its probability.
pub(crate) type Marginals = Vec<(Word, Vec<(Scalar, f64)>)>;

/// What one sensor shows: a position among its values, or the bits of a real.
pub(crate) type Reading = i64;

/// All that an agent is told about its task.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Interface {
    pub actions: Vec<ActionInfo>,
    pub sensors: Vec<SensorInfo>,
    pub discount: f64,
    /// `None` where the task does not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rewards: Option<Rewards>,
    /// Every episode truly ends after this many steps, perceptual ones included.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub horizon: Option<u32>,
    /// If so, the task's own sensors are followed by one for each action, which shows whether that is allowed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_guards: bool,
}

/// Whether a policy may depend on past rewards.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Rewards {
    Hidden,
    Visible,
}

impl Rewards {
    pub(crate) fn word(self) -> &'static str {
        if self == Self::Hidden { "hidden" } else { "visible" }
    }
}

impl std::str::FromStr for Rewards {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        [Self::Hidden, Self::Visible]
            .into_iter()
            .find(|rule| rule.word() == text)
            .ok_or("expected `hidden` or `visible`")
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ActionInfo {
    /// Such as `open(left)`.
    pub name: Word,
    /// Such as `open`.
    pub family: Word,
    pub arguments: Vec<Scalar>,
    pub perceptual: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SensorInfo {
    pub name: Word,
    pub values: Values,
    pub cost: f64,
}

/// What a sensor can show.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Values {
    Listed(Arc<[Scalar]>),
    /// Both ends are included.
    Integers(i64, i64),
    Reals,
}

/// Whether a step ended its episode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    Continues,
    /// Nothing follows, so the future is worth 0.
    Terminal,
    /// The limit cut the episode off. The future keeps its worth.
    Truncated,
}

impl Interface {
    /// Whether an agent's memory may take in rewards. It always learns from them.
    pub fn sees_rewards(&self) -> bool {
        self.rewards != Some(Rewards::Hidden)
    }

    /// For each action, whether it is perceptual.
    pub fn perceptual(&self) -> Vec<bool> {
        self.actions.iter().map(|action| action.perceptual).collect()
    }

    pub fn action_named(&self, name: &str) -> Option<Action> {
        self.actions.iter().position(|action| *action.name == *name)
    }

    /// The positions of the sensors that make up the action mask.
    #[inline]
    pub fn mask_sensors(&self) -> Range<usize> {
        self.sensors.len() - if self.has_guards { self.actions.len() } else { 0 }..self.sensors.len()
    }

    /// Those that a user is given as the observation.
    pub fn own_sensors(&self) -> &[SensorInfo] {
        &self.sensors[..self.mask_sensors().start]
    }

    /// `readings` has one for each sensor.
    #[inline]
    pub fn allowed<'a>(&self, readings: &'a [Reading]) -> Allowed<'a> {
        Allowed(&readings[self.mask_sensors()])
    }

    /// Says that an action is forbidden, and which are not.
    pub fn refusal(&self, action: Action, allowed: Allowed<'_>) -> String {
        let others = abridged(allowed.listed().map(|other| format!("`{}`", self.actions[other].name)), 8);
        format!("`{}` is not allowed now: the task allows {others}", self.actions[action].name)
    }

    /// As `describe`, for what all the task's own sensors show.
    pub fn describe_own(&self, readings: &[Reading]) -> String {
        self.describe(readings[..self.mask_sensors().start].iter().copied().enumerate())
    }

    pub fn costs(&self) -> Vec<f64> {
        self.sensors.iter().map(|sensor| sensor.cost).collect()
    }

    /// Names what the given sensors show: a lone sensor by its symbol, and several as `x=1,lamp`.
    /// A condition is named if it holds and left out if not, which keeps the names of many bits short.
    /// An action that is forbidden is named as `no open(left)`.
    pub fn describe(&self, readings: impl Iterator<Item = (usize, Reading)>) -> String {
        let first_of_mask = self.mask_sensors().start;
        let (own, mask): (Vec<_>, Vec<_>) = readings.partition(|(sensor, _)| *sensor < first_of_mask);
        let forbidden = mask.iter().filter(|(_, holds)| *holds == 0);
        let forbidden = forbidden.map(|(sensor, _)| format!("no {}", self.actions[sensor - first_of_mask].name));
        let shown = (!own.is_empty() || mask.is_empty()).then(|| self.describe_readings(&own));
        let name = Vec::from_iter(shown.into_iter().chain(forbidden)).join(",");
        if name.is_empty() { "all allowed".to_owned() } else { name }
    }

    fn describe_readings(&self, readings: &[(usize, Reading)]) -> String {
        let lone = readings.len() == 1;
        let parts = readings.iter().filter_map(|&(sensor, reading)| {
            let sensor = &self.sensors[sensor];
            match sensor.values.value(reading) {
                Scalar::Symbol(symbol) if lone => Some(symbol.to_string()),
                Scalar::Bool(false) => lone.then(|| format!("not {}", sensor.name)),
                Scalar::Bool(true) => Some(sensor.name.to_string()),
                value => Some(format!("{}={value}", sensor.name)),
            }
        });
        Some(parts.collect::<Vec<_>>().join(",")).filter(|name| !name.is_empty()).unwrap_or("all false".to_owned())
    }

    /// Why an agent trained on this interface could not act on `other`.
    pub fn mismatch(&self, other: &Self) -> Option<String> {
        if self.actions != other.actions {
            return Some(difference(
                "action",
                [self, other].map(|side| side.actions.iter().map(|info| &info.name).collect()),
            ));
        }
        if self.has_guards != other.has_guards {
            return Some(format!("only the {} has guards", if self.has_guards { "first" } else { "second" }));
        }
        if !self.sensors.iter().map(|sensor| &sensor.name).eq(other.sensors.iter().map(|sensor| &sensor.name)) {
            return Some(difference(
                "sensor",
                [self, other].map(|side| side.sensors.iter().map(|info| &info.name).collect()),
            ));
        }
        let (sensor, _) =
            self.sensors.iter().zip(&other.sensors).find(|(ours, theirs)| ours.values != theirs.values)?;
        Some(format!("the sensor `{}` has different values in each", sensor.name))
    }
}

fn difference(noun: &str, [first, second]: [Vec<&Word>; 2]) -> String {
    let lone =
        [(&first, &second, "first"), (&second, &first, "second")].into_iter().find_map(|(ours, theirs, which)| {
            let name = ours.iter().find(|name| !theirs.contains(name))?;
            Some(format!("only the {which} has the {noun} `{name}`"))
        });
    lone.unwrap_or(format!("their {noun}s differ in order or in kind"))
}

impl Values {
    pub fn value(&self, reading: Reading) -> Scalar {
        match self {
            Self::Listed(values) => values[reading as usize].clone(),
            Self::Integers(least, _) => Scalar::Int(least + reading),
            Self::Reals => Scalar::Real(f64::from_bits(reading as u64)),
        }
    }

    pub fn reading(&self, value: &Scalar) -> Option<Reading> {
        match (self, value) {
            (Self::Listed(values), _) => values.iter().position(|listed| listed == value).map(|at| at as Reading),
            (Self::Integers(least, most), Scalar::Int(value)) => (least..=most).contains(&value).then(|| value - least),
            (Self::Integers(..), _) => None,
            (Self::Reals, _) => value.as_real().map(|real| real.to_bits() as Reading),
        }
    }

    pub fn symbols(&self) -> impl Iterator<Item = Word> {
        let listed = if let Self::Listed(listed) = self { &listed[..] } else { &[] };
        listed.iter().filter_map(|value| if let Scalar::Symbol(word) = value { Some(word.clone()) } else { None })
    }

    /// The least and the greatest reading.
    pub fn bounds(&self) -> (Reading, Reading) {
        match self {
            Self::Listed(values) => (0, values.len() as Reading - 1),
            Self::Integers(least, most) => (0, most - least),
            Self::Reals => (Reading::MIN, Reading::MAX),
        }
    }
}
