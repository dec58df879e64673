//! What formatting must not change.

use crate::syntax::{Rule, Tree, comments};

pub(super) fn is_same(one: &Tree<'_>, other: &Tree<'_>) -> bool {
    let [ours, theirs] = [one, other].map(|tree| comments(tree.get_input()).map(|(_, comment)| comment));
    outline(one).eq(outline(other)) && ours.eq(theirs)
}

/// Each node in order, with its number of children and any text of its own.
fn outline<'a>(tree: &Tree<'a>) -> impl Iterator<Item = (Rule, usize, &'a str)> {
    let matters = |node: &Tree<'_>| !matches!(node.as_rule(), Rule::comma | Rule::semicolon);
    tree.clone().into_inner().flatten().filter(matters).map(move |node| {
        let children = node.clone().into_inner();
        let text = match node.as_rule() {
            // `(a,)` is a tuple, and `(a)` is not.
            Rule::parenthesised if children.clone().any(|child| child.as_rule() == Rule::comma) => ",",
            Rule::not_in => "",
            _ if children.peek().is_none() => node.as_str(),
            _ => "",
        };
        (node.as_rule(), children.filter(matters).count(), text)
    })
}
