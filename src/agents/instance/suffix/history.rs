//! The moments that an agent has lived through, in a form that any question about their past can be put to.

use crate::agents::{Question, Subject};
use crate::interface::{Action, Observation};

/// One more than a reading, an observation's id or an action, or else [`BEFORE_START`].
pub(super) type Answer = u16;

pub(super) const BEFORE_START: Answer = 0;

#[derive(Clone)]
pub(super) struct History {
    /// The action that led to each moment, and then either the whole percept or each sensor.
    columns: Vec<Vec<Answer>>,
    factored: bool,
    /// How many earlier moments of its episode each one has in the history.
    ages: Vec<u32>,
}

impl History {
    /// Without a number of sensors, it keeps whole percepts.
    pub fn new(sensors: Option<usize>) -> Self {
        Self { columns: vec![Vec::new(); 1 + sensors.unwrap_or(1)], factored: sensors.is_some(), ages: Vec::new() }
    }

    pub fn blank(&self) -> Self {
        Self::new(self.factored.then_some(self.columns.len() - 1))
    }

    pub fn len(&self) -> usize {
        self.ages.len()
    }

    /// No action leads to the start of an episode.
    pub fn push(&mut self, last_action: Option<Action>, observation: &mut Observation<'_>) {
        // All percepts after the first 65,534 look alike, which bounds the tables of counts.
        let answer = |value: usize| (value + 1).min(Answer::MAX.into()) as Answer;
        self.ages.push(last_action.and(self.ages.last()).map_or(0, |age| age + 1));
        self.columns[0].push(last_action.map_or(BEFORE_START, answer));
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
    pub fn column(subject: Subject) -> usize {
        match subject {
            Subject::Action => 0,
            Subject::Percept => 1,
            Subject::Sensor(sensor) => 1 + sensor,
        }
    }

    /// What each column holds.
    pub fn subjects(&self) -> Vec<Subject> {
        let sensed = |sensor| if self.factored { Subject::Sensor(sensor) } else { Subject::Percept };
        [Subject::Action].into_iter().chain((0..self.columns.len() - 1).map(sensed)).collect()
    }

    /// Answers a question about any moment, given its place and its age.
    #[inline(always)]
    pub fn answerer(&self, Question { subject, lag }: Question) -> impl Fn(u32, u32) -> Answer {
        let column = &self.columns[Self::column(subject)][..];
        move |place, age| column[place.saturating_sub(lag) as usize] * Answer::from(lag <= age)
    }

    #[inline(always)]
    pub fn answer(&self, question: Question, place: usize) -> Answer {
        self.answerer(question)(place as u32, self.ages[place])
    }
}
