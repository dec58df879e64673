//! `paper = true`: an algorithm as its paper prints it, without our improvements.

use super::{Choice, Hyperparameter};

pub(crate) struct Paper {
    /// Each setting that `paper = true` makes, its value, and why.
    pub sets: &'static [(&'static str, &'static str, &'static str)],
    /// What the text does not settle, and what we do about it.
    pub leaves_open: &'static [&'static str],
}

impl Paper {
    pub(in crate::agents) const fn setting(&'static self) -> Hyperparameter {
        Hyperparameter {
            name: "paper",
            meaning: "if `true`, the algorithm as its paper prints it; any other setting that you give still counts",
            default: Choice::Paper(false, self),
        }
    }
}

#[cfg(test)]
impl super::Settings {
    /// `paper = true`, with these settings besides.
    pub(in crate::agents) fn printed(algorithm: &crate::agents::Algorithm, besides: &[(&str, &str)]) -> Self {
        let mut settings = Self::usual(algorithm.hyperparameters, Vec::new());
        let printed = algorithm.paper().unwrap().sets.iter().map(|(name, value, _)| (*name, *value));
        for (name, value) in printed.chain(besides.iter().copied()) {
            let (_, choice) = settings.choices.iter_mut().find(|(own, _)| *own == name).unwrap();
            *choice = choice.parsed(value).unwrap();
        }
        settings
    }
}

#[cfg(test)]
mod tests {
    use crate::agents::ALGORITHMS;

    #[test]
    fn every_value_fits_its_setting() {
        for algorithm in ALGORITHMS {
            for (name, value, _) in algorithm.paper().iter().flat_map(|paper| paper.sets) {
                let setting = algorithm.hyperparameters.iter().find(|setting| setting.name == *name);
                let parsed = setting.and_then(|setting| setting.default.parsed(value));
                assert!(parsed.is_some_and(|choice| choice.is_in_range()), "{}: {name} = {value}", algorithm.name);
            }
        }
    }
}
