use super::*;
use crate::model::tests::{model, program};

const UNLIMITED: ListingLimits = ListingLimits { states: usize::MAX, edges: usize::MAX, work: u64::MAX };

/// Shapes that could mislead an estimate: even, in chains that never meet, deep, cut by a horizon, and lopsided.
const SHAPES: [&str; 6] = [
    "var x: 0..39_999 = uniform(0..39_999); action wait { }",
    "var b[i in 1..14]: bool = false; action flip(i in 1..14) { b[i] = not b[i] }",
    "var chain: 1..400 = uniform(1..400); var t: 0..99 = 0; action on { t += 1 } terminal when t == 99",
    "var t: 0..40_000 = 0; action on { t = min(t + 1, 40_000) }",
    "horizon 200 steps; var x: int = 0; var y: int = 0; action right { x += 1 } action up { y += 1 }",
    "var x: 0..1999 = uniform(0..1999)
     action on { let going = true; for i in 1..20 if going { going = bernoulli(0.9); x = (x + 1) % 2000 } }",
];

#[test]
fn a_task_that_just_fits_is_never_given_up() {
    for shape in SHAPES {
        let text = format!("task T {{ {shape} }}");
        let (model, program) = (model(&text), program(&text));
        let finite = model.finite().unwrap();
        let (states, edges) = (finite.nodes(), finite.graph.edge_count().max(finite.start.len()));
        // A lopsided draw has a path that alone looks like 2^20, which listing would refuse too.
        let edges = if shape.contains("going") { 1 << 20 } else { edges };
        assert_eq!(plainly_too_large(&program, ListingLimits { states, edges, ..UNLIMITED }), None, "{shape}");
        let tenth = ListingLimits { states: states / 10, ..UNLIMITED };
        assert_eq!(plainly_too_large(&program, tenth), Some(TooLarge::States), "{shape}");
    }
}

#[test]
fn states_that_no_walk_has_met_are_counted() {
    let program = program("task T { var b[i in 1..64]: bool = false; action flip(i in 1..64) { b[i] = not b[i] } }");
    let mut walker = Walker::new(&program, ListingLimits { states: 1_000_000, ..UNLIMITED });
    assert_eq!(walker.short_walks(), Break(Some(TooLarge::States)));
    let steps = walker.work / walker.costs.advance(Some(0));
    assert!(steps < 1_000_000, "{steps}");
}

#[test]
fn work_is_given_up_only_far_past_its_limit() {
    // Each of 1000 states has 2^10 paths.
    let program = program(
        "task T { var x: 0..999 = uniform(0..999); action toss { x = (x + count(bernoulli(0.1) for i in 1..10)) % 1000 } }",
    );
    let work = 1000 * 1024 * (Costs::of(&program).advance(Some(0)) + 9 * ITERATION);
    let verdict = |work| plainly_too_large(&program, ListingLimits { work, ..UNLIMITED });
    assert_eq!((verdict(work), verdict(work / 2)), (None, Some(TooLarge::Transitions)));
}

#[test]
fn a_fault_is_left_for_listing_to_report() {
    let program = program("task T { var t: 0..50 = 0; var x: int = 0; action on { t += 1; x = uniform(0..999_999) } }");
    assert_eq!(plainly_too_large(&program, ListingLimits { states: 1000, ..UNLIMITED }), None);
}
