//! The keys by which JSON gives a task's yardsticks, and where a return stands among them.

use serde::{Serialize, Serializer};
use serde_json::json;

use crate::experiment::{Scale, Share};
use crate::plan::Bounds;

/// Every key is there, and null, where there is no scale.
#[derive(Clone, Copy)]
pub(crate) struct ScaleKeys(pub Option<Scale>);

#[derive(Clone, Copy, Default)]
pub(crate) struct Standing {
    pub score: Share,
    pub memory_gain: Share,
    best_known_score: Option<f64>,
}

impl Standing {
    pub fn of(mean_return: f64, scale: Option<Scale>) -> Self {
        let on = |scale: Scale| Self {
            score: scale.score(mean_return),
            memory_gain: scale.memory_gain(mean_return),
            best_known_score: scale.best_known_score(mean_return),
        };
        scale.map(on).unwrap_or_default()
    }
}

pub(crate) fn ends(bounds: Bounds) -> [Option<f64>; 2] {
    [bounds.lower, bounds.upper]
}

impl Serialize for Standing {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let keys = json!({
            "score": self.score.value,
            "memory_gain": self.memory_gain.value,
            "score_bounds": self.score.bounds.map(ends),
            "memory_gain_bounds": self.memory_gain.bounds.map(ends),
            "best_known_score": self.best_known_score,
        });
        keys.serialize(serializer)
    }
}

impl Serialize for ScaleKeys {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (memoryless, optimal) = self.0.map(|scale| (scale.memoryless, scale.optimal)).unwrap_or_default();
        let interval = |scale: Scale| scale.random_margin.map(|margin| [scale.random - margin, scale.random + margin]);
        let keys = json!({
            "random_value": self.0.map(|scale| scale.random),
            "random_interval": self.0.and_then(interval),
            "memoryless_value": memoryless.lower,
            "memoryless_bounds": ends(memoryless),
            "optimal_value": optimal.lower,
            "optimal_bounds": ends(optimal),
            "optimal_source": self.0.and_then(|scale| scale.source),
            "best_known_value": self.0.and_then(|scale| scale.best_known),
        });
        keys.serialize(serializer)
    }
}
