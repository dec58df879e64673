//! A model as a `.POMDP` file, in the part of the format that every solver reads alike.

use std::fmt::{self, Write};

use crate::diagnostic::Diagnostic;
use crate::formats::Written;
use crate::formats::layout::{Layout, Payment, Repeats};
use crate::formats::spelling::{Naming, banner, decimal, wrapped};
use crate::interface::Word;
use crate::model::{Outcome, Pomdp};
use crate::syntax::pomdp::is_standard_name;

const NAMING: Naming = Naming { is_legal: is_standard_name, is_letter_or_digit: char::is_ascii_alphanumeric };

/// States whose names would take more room than this are numbered.
const MOST_NAME_BYTES: usize = 1 << 26;

const OPENING_NOTE: &str = "\
# The format has no first observation, so an extra first step delivers it whatever the action.
# Every reward is divided by the discount to make up for that step, so values are as in the original.
";

/// The file has the same optimal value as the model. `title` goes into its first comment.
pub(crate) fn write(pomdp: &Pomdp, title: &str) -> Result<Written, Diagnostic> {
    let text = with_file(pomdp, |file| {
        format!("{}{}{file}", banner(title), if file.has_opening { OPENING_NOTE } else { "" })
    })?;
    Ok(Written { text, warnings: Vec::from_iter(undiscounted(pomdp)) })
}

pub(in crate::formats) fn undiscounted(pomdp: &Pomdp) -> Option<Diagnostic> {
    (pomdp.discount == 1.0).then(|| {
        Diagnostic::warning("undiscounted-export", "the discount is 1, which SARSOP and ZMDP refuse")
            .help("it is kept, since another would change the value; pass `--discount` to lower it")
    })
}

/// The model as another solver reads it from the file. The original's states keep their numbers.
pub(crate) struct AsWritten {
    /// Its endings lead to themselves, and it has no start.
    pub pomdp: Pomdp,
    /// For each of its observations, the original's. One that is only there to make two has none.
    pub observations: Vec<u32>,
    pub has_opening: bool,
}

pub(crate) fn as_written(pomdp: &Pomdp) -> Result<AsWritten, Diagnostic> {
    with_file(pomdp, |file| {
        let (layout, states) = (file.layout, 0..file.states.len());
        let unshown = layout.emissions.len() as u32;
        let shown: Vec<_> = states.clone().map(|state| file.shown(state)).collect();
        let arrival = |action: usize, next: u32, probability, reward| Outcome {
            next,
            emission: shown[next as usize][action].unwrap_or(unshown),
            probability,
            reward,
        };
        let row = |(state, action): (usize, usize)| {
            let arrows = layout.arrows(state, action).iter();
            let arrows = arrows
                .map(move |arrow| arrival(action, arrow.to, arrow.probability, layout.mean_reward(arrow, action)));
            arrows.chain(layout.is_terminal(state).then(|| arrival(action, state as u32, 1.0, 0.0)))
        };
        let placed =
            |row: &[(u32, f64)]| Vec::from_iter(row.iter().map(|&(seen, p)| (file.places[seen as usize] as u32, p)));
        let words = |names: &[String]| names.iter().map(|name| name.as_str().into()).collect();
        let pomdp = Pomdp {
            discount: file.discount,
            states: words(&file.states),
            actions: words(&file.actions),
            observations: words(&file.observations),
            terminal: vec![false; states.len()],
            start: Vec::new(),
            transitions: states
                .flat_map(|state| (0..file.actions.len()).map(move |action| (state, action)))
                .map(row)
                .collect(),
            substitutes: Vec::new(),
            emissions: layout.emissions.iter().map(placed).chain([vec![(0, 1.0)]]).collect(),
        };
        AsWritten { pomdp, observations: file.kept.clone(), has_opening: file.has_opening }
    })
}

fn with_file<T>(pomdp: &Pomdp, use_it: impl FnOnce(&File<'_>) -> T) -> Result<T, Diagnostic> {
    let layout = Layout::new(pomdp, Repeats::Merge);
    if !starts_informed(&layout) {
        return Ok(use_it(&File::new(pomdp, &layout)));
    }
    let delayed = with_opening_step(pomdp)?;
    Ok(use_it(&File { has_opening: true, ..File::new(&delayed, &Layout::new(&delayed, Repeats::Merge)) }))
}

/// Whether the first observation says anything about the state.
fn starts_informed(layout: &Layout<'_>) -> bool {
    let running = layout.start.iter().map(|arrow| arrow.to as usize).filter(|&state| !layout.is_terminal(state));
    let mut emissions = running.map(|state| layout.shows(state).last());
    emissions.next().is_some_and(|first| emissions.any(|other| other != first))
}

fn with_opening_step(pomdp: &Pomdp) -> Result<Pomdp, Diagnostic> {
    let scaled = |outcome: &Outcome| Outcome { reward: outcome.reward / pomdp.discount, ..*outcome };
    let mut delayed = pomdp.clone();
    delayed.transitions = pomdp.transitions.iter().map(|row| row.iter().map(scaled)).collect();
    if !delayed.transitions.iter().flatten().all(|outcome| outcome.reward.is_finite()) {
        let message = format!("at discount {} a .POMDP file cannot keep the first observation", pomdp.discount);
        let advice = "it takes an extra step, after which rewards would count for nothing; raise the discount";
        return Err(Diagnostic::error("unwritable", message).help(advice));
    }
    delayed.start = vec![Outcome { next: pomdp.states.len() as u32, probability: 1.0, ..pomdp.start[0] }];
    delayed.states.push("opening".into());
    delayed.terminal.push(false);
    pomdp.actions.iter().for_each(|_| delayed.transitions.push(pomdp.start.iter().copied()));
    Ok(delayed)
}

struct File<'a> {
    discount: f64,
    layout: &'a Layout<'a>,
    states: Vec<String>,
    actions: Vec<String>,
    observations: Vec<String>,
    /// For each of the model's observations, its place among those written.
    places: Vec<usize>,
    /// The model's observations that are written.
    kept: Vec<u32>,
    has_opening: bool,
}

impl<'a> File<'a> {
    fn new(pomdp: &Pomdp, layout: &'a Layout<'a>) -> Self {
        let longest = pomdp.states.iter().map(|name| name.len()).max().unwrap_or(0);
        let states = match longest * pomdp.transitions.items() > MOST_NAME_BYTES {
            true => (0..layout.origins.len()).map(|state| state.to_string()).collect(),
            false => names(&layout.state_names(), "s"),
        };
        let (actions, (observations, places, kept)) = (names(&pomdp.actions, "a"), Default::default());
        let mut file =
            Self { discount: pomdp.discount, layout, states, actions, observations, places, kept, has_opening: false };
        // An observation made only at the start has no place in the file.
        let mut is_kept = vec![true; pomdp.observations.len()];
        let mut mark = |emission: u32, kept| {
            layout.emissions[emission as usize].iter().for_each(|(seen, _)| is_kept[*seen as usize] = kept);
        };
        let states = 0..file.states.len();
        states.clone().filter_map(|state| *layout.shows(state).last()?).for_each(|emission| mark(emission, false));
        states.flat_map(|state| file.shown(state)).flatten().for_each(|emission| mark(emission, true));

        let mut observations = Vec::new();
        for ((seen, name), is_kept) in (0..).zip(&pomdp.observations).zip(is_kept) {
            file.kept.extend(is_kept.then_some(seen));
            file.places.push(observations.len());
            observations.extend(is_kept.then(|| name.clone()));
        }
        // pomdp-solve crashes on a model with one observation.
        observations.resize(observations.len().max(2), "unused".into());
        Self { observations: names(&observations, "o"), ..file }
    }

    /// The emission for each action. One that cannot lead to the state borrows from one that can, if any.
    fn shown(&self, state: usize) -> Vec<Option<u32>> {
        let shows = &self.layout.shows(state)[..self.actions.len()];
        let any = shows.iter().find_map(|emission| *emission);
        shows.iter().map(|emission| emission.or(any)).collect()
    }

    fn observation(&self, observation: u32) -> &str {
        &self.observations[self.places[observation as usize]]
    }

    fn preamble(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\ndiscount: {}\nvalues: reward", self.layout.note(), decimal(self.discount))?;
        for (heading, names) in
            [("states: ", &self.states), ("actions: ", &self.actions), ("observations: ", &self.observations)]
        {
            match is_numbering(names) {
                true => writeln!(f, "{heading}{}", names.len())?,
                false => writeln!(f, "{}", wrapped(heading, names, "", "  "))?,
            }
        }
        let start = &self.layout.start;
        if start.iter().all(|arrow| arrow.probability == start[0].probability) {
            let included = start.iter().map(|arrow| &self.states[arrow.to as usize]);
            return writeln!(f, "{}", wrapped("start include: ", included, "", "  "));
        }
        let mut vector = vec![0.0; self.states.len()];
        start.iter().for_each(|arrow| vector[arrow.to as usize] = arrow.probability);
        writeln!(f, "{}", wrapped("start: ", vector.into_iter().map(probability), "", "  "))
    }

    fn sights(&self, state: usize, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, shown) = (&self.states[state], self.shown(state));
        let is_shared = shown.iter().all(|emission| *emission == shown[0]);
        for (action, emission) in self.actions.iter().zip(&shown).take(if is_shared { 1 } else { usize::MAX }) {
            let action = if is_shared { "*" } else { action };
            let Some(emission) = emission else { return writeln!(f, "O: * : {name} : {} 1.0", self.observations[0]) };
            for &(observation, chance) in &self.layout.emissions[*emission as usize] {
                writeln!(f, "O: {action} : {name} : {} {}", self.observation(observation), probability(chance))?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for File<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.preamble(f)?;
        writeln!(f)?;
        let mut rewards = String::new();
        for (state, from) in self.states.iter().enumerate() {
            if self.layout.is_terminal(state) {
                writeln!(f, "T: * : {from} : {from} 1.0  # an ending")?;
            }
            for (index, action) in self.actions.iter().enumerate() {
                for arrow in self.layout.arrows(state, index) {
                    let address = format!("{action} : {from} : {}", self.states[arrow.to as usize]);
                    writeln!(f, "T: {address} {}", probability(arrow.probability))?;
                    let mut pay = |observation: &str, reward: f64| match reward {
                        0.0 => Ok(()),
                        _ => writeln!(rewards, "R: {address} : {observation} {}", decimal(reward)),
                    };
                    match &arrow.payment {
                        Payment::Flat(reward) => pay("*", *reward)?,
                        Payment::ByObservation(all) => {
                            all.iter().try_for_each(|&(seen, reward)| pay(self.observation(seen), reward))?
                        }
                    }
                }
            }
        }
        writeln!(f)?;
        (0..self.states.len()).try_for_each(|state| self.sights(state, f))?;
        // The solvers abort on a model without rewards.
        write!(f, "\n{}", if rewards.is_empty() { "R: * : * : * : * 0.0\n" } else { &rewards })
    }
}

/// Items that are only numbered stay so.
fn names(given: &[Word], prefix: &str) -> Vec<String> {
    if is_numbering(given) { given.iter().map(Word::to_string).collect() } else { NAMING.names(given, prefix) }
}

fn is_numbering(names: &[impl AsRef<str>]) -> bool {
    names.iter().enumerate().all(|(index, name)| name.as_ref() == index.to_string())
}

fn probability(value: f64) -> String {
    decimal(value.min(1.0))
}
