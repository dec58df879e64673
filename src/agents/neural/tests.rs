use super::brain::{Brain, Errors, Lesson, Pass};
use super::network::tests::assert_slope;
use super::network::{Cell, Shape};
use super::replay::{Piece, Replay};
use crate::random::{Purpose, Stream};

/// With no discount a target is just the reward, so the errors are a function that the update descends.
const LESSON: Lesson = Lesson { discount: 0.0, lambda: 0.5, scale: 2.0, rate: 0.1, model_rate: 0.1 };

fn episode(stream: &mut Stream) -> Piece {
    let mut piece = Piece::default();
    piece.restart(&[], &[(0, 1.0), (1, 1.0)]);
    for _ in 0..5 {
        let sensed = stream.below(2) as u32;
        piece.steps.push((stream.below(2), stream.normal()));
        piece.inputs.push([(0, 1.0), (1 + sensed, 1.0)]);
        piece.outcomes.push([(sensed, 1.0)]);
    }
    piece
}

fn errors(brain: &mut Brain, piece: &Piece, lesson: &Lesson) -> Errors {
    let mut pass = Pass::default();
    brain.replay(&mut pass, piece);
    brain.backward(&mut pass, piece, lesson)
}

#[test]
fn a_models_gradient_matches_finite_differences_and_has_the_value_errors_only_if_shared() {
    for (cell, shared) in [(Cell::Elman, false), (Cell::Elman, true), (Cell::Gru, true)] {
        let mut stream = Stream::new(5, Purpose::Search);
        let mut start =
            Brain::modelled(Brain::shapes(Shape { cell, inputs: 3, units: 5, outputs: 2 }, 2, 7), shared, &mut stream);
        start.networks().into_iter().for_each(|network| network.amplify());
        let (piece, mut solved) = (episode(&mut stream), start.clone());
        errors(&mut solved, &piece, &LESSON);
        for (network, values_count) in [(0, shared), (1, true)] {
            for weight in start.networks()[network].live_weights() {
                assert_slope(solved.networks()[network].slope(weight), |nudge| {
                    let mut nudged = start.clone();
                    nudged.networks()[network].nudge(weight, nudge);
                    let Errors { value, prediction } = errors(&mut nudged, &piece, &LESSON);
                    f64::from(prediction.unwrap() + if values_count { value } else { 0.0 }) / 2.0
                });
            }
        }
    }
}

#[test]
fn targets_are_lambda_returns() {
    let mut stream = Stream::new(6, Purpose::Search);
    let mut brain = Brain::direct(Shape { cell: Cell::Elman, inputs: 3, units: 5, outputs: 2 }, &mut stream);
    brain.networks()[0].amplify();
    for is_terminal in [false, true] {
        let (piece, mut pass) = (Piece { is_terminal, ..episode(&mut stream) }, Pass::default());
        brain.begin(&mut pass, &[]);
        let q: Vec<Vec<f32>> = piece.inputs.iter().map(|inputs| brain.advance(&mut pass, inputs).to_vec()).collect();
        // The forward view: each error is the sum of the later one-step errors, weighted by powers of γλ.
        let one_step = |step: usize| {
            let next = if is_terminal && step == 4 { 0.0 } else { q[step + 1][0].max(q[step + 1][1]) };
            piece.steps[step].1 as f32 / 2.0 + 0.8 * next - q[step][piece.steps[step].0]
        };
        let error = |first| (first..5).map(|step| 0.4f32.powi((step - first) as i32) * one_step(step)).sum::<f32>();
        let expected: f32 = (0..5).map(|first| error(first).powi(2)).sum();
        assert!((errors(&mut brain, &piece, &Lesson { discount: 0.8, ..LESSON }).value - expected).abs() < 1e-4);
    }
}

#[test]
fn replay_keeps_only_the_latest_pieces() {
    let (mut replay, mut stream) = (Replay::new(3), Stream::new(7, Purpose::Search));
    for number in 0..10 {
        replay.keep(&mut Piece { steps: vec![(number, 0.0)], ..Piece::default() });
    }
    let kept: std::collections::BTreeSet<_> = (0..100).map(|_| replay.any(&mut stream).steps[0].0).collect();
    assert_eq!((kept, replay.newest().steps[0].0), ([7, 8, 9].into(), 9));
}
