//! The moments that an agent has lived through, in a form that any question about their past can be put to.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;

use crate::agents::reward_cues::may_be_cues;
use crate::agents::{Question, Subject};
use crate::interface::{Action, Observation};

/// One more than a reading, an observation's id, an action or a class of reward, or else [`BEFORE_START`].
pub(super) type Answer = u16;

pub(super) const BEFORE_START: Answer = 0;

#[derive(Clone)]
pub(super) struct History {
    /// The action that led to each moment, then either the whole percept or each sensor, and last the reward.
    columns: Vec<Vec<Answer>>,
    factored: bool,
    /// How many earlier moments of its episode each one has in the history.
    ages: Vec<u32>,
}

impl History {
    /// Without a number of sensors, it keeps whole percepts.
    pub fn new(sensors: Option<usize>) -> Self {
        Self { columns: vec![Vec::new(); 2 + sensors.unwrap_or(1)], factored: sensors.is_some(), ages: Vec::new() }
    }

    pub fn blank(&self) -> Self {
        Self::new(self.factored.then_some(self.columns.len() - 2))
    }

    pub fn len(&self) -> usize {
        self.ages.len()
    }

    /// `last_step` is an action and its class of reward. None leads to the start of an episode.
    pub fn push(&mut self, last_step: Option<(Action, u32)>, observation: &mut Observation<'_>) {
        // All percepts after the first 65,534 look alike, which bounds the tables of counts.
        let answer = |value: usize| (value + 1).min(Answer::MAX.into()) as Answer;
        self.ages.push(last_step.and(self.ages.last()).map_or(0, |age| age + 1));
        let [action, reward] =
            last_step.map_or([BEFORE_START; 2], |(action, paid)| [action, paid as usize].map(answer));
        let reward_column = self.column(Subject::Reward);
        self.columns[0].push(action);
        self.columns[reward_column].push(reward);
        if self.factored {
            let readings = self.columns[1..].iter_mut().zip(observation.features());
            readings.for_each(|(column, reading)| column.push(answer(*reading as usize)));
        } else {
            self.columns[1].push(answer(observation.id() as usize));
        }
    }

    pub fn forget_oldest(&mut self, count: usize) {
        self.columns.iter_mut().for_each(|column| _ = column.drain(..count));
        self.ages.drain(..count);
        (0..).zip(&mut self.ages).for_each(|(place, age)| *age = place.min(*age));
    }

    pub fn age(&self, place: usize) -> u32 {
        self.ages[place]
    }

    #[inline(always)]
    pub fn column(&self, subject: Subject) -> usize {
        match subject {
            Subject::Action => 0,
            Subject::Percept => 1,
            Subject::Sensor(sensor) => 1 + sensor,
            Subject::Reward => self.columns.len() - 1,
        }
    }

    /// What each column holds.
    pub fn subjects(&self) -> Vec<Subject> {
        let sensed = |sensor| if self.factored { Subject::Sensor(sensor) } else { Subject::Percept };
        [Subject::Action].into_iter().chain((0..self.columns.len() - 2).map(sensed)).chain([Subject::Reward]).collect()
    }

    pub fn rewards_may_be_cues(&self) -> bool {
        let [actions, sensed @ .., rewards] = &self.columns[..] else { return false };
        let places = (0..self.len()).filter(|place| self.ages[*place] > 0);
        let hash = |place: usize| {
            let mut hasher = FxHasher::default();
            sensed.iter().for_each(|column| (column[place - 1], column[place]).hash(&mut hasher));
            hasher.finish()
        };
        may_be_cues(places.map(|place| (place, actions[place].into(), rewards[place].into())), hash)
    }

    /// Answers a question about any moment, given its place and its age.
    #[inline(always)]
    pub fn answerer(&self, Question { subject, lag }: Question) -> impl Fn(u32, u32) -> Answer {
        let column = &self.columns[self.column(subject)][..];
        move |place, age| column[place.saturating_sub(lag) as usize] * Answer::from(lag <= age)
    }

    #[inline(always)]
    pub fn answer(&self, question: Question, place: usize) -> Answer {
        self.answerer(question)(place as u32, self.ages[place])
    }
}
