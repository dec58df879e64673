//! What holds of every algorithm in the table.

use std::sync::Arc;

use super::{ALGORITHMS, Actor, Decision};
use crate::diagnostic::Source;
use crate::experiment::{Adjustments, Monitor, Overrides, Project, Runner, ScheduleOverrides, Session, TrainedAgent};
use crate::interface::{Action, Ending, Observation};
use crate::model::Model;
use crate::random::{Purpose, Stream};
use crate::syntax::parse_reference;

/// The first step's reward tells which way the second pays. The look is for the algorithms that need one.
const PAID_CUE: &str = "task PaidCue {
  rewards RULE
  limit 6 steps
  var side: {-1, 1} = uniform({-1, 1})
  var time: 0..2 = 0
  attention looking: bool = false
  perceive look { looking = not looking }
  action go(way in {-1, 1}) { reward if time == 0 then 0.5 * side else way * side; time += 1 }
  terminal when time == 2
  sensor clock = time
}";

/// Settings under which an algorithm remembers in another way.
const VARIANTS: [&str; 3] = ["nsm(search = scan)", "nsm(metric = graded)", "window_q(tabular = true, window = 1)"];

/// Stands between the world and an actor, and may give it any of the task's rewards in place of the true one.
struct Scrambler<'a> {
    actor: Box<dyn Actor + 'a>,
    noise: Option<Stream>,
}

impl Actor for Scrambler<'_> {
    fn begin(&mut self, observation: &mut Observation<'_>, stream: &mut Stream) -> Decision {
        self.actor.begin(observation, stream)
    }

    fn step(&mut self, reward: f64, ending: Ending, seen: &mut Observation<'_>, stream: &mut Stream) -> Decision {
        let reward = self.noise.as_mut().map_or(reward, |noise| [-0.5, 0.0, 0.5][noise.below(3)]);
        self.actor.step(reward, ending, seen, stream)
    }
}

fn actions(TrainedAgent { agent, observer }: &mut TrainedAgent, model: &Model, noise: Option<Stream>) -> Vec<Action> {
    let (mut actor, mut session) = (Scrambler { actor: agent.frozen(), noise }, Session::new(model, observer, 0));
    let mut actions = Vec::new();
    for _ in 0..100 {
        session.begin().unwrap();
        while session.ending == Ending::Continues {
            actions.push(session.consult(&mut actor).unwrap());
            session.act(actions[actions.len() - 1]).unwrap();
        }
    }
    actions
}

/// The agents whose actions in evaluation change when their rewards are scrambled.
fn swayed_by_rewards(rule: &str) -> Vec<String> {
    let task = Source::new("a.task", &*PAID_CUE.replace("RULE", rule));
    let (project, errors) = Project::open(task, &mut |_, _| Err(String::new()), Adjustments::default());
    assert!(errors.is_empty(), "{errors:?}");
    let names: Vec<&str> = ALGORITHMS.iter().map(|algorithm| &*algorithm.name).chain(VARIANTS).collect();
    let agents = names.iter().map(|name| parse_reference(&Source::new("--agent", *name)).unwrap()).collect();
    let schedule = ScheduleOverrides { steps: Some(4000), ..ScheduleOverrides::default() };
    let design = project.design(None, &Overrides { agents, schedule, seeds: Some(1), ..Overrides::default() });
    let threads = Arc::new(rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap());
    let runner = Runner::new(&design.unwrap(), 0, threads, false, &|| false).unwrap();
    let monitor = Monitor { progress: &|_| {}, clock: || 0.0, is_cancelled: &|| false };
    let is_swayed = |case: usize| {
        let mut trained = runner.train(case, 0, monitor).unwrap();
        let [plain, scrambled] = [None, Some(Stream::new(0, Purpose::Search))]
            .map(|noise| actions(&mut trained.trained_agent, &trained.case.model, noise));
        plain != scrambled
    };
    (0..names.len()).filter(|case| is_swayed(*case)).map(|case| names[case].to_owned()).collect()
}

#[test]
fn no_agent_acts_on_hidden_rewards() {
    assert_eq!(swayed_by_rewards("hidden"), [""; 0]);
}

#[test]
fn every_agent_with_a_memory_acts_on_visible_rewards() {
    let memoryless = ["random", "q_learning", "sarsa_lambda", "lion", "cs_ql", "g_algorithm"];
    let others = ALGORITHMS.iter().map(|algorithm| &*algorithm.name).filter(|name| !memoryless.contains(name));
    assert_eq!(swayed_by_rewards("visible"), Vec::from_iter(others.chain(VARIANTS)));
}
