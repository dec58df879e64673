mod blocks;
mod brute_force;
mod closed_forms;
mod look_alikes;
mod verdicts;

use crate::compile::{Evaluator, Library, compile};
use crate::diagnostic::Source;
use crate::model::{Model, Pomdp};
use crate::syntax::parse_reference;

use super::{Analysis, Options, analyze};

pub(crate) const CORRIDOR: &str = "task Corridor {
  discount 0.8
  states s0, s1, s2, s3, s4, s5, s6, goal
  start s0
  terminal when state == goal
  action left  { s6 -> s5 -> s4 -> s3 -> s2 -> s1 -> s0 }
  action right { s0 -> s1 -> s2 -> s3 -> s4 -> s5 -> s6 -> goal pays 5000 }
  alias s2, s5
}";

pub(crate) fn t_maze(length: usize, discount: f64) -> String {
    format!(
        "task TMaze {{
          discount {discount}
          var prize: {{up, down}} = uniform({{up, down}})
          var x: 0..{length} = 0
          var done: bool = false
          terminal when done
          action east {{ x = min(x + 1, {length}) }}
          action west {{ x = max(x - 1, 0) }}
          action turn(arm in {{up, down}}) {{
            if x == {length} {{ reward if arm == prize then 4 else -0.1; done = true }}
          }}
          sensor sign: {{up, down, blank}} = if x == 0 then prize else blank
          sensor at_junction = x == {length}
        }}"
    )
}

/// The first task of a file, and which of its actions are perceptual.
pub(crate) fn compiled(text: &str) -> (Pomdp, Vec<bool>) {
    let (library, errors) =
        Library::load(Source::new("test.task", text), &mut |_, path| Err(path.to_owned()), &[], Default::default());
    assert!(errors.is_empty(), "{errors:?} in\n{text}");
    let name = Source::new("name", &*library.tasks().next().unwrap().name.text);
    let call = Evaluator::new(&library, None).task(&parse_reference(&name).unwrap()).unwrap();
    let model = compile(&library, &call).and_then(|program| Model::build(String::new(), program));
    let model = model.unwrap_or_else(|errors| panic!("{errors:?} in\n{text}"));
    let perceptual = model.interface.perceptual();
    (model.flat().ok().unwrap().pomdp.clone(), perceptual)
}

pub(crate) fn analyzed(text: &str) -> Analysis {
    let (pomdp, perceptual) = compiled(text);
    analyze(&pomdp, Options { perceptual: &perceptual, ..Options::default() })
}

#[track_caller]
pub(crate) fn assert_near(found: impl Into<Option<f64>>, expected: f64) {
    let found = found.into().expect("the value is known");
    assert!((found - expected).abs() <= 1e-6 * expected.abs().max(1.0), "{found} is not {expected}");
}
