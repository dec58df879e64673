//! The three algorithms as printed, each against a trace worked by hand. The discount is ½.

use super::{cs_ql, g_algorithm, lion};
use crate::agents::testing::{Senses, interface};
use crate::agents::{Agent, Algorithm, Build, Settings};
use crate::interface::Ending::{self, Continues, Terminal};
use crate::interface::{Action, Interface, Reading, Values};
use crate::random::{Purpose, Stream};
use crate::stored::Stored;

const BIT: Values = Values::Integers(0, 1);

struct Trace {
    agent: Box<dyn Agent>,
    senses: Senses,
    stream: Stream,
}

impl Trace {
    fn new(algorithm: &Algorithm, besides: &[(&str, &str)], interface: &Interface) -> Self {
        let Build::Learner(build) = algorithm.build else { unreachable!() };
        Self {
            agent: build(&Settings::printed(algorithm, besides), interface),
            senses: Senses::new(interface),
            stream: Stream::new(0, Purpose::Learner),
        }
    }

    fn begin(&mut self, shown: &[Reading]) -> Action {
        self.senses.show(shown, |observation| self.agent.begin(observation, &mut self.stream)).unwrap()
    }

    fn step(&mut self, reward: f64, shown: &[Reading], ending: Ending) -> Action {
        self.senses.show(shown, |observation| self.agent.step(reward, ending, observation, &mut self.stream)).unwrap()
    }

    fn learned(&self, name: &'static str) -> Vec<f64> {
        let mut stored = Stored::default();
        self.agent.store(&mut stored);
        stored.rows(name).unwrap().concat()
    }
}

/// Two steps lead to a reward of 8. Both first show the input A. A look then shows X at the first, and Y at the second.
#[test]
fn lion() {
    let (act, look, [a, x, y]) = (0, 1, [[0], [1], [2]]);
    let mut interface = interface(2, &[Values::Integers(0, 2)]);
    interface.actions[look].perceptual = true;
    let mut trace =
        Trace::new(&lion::ALGORITHM, &[("looks", "1"), ("curiosity", "0"), ("learning_rate", "0.5")], &interface);
    let mut values_after_an_episode = || {
        let first = [trace.begin(&a), trace.step(0.0, &x, Continues)];
        let second = [trace.step(0.0, &a, Continues), trace.step(0.0, &y, Continues)];
        assert_eq!([first, second], [[look, act]; 2]);
        trace.step(8.0, &a, Terminal);
        trace.learned("values")
    };
    // The last error is 8, and both buffered inputs take half of it.
    assert_eq!(values_after_an_episode(), [4.0, 0.0, 4.0]);
    // A is the lion, with an error of ½ · 4 − 4. X falls with it, and A is reset. Then Y is the lion, with an error of 4.
    assert_eq!(values_after_an_episode(), [2.0, -1.0, 6.0]);
    // A's error is ½ · 6 − 2, and Y's is 2.
    assert_eq!(values_after_an_episode(), [3.5, -0.5, 7.0]);
    // The look from A moved a tenth of the way to 0.9 · 4, then to 0, then to 0.9 · 6.
    assert!((trace.learned("own_looks")[0] - 0.8316).abs() < 1e-12);
}

/// The same two steps. Sensor 0 tells them apart. Sensor 1 never changes, and is cheaper.
#[test]
fn cs_ql() {
    let mut interface = interface(1, &[BIT, BIT]);
    (interface.sensors[0].cost, interface.sensors[1].cost) = (2.0, 1.0);
    let mut trace = Trace::new(&cs_ql::ALGORITHM, &[("learning_rate", "1")], &interface);
    // Each node's value, and each test as a node and its sensor.
    let mut tree_after_an_episode = || {
        trace.begin(&[0, 0]);
        trace.step(0.0, &[1, 0], Continues);
        trace.step(8.0, &[0, 0], Terminal);
        (trace.learned("values"), trace.learned("tests"))
    };
    assert_eq!(tree_after_an_episode(), (vec![8.0], vec![]));
    // 8 exceeds ½ · 8, so the root is split by the cheap test, which does not help.
    assert_eq!(tree_after_an_episode(), (vec![0.0, 8.0], vec![0.0, 1.0]));
    let both = vec![0.0, 1.0, 1.0, 0.0];
    assert_eq!(tree_after_an_episode(), (vec![0.0, 0.0, 8.0], both.clone()));
    assert_eq!(tree_after_an_episode(), (vec![0.0, 0.0, 8.0, 4.0], both));
}

/// One step pays 2 for bit 0 and 8 for bit 1, whichever action is taken. The first test is at 20 samples a side. There,
/// t² is 8² / (40/38 · 1/10) = 608 for bit 1, and 2² / (640/38 · 1/10) = 2.4 for bit 0.
#[test]
fn g_algorithm() {
    let mut trace = Trace::new(&g_algorithm::ALGORITHM, &[("learning_rate", "visits(1)")], &interface(2, &[BIT, BIT]));
    for sample in 0..40 {
        assert_eq!(trace.learned("tests"), [0.0; 0]);
        let bits = [sample % 2, sample / 2 % 2];
        trace.begin(&bits);
        assert!(trace.agent.take_instead(sample as usize / 4 % 2));
        trace.step((2 * bits[0] + 8 * bits[1]) as f64, &bits, Terminal);
    }
    assert_eq!(trace.learned("tests"), [0.0, 1.0]);
    let values = trace.learned("values");
    assert!(values.len() == 2 && values.iter().all(|value| (value - 5.0).abs() < 1e-12), "{values:?}");
}
