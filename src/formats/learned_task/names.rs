//! A log's own names, as a task can have them.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::formats::task::OWN_NAMING;
use crate::formats::words::folded;
use crate::interface::Scalar;
use crate::syntax::composed;

/// The family of actions whose own names are no words.
const FAMILY: &str = "take";
/// The one action of a log that has none.
const NO_ACTION: &str = "wait";

#[derive(Default)]
pub(crate) struct Names {
    /// The members of a family are together.
    pub actions: Vec<ActionName>,
    pub sensors: Vec<(String, Vec<Scalar>)>,
    /// In order. There are none if the log has no rewards.
    pub rewards: Vec<f64>,
}

pub(crate) struct ActionName {
    pub family: String,
    pub argument: Option<Scalar>,
}

impl ActionName {
    pub(super) fn written(&self) -> String {
        self.argument.as_ref().map_or(self.family.clone(), |argument| format!("{}({})", self.family, literal(argument)))
    }

    /// `open(left)` stays as it is, and `do nothing` becomes `do_nothing`.
    fn of(text: &str) -> Self {
        let call = text
            .strip_suffix(')')
            .and_then(|rest| rest.split_once('('))
            .filter(|(family, _)| (OWN_NAMING.is_legal)(family));
        let member = call.and_then(|(family, argument)| {
            let symbol = || (OWN_NAMING.is_legal)(argument).then(|| Scalar::Symbol(argument.into()));
            let argument = argument.parse().ok().map(Scalar::Int).or_else(symbol)?;
            Some(Self { family: family.to_owned(), argument: Some(argument) })
        });
        member.unwrap_or_else(|| Self { family: OWN_NAMING.repair(text, "x"), argument: None })
    }
}

/// If the values cannot all be names, each becomes an argument, as in `take(0)` or `take("+")`.
pub(in crate::formats) fn action_names(values: &[Scalar]) -> Vec<ActionName> {
    if values.is_empty() {
        return vec![ActionName::of(NO_ACTION)];
    }
    let named = |value: &Scalar| match value {
        Scalar::Symbol(text) | Scalar::Text(text) if text.starts_with(char::is_alphabetic) => {
            Some(ActionName::of(text))
        }
        _ => None,
    };
    let is_sound = |names: &Vec<ActionName>| {
        let kind = |name: &ActionName| name.argument.as_ref().map(std::mem::discriminant);
        FxHashSet::from_iter(names.iter().map(|name| folded(&name.written()))).len() == names.len()
            && names.iter().all(|one| names.iter().all(|other| one.family != other.family || kind(one) == kind(other)))
    };
    let member = |value: &Scalar| ActionName { family: FAMILY.to_owned(), argument: Some(value.clone()) };
    let names = values.iter().map(named).collect::<Option<Vec<_>>>().filter(is_sound);
    let mut names = names.unwrap_or_else(|| values.iter().map(member).collect());
    let number = |name: &ActionName| if let Some(Scalar::Int(number)) = name.argument { number } else { 0 };
    names.sort_by_key(|name| (name.family.clone(), number(name)));
    names
}

pub(in crate::formats) fn sensor_name(heading: &str) -> String {
    OWN_NAMING.repair(&composed(heading), "x")
}

pub(super) fn literal(value: &Scalar) -> String {
    match value {
        Scalar::Text(text) => format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"")),
        other => other.to_string(),
    }
}

impl Names {
    /// Gives words of the file's own, each changed if the log has it too.
    pub(super) fn coiner(&self) -> impl FnMut(&str) -> String {
        let values = self
            .sensors
            .iter()
            .flat_map(|(_, values)| values)
            .chain(self.actions.iter().flat_map(|name| &name.argument));
        let symbols =
            values.filter_map(|value| if let Scalar::Symbol(word) = value { Some(word.clone()) } else { None });
        let names = self.sensors.iter().map(|(name, _)| name).chain(self.actions.iter().map(|name| &name.family));
        let mut taken = FxHashSet::from_iter(symbols.chain(names.map(|name| Arc::from(&**name))));
        move |wanted| {
            let mut word = wanted.to_owned();
            while !taken.insert((*word).into()) {
                word.push('_');
            }
            word
        }
    }
}
