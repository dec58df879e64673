//! Window-Q with a table in place of the network: one-step Q-learning, with each window as a state.

use crate::agents::explore::{Explore, best_allowed};
use crate::agents::schedule::Schedule;
use crate::agents::value_table::ValueTable;
use crate::agents::{Actor, Agent, Decision, Settings};
use crate::fit::RewardClasses;
use crate::interface::{Action, Allowed, Ending, Interface, Observation};
use crate::random::Stream;
use crate::rows::RowSet;
use crate::stored::{Restored, Stored};

#[derive(Clone)]
pub(super) struct WindowTable {
    windows: RowSet<u32>,
    table: ValueTable,
    /// Observations and actions in turn, oldest first. It is shorter early in an episode.
    /// An action's number also holds the class of its reward, as a multiple of the number of actions.
    recent: Vec<u32>,
    /// `None` where it remembers no rewards.
    rewards: Option<RewardClasses>,
    longest: usize,
    /// `None` once frozen.
    learning_rate: Option<Schedule>,
    explore: Explore,
    discount: f64,
    steps: u64,
    cell: usize,
}

impl WindowTable {
    pub fn new(settings: &Settings, interface: &Interface) -> Self {
        let usual = Schedule::Constant(0.1);
        Self {
            windows: RowSet::default(),
            table: ValueTable::new(interface.actions.len(), 0.0),
            recent: Vec::new(),
            rewards: interface.sees_rewards().then(RewardClasses::default),
            longest: 2 * settings.size("window") + 1,
            learning_rate: Some(if settings.is_given("learning_rate") {
                settings.rate("learning_rate")
            } else {
                usual
            }),
            explore: if settings.is_given("explore") { settings.explore("explore") } else { Explore::Epsilon(usual) },
            discount: settings.discount(interface),
            steps: 0,
            cell: 0,
        }
    }

    fn note_reward(&mut self, reward: f64) {
        if let (Some(rewards), Some(action)) = (&mut self.rewards, self.recent.last_mut()) {
            let class = if self.learning_rate.is_some() { rewards.add(reward) } else { rewards.nearest(reward) };
            *action += class * self.table.actions as u32;
        }
    }

    fn see(&mut self, observation: &mut Observation<'_>) -> u32 {
        self.recent.push(observation.id());
        self.recent.drain(..self.recent.len().saturating_sub(self.longest));
        self.windows.intern(&self.recent)
    }

    fn act(&mut self, window: u32, allowed: Allowed<'_>, stream: &mut Stream) -> Action {
        let action = self.explore.choose(self.table.row(window), allowed, None, self.steps, stream);
        self.cell = self.table.admit(window) + action;
        self.recent.push(action as u32);
        action
    }
}

impl Actor for WindowTable {
    fn take_instead(&mut self, action: Action) -> bool {
        self.recent.last_mut().map(|last| *last = action as u32).is_some()
    }

    fn begin(&mut self, observation: &mut Observation<'_>, stream: &mut Stream) -> Decision {
        self.recent.clear();
        let window = self.see(observation);
        Ok(self.act(window, observation.allowed(), stream))
    }

    fn step(
        &mut self,
        reward: f64,
        ending: Ending,
        observation: &mut Observation<'_>,
        stream: &mut Stream,
    ) -> Decision {
        let next = (ending != Ending::Terminal).then(|| {
            self.note_reward(reward);
            self.see(observation)
        });
        if let Some(schedule) = self.learning_rate {
            let utility = next.map_or(0.0, |window| best_allowed(self.table.row(window), observation.allowed()));
            let target = reward + self.discount * utility;
            let rate = self.table.rate(self.cell, &schedule, self.steps);
            self.table.values[self.cell] += rate * (target - self.table.values[self.cell]);
            self.steps += 1;
        }
        Ok(next.map_or(0, |window| self.act(window, observation.allowed(), stream)))
    }
}

impl Agent for WindowTable {
    fn frozen(&self) -> Box<dyn Actor + '_> {
        Box::new(Self { learning_rate: None, explore: Explore::Greedy, ..self.clone() })
    }

    fn store(&self, stored: &mut Stored) {
        stored.put_rows("windows", self.windows.rows().iter());
        self.rewards.iter().for_each(|rewards| rewards.store(stored));
        self.table.store("values", stored);
    }

    fn restore(&mut self, stored: &Stored, _: &Interface) -> Restored {
        stored.rows("windows")?.iter().for_each(|window| _ = self.windows.intern(window));
        self.rewards = RewardClasses::restore_if_any(stored)?;
        self.table.restore("values", stored)
    }
}
