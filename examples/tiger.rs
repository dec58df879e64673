//! Plays a rule of thumb on the tiger problem, and sets its return beside the optimum and two built-in agents.

use hidden_state::{Error, Project, RunOptions, SolveOptions, Task, Value};

const TIGER: &str = "
task Tiger(accuracy = 0.85) {
  discount 0.95
  var tiger: {left, right} = uniform({left, right})
  action listen { reward -1 }
  action open(door in {left, right}) {
    reward if door == tiger then -100 else 10
    tiger = uniform({left, right})
  }
  fn other(side) = if side == left then right else left
  sensor growl =
    if last_action == listen then choose { accuracy: tiger, else: other(tiger) } else uniform({left, right})
}";

const EPISODES: u32 = 5000;

fn main() -> Result<(), Error> {
    let project = Project::from_text("tiger.task", TIGER)?;
    let task = project.first_task()?;

    let solution = task.solve(&SolveOptions::default())?;
    println!("the optimum is from {:.4} to {:.4}", solution.lower, solution.upper);
    for lead in [1, 2] {
        println!("opening at a lead of {lead} growls earns about {:.0}", mean_return(&task, lead)?);
    }
    for result in project.run(&RunOptions::default().agent("q_learning").agent("planner").seeds(3))?.results {
        println!("{} earns about {:.0}", result.agent, result.mean_return);
    }
    Ok(())
}

/// Listens until one side has growled `enough` times more than the other, and then opens the other door.
fn mean_return(task: &Task, enough: i32) -> Result<f64, Error> {
    let action = |name| task.actions().iter().position(|action| *action == name).expect("the task has this action");
    let [listen, open_left, open_right] = ["listen", "open(left)", "open(right)"].map(action);
    let (mut world, mut total) = (task.world(0), 0.0);
    for _ in 0..EPISODES {
        world.reset()?;
        let (mut lead_of_left, mut weight) = (0, 1.0);
        loop {
            let action = match lead_of_left {
                lead if lead == enough => open_right,
                lead if lead == -enough => open_left,
                _ => listen,
            };
            let step = world.step(action)?;
            total += weight * step.reward;
            weight *= task.discount();
            let is_left = matches!(&step.observation[0], Value::Symbol(side) if side == "left");
            lead_of_left = if action == listen { lead_of_left + if is_left { 1 } else { -1 } } else { 0 };
            if step.terminated || step.truncated {
                break;
            }
        }
    }
    Ok(total / f64::from(EPISODES))
}

#[test]
fn a_lead_of_two_earns_the_published_optimum_and_a_lead_of_one_its_closed_form() -> Result<(), Error> {
    let task = Project::from_text("tiger.task", TIGER)?.first_task()?;
    assert!((mean_return(&task, 2)? - 19.371368).abs() < 2.0);
    let listen_and_open = -1.0 + 0.95 * (0.85 * 10.0 - 0.15 * 100.0);
    assert!((mean_return(&task, 1)? - listen_and_open / (1.0 - 0.95 * 0.95)).abs() < 5.0);
    main()
}
