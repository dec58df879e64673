//! Works out a preset `policy` for everything that the sensors which it names can show.

use std::sync::Arc;

use crate::agents::Preset;
use crate::analysis::{HeldPolicy, arrivals};
use crate::compile::{Deferred, Evaluator, Family, Value};
use crate::diagnostic::Diagnostic;
use crate::interface::{Scalar, Word};
use crate::model::{Model, Noise};
use crate::syntax::words_in;

const MOST_CASES: usize = 1 << 16;
/// The most pairs of an emission and an observation, once the noise that a policy reads is part of the observation.
const MOST_NOISY_ENTRIES: usize = 1 << 20;

pub(super) fn tabulate(policy: &Deferred, model: &Model, evaluator: &mut Evaluator<'_>) -> Option<Preset> {
    let (interface, span) = (&model.interface, &policy.expr.span);
    evaluator.declare_interface(interface);
    let words: Vec<Word> = words_in(span.text()).collect();
    let families: Vec<_> = model.outline.sensors.iter().filter(|family| words.contains(&family.name.text)).collect();
    let count = |sensor: usize| {
        usize::try_from(interface.sensors[sensor].values.bounds().1).map_or(0, |last| last.saturating_add(1))
    };
    let sensors: Vec<(usize, usize)> =
        families.iter().flat_map(|family| &family.members).map(|(sensor, _)| (*sensor, count(*sensor))).collect();
    let cases = sensors.iter().fold(1usize, |cases, (_, count)| cases.saturating_mul(*count));
    if cases > MOST_CASES {
        evaluator.report(
            Diagnostic::error(
                "too-large",
                format!("the sensors in this policy can show more than {MOST_CASES} things"),
            )
            .at(span),
        );
        return None;
    }

    let (mut actions, mut first_fault) = (Vec::new(), None);
    for case in 0..cases {
        let mut stride = cases;
        let mut shown = sensors.iter().map(|(sensor, count)| {
            stride /= count;
            Value::Known(interface.sensors[*sensor].values.value((case / stride % count) as i64))
        });
        let bindings = families.iter().map(|family| -> (Word, Value) {
            let (name, mut members) = (family.name.text.clone(), Vec::new());
            members.extend(family.members.iter().map(|(_, indices)| indices.clone()).zip(&mut shown));
            match &members[..] {
                [(indices, value)] if indices.is_empty() => (name, value.clone()),
                _ => (name.clone(), Value::Family(Arc::new(Family { name, members }))),
            }
        });
        actions.push(match evaluator.attempt_with(policy, bindings.collect()) {
            Ok(Value::Known(Scalar::Symbol(word))) if &*word == "none" || interface.action_named(&word).is_some() => {
                interface.action_named(&word)
            }
            Ok(Value::Unknown) => return None,
            // The actions of a .POMDP file may have names that only a number or text can spell.
            Ok(Value::Known(Scalar::Int(number))) if interface.action_named(&number.to_string()).is_some() => {
                interface.action_named(&number.to_string())
            }
            Ok(Value::Known(Scalar::Text(text))) if interface.action_named(&text).is_some() => {
                interface.action_named(&text)
            }
            Ok(other) => {
                let error = Diagnostic::error(
                    "type",
                    format!("this policy gives `{other}`, which is not an action of `{}`", model.name),
                );
                evaluator.report(
                    error.at(span).offer(&other.to_string(), interface.actions.iter().map(|action| &action.name)),
                );
                return None;
            }
            // Not all that the sensors could show together ever shows, so a policy need not cover it.
            Err(fault) => {
                first_fault.get_or_insert(fault);
                None
            }
        });
    }
    if let Some(fault) = first_fault.filter(|_| actions.iter().all(Option::is_none)) {
        evaluator.report(fault);
    }
    Some(Preset { sensors, actions })
}

/// The policy's action for each observation, and each draw of the noise sensors that it reads.
pub(super) fn by_observation(preset: &Preset, model: &Model) -> Result<HeldPolicy, Diagnostic> {
    let (flat, Ok(finite)) = (model.exact()?, model.finite()) else { return Ok(HeldPolicy::default()) };
    let read = preset.sensors.iter().map(|(sensor, _)| *sensor);
    let noise = Noise::new(finite, &model.interface, read, MOST_NOISY_ENTRIES / flat.pomdp.emissions.items().max(1));
    if noise.is_partial {
        return Err(Diagnostic::error("too-large", "this policy reads too many random sensors to be analysed"));
    }
    // Each of the other sensors is either constant or not read.
    let mut readings: Vec<_> =
        (0..model.interface.sensors.len()).map(|sensor| finite.sensing.distribution(0, sensor)[0].0).collect();
    let mut actions = Vec::new();
    for shown in flat.readings.rows().iter() {
        for draw in 0..noise.draws.len().max(1) {
            let drawn = noise.sensors.iter().zip(noise.draws.get(draw).map_or(&[][..], |draw| &draw.readings));
            flat.sensors.iter().zip(shown).chain(drawn).for_each(|(sensor, reading)| readings[*sensor] = *reading);
            actions.push(preset.action(&readings).filter(|action| model.interface.allowed(&readings).has(*action)));
        }
    }
    let noisy = noise.added_to(&flat.pomdp);
    let pomdp = noisy.as_ref().unwrap_or(&flat.pomdp);
    let live = arrivals(pomdp).into_iter().filter(|(state, ..)| !pomdp.terminal[*state as usize]);
    match live
        .flat_map(|(_, _, emission)| &pomdp.emissions[emission as usize])
        .find(|(seen, _)| actions[*seen as usize].is_none())
    {
        Some((seen, _)) => Err(Diagnostic::error(
            "fault",
            format!(
                "this policy gives no {}action for `{}`",
                if pomdp.has_guards() { "allowed " } else { "" },
                pomdp.observations[*seen as usize]
            ),
        )),
        None => {
            Ok(HeldPolicy { actions: actions.into_iter().map(|action| action.unwrap_or(0) as u32).collect(), noise })
        }
    }
}
