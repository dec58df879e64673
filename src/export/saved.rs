//! A trained agent as a file: JSON that says what it is, with what it has learned as one text inside.

use serde::{Deserialize, Serialize};

use super::results::Measures;
use super::{json, table};
use crate::agents::ALGORITHMS;
use crate::diagnostic::{counted, rounded};
use crate::experiment::{Graduate, Run, Trained};
use crate::interface::{Interface, Observer, Reading};

/// The newest format that this release reads, and the one that it writes.
const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct File {
    format: u32,
    #[serde(flatten)]
    card: Card,
    /// Of `interface`, `state` and `seen`, which are full of positions in each other that no later check could vouch for.
    checksum: u32,
    /// In RON, which unlike JSON has infinities and any kind of key.
    state: String,
    /// The readings of each observation, in the order of the agent's numbers for them.
    seen: String,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Card {
    pub agent: String,
    algorithm: String,
    pub task: String,
    pub seed: u64,
    pub steps: u64,
    pub interface: Interface,
}

pub(crate) struct Saved {
    pub card: Card,
    pub graduate: Graduate,
}

impl File {
    fn checksum(&self) -> u32 {
        let Interface { actions, sensors, .. } = &self.card.interface;
        let bounds: Vec<_> = sensors.iter().map(|sensor| sensor.values.bounds()).collect();
        crc32fast::hash(format!("{} {bounds:?} {} {}", actions.len(), self.state, self.seen).as_bytes())
    }
}

pub(crate) fn write(Trained { case, graduate, .. }: &Trained<'_>, run: &Run) -> String {
    let card = Card {
        agent: case.agent.label.to_string(),
        algorithm: case.algorithm.name.to_owned(),
        task: case.model.name.clone(),
        seed: run.seed,
        steps: run.last().trained.steps,
        interface: case.model.interface.clone(),
    };
    let seen = serde_json::Value::from_iter(graduate.observer.seen()).to_string();
    let file = File { format: FORMAT, card, checksum: 0, state: graduate.agent.stored(), seen };
    json::pretty(&File { checksum: file.checksum(), ..file })
}

/// An error says why the text cannot be used.
pub(crate) fn read(text: &str) -> Result<Saved, String> {
    let file: File = json::read(text, FORMAT)?;
    if file.checksum != file.checksum() {
        return Err("it has been changed or damaged since it was saved".to_owned());
    }
    let name = &file.card.algorithm;
    let algorithm =
        ALGORITHMS.iter().find(|algorithm| algorithm.name == name).ok_or(format!("there is no algorithm `{name}`"))?;
    let agent =
        algorithm.forms.iter().find_map(|restore| restore(&file.state)).ok_or(format!("it holds no `{name}`"))?;
    let seen: Vec<Vec<Reading>> = serde_json::from_str(&file.seen).map_err(|error| error.to_string())?;
    let observer = Observer::having_seen(&file.card.interface, &seen);
    Ok(Saved { card: file.card, graduate: Graduate { agent, observer } })
}

/// How a saved agent did.
#[derive(Serialize)]
pub(crate) struct Verdict<'a> {
    pub agent: &'a str,
    pub trained_on: &'a str,
    pub task: &'a str,
    pub seed: u64,
    pub episodes: u64,
    #[serde(flatten)]
    pub measures: Measures,
}

impl Verdict<'_> {
    pub fn text(&self) -> String {
        let Measures { evaluation, score, memory_gain } = self.measures;
        let if_any = |count: f64| (count > 0.0).then_some(count);
        let measures = [
            ("mean return", Some(evaluation.mean_return)),
            ("score", score),
            ("memory gain", memory_gain),
            ("success rate", Some(evaluation.success_rate)),
            ("overt steps", Some(evaluation.overt_steps)),
            ("perceptual steps", if_any(evaluation.perceptual_steps)),
            ("sensing cost", if_any(evaluation.sensing_cost)),
        ];
        let rows: Vec<_> =
            measures.iter().filter_map(|(name, value)| Some(vec![(*name).to_owned(), rounded((*value)?, 4)])).collect();
        let (Self { agent, trained_on, task, .. }, episodes) = (self, counted(self.episodes, "episode"));
        format!("{agent}, trained on {trained_on}, over {episodes} of {task}\n{}", table(&[""; 0], &rows))
    }
}
