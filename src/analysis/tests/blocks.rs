//! The blocks world of the standard library.

use crate::analysis::Consistency;
use crate::model::tests::model;
use crate::model::{Form, Outcome, SampledWorld, World};
use crate::plan::fully_observed;
use crate::random::{Purpose, Stream};

/// The action marker is on a red block, which covers either the green block or the blue one.
const FIGURE_8: &str = "use std.blocks
task Figure8 extends Blocks(fewest = 3, most = 3) {
  drop init
  init {
    reds = 1
    put(prize, table)
    put(3, table)
    put(first_red, uniform({prize, 3}))
    action_marker = first_red
  }
}";

#[test]
fn figure_8_has_two_worlds_with_one_input_and_different_best_actions() {
    let model = model(FIGURE_8);
    let (flat, interface) = (model.flat().unwrap(), &model.interface);
    let (pomdp, optimal) = (&flat.pomdp, fully_observed(&flat.pomdp, None).unwrap());
    let input = |arrival: Outcome| pomdp.emissions[arrival.emission as usize][0].0;
    let best = |arrival: Outcome| {
        let values = optimal.action_values(arrival.next as usize);
        let best = (0..values.len()).filter(|action| values.iter().all(|value| values[*action] >= *value));
        best.map(|action| &*interface.actions[action].name).collect::<Vec<_>>()
    };
    let [covered, clear] = pomdp.start[..] else { panic!("there are two worlds") };
    assert_eq!(input(covered), input(clear));
    assert_eq!([best(covered), best(clear)], [["grasp"], ["point(green)"]]);

    let mut readings = vec![0; interface.sensors.len()];
    for (sensor, reading) in flat.sensors.iter().zip(&flat.readings.rows()[input(covered) as usize]) {
        readings[*sensor] = *reading;
    }
    assert!(!Consistency::of(&model).unwrap().holds_for(&readings));

    let look = interface.action_named("look(green)").unwrap();
    let after_look = |arrival: Outcome| input(pomdp.outcomes(arrival.next as usize, look)[0]);
    assert_ne!(after_look(covered), after_look(clear));
}

#[test]
fn every_size_of_pile_has_the_papers_bits_and_actions() {
    let [small, large] = [2, 50].map(|most| model(&format!("use std.blocks task T = Blocks(most = {most})")));
    assert!(small.finite().is_ok() && large.finite().is_err());
    assert_eq!(small.interface.mismatch(&large.interface), None);
    let (sensors, actions) = (&large.interface.sensors, &large.interface.actions);
    assert_eq!(sensors.iter().map(|sensor| (sensor.values.bounds().1 + 1).ilog2()).sum::<u32>(), 20);
    assert_eq!((actions.len(), actions.iter().filter(|action| action.perceptual).count()), (8 + 6, 6));
}

#[test]
fn a_cover_of_k_blocks_is_cleared_in_5k_plus_2_actions() {
    for cover in [0, 1, 7, 30] {
        let text = format!("use std.blocks task T = Blocks(fewest = 50, least_cover = {cover}, most_cover = {cover})");
        let model = model(&text);
        let Form::Sampled(program, _) = &model.form else { panic!("fifty blocks are sampled") };
        let (mut world, mut stream) =
            (SampledWorld::new(program, Some(&model.warm_up)), Stream::new(0, Purpose::Search));
        let mut script = ["point(green)", "point(stack_top)", "grasp", "point(table_top)", "place"].repeat(cover);
        script.extend(["point(green)", "grasp"]);
        for _ in 0..20 {
            world.reset(&mut stream).unwrap();
            for (taken, name) in (1..).zip(&script) {
                let step = world.step(model.interface.action_named(name).unwrap(), &mut stream).unwrap();
                assert_eq!((step.terminal, step.reward), (taken == script.len(), f64::from(taken == script.len())));
            }
        }
    }
}
