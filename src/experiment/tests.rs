//! Runs agents that are made at run time.

use std::sync::{Arc, Mutex};

use super::*;
use crate::agents::{Actor, Agent, Algorithm, Decision};
use crate::diagnostic::{Diagnostic, Source};
use crate::interface::{Ending, Interface, Observation};
use crate::random::Stream;
use crate::stored::{Restored, Stored};
use crate::syntax::parse_reference;

/// Always takes one action, and fails once it has no steps left.
#[derive(Clone)]
struct Tiring {
    action: usize,
    steps_left: u64,
}

impl Actor for Tiring {
    fn begin(&mut self, _: &mut Observation<'_>, _: &mut Stream) -> Decision {
        Ok(self.action)
    }

    fn step(&mut self, _: f64, _: Ending, _: &mut Observation<'_>, _: &mut Stream) -> Decision {
        self.steps_left = self.steps_left.checked_sub(1).ok_or_else(|| Diagnostic::error("agent", "it is tired"))?;
        Ok(self.action)
    }
}

impl Agent for Tiring {
    fn frozen(&self) -> Box<dyn Actor + '_> {
        Box::new(self.clone())
    }

    fn store(&self, _: &mut Stored) {}

    fn restore(&mut self, _: &Stored, _: &Interface) -> Restored {
        Ok(())
    }
}

/// The seed and the return of each finished run.
#[derive(Default)]
struct Returns(Mutex<Vec<(u64, f64)>>);

impl Archive for Returns {
    fn has(&self, _: RunKey) -> bool {
        false
    }

    fn fetch(&self, _: RunKey) -> Result<Arc<Run>, Diagnostic> {
        unreachable!("nothing is concluded")
    }

    fn keep(&self, key: RunKey, run: Run, _: Trained<'_>) -> Result<(), Diagnostic> {
        self.0.lock().unwrap().push((key.seed, run.last().evaluation.mean_return));
        Ok(())
    }
}

#[test]
fn an_agent_made_at_run_time_runs_and_its_failure_fails_only_its_own_run() {
    let task = Source::new("a.task", "task T { limit 1 step; action low { reward 1 }; action high { reward 3 } }");
    let (project, errors) = Project::open(task, &mut |_, _| Err(String::new()), Adjustments::default());
    assert!(errors.is_empty());
    // By seed: enough for the run, too few to train, enough to train but not to be evaluated, and no agent at all.
    let (name, budgets) = (String::from("Mine"), [10_000, 5, 500].to_vec());
    let agents = vec![parse_reference(&Source::new("--agent", &*name)).unwrap()];
    let factory = move |interface: &Interface, seed: u64| {
        let steps_left = *budgets.get(seed as usize).ok_or_else(|| Diagnostic::error("agent", "it has no budget"))?;
        Ok(Box::new(Tiring { action: interface.actions.len() - 1, steps_left }) as Box<dyn Agent>)
    };
    let hosted = vec![Algorithm::hosted(name, Arc::new(factory))];
    let design = project.design(
        None,
        &Overrides {
            task: None,
            agents,
            schedule: ScheduleOverrides { steps: Some(20), ..Default::default() },
            seeds: Some(4),
            hosted,
        },
    );

    let threads = Arc::new(rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap());
    let monitor = Monitor { progress: &|_| {}, clock: || 0.0, is_cancelled: &|| false };
    let (runner, returns) = (Runner::new(&design.unwrap(), 0, threads, true, &|| false).unwrap(), Returns::default());
    let failures = runner.run(&returns, &|_| true, monitor).unwrap();
    assert_eq!(*returns.0.lock().unwrap(), [(0, 3.0)]);
    let causes: Vec<_> = failures.iter().map(|failure| (failure.seed, &*failure.cause.message)).collect();
    assert_eq!(causes, [(1, "it is tired"), (2, "it is tired"), (3, "it has no budget")]);
    assert!(failures[0].cause.help.contains("`Mine` met it with seed 1"));
}
