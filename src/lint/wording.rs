//! Names, as findings list them.

use std::fmt::Display;

use crate::diagnostic::listed;

const MOST_LISTED: usize = 12;
/// A state of many variables has a name of many lines.
const LONGEST_NAME: usize = 60;
const MOST_LISTED_WHEN_LONG: usize = 3;

/// "`a`, `b` and 7 more".
pub(super) fn quoted<T: Display>(names: impl IntoIterator<Item = T>) -> String {
    let mut names = names.into_iter();
    let mut first: Vec<String> = names.by_ref().take(MOST_LISTED).map(|name| name.to_string()).collect();
    let all = first.len() + names.count();
    if first.iter().any(|name| is_long(name)) {
        first.truncate(MOST_LISTED_WHEN_LONG);
    }
    let more = (all > first.len()).then(|| format!("{} more", all - first.len()));
    listed(shortened(&first).iter().map(|name| format!("`{name}`")).chain(more), "and")
}

/// A long name keeps the first of the variables that tell it from the others.
pub(super) fn shortened<S: AsRef<str>>(names: &[S]) -> Vec<String> {
    let parts: Vec<Vec<&str>> = names.iter().map(|name| variables(name.as_ref())).collect();
    let tells = |position: usize| parts.iter().any(|other| other.get(position) != parts[0].get(position));
    let shorten = |name: &str, own: &[&str]| {
        let telling: Vec<&str> =
            (0..own.len()).filter(|position| tells(*position)).map(|position| own[position]).collect();
        let kept = if telling.is_empty() { name.to_owned() } else { telling.join(",") };
        let fits = &kept[..kept.char_indices().nth(LONGEST_NAME).map_or(kept.len(), |(end, _)| end)];
        let whole = if fits.len() < kept.len() { fits.rsplit_once(',').map_or(fits, |(whole, _)| whole) } else { fits };
        if whole == name { name.to_owned() } else { format!("{whole},…") }
    };
    let names = names.iter().map(AsRef::as_ref).zip(&parts);
    names.map(|(name, own)| if is_long(name) { shorten(name, own) } else { name.to_owned() }).collect()
}

fn is_long(name: &str) -> bool {
    name.chars().nth(LONGEST_NAME).is_some()
}

/// Splits `x=1,a[0,1]=true` at the commas outside brackets.
fn variables(name: &str) -> Vec<&str> {
    let mut depth = 0;
    let parts = name.split(|character| {
        depth += i32::from(matches!(character, '[' | '(')) - i32::from(matches!(character, ']' | ')'));
        character == ',' && depth == 0
    });
    parts.collect()
}
