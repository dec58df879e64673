//! Tries a sampled task with random actions.

use super::cost::{Costs, ITERATION};
use super::guarded::Guarded;
use super::{SampledWorld, World};
use crate::compile::Program;
use crate::diagnostic::Fallible;
use crate::random::{Purpose, Stream};

const EPISODES: usize = 100;
const STEPS: u64 = 200;
/// A second's worth, roughly.
const MOST_WORK: u64 = 1_000_000_000;

/// The lowest reward that it meets, or 0, unless it meets a fault.
pub(super) fn lowest_reward(program: &Program) -> Fallible<f64> {
    let (world, mut stream) = (SampledWorld::new(program, None), Stream::new(0, Purpose::Search));
    let mut world = Guarded::new(world, &program.interface, &program.outline);
    let ends = [program.limit.map(|limit| limit.steps), program.interface.horizon.map(u64::from)];
    let (costs, length) = (Costs::of(program), ends.into_iter().flatten().fold(STEPS, u64::min));
    let (sensing, mut work, mut lowest) = (costs.sensors.iter().sum::<u64>(), 0, 0.0_f64);
    let has_time = |work: u64, world: &SampledWorld<'_>| work + ITERATION * world.iterations() < MOST_WORK;
    for _ in 0..EPISODES {
        let mut step = world.reset(&mut stream)?;
        work += costs.advance(None) + sensing;
        for _ in 0..length {
            if step.terminal || !has_time(work, &world.world) {
                break;
            }
            let action = world.allowed().draw(program.actions.len(), &mut stream);
            step = world.step(action, &mut stream)?;
            work += costs.advance(Some(action)) + sensing;
            lowest = lowest.min(step.reward);
        }
        world.succeeded(&mut stream)?;
        if !has_time(work, &world.world) {
            break;
        }
    }
    Ok(lowest)
}
