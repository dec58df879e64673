//! Plays a task in native code and in the interpreter, for the tests and for fuzzing.

use super::executable::Native;
use crate::compile::Program;
use crate::model::{SampledWorld, World};
use crate::random::{Purpose, Stream};

/// All that can be seen of some random play, and how much of it was faults.
fn play(program: &Program, native: Option<&Native>, steps: usize) -> (Vec<String>, usize) {
    let (mut world, mut faults) = (SampledWorld::new(program, None), 0);
    native.inspect(|native| world.switch_to(native));
    let [mut stream, mut chooser] = [Purpose::TrainingWorld, Purpose::Learner].map(|purpose| Stream::new(0, purpose));
    let (mut seen, mut left) = (Vec::new(), 0);
    for _ in 0..steps {
        let step = if left == 0 {
            left = program.interface.horizon.unwrap_or(30);
            world.reset(&mut stream)
        } else {
            left -= 1;
            world.step(chooser.below(program.actions.len()), &mut stream)
        };
        let shown = match step {
            Ok(step) => {
                left *= u32::from(!step.terminal);
                let success = world.succeeded(&mut stream).ok();
                format!("{:x} {} {:?} {success:?}", step.reward.to_bits(), step.terminal, world.bookmark())
            }
            Err(fault) => {
                (left, faults) = (0, faults + 1);
                format!("{fault:?}")
            }
        };
        seen.push(format!("{shown} {}", stream.clone().bits()));
    }
    (seen, faults)
}

/// Panics where the two differ. Gives the number of faults, or nothing if the task takes more instructions.
pub(crate) fn compare_with_interpreter(
    program: &Program,
    most_instructions: usize,
    steps: usize,
    what: &str,
) -> Option<usize> {
    let native = Native::compile(program, most_instructions)?;
    let [(interpreted, faults), (compiled, _)] = [None, Some(&native)].map(|native| play(program, native, steps));
    for (step, (interpreted, compiled)) in interpreted.iter().zip(&compiled).enumerate() {
        assert_eq!(interpreted, compiled, "at step {step} of {what}");
    }
    Some(faults)
}
