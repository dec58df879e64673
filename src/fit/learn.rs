//! Fits a model to experience that is all there at once, as a log is.

use super::experience::Experience;
use super::structure::{Fit, Rivals, Search};
use crate::random::Stream;

/// The most states of a model.
pub const MOST_STATES: usize = 256;

/// The work of one round of search, for each step, as if there were `EXTRA_STEPS` more. Fuzzing needs many inputs a second.
const EFFORT: u64 = if cfg!(fuzzing) { 5 } else { 5000 };
const EXTRA_STEPS: u64 = 5000;

/// The search ends after so many rounds, or after `PATIENCE` that find nothing much.
const MOST_ROUNDS: usize = 12;
const PATIENCE: usize = 2;

/// The search begins on this many steps, and goes on with twice as many each round. It sees no more than
/// `MOST_SEARCHED`, and the rest only refine the model that it finds.
const FEWEST_SEARCHED: usize = 3000;
const MOST_SEARCHED: usize = 200_000;

/// With so many steps for each state and action, Baum-Welch polishes the model, for about `POLISHING` steps in all.
const TRIES: usize = 100;
const POLISHING: usize = 4_000_000;

/// The most probable model that it finds, with so many states if that is given. `None` if `stop` ends it.
///
/// Build the experience with `Experience::sized(…).by_action()`. It must have a reading. In the result:
///
/// - `counts.row(state, action)` has the expected count of each reward and next state, and with `BEGIN` of each first state.
///   States that differ only in a factor may each hold the counts of them all.
/// - `prior.heeded_channels()` says which sensors depend on the state. One listed under `ALWAYS` depends on it alone.
///   One listed under `experience.condition(action)` depends on it just after that action. In any other case, a sensor
///   depends at most on the action. `counts.times_under` has the expected counts for all of these.
pub(crate) fn learn(
    experience: &Experience,
    states: Option<usize>,
    stream: &mut Stream,
    stop: &mut dyn FnMut() -> bool,
) -> Option<Fit> {
    let (steps, most_states) = (experience.steps.len(), states.unwrap_or(0).max(MOST_STATES));
    let allowance = |experience: &Experience| EFFORT * (experience.steps.len() as u64 + EXTRA_STEPS);
    let (mut rivals, mut searched, mut idle) = (None::<Rivals>, 0, 0);
    let sample = experience.first(MOST_SEARCHED);
    for _ in 0..MOST_ROUNDS + (sample.steps.len() / FEWEST_SEARCHED).max(1).ilog2() as usize {
        let experience = &sample.first((2 * searched).max(FEWEST_SEARCHED));
        let before = rivals.as_ref().filter(|_| searched == sample.steps.len()).map(|rivals| rivals.best().score);
        let mut search = Search { experience, stream, most_states, work: 0, allowance: allowance(experience) };
        let improved = search.improve(rivals.take(), searched, 2 * allowance(experience));
        let improved = rivals.insert(improved);
        searched = experience.steps.len();
        let is_idle = before.is_some_and(|before| improved.best().score < before + 2.0 + 1e-3 * searched as f64);
        idle = if is_idle { idle + 1 } else { 0 };
        if stop() {
            return None;
        } else if idle == PATIENCE {
            break;
        }
    }
    let mut fit = rivals?.into_best();
    if let Some(states) = states {
        let mut search = Search { experience: &sample, stream, most_states, work: 0, allowance: u64::MAX };
        fit = search.resized(&fit, states, stop)?;
    }
    // With few steps, the copies of a state in a factored model do better by sharing their counts.
    if steps > searched || steps > TRIES * fit.counts.rows.len() {
        let rounds = (POLISHING / steps).clamp(10, 200);
        fit.counts = super::baum_welch(&fit.counts, &fit.prior, experience, rounds, 2e-7 * steps as f64).counts;
    }
    Some(fit)
}
