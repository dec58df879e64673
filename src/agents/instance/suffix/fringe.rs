//! Grows the tree: looks below each leaf for a distinction that predicts reward, and promotes it.

use std::collections::{BTreeMap, VecDeque};

use super::evidence::{Banded, Instance, TwoSampleTest};
use super::history::{Answer, History};
use super::tree::Tree;
use crate::agents::{Question, Subject};

/// An answer that fewer instances give has no branch.
const FEW: usize = 4;

/// Where there is a choice of questions, each step of lag raises the threshold by this much, and halves a
/// question's priority. The far past hints at much that the near past tells exactly, and a tree that starts from hints
/// grows without end.
const LAG_PENALTY: f64 = 1.5;

/// A state's instances, by their action.
pub(super) type Sample = Vec<Vec<Instance>>;

/// Which questions a leaf may be split on.
#[derive(Clone, Copy)]
pub(in crate::agents::instance) enum Questions {
    /// The percept, the action before it, the percept before that, and so on.
    Suffix,
    /// The action or any one of so many sensors, at any lag.
    Features(usize),
}

pub(super) struct Fringe {
    pub questions: Questions,
    pub most_lag: u32,
    pub depth: u32,
    pub most_nodes: usize,
    /// −ln of the significance level.
    pub threshold: f64,
    pub test: TwoSampleTest,
    /// Whether a leaf that nothing else splits may be split on a past reward.
    pub tests_rewards: bool,
}

fn size(sample: &Sample) -> usize {
    sample.iter().map(Vec::len).sum()
}

/// The instances that give each answer, for those answers that enough of them give.
fn divide(sample: &Sample, history: &History, question: Question) -> BTreeMap<Answer, Sample> {
    let (answerer, mut parts) = (history.answerer(question), BTreeMap::new());
    for (action, instances) in sample.iter().enumerate() {
        for instance in instances {
            let part =
                parts.entry(answerer(instance.place, instance.age)).or_insert_with(|| vec![Vec::new(); sample.len()]);
            part[action].push(*instance);
        }
    }
    parts.retain(|_, part| size(part) >= FEW);
    parts
}

impl Fringe {
    /// There is a sample for each state. New leaves are tested in their turn, shallow ones first.
    pub fn grow(&mut self, tree: &mut Tree, history: &History, samples: Vec<Sample>) {
        let mut waiting: VecDeque<_> = samples.into_iter().enumerate().collect();
        while tree.nodes.len() < self.most_nodes
            && let Some((state, sample)) = waiting.pop_front()
        {
            let node = &tree.nodes[state];
            let question = (node.question)
                .or_else(|| self.find(&sample, history, node.depth, self.depth, self.threshold))
                .or_else(|| self.tests_rewards.then(|| self.find_reward(&sample, history, node.depth))?);
            let Some(question) = question else { continue };
            for (answer, part) in
                divide(&sample, history, question).into_iter().take(self.most_nodes - tree.nodes.len())
            {
                waiting.push_back((tree.branch(state, question, answer), part));
            }
        }
    }

    pub fn has_choice(&self) -> bool {
        matches!(self.questions, Questions::Features(_))
    }

    /// The greatest lag that a question about these instances may have.
    fn oldest(&self, sample: &Sample) -> u32 {
        sample.iter().flatten().map(|instance| instance.age).max().unwrap_or(0).min(self.most_lag)
    }

    /// Those for a node at this level of the tree, the most recent first.
    fn offered(&self, sample: &Sample, level: u32) -> Vec<Question> {
        let oldest = self.oldest(sample);
        match self.questions {
            Questions::Suffix => {
                let subject = [Subject::Percept, Subject::Action][level as usize % 2];
                Vec::from_iter((level / 2 <= oldest).then_some(Question { subject, lag: level / 2 }))
            }
            Questions::Features(sensors) => {
                let subjects = || (0..sensors).map(Subject::Sensor).chain([Subject::Action]);
                (0..=oldest).flat_map(|lag| subjects().map(move |subject| Question { subject, lag })).collect()
            }
        }
    }

    /// The instances of each action whose values differ at all.
    fn banded(&self, sample: &Sample) -> Vec<Banded> {
        sample.iter().filter_map(|instances| Banded::new(instances, self.test.tolerance)).collect()
    }

    /// The question with the most evidence for a utile distinction, if any has enough.
    fn best(&mut self, banded: &[Banded], history: &History, offered: &[Question], threshold: f64) -> Option<Question> {
        let (floor, mut best) = (threshold + libm::log(banded.len() as f64), (0.0, None));
        for question in offered {
            let lag = if offered.len() > 1 { question.lag } else { 0 };
            let floor = floor + LAG_PENALTY * f64::from(lag);
            let each = banded.iter().map(|sample| self.test.evidence(sample, history.answerer(*question), floor));
            let evidence: f64 = each.filter(|evidence| *evidence > floor).sum();
            let priority = libm::scalbn(evidence, -(lag as i32));
            if priority > best.0 {
                best = (priority, Some(*question));
            }
        }
        best.1
    }

    /// A past reward that makes a utile distinction. The last one may also lead to one, as it does together with the
    /// last action where the better arm of a bandit is hidden.
    fn find_reward(&mut self, sample: &Sample, history: &History, level: u32) -> Option<Question> {
        let offered: Vec<_> = (0..=self.oldest(sample)).map(|lag| Question { subject: Subject::Reward, lag }).collect();
        let threshold = self.threshold + libm::log(offered.len() as f64);
        self.best(&self.banded(sample), history, &offered, threshold).or_else(|| {
            let parts = divide(sample, history, offered[0]);
            let threshold = threshold + libm::log(parts.len() as f64);
            let leads_on = |part| self.find(part, history, level, self.depth, threshold).is_some();
            (parts.len() > 1 && parts.values().any(leads_on)).then_some(offered[0])
        })
    }

    /// A question that makes a utile distinction, or leads to one within `depth` questions.
    /// The threshold rises with the number of tests, so that together they keep to the significance level.
    fn find(&mut self, sample: &Sample, history: &History, level: u32, depth: u32, threshold: f64) -> Option<Question> {
        let (banded, offered, has_choice) = (self.banded(sample), self.offered(sample, level), self.has_choice());
        if banded.is_empty() || offered.is_empty() {
            return None;
        }
        let threshold = threshold + libm::log(offered.len() as f64);
        let best = self.best(&banded, history, &offered, threshold);
        if best.is_some() || depth == 1 {
            return best;
        }
        // Each of many questions is followed up on a share of the instances, so a level costs no more than the one above.
        let newest =
            |instances: &Vec<Instance>| instances[instances.len() - instances.len() / offered.len()..].to_vec();
        let share: Sample = sample.iter().map(newest).collect();
        if (size(&share) as f64) < 2.0 * threshold {
            return None;
        }
        let mut leads_on = |question: Question, sample: &Sample| {
            let parts = divide(sample, history, question);
            let threshold = threshold + libm::log(parts.len() as f64);
            parts.len() > usize::from(has_choice)
                && parts.values().any(|part| self.find(part, history, level + 1, depth - 1, threshold).is_some())
        };
        offered.into_iter().find(|question| leads_on(*question, &share) && (!has_choice || leads_on(*question, sample)))
    }
}
