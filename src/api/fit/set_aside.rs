//! Picks the part of a log that a model is scored on, and not fitted to.

use std::ops::Range;

use crate::diagnostic::counted;
use crate::formats::log::Step;
use crate::random::Stream;

/// Whole episodes will do if they come within this factor of the rows that are wanted.
const LEEWAY: f64 = 1.5;

pub(super) struct SetAside {
    /// For each step. No step that is fitted to follows one that is set aside, in one episode.
    pub steps: Vec<bool>,
    /// Which they are, in words, if there are any.
    pub description: Option<String>,
}

pub(super) fn episodes(steps: &[Step]) -> Vec<Range<usize>> {
    let mut end = 0;
    let range = |episode: &[Step]| {
        end += episode.len();
        end - episode.len()..end
    };
    steps.chunk_by(|_, next| !next.is_opening()).map(range).collect()
}

/// Takes episodes at random or, if they are too long for that, the end of the longest.
pub(super) fn pick(steps: &[Step], share: f64) -> SetAside {
    let (mut episodes, mut is_set_aside) = (episodes(steps), vec![false; steps.len()]);
    let rows = steps.len() - episodes.len();
    let wanted = (share * rows as f64).floor();
    if wanted < 1.0 {
        return SetAside { steps: is_set_aside, description: None };
    }
    Stream::seeded(0).shuffle(&mut episodes);
    let (mut taken, mut count) = (0, 0);
    for episode in episodes.iter().filter(|episode| episode.len() > 1) {
        let more = taken + episode.len() - 1;
        if (taken as f64) < wanted && more as f64 <= LEEWAY * wanted && more < rows {
            is_set_aside[episode.clone()].fill(true);
            (taken, count) = (more, count + 1);
        }
    }
    let what = match episodes.iter().max_by_key(|episode| episode.len()) {
        Some(longest) if (taken as f64) < wanted / LEEWAY => {
            let last = (wanted as usize).min(longest.len() - 1);
            is_set_aside.fill(false);
            is_set_aside[longest.end - last..longest.end].fill(true);
            format!(
                "the last {} of the {}",
                counted(last, "row"),
                if episodes.len() > 1 { "longest episode" } else { "log" }
            )
        }
        _ => format!("{count} of {}, drawn at random", counted(episodes.len(), "episode")),
    };
    SetAside { steps: is_set_aside, description: Some(what) }
}
