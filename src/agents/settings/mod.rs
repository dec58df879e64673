//! The settings of an algorithm, as a user gave them or as they were stored.

mod hyperparameter;
mod paper;
mod saved;

use std::sync::Arc;

pub(super) use self::hyperparameter::Choice;
pub(crate) use self::hyperparameter::Hyperparameter;
pub(crate) use self::paper::Paper;
use super::explore::Explore;
use super::schedule::Schedule;
use super::{Algorithm, External, Preset};
use crate::compile::{Deferred, Setting, SettingValue, Value};
use crate::diagnostic::{Checked, Diagnostic};
use crate::interface::{Interface, Word};

/// An agent cannot see the time left, on which undiscounted values mostly depend, so learning with a discount of 1 drowns
/// what its actions change. Of 0.5 to 1, this and 0.9 did best on small tasks, and this sees twice as far ahead.
pub(crate) const DISCOUNT_UNDER_HORIZON: f64 = 0.95;

pub(super) const DISCOUNT: Hyperparameter = Hyperparameter {
    name: "discount",
    meaning: "the discount that it learns with; the default is 0.95 if the task has a `horizon` and a discount of 1",
    default: Choice::Discount(None),
};

pub(super) const EXPLORE: Hyperparameter = Hyperparameter {
    name: "explore",
    meaning: "`epsilon(rate)`, `boltzmann(temperature)` or `greedy`; the rate or temperature may be a schedule",
    default: Choice::Explore(Explore::Epsilon(Schedule::Constant(0.1))),
};

#[derive(Clone)]
pub(crate) struct Settings {
    choices: Vec<(&'static str, Choice)>,
    given: Vec<Word>,
    /// Those of an external agent, which are passed on as they are.
    pub keywords: Vec<(Word, Value)>,
    /// The `policy` as written, and then as a table once the task is known.
    pub policy: Option<Deferred>,
    pub(super) preset: Option<Arc<Preset>>,
}

/// Defines the getter for each kind of setting. An algorithm asks only for its own hyperparameters, by their kinds.
macro_rules! getters {
    ($($getter:ident: $pattern:pat => $value:ident as $kind:ty;)*) => {$(
        pub(super) fn $getter(&self, name: &str) -> $kind {
            match self.choices.iter().find(|(hyperparameter, _)| *hyperparameter == name) {
                Some(&(_, $pattern)) => $value,
                _ => unreachable!("no hyperparameter `{name}` of this kind"),
            }
        }
    )*};
}

impl Settings {
    getters! {
        real: Choice::Real(value) | Choice::Positive(value) | Choice::Fraction(value) => value as f64;
        count: Choice::Count(value) => value as u64;
        size: Choice::Size(value, _) => value as usize;
        rate: Choice::Rate(value, _) => value as Schedule;
        explore: Choice::Explore(value) => value as Explore;
        word: Choice::Word(value, _) => value as &'static str;
        seconds: Choice::Seconds(value) => value as Option<f64>;
        own_discount: Choice::Discount(value) => value as Option<f64>;
    }

    pub(super) fn flag(&self, name: &str) -> bool {
        self.word(name) == "true"
    }

    pub(super) fn discount(&self, interface: &Interface) -> f64 {
        self.discount_or(DISCOUNT_UNDER_HORIZON, interface)
    }

    pub(super) fn discount_or(&self, under_horizon: f64, interface: &Interface) -> f64 {
        let is_undiscounted_horizon = interface.discount == 1.0 && interface.horizon.is_some();
        let default = if is_undiscounted_horizon { under_horizon } else { interface.discount };
        self.own_discount(DISCOUNT.name).unwrap_or(default)
    }

    /// Whether its budget is one of time, so that its results do not repeat.
    pub fn is_timed(&self) -> bool {
        self.choices.iter().any(|(_, choice)| matches!(choice, Choice::Seconds(Some(_))))
    }

    /// A text that differs if the settings do, apart from the value of `policy`.
    pub fn identity(&self) -> String {
        let seconds = self.is_timed().then(|| self.seconds("seconds"));
        format!("{:?}", (Vec::from_iter(self.stored().iter()), &self.keywords, seconds))
    }

    pub(super) fn is_given(&self, name: &str) -> bool {
        self.given.iter().any(|given| **given == *name)
    }

    pub fn with_preset(self, preset: Option<Arc<Preset>>) -> Self {
        Self { preset, ..self }
    }

    fn usual(hyperparameters: &[Hyperparameter], given: Vec<Word>) -> Self {
        Self {
            choices: hyperparameters
                .iter()
                .map(|hyperparameter| (hyperparameter.name, hyperparameter.default))
                .collect(),
            given,
            keywords: Vec::new(),
            policy: None,
            preset: None,
        }
    }

    pub fn check(algorithm: &Algorithm, given: &[Setting]) -> Checked<Self> {
        let names = given.iter().flat_map(|setting| &setting.name).map(|name| name.text.clone());
        let mut settings = Self::usual(algorithm.hyperparameters, names.collect());
        let mut errors: Vec<Diagnostic> =
            given.iter().filter_map(|setting| settings.set(algorithm, setting).err()).collect();
        let seconds = given.iter().flat_map(|setting| &setting.name).find(|name| &*name.text == "seconds");
        if let Some(seconds) =
            seconds.filter(|_| settings.is_timed() && errors.is_empty() && settings.is_given("simulations"))
        {
            errors
                .push(Diagnostic::error("setting", "give `simulations` or `seconds`, and not both").at(&seconds.span));
        }
        settings.follow_paper();
        if errors.is_empty() { Ok(settings) } else { Err(errors) }
    }

    fn follow_paper(&mut self) {
        let Some(&(_, Choice::Paper(true, paper))) = self.choices.iter().find(|(name, _)| *name == "paper") else {
            return;
        };
        for (name, choice) in &mut self.choices {
            let is_given = self.given.iter().any(|given| **given == **name);
            let printed = paper.sets.iter().find(|(setting, ..)| setting == name).filter(|_| !is_given);
            *choice = printed.and_then(|(_, value, _)| choice.parsed(value)).unwrap_or(*choice);
        }
    }

    fn set(&mut self, algorithm: &Algorithm, setting: &Setting) -> Result<(), Diagnostic> {
        let more = format!("`hidden-state explain {}` describes its settings", algorithm.name);
        let Some(name) = &setting.name else {
            return Err(Diagnostic::error("setting", "a setting is written `name = value`")
                .at(&setting.span)
                .help(more));
        };
        if algorithm.external().is_some_and(|external| external.takes(&name.text)) {
            self.keywords.retain(|(earlier, _)| *earlier != name.text);
            return External::value(setting).map(|value| self.keywords.push((name.text.clone(), value)));
        }
        let Some((_, choice)) = self.choices.iter_mut().find(|(hyperparameter, _)| **hyperparameter == *name.text)
        else {
            let error = Diagnostic::error("setting", format!("`{}` has no setting `{}`", algorithm.name, name.text))
                .at(&name.span);
            return Err(match usual_name(&name.text).filter(|(hyperparameter, _)| algorithm.takes(hyperparameter)) {
                Some((_, written)) => error.help(format!("write `{written}`")),
                None => error.offer(&name.text, algorithm.setting_names()),
            });
        };
        match &setting.value {
            SettingValue::Constant(value) if value.is_unknown() => {}
            SettingValue::Deferred(policy) => self.policy = Some(policy.clone()),
            _ => *choice = choice.replaced(setting)?,
        }
        Ok(())
    }
}

impl Algorithm {
    /// Whether it would learn values with a discount of 1 that the user did not ask for.
    pub fn defaults_to_no_discount(&self, settings: &Settings, interface: &Interface) -> bool {
        let has_default = self.external().is_none() && self.takes(DISCOUNT.name) && !settings.is_given(DISCOUNT.name);
        has_default && !self.requirements.caps_discount && settings.discount(interface) == 1.0
    }

    /// `None` unless it is an algorithm of the two papers.
    pub fn paper(&self) -> Option<&'static Paper> {
        self.hyperparameters.iter().find_map(|setting| match setting.default {
            Choice::Paper(_, paper) => Some(paper),
            _ => None,
        })
    }

    pub fn takes(&self, setting: &str) -> bool {
        self.external()
            .map_or_else(|| self.setting_names().any(|name| name == setting), |external| external.takes(setting))
    }

    pub fn setting_names(&self) -> impl Iterator<Item = &str> {
        let keywords = self.external().into_iter().flat_map(|external| external.keywords.iter().flatten());
        self.hyperparameters.iter().map(|hyperparameter| hyperparameter.name).chain(keywords.map(String::as_str))
    }
}

/// The papers' letters for our settings.
fn usual_name(word: &str) -> Option<(&'static str, &'static str)> {
    match word {
        "alpha" | "beta" | "lr" => Some(("learning_rate", "learning_rate = …")),
        "gamma" => Some(("discount", "discount = …")),
        "epsilon" => Some(("explore", "explore = epsilon(…)")),
        "temperature" => Some(("explore", "explore = boltzmann(…)")),
        _ => None,
    }
}
