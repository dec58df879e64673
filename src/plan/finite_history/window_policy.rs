//! A deterministic policy that sees the last few observations and actions.

use rustc_hash::FxHashMap;

/// The actions for one length of window: by past, then by current observation.
type Layer = FxHashMap<Vec<(u32, u32)>, FxHashMap<u32, u32>>;

/// A past and a current observation, and the action for them.
pub(super) type Choice<'a> = ((&'a [(u32, u32)], u32), u32);

/// A memoryless policy, overruled in some contexts by those of ever longer windows.
#[derive(Clone)]
pub(super) struct WindowPolicy {
    by_observation: Vec<u32>,
    layers: Vec<(usize, Layer)>,
}

impl WindowPolicy {
    pub fn memoryless(by_observation: Vec<u32>) -> Self {
        Self { by_observation, layers: Vec::new() }
    }

    pub fn action(&self, past: &[(u32, u32)], observation: u32) -> u32 {
        let overruled =
            self.layers.iter().rev().find_map(|(window, layer)| layer.get(latest(past, *window))?.get(&observation));
        *overruled.unwrap_or(&self.by_observation[observation as usize])
    }

    /// This policy, overruled by choices for a window.
    pub fn extended<'a>(&self, window: usize, choices: impl Iterator<Item = Choice<'a>>) -> Self {
        let mut layer = Layer::default();
        for ((past, observation), action) in choices {
            layer.entry(past.to_vec()).or_default().insert(observation, action);
        }
        let mut extended = self.clone();
        extended.layers.extend((!layer.is_empty()).then_some((window, layer)));
        extended
    }
}

/// The part of a past that fits in a window.
pub(super) fn latest(past: &[(u32, u32)], window: usize) -> &[(u32, u32)] {
    &past[past.len().saturating_sub(window)..]
}
