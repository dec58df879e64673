use super::*;
use crate::random::Purpose;

const CELLS: [Cell; 5] = [Cell::Plain, Cell::Sigmoid, Cell::Elman, Cell::SigmoidElman, Cell::Gru];

/// Units that do not fill their lanes.
fn network(cell: Cell, level: Level) -> (Network, Vec<Vec<Input>>) {
    let mut stream = Stream::new(3, Purpose::Search);
    let mut network = Network::new(Shape { cell, inputs: 4, units: 19, outputs: 3 }, None, level, &mut stream);
    network.amplify();
    let step = |_| vec![(0, 1.0), (1 + stream.below(2) as u32, 1.0), (3, stream.normal() as f32)];
    (network, (0..6).map(step).collect())
}

/// Half the squared distance of one output at each step from 1. It leaves its gradient in the network.
fn loss(network: &mut Network, cache: &mut ForwardCache, sequence: &[Vec<Input>]) -> f64 {
    let (mut total, mut outputs) = (0.0, [0.0; 3]);
    network.begin(cache, &[]);
    for (step, inputs) in sequence.iter().enumerate() {
        network.advance(cache, inputs, &mut outputs);
        network.add_gradient(cache, step, step % 3, outputs[step % 3] - 1.0);
        total += f64::from(outputs[step % 3] - 1.0).powi(2) / 2.0;
    }
    network.backward(cache);
    total
}

impl Network {
    pub fn nudge(&mut self, weight: usize, by: f32) {
        *at_mut(&mut self.weights, weight) += by;
    }

    pub fn derivative(&self, weight: usize) -> f32 {
        at(&self.gradient, weight)
    }

    /// Makes the outputs' weights large enough to matter.
    pub fn amplify(&mut self) {
        self.weights[self.readout.clone()].iter_mut().for_each(|lanes| *lanes = *lanes * crate::lanes::all(500.0));
    }
}

#[track_caller]
pub fn assert_derivative(ours: f32, mut nudged: impl FnMut(f32) -> f64) {
    // The longer nudge may cross the corner of `max(x, 0)`, and the shorter is less exact.
    let estimates = [0.01, 0.001].map(|nudge| (nudged(nudge) - nudged(-nudge)) / f64::from(2.0 * nudge));
    let agrees = |estimate: &f64| (f64::from(ours) - estimate).abs() < 2e-3 + 5e-3 * estimate.abs();
    assert!(estimates.iter().any(agrees), "{ours} is not {estimates:?}");
}

#[test]
fn every_gradient_matches_finite_differences() {
    for cell in CELLS {
        let ((start, sequence), mut cache) = (network(cell, Level::new()), ForwardCache::default());
        let mut solved = start.clone();
        loss(&mut solved, &mut cache, &sequence);
        for weight in start.live_weights() {
            assert_derivative(solved.derivative(weight), |nudge| {
                let mut nudged = start.clone();
                nudged.nudge(weight, nudge);
                loss(&mut nudged, &mut ForwardCache::default(), &sequence)
            });
        }
        for step in 0..sequence.len() {
            assert_derivative(solved.input_derivative(&cache, step, 3), |nudge| {
                let mut nudged = sequence.clone();
                nudged[step][2].1 += nudge;
                loss(&mut start.clone(), &mut ForwardCache::default(), &nudged)
            });
        }
    }
}

/// The scalar path, and each vector path that this processor has.
fn levels() -> Vec<Level> {
    let best = Level::new();
    let mut levels = vec![Level::fallback(), Level::baseline(), best];
    #[cfg(target_arch = "x86_64")]
    levels.extend(best.as_sse4_2().map(Level::Sse4_2).into_iter().chain(best.as_avx2().map(Level::Avx2)));
    levels.dedup_by_key(|level| std::mem::discriminant(level));
    levels
}

#[test]
fn training_gives_the_same_bits_on_every_path_and_lowers_the_loss() {
    for cell in CELLS {
        let trained = levels().into_iter().map(|level| {
            let ((mut network, sequence), mut cache) = (network(cell, level), ForwardCache::default());
            let losses: Vec<f64> =
                (0..200).map(|_| (loss(&mut network, &mut cache, &sequence), network.descend(0.01)).0).collect();
            assert!(losses[199] < losses[0] / 100.0);
            network.weights.iter().flat_map(|lanes| lanes.0.map(f32::to_bits)).collect::<Vec<_>>()
        });
        let trained: Vec<_> = trained.collect();
        assert!(trained.iter().all(|weights| *weights == trained[0]), "{cell:?}");
    }
}

#[test]
fn the_activation_is_tanh() {
    for x in (-800..800).map(|n| n as f32 / 100.0) {
        assert!((crate::lanes::all(x).tanh().0[0] - x.tanh()).abs() < 1.1e-4, "{x}");
    }
}

#[test]
fn the_inverse_root_is_close_at_every_size() {
    for x in (-300..300).map(|n| 1.13f32.powi(n)) {
        assert!((crate::lanes::all(x).inverse_root().0[0] * x.sqrt() - 1.0).abs() < 0.002, "{x}");
    }
}

#[test]
fn training_moves_the_live_weights_and_no_others() {
    for cell in CELLS {
        let ((mut network, sequence), mut cache) = (network(cell, Level::new()), ForwardCache::default());
        for _ in 0..50 {
            loss(&mut network, &mut cache, &sequence);
            network.descend(0.01);
        }
        let all = 0..network.weights.len() * WIDTH;
        let grown: Vec<usize> = all.filter(|weight| at(&network.weights, *weight).abs() > 1e-12).collect();
        assert_eq!(grown, network.live_weights(), "{cell:?}");
    }
}

/// One input of 1, one sigmoid unit with weight 0, and an output with weight 2 and bias 0. The target is 1.
#[test]
fn back_propagation_with_momentum_gives_the_trace_worked_by_hand() {
    let shape = Shape { cell: Cell::Sigmoid, inputs: 1, units: 1, outputs: 1 };
    let mut network = Network::new(shape, Some(0.5), Level::new(), &mut Stream::new(0, Purpose::Search));
    let live = network.live_weights();
    live.iter().zip([0.0, 2.0, 0.0]).for_each(|(weight, value)| *at_mut(&mut network.weights, *weight) = value);
    // The unit is 0 with slope ¼, and the error is −1. So the gradient is (−½, 0, −1), and the rate is 0.1.
    // Then the unit is σ(0.05) − ½ = 0.012497 with slope 0.249844, and the error is −0.875005.
    // The gradient is (−0.437229, −0.010935, −0.875005), and half of the first change is repeated.
    for expected in [[0.05, 2.0, 0.1], [0.118723, 2.001094, 0.2375]] {
        let (mut cache, mut output) = (ForwardCache::default(), [0.0]);
        network.begin(&mut cache, &[]);
        network.advance(&mut cache, &[(0, 1.0)], &mut output);
        network.add_gradient(&mut cache, 0, 0, output[0] - 1.0);
        network.backward(&mut cache);
        network.descend(0.1);
        for (weight, expected) in live.iter().zip(expected) {
            assert!((at(&network.weights, *weight) - expected).abs() < 2e-5, "{}", at(&network.weights, *weight));
        }
    }
}
