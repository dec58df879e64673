//! The words for what a suffix tree asks about the past.

use super::dot::wrapped;
use crate::agents::{Question, Subject};
use crate::diagnostic::{counted, rounded};
use crate::interface::{Interface, Reading};

pub(super) fn question(Question { subject, lag }: Question, interface: &Interface) -> String {
    let (name, steps) = match subject {
        Subject::Percept => ("observation", lag),
        Subject::Sensor(sensor) => (&*interface.sensors[sensor].name, lag),
        Subject::Action => ("action", lag + 1),
        Subject::Reward => ("reward", lag + 1),
    };
    if steps == 0 { format!("{name}?") } else { format!("{name}\n{} ago?", counted(steps, "step")) }
}

/// `seen` has the readings of each observation, by its id.
pub(super) fn answer(
    question: Question,
    answer: Option<Reading>,
    seen: &[Vec<Reading>],
    interface: &Interface,
) -> String {
    match (question.subject, answer) {
        (_, None) => "(not begun)".to_owned(),
        (Subject::Percept, Some(id)) => wrapped(&interface.describe(seen[id as usize].iter().copied().enumerate())),
        (Subject::Sensor(sensor), Some(reading)) => interface.sensors[sensor].values.value(reading).to_string(),
        (Subject::Action, Some(action)) => interface.actions[action as usize].name.to_string(),
        (Subject::Reward, Some(bits)) => rounded(f64::from_bits(bits as u64), 4),
    }
}
