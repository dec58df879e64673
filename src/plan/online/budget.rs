//! How much the online planner may do for one decision, and before its first.
//!
//! Work is counted in units of about a nanosecond, and never read from a clock unless the budget is one of time.

/// A simulation that plays no episode out may take this much work.
const WORK_OF_A_SIMULATION: u64 = 10_000;
/// The preparation takes the work of this many decisions, up to a most.
const DECISIONS_OF_PREPARATION: u64 = 150;
const MOST_PREPARATION: u64 = 600_000_000_000;
const SIMULATIONS_A_PARTICLE: u64 = 3;
const PARTICLES: [usize; 2] = [100, 20_000];
const MOST_PARTICLE_BYTES: usize = 8 << 20;
/// The clock is read once in so many trials.
const TRIALS_BETWEEN_CLOCKS: u64 = 4;

/// The processor time that the calling thread has used, in seconds.
pub(crate) type Clock = fn() -> f64;

#[derive(Clone, Copy)]
pub(crate) struct DecisionBudget {
    simulations: u64,
    time: Option<(f64, Clock)>,
}

impl DecisionBudget {
    pub fn simulations(simulations: u64) -> Self {
        Self { simulations, time: None }
    }

    /// The preparation and the particles are those of the simulations that take about as long.
    pub fn seconds(seconds: f64, clock: Clock) -> Self {
        Self { simulations: (seconds * 1e9 / WORK_OF_A_SIMULATION as f64).ceil() as u64, time: Some((seconds, clock)) }
    }

    /// One part in so many, and not by the clock.
    pub(super) fn part(self, parts: u64) -> Self {
        Self::simulations(self.simulations.div_ceil(parts))
    }

    /// Of one decision.
    pub(super) fn work(self) -> u64 {
        self.simulations.saturating_mul(WORK_OF_A_SIMULATION).min(u64::MAX >> 10)
    }

    pub(super) fn preparation(self) -> u64 {
        self.work().saturating_mul(DECISIONS_OF_PREPARATION).min(MOST_PREPARATION)
    }

    pub(super) fn particles(self, state_size: usize) -> usize {
        let wanted =
            ((self.simulations / SIMULATIONS_A_PARTICLE) as usize).min(MOST_PARTICLE_BYTES / state_size.max(1));
        // No multiple of 10 up to the most has a factor in common with the stride by which particles are visited.
        wanted.clamp(PARTICLES[0], PARTICLES[1]).next_multiple_of(10)
    }

    pub(super) fn now(self) -> Option<f64> {
        self.time.map(|(_, clock)| clock())
    }

    pub(super) fn counted(self) -> Allowance {
        self.allowance(None)
    }

    /// For a decision on which work has `begun` at some time.
    pub(super) fn allowance(self, begun: Option<f64>) -> Allowance {
        let deadline = self.time.zip(begun).map(|((seconds, clock), begun)| (begun + seconds, clock));
        Allowance { trials: self.simulations, work: self.work(), deadline }
    }
}

/// What one search may spend.
#[derive(Clone, Copy)]
pub(super) struct Allowance {
    trials: u64,
    work: u64,
    deadline: Option<(f64, Clock)>,
}

impl Allowance {
    /// Under a budget of time, about how many that allows.
    pub fn trials(self) -> u64 {
        self.trials
    }

    pub fn is_timed(self) -> bool {
        self.deadline.is_some()
    }

    pub fn is_spent(self, trials: u64, work: u64) -> bool {
        match self.deadline {
            Some((end, clock)) => trials.is_multiple_of(TRIALS_BETWEEN_CLOCKS) && clock() >= end,
            None => trials >= self.trials || work >= self.work,
        }
    }
}
