//! The variables and tables of a POMDPX file, checked.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use crate::capacity::Quota;
use crate::diagnostic::{Diagnostic, Span, counted};
use crate::formats::ReadOptions;
use crate::formats::xml::Element;
use crate::interface::Word;
use crate::syntax::composed;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// A state variable before the step. The next variable is the same one after it.
    Previous,
    Current,
    Observation,
    Action,
    Reward,
}

pub(super) struct Variable {
    pub name: Word,
    pub kind: Kind,
    pub values: IndexSet<Word>,
    pub is_observed: bool,
    pub span: Span,
}

pub(super) struct Table {
    pub variable: usize,
    /// The parents, and then the variable itself unless it is a reward.
    pub columns: Vec<usize>,
    /// A later one overwrites an earlier one, cell by cell.
    pub entries: Vec<Entry>,
    pub span: Span,
}

pub(super) struct Entry {
    /// By column.
    pub tokens: Vec<Token>,
    pub numbers: Numbers,
    pub span: Span,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Token {
    Value(u32),
    /// `*`: every value gets the same numbers.
    Every,
    /// `-`: each value gets its own.
    Each,
}

pub(super) enum Numbers {
    Listed(Vec<f64>),
    Identity,
    Uniform,
}

pub(super) struct File {
    pub discount: f64,
    pub variables: Vec<Variable>,
    /// These two have a table for each state variable in turn. In the first, all variables are `Previous`.
    pub initial: Vec<Table>,
    pub transitions: Vec<Table>,
    pub observations: Vec<Table>,
    pub rewards: Vec<Table>,
}

pub(super) fn mistake(message: String, span: &Span) -> Diagnostic {
    Diagnostic::error("pomdpx", message).at(span)
}

fn only<'a>(parent: Element<'a>, name: &'static str) -> Result<Element<'a>, Diagnostic> {
    match Vec::from_iter(parent.every(name))[..] {
        [child] => Ok(child),
        [] => Err(mistake(format!("`{}` has no `{name}`", parent.name()), &parent.span())),
        [_, second, ..] => Err(mistake(format!("`{}` has `{name}` twice", parent.name()), &second.span())),
    }
}

/// A misspelt element would otherwise be passed over in silence.
fn check_children(parent: Element<'_>, allowed: &[&str]) -> Result<(), Diagnostic> {
    parent.children().find(|child| !allowed.contains(&child.name())).map_or(Ok(()), |child| {
        let error = mistake(format!("`{}` cannot be read inside `{}`", child.name(), parent.name()), &child.span());
        Err(error.offer(child.name(), allowed))
    })
}

fn numbers(element: Element<'_>) -> Result<Vec<f64>, Diagnostic> {
    let number = |word: &str| {
        let number = word.parse().ok().filter(|number: &f64| number.is_finite());
        number.ok_or_else(|| mistake(format!("`{word}` is not a number"), &element.place_of(word)))
    };
    element.words().map(number).collect()
}

const SECTIONS: [&str; 7] = [
    "Description",
    "Discount",
    "Variable",
    "InitialStateBelief",
    "StateTransitionFunction",
    "ObsFunction",
    "RewardFunction",
];

impl File {
    pub fn read(root: Element<'_>, options: ReadOptions) -> Result<Self, Diagnostic> {
        if root.name() != "pomdpx" {
            return Err(mistake(format!("expected `pomdpx`, but this is `{}`", root.name()), &root.span()));
        }
        check_children(root, &SECTIONS)?;
        let stated = || {
            let element = only(root, "Discount")?;
            match numbers(element)?[..] {
                [discount] if (0.0..=1.0).contains(&discount) => Ok(discount),
                _ => Err(mistake("a discount is one number from 0 to 1".to_owned(), &element.span())),
            }
        };
        let discount = options.discount.map_or_else(stated, Ok)?;
        let variables = variables(only(root, "Variable")?, options)?;
        let reader = Reader {
            numbers: variables.iter().map(|variable| variable.name.clone()).zip(0..).collect(),
            variables: &variables,
        };
        let section = |name, kind, parents: &[Kind]| {
            let is_needless =
                root.every(name).next().is_none() && variables.iter().all(|variable| variable.kind != kind);
            if is_needless { Ok(Vec::new()) } else { reader.section(only(root, name)?, kind, parents) }
        };
        let initial = section(SECTIONS[3], Kind::Previous, &[Kind::Previous])?;
        let transitions = section(SECTIONS[4], Kind::Current, &[Kind::Action, Kind::Previous, Kind::Current])?;
        let observations = section(SECTIONS[5], Kind::Observation, &[Kind::Action, Kind::Current])?;
        let rewards =
            section(SECTIONS[6], Kind::Reward, &[Kind::Action, Kind::Previous, Kind::Current, Kind::Observation])?;
        Ok(Self { discount, variables, initial, transitions, observations, rewards })
    }
}

fn variables(section: Element<'_>, options: ReadOptions) -> Result<Vec<Variable>, Diagnostic> {
    check_children(section, &["StateVar", "ObsVar", "ActionVar", "RewardVar"])?;
    let (mut variables, mut names, mut room) = (Vec::new(), IndexSet::new(), options.capacity.of(Quota::Members));
    for element in section.children() {
        let (kinds, prefix): (&[_], _) = match element.name() {
            "StateVar" => (&[("vnamePrev", Kind::Previous), ("vnameCurr", Kind::Current)], 's'),
            "ObsVar" => (&[("vname", Kind::Observation)], 'o'),
            "ActionVar" => (&[("vname", Kind::Action)], 'a'),
            _ => (&[("vname", Kind::Reward)], 'r'),
        };
        let (values, span) =
            (if prefix == 'r' { IndexSet::new() } else { values(element, prefix, room)? }, element.span());
        room -= values.len();
        let is_observed = match element.attribute("fullyObs") {
            None | Some("false" | "0") => false,
            Some("true") => true,
            Some(other) => {
                let error = mistake(format!("`fullyObs` is `true` or `false`, not `{other}`"), &span);
                return Err(error.help("SARSOP would take this variable for hidden, and other readers may not"));
            }
        };
        for &(attribute, kind) in kinds {
            let name = element.attribute(attribute).filter(|name| !name.is_empty()).map(composed);
            let name = name.ok_or_else(|| mistake(format!("`{}` needs a `{attribute}`", element.name()), &span))?;
            if !names.insert(name.clone()) {
                return Err(mistake(format!("two variables are named `{name}`"), &span));
            }
            variables.push(Variable { name, kind, values: values.clone(), is_observed, span: span.clone() });
        }
    }
    let lacking = [(Kind::Previous, "StateVar"), (Kind::Action, "ActionVar")]
        .into_iter()
        .find(|(kind, _)| variables.iter().all(|own| own.kind != *kind));
    lacking.map_or(Ok(variables), |(_, name)| Err(mistake(format!("`Variable` has no `{name}`"), &section.span())))
}

/// There is `room` for so many more values, among all the variables.
fn values(variable: Element<'_>, prefix: char, room: usize) -> Result<IndexSet<Word>, Diagnostic> {
    check_children(variable, &["ValueEnum", "NumValues"])?;
    let element = only(variable, if variable.every("NumValues").next().is_some() { "NumValues" } else { "ValueEnum" })?;
    let count = match (element.name(), &Vec::from_iter(element.words())[..]) {
        ("ValueEnum", words) => words.len() as f64,
        (_, [word]) => word.parse().ok().filter(|count: &f64| count.fract() == 0.0).unwrap_or(0.0),
        _ => 0.0,
    };
    if count < 1.0 {
        return Err(mistake("a variable needs a whole number of values, and at least one".to_owned(), &element.span()));
    } else if count > room as f64 {
        let error = Diagnostic::error("too-large", "the variables have too many values").at(&element.span());
        return Err(error.help(Quota::Members.remedy()));
    } else if element.name() == "NumValues" {
        return Ok((0..count as usize).map(|number| format!("{prefix}{number}").into()).collect());
    }
    let mut values = IndexSet::new();
    let repeated = element.words().find(|word| !values.insert(composed(word)));
    repeated.map_or(Ok(values), |word| Err(mistake(format!("the value `{word}` comes twice"), &element.place_of(word))))
}

struct Reader<'a> {
    variables: &'a [Variable],
    numbers: FxHashMap<Word, usize>,
}

impl Reader<'_> {
    /// One table for each variable of a kind, in their order.
    fn section(&self, section: Element<'_>, kind: Kind, parents: &[Kind]) -> Result<Vec<Table>, Diagnostic> {
        check_children(section, &[if kind == Kind::Reward { "Func" } else { "CondProb" }])?;
        let mut tables = FxHashMap::default();
        for element in section.children() {
            let table = self.table(element, kind, parents)?;
            if let Some(earlier) = tables.insert(table.variable, table) {
                let name = &self.variables[earlier.variable].name;
                return Err(
                    mistake(format!("`{name}` has two tables"), &element.span()).label(&earlier.span, "the first")
                );
            }
        }
        let own = self.variables.iter().enumerate().filter(|(_, variable)| variable.kind == kind);
        let missing = |name| mistake(format!("`{}` has no table for `{name}`", section.name()), &section.span());
        own.map(|(number, variable)| tables.remove(&number).ok_or_else(|| missing(&variable.name))).collect()
    }

    /// The initial belief may call a state variable by either of its names.
    fn variable(&self, element: Element<'_>, word: &str, allowed: &[Kind]) -> Result<usize, Diagnostic> {
        let unknown = || mistake(format!("there is no variable `{word}`"), &element.place_of(word));
        let known = self.variables.iter().map(|variable| &variable.name);
        let number = *self.numbers.get(&composed(word)).ok_or_else(|| unknown().offer(word, known))?;
        match self.variables[number].kind {
            Kind::Current if allowed == [Kind::Previous] => Ok(number - 1),
            kind if allowed.contains(&kind) => Ok(number),
            _ => Err(mistake(
                format!("`{word}` cannot be the `{}` of this table", element.name()),
                &element.place_of(word),
            )),
        }
    }

    fn table(&self, element: Element<'_>, kind: Kind, allowed: &[Kind]) -> Result<Table, Diagnostic> {
        check_children(element, &["Var", "Parent", "Parameter"])?;
        let (own, parents, parameter) = (only(element, "Var")?, only(element, "Parent")?, only(element, "Parameter")?);
        let variable = self.variable(own, &Vec::from_iter(own.words()).join(" "), &[kind])?;
        let columns = parents.words().filter(|word| *word != "null").map(|word| self.variable(parents, word, allowed));
        let columns = columns.chain((kind != Kind::Reward).then_some(Ok(variable))).collect::<Result<Vec<_>, _>>()?;
        if IndexSet::<_>::from_iter(&columns).len() < columns.len() {
            return Err(mistake(
                "a variable comes twice among this table's own and its parents".to_owned(),
                &parents.span(),
            ));
        }
        if parameter.attribute("type").is_some_and(|kind| kind != "TBL") {
            let error = mistake("only tables of type `TBL` can be read".to_owned(), &parameter.span());
            return Err(error.help("SARSOP refuses decision diagrams too"));
        }
        check_children(parameter, &["Entry"])?;
        let entries = parameter.children().map(|entry| self.entry(entry, &columns, kind)).collect::<Result<_, _>>()?;
        Ok(Table { variable, columns, entries, span: element.span() })
    }

    fn entry(&self, element: Element<'_>, columns: &[usize], kind: Kind) -> Result<Entry, Diagnostic> {
        let (instance, table) =
            (only(element, "Instance")?, only(element, if kind == Kind::Reward { "ValueTable" } else { "ProbTable" })?);
        if instance.words().count() != columns.len() {
            let (wanted, found) = (counted(columns.len(), "word"), instance.words().count());
            let names = Vec::from_iter(columns.iter().map(|column| &*self.variables[*column].name)).join(" ");
            return Err(mistake(format!("expected {wanted}, but found {found}"), &instance.span())
                .help(format!("they stand for `{names}`")));
        }
        let (mut tokens, mut sizes) = (Vec::new(), Vec::new());
        for (word, Variable { name, values, .. }) in
            instance.words().zip(columns.iter().map(|column| &self.variables[*column]))
        {
            let unknown =
                || mistake(format!("`{name}` has no value `{word}`"), &instance.place_of(word)).offer(word, values);
            sizes.extend((word == "-").then_some(values.len()));
            tokens.push(match word {
                "*" => Token::Every,
                "-" => Token::Each,
                _ => Token::Value(values.get_index_of(&composed(word)).ok_or_else(unknown)? as u32),
            });
        }
        let is = |keyword: &str| kind != Kind::Reward && table.words().map(str::to_lowercase).eq([keyword]);
        let numbers = if is("uniform") {
            Numbers::Uniform
        } else if is("identity") {
            let is_square =
                matches!(sizes[..], [rows, columns] if rows == columns) && tokens.last() == Some(&Token::Each);
            let refusal = || {
                mistake(
                    "`identity` needs two `-`, one of them last, for variables of one size".to_owned(),
                    &instance.span(),
                )
            };
            is_square.then_some(Numbers::Identity).ok_or_else(refusal)?
        } else {
            let (found, wanted) =
                (numbers(table)?, sizes.iter().fold(1_usize, |size, next| size.saturating_mul(*next)));
            if found.len() != wanted {
                return Err(mistake(
                    format!("expected {}, but found {}", counted(wanted, "number"), found.len()),
                    &table.span(),
                ));
            } else if kind != Kind::Reward && found.iter().any(|chance| *chance < 0.0) {
                return Err(mistake("a probability cannot be negative".to_owned(), &table.span()));
            }
            Numbers::Listed(found)
        };
        Ok(Entry { tokens, numbers, span: instance.span() })
    }
}
