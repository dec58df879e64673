//! Records episodes for the report: the true state, what the agent saw and believed, and what it did.

use super::record::{BeliefKind, CellChange, Moment, RecordedBelief};
use super::session::Session;
use crate::agents::{Actor, AgentBelief};
use crate::diagnostic::{Fallible, rounded};
use crate::interface::{Ending, Marginals, Scalar};
use crate::model::{Cells, Filter, Model, cells};
use crate::random::evenly_drawn;

/// A belief with more states than this is drawn by a sample of them.
const MOST_STATES_DRAWN: usize = 300;
const MOST_CHANCES: usize = 10;
/// A value that is less likely is not listed.
const FAINT: f64 = 0.005;

pub(super) fn episodes<'m>(
    actor: &mut dyn Actor,
    mut session: Session<'m>,
    model: &'m Model,
    count: usize,
    most_steps: usize,
) -> Fallible<Vec<Vec<Moment>>> {
    let tracked = model.finite().ok().filter(|_| matches!(actor.belief(), Some(AgentBelief::Exact)));
    session.filter = tracked.map(|finite| Filter::new(finite, model.interface.sees_rewards()));
    let mut episode = || {
        let (mut moments, mut shown, mut believed) = (Vec::new(), Cells::new(), Cells::new());
        session.begin()?;
        loop {
            let (state, ending) = (session.state(), session.ending_in_words().map(str::to_owned));
            let drawn = model.cells(&state).unwrap_or(Ok(Cells::new()));
            let drawing = drawn.as_ref().err().map(|cause| format!("no picture: {cause}"));
            let cells = changes(&mut shown, drawn.unwrap_or_default());
            let mut moment =
                Moment { state: state.name, cells, drawing, seen: session.seen(), ending, ..Moment::default() };
            if session.ending != Ending::Continues || moments.len() == most_steps {
                moments.push(moment);
                return Ok(moments);
            }
            let action = session.consult(actor)?;
            moment.belief = actor.belief().and_then(|own| belief(own, session.filter.as_ref(), model, &mut believed));
            moment.taken = Some((model.interface.actions[action].name.to_string(), session.act(action)?));
            moments.push(moment);
        }
    };
    (0..count).map(|_| episode()).collect()
}

fn changes(before: &mut Cells, now: Cells) -> Vec<CellChange> {
    let gone = before.keys().filter(|at| !now.contains_key(*at)).map(|at| (*at, None));
    let new = now.iter().filter(|(at, cell)| before.get(*at) != Some(cell)).map(|(at, cell)| (*at, Some(cell.clone())));
    let changes = gone.chain(new).collect();
    *before = now;
    changes
}

fn belief(own: AgentBelief, filter: Option<&Filter<'_>>, model: &Model, before: &mut Cells) -> Option<RecordedBelief> {
    let program = model.drawn();
    let (kind, mut chances, picture): (_, Vec<_>, _) = match own {
        AgentBelief::Learned(mut states) => {
            states.sort_by(|a, b| b.1.total_cmp(&a.1));
            let likely = states.into_iter().filter(|(_, chance)| *chance >= FAINT);
            (BeliefKind::Learned, likely.map(|(state, chance)| (format!("s{state}"), Some(chance))).collect(), None)
        }
        AgentBelief::Exact => {
            let (filter, finite) = (filter?, model.finite().ok()?);
            let is_sampled = program.is_some() && filter.belief.len() > MOST_STATES_DRAWN;
            let picture = program.map(|program| {
                let drawn =
                    evenly_drawn(&filter.belief, MOST_STATES_DRAWN).map(|node| (node, 1.0 / MOST_STATES_DRAWN as f64));
                let nodes = if is_sampled { drawn.collect() } else { filter.belief.clone() };
                let states = nodes.into_iter().map(|(node, chance)| (finite.state(node as usize).values, chance));
                cells(program, &Vec::from_iter(states), |_| true)
            });
            (if is_sampled { BeliefKind::Sampled } else { BeliefKind::Exact }, doubts(filter.marginals()), picture)
        }
        AgentBelief::Sampled { marginals, slots, states } => {
            let share = 1.0 / states.len() as f64;
            let states = Vec::from_iter(states.into_iter().map(|values| (values, share)));
            let picture = program.map(|program| cells(program, &states, |slot| slots.contains(&slot)));
            (BeliefKind::Sampled, doubts(marginals), picture)
        }
    };
    let (count, mut likeliest) =
        (chances.len(), Vec::from_iter(chances.iter().map(|(_, chance)| chance.unwrap_or(1.0))));
    likeliest.sort_by(|a, b| b.total_cmp(a));
    let least = likeliest.get(MOST_CHANCES - 1).copied().unwrap_or(0.0);
    chances.retain(|(_, chance)| chance.unwrap_or(1.0) >= least);
    chances.truncate(MOST_CHANCES);
    let more = count - chances.len();
    Some(RecordedBelief {
        kind,
        chances,
        more,
        cells: changes(before, picture.and_then(Result::ok).unwrap_or_default()),
    })
}

/// The likeliest values of each variable that is in doubt. A real one is given by its mean and standard deviation.
fn doubts(marginals: Marginals) -> Vec<(String, Option<f64>)> {
    let mut lines = Vec::new();
    for (name, mut values) in marginals.into_iter().filter(|(_, values)| values.len() > 1) {
        if let Scalar::Real(_) = values[0].0 {
            let mean = |of: &dyn Fn(f64) -> f64| -> f64 {
                values
                    .iter()
                    .map(|(value, chance)| if let Scalar::Real(real) = value { chance * of(*real) } else { 0.0 })
                    .sum()
            };
            let centre = mean(&|real| real);
            let spread = mean(&|real| (real - centre).powi(2)).sqrt();
            lines.push((format!("{name} has mean {}, and deviation {}", rounded(centre, 3), rounded(spread, 2)), None));
            continue;
        }
        values.retain(|(value, chance)| {
            *value == Scalar::Bool(true) || *value != Scalar::Bool(false) && *chance >= FAINT
        });
        values.sort_by(|a, b| b.1.total_cmp(&a.1));
        lines.extend(values.into_iter().map(|(value, chance)| match value {
            Scalar::Bool(_) => (name.to_string(), Some(chance)),
            value => (format!("{name}={value}"), Some(chance)),
        }));
    }
    lines
}
