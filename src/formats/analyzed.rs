//! The JSON of `analyze`.

use serde::Serialize;

use super::results::interval;
use crate::analysis::Analysis;
use crate::experiment::{Estimate, Estimates};
use crate::model::Model;

#[derive(Serialize)]
#[serde(untagged)]
pub(crate) enum Analyzed {
    Listed {
        task: String,
        #[serde(flatten)]
        analysis: Box<Analysis>,
    },
    Estimated(Box<Estimated>),
}

/// For a task that cannot be listed.
#[derive(Serialize)]
pub(crate) struct Estimated {
    pub task: String,
    /// Always true. It tells this from the analysis of a listed task.
    estimated: bool,
    /// Why the task is not listed.
    pub cause: String,
    pub estimates: Players,
    /// The key in `estimates` of the highest.
    pub best_known: &'static str,
}

#[derive(Serialize)]
pub(crate) struct Players {
    pub random: Played,
    pub memoryless: Played,
    pub online_planner: Option<Planned>,
}

#[derive(Serialize)]
pub(crate) struct Played {
    pub mean_return: f64,
    pub interval: Option<[f64; 2]>,
    pub episodes: u64,
}

#[derive(Serialize)]
pub(crate) struct Planned {
    #[serde(flatten)]
    pub played: Played,
    pub simulations: u64,
    pub lost_beliefs: u64,
}

impl From<Estimate> for Played {
    fn from(Estimate { mean_return, margin, episodes }: Estimate) -> Self {
        Self { mean_return, interval: interval(mean_return, margin), episodes }
    }
}

impl Players {
    /// By their keys.
    pub fn each(&self) -> impl Iterator<Item = (&'static str, &Played)> {
        let online = self.online_planner.iter().map(|planned| ("online_planner", &planned.played));
        [("random", &self.random), ("memoryless", &self.memoryless)].into_iter().chain(online)
    }
}

impl Estimated {
    pub fn new(model: &Model, cause: String, Estimates { random, memoryless, online }: Estimates) -> Self {
        let online_planner = online.map(|online| Planned {
            played: online.estimate.into(),
            simulations: online.simulations,
            lost_beliefs: online.lost_beliefs,
        });
        let estimates = Players { random: random.into(), memoryless: memoryless.into(), online_planner };
        let best = estimates.each().max_by(|(_, a), (_, b)| a.mean_return.total_cmp(&b.mean_return));
        Self {
            task: model.name.clone(),
            estimated: true,
            cause,
            best_known: best.map_or("random", |best| best.0),
            estimates,
        }
    }
}
