//! Turns what an agent has sensed and done into a network's inputs.
//!
//! The first input is the bias. Then come the sensation, a block for each step of the window, the clock, and any memory
//! traces.
//! A condition is one input, a sensor with few values has one for each, and any other is a standardised number.

use std::collections::VecDeque;

use super::network::Input;
use crate::agents::DISCOUNT_UNDER_HORIZON;
use crate::interface::{Action, Interface, Reading, Scalar, Values};
use crate::stats::Spread;
use crate::stored::{Restored, Stored};

const MOST_VALUES_APART: Reading = 64;
/// Numbers are standardised by this many first readings. After that an input keeps its meaning.
const CALIBRATION: f64 = 1000.0;
/// In standard deviations.
const LARGEST_INPUT: f64 = 20.0;

/// The clock shows the weight that this discount leaves beyond the horizon, which is the share that values lose to it.
const CLOCK_DISCOUNT: f64 = DISCOUNT_UNDER_HORIZON;

/// How much of the past is put among the inputs.
#[derive(Clone, Copy)]
pub(super) struct HistoryInputs {
    pub window: usize,
    /// Whether the last action and reward are given even without a window.
    pub last_action: bool,
    /// Moving averages of the sensation and the action, which keep 1/2, 3/4, 7/8 … of themselves at each step.
    pub traces: usize,
    /// Whether it leaves out rewards and the clock, and gives earlier numbers as they were.
    pub is_plain: bool,
}

#[derive(Clone)]
enum Encoding {
    Condition,
    OneHot,
    Number { is_real: bool, level: Spread, change: Spread, last: f64 },
}

#[derive(Clone)]
pub(super) struct Encoder {
    /// Each sensor's encoding, and its first input within a sensation.
    encodings: Vec<(Encoding, u32)>,
    pub sensation: usize,
    actions: usize,
    history: HistoryInputs,
    /// If not, the inputs for rewards stay 0.
    sees_rewards: bool,
    /// Under a horizon, a network with a memory counts its steps, since values fall as the end nears (Pardo and others,
    /// 2018). Without the count, that fall is noise in every target.
    horizon: Option<u32>,
    elapsed: u32,
    /// Whether the standardisation may still move.
    pub calibrates: bool,
    /// The present sensation, from 0. In `outcome` and `earlier`, numbers are changes: a small one is then easy to read.
    now: Vec<Input>,
    pub outcome: Vec<Input>,
    earlier: Vec<Input>,
    /// The steps of the window, latest first: what was sensed before, the action and the reward.
    blocks: VecDeque<Vec<Input>>,
    traces: Vec<f32>,
    pub inputs: Vec<Input>,
}

fn standardised(spread: &mut Spread, value: f64, calibrates: bool) -> f32 {
    if calibrates && spread.count < CALIBRATION {
        spread.add(value);
    }
    let deviation = if spread.scatter > 0.0 { (spread.scatter / spread.count).sqrt() } else { 1.0 };
    ((value - spread.mean) / deviation).clamp(-LARGEST_INPUT, LARGEST_INPUT) as f32
}

impl Encoder {
    pub fn new(interface: &Interface, history: HistoryInputs) -> Self {
        let mut sensation = 0;
        let encodings = interface.sensors.iter().map(|sensor| {
            let number =
                |is_real| Encoding::Number { is_real, level: Spread::default(), change: Spread::default(), last: 0.0 };
            let (encoding, width) = match &sensor.values {
                Values::Listed(values) if values[..] == [Scalar::Bool(false), Scalar::Bool(true)] => {
                    (Encoding::Condition, 1)
                }
                Values::Reals => (number(true), 1),
                Values::Integers(..) if sensor.values.bounds().1 >= MOST_VALUES_APART => (number(false), 1),
                values => (Encoding::OneHot, values.bounds().1 as u32 + 1),
            };
            sensation += width;
            (encoding, sensation - width)
        });
        let (encodings, actions) = (encodings.collect(), interface.actions.len());
        let (now, outcome, earlier, inputs) = Default::default();
        let blocks = vec![Vec::new(); history.window.max(history.last_action.into())].into();
        let traces = vec![0.0; history.traces * (sensation as usize + actions)];
        Self {
            encodings,
            sensation: sensation as usize,
            actions,
            history,
            sees_rewards: interface.sees_rewards() && !history.is_plain,
            horizon: interface.horizon.filter(|_| !history.is_plain && (history.window > 0 || history.last_action)),
            elapsed: 0,
            calibrates: true,
            now,
            outcome,
            earlier,
            blocks,
            traces,
            inputs,
        }
    }

    /// How each number's level and its change are standardised.
    pub fn store(&self, stored: &mut Stored) {
        let spreads = self.encodings.iter().filter_map(|(encoding, _)| match encoding {
            Encoding::Number { level, change, .. } => Some([level, change]),
            _ => None,
        });
        stored.put("spreads", spreads.flatten().flat_map(|spread| [spread.count, spread.mean, spread.scatter]));
    }

    pub fn restore(&mut self, stored: &Stored) -> Restored {
        let spreads: Vec<&mut Spread> = self.spreads().collect();
        let numbers = stored.exactly("spreads", 3 * spreads.len())?;
        for (spread, &[count, mean, scatter]) in spreads.into_iter().zip(numbers.as_chunks().0) {
            *spread = Spread { count, mean, scatter };
        }
        Ok(())
    }

    /// So that the encoders of several worlds can take turns with one.
    pub fn swap_standardisation(&mut self, other: &mut Self) {
        self.spreads().zip(other.spreads()).for_each(|(ours, theirs)| std::mem::swap(ours, theirs));
    }

    fn spreads(&mut self) -> impl Iterator<Item = &mut Spread> {
        let spreads = self.encodings.iter_mut().filter_map(|(encoding, _)| match encoding {
            Encoding::Number { level, change, .. } => Some([level, change]),
            _ => None,
        });
        spreads.flatten()
    }

    fn block(&self) -> usize {
        self.actions + 1 + if self.history.window > 0 { self.sensation } else { 0 }
    }

    pub fn width(&self) -> usize {
        1 + self.sensation + self.blocks.len() * self.block() + usize::from(self.horizon.is_some()) + self.traces.len()
    }

    /// `last` is the action and the reward that led here, except at the start of an episode.
    pub fn encode(&mut self, readings: &[Reading], last: Option<(Action, f32)>) {
        self.sense(readings, last.is_some());
        match (last, self.blocks.pop_back()) {
            (Some((action, reward)), Some(mut block)) => {
                block.clear();
                block.push((action as u32, 1.0));
                block.extend((self.sees_rewards && reward != 0.0).then_some((self.actions as u32, reward)));
                block.extend(shifted(&self.earlier, self.actions + 1).filter(|_| self.history.window > 0));
                self.blocks.push_front(block);
            }
            (None, oldest) => {
                self.blocks.extend(oldest);
                self.blocks.iter_mut().for_each(Vec::clear);
                self.traces.fill(0.0);
            }
            (Some(_), None) => {}
        }
        let (block, first_trace) = (self.block(), self.width() - self.traces.len());
        self.inputs.clear();
        self.inputs.push((0, 1.0));
        self.inputs.extend(shifted(&self.now, 1));
        for (lag, inputs) in self.blocks.iter().enumerate() {
            self.inputs.extend(shifted(inputs, 1 + self.sensation + lag * block));
        }
        self.elapsed = if last.is_some() { self.elapsed.saturating_add(1) } else { 0 };
        if let Some(horizon) = self.horizon {
            let lost = libm::pow(CLOCK_DISCOUNT, horizon.saturating_sub(self.elapsed).into());
            // From −1 to 2, which is about the range of a standardised number.
            self.inputs.push((first_trace as u32 - 1, (3.0 * lost - 1.0) as f32));
        }
        if self.history.traces > 0 {
            self.inputs
                .extend((first_trace as u32..).zip(self.traces.iter().copied()).filter(|(_, trace)| *trace != 0.0));
            self.fade_traces(last.map(|(action, _)| action));
        }
    }

    fn sense(&mut self, readings: &[Reading], follows: bool) {
        // `outcome` still holds the sensation before, whose numbers are about to be replaced by their changes.
        std::mem::swap(&mut self.earlier, if self.history.is_plain { &mut self.now } else { &mut self.outcome });
        self.outcome.clear();
        self.now.clear();
        for ((encoding, first), &reading) in self.encodings.iter_mut().zip(readings) {
            let input = match encoding {
                Encoding::Condition if reading == 0 => continue,
                Encoding::Condition => (*first, 1.0),
                Encoding::OneHot => (*first + reading as u32, 1.0),
                Encoding::Number { is_real, level, change, last } => {
                    let value = if *is_real { f64::from_bits(reading as u64) } else { reading as f64 };
                    let before = std::mem::replace(last, value);
                    if self.history.is_plain {
                        let input = (*first, standardised(level, value, self.calibrates));
                        self.outcome.push(input);
                        self.now.push(input);
                        continue;
                    }
                    let moved = if follows { standardised(change, value - before, self.calibrates) } else { 0.0 };
                    self.earlier.iter_mut().filter(|(input, _)| input == first).for_each(|(_, value)| *value = moved);
                    self.outcome.push((*first, moved));
                    self.now.push((*first, standardised(level, value, self.calibrates)));
                    continue;
                }
            };
            self.outcome.push(input);
            self.now.push(input);
        }
    }

    /// Each trace takes in a square root more than its share, so that a lone event stays large enough to notice.
    fn fade_traces(&mut self, action: Option<Action>) {
        let (mut share, sensation) = (1.0f32, self.sensation);
        for traces in self.traces.chunks_exact_mut(sensation + self.actions) {
            share /= 2.0;
            traces.iter_mut().for_each(|trace| *trace = if trace.abs() > 1e-6 { *trace * (1.0 - share) } else { 0.0 });
            let events = self.now.iter().copied().chain(action.map(|action| ((sensation + action) as u32, 1.0)));
            events.for_each(|(input, value)| traces[input as usize] += share.sqrt() * value);
        }
    }
}

fn shifted(inputs: &[Input], by: usize) -> impl Iterator<Item = Input> {
    inputs.iter().map(move |(input, value)| (input + by as u32, *value))
}
