//! What the report opens with: which agent is best in each setting, by how much, and how surely.

use indexmap::IndexMap;
use serde_json::{Value as Json, json};

use super::settings::{Row, Setting, table_by_setting};
use crate::diagnostic::{abridged, counted, listed};
use crate::experiment::{CaseResult, Comparison, Outcome};
use crate::present::bounds;
use crate::present::report::{FAILED_RUNS, decimals, fixed, setting_name};

const MOST_RIVALS_NAMED: usize = 3;

struct Ranking<'o> {
    best: &'o CaseResult,
    /// The best first, each with the lead over it.
    rivals: Vec<(&'o CaseResult, Comparison)>,
}

fn mean_return(result: &CaseResult) -> f64 {
    result.mean_evaluation().mean_return
}

/// To as many decimals as the tables give the result's mean.
fn with_margin(result: &CaseResult, mean: f64, margin: Option<f64>) -> String {
    let places = decimals([mean_return(result), mean].into_iter());
    fixed(mean, places) + &margin.map_or(String::new(), |margin| format!(" ± {}", fixed(margin, places)))
}

fn earned(result: &CaseResult) -> String {
    let returns = result.last(|last| last.mean_return);
    with_margin(result, returns.mean(), returns.margin())
}

fn score(result: &CaseResult) -> Option<String> {
    bounds::share(result.score(mean_return(result)), |end| fixed(end, 3))
}

impl<'o> Ranking<'o> {
    fn of(results: &'o [CaseResult]) -> Option<Self> {
        let mut ranked = Vec::from_iter(results);
        ranked.sort_by(|a, b| mean_return(b).total_cmp(&mean_return(a)));
        let (best, rest) = ranked.split_first()?;
        Some(Self { best, rivals: rest.iter().map(|rival| (*rival, Comparison::between(best, rival))).collect() })
    }

    /// Means that differ only by rounding in their sums are tied.
    fn is_tied(&self, lead: &Comparison) -> bool {
        lead.lead <= 1e-9 * mean_return(self.best).abs()
    }

    fn has_winner(&self) -> bool {
        self.rivals.first().is_some_and(|(_, lead)| !self.is_tied(lead))
    }

    fn is_clear(&self) -> bool {
        self.has_winner() && self.rivals.iter().all(|(_, lead)| lead.margin.is_some_and(|margin| lead.lead > margin))
    }

    /// Such as `nsm may be as good`.
    fn certainty(&self) -> String {
        let named = |holds: &dyn Fn(&Comparison) -> bool| {
            let rivals = self.rivals.iter().filter(|(_, lead)| holds(lead));
            abridged(rivals.map(|(rival, _)| &rival.case.agent.label), MOST_RIVALS_NAMED)
        };
        if self.is_clear() {
            "clear".to_owned()
        } else if !self.has_winner() {
            format!("tied with {}", named(&|lead| self.is_tied(lead)))
        } else if self.rivals.iter().all(|(_, lead)| lead.margin.is_none()) {
            "that is from one seed".to_owned()
        } else {
            format!("{} may be as good", named(&|lead| lead.margin.is_none_or(|margin| lead.lead <= margin)))
        }
    }

    fn row(&self, heading: &str) -> Row {
        let second = self.rivals.first();
        let cells = [
            (heading, Some(self.best.case.agent.label.to_string())),
            ("mean return", Some(earned(self.best))),
            ("score", score(self.best)),
            ("next best", second.map(|(rival, _)| rival.case.agent.label.to_string())),
            ("lead", second.map(|(_, lead)| with_margin(self.best, lead.lead, lead.margin))),
            ("how sure", second.map(|_| self.certainty())),
        ];
        cells.into_iter().filter_map(|(heading, cell)| Some((heading.to_owned(), cell?))).collect()
    }

    fn in_words(&self) -> String {
        let score = score(self.best).map_or(String::new(), |score| format!(" and a score of {score}"));
        let (agent, result) = (&self.best.case.agent.label, format!("a mean return of {}{score}", earned(self.best)));
        match self.rivals.first() {
            None => format!("{agent} has {result}."),
            Some(_) if !self.has_winner() => format!("{agent} is {}, with {result}.", self.certainty()),
            Some((rival, lead)) => format!(
                "{agent} is best, with {result}. It leads {} by {}{}.",
                rival.case.agent.label,
                with_margin(self.best, lead.lead, lead.margin),
                if self.is_clear() { ", which is clear".to_owned() } else { format!(", but {}", self.certainty()) }
            ),
        }
    }
}

pub(super) fn write(outcome: &Outcome, settings: &[Setting<'_>]) -> Json {
    let rankings = Vec::from_iter(settings.iter().map(|setting| Ranking::of(setting.results)));
    if let [only] = &rankings[..] {
        let found = only
            .as_ref()
            .map(|ranking| format!("On {}, {}", setting_name(outcome, settings[0].case), ranking.in_words()));
        return json!({ "sentences": Json::from_iter(found) });
    }
    let heading = if settings.iter().any(|setting| setting.summary().len() > 1) { "best agent" } else { "agent" };
    let rows = settings.iter().zip(&rankings).map(|(setting, ranking)| {
        let mut row = ranking.as_ref().map(|ranking| ranking.row(heading)).unwrap_or_default();
        let failed = setting.failures.chunk_by(|a, b| a.case.agent.label == b.case.agent.label);
        let failed =
            failed.map(|own| format!("{} of {}'s {}", own.len(), own[0].case.agent.label, own[0].case.seeds.len()));
        row.extend(setting.failures.first().map(|_| (FAILED_RUNS.to_owned(), listed(failed, "and"))));
        (setting, row)
    });
    let table = table_by_setting(outcome, &Vec::from_iter(rows));
    json!({ "sentences": Json::from_iter(wins(&rankings).into_iter().chain(highest(outcome))), "table": table })
}

/// How often each agent is best.
fn wins(rankings: &[Option<Ranking<'_>>]) -> Vec<String> {
    let (mut wins, mut ties) = (IndexMap::<&str, [usize; 2]>::new(), 0);
    for ranking in rankings.iter().flatten().filter(|ranking| !ranking.rivals.is_empty()) {
        if ranking.has_winner() {
            let [best, clear] = wins.entry(&ranking.best.case.agent.label).or_default();
            (*best, *clear) = (*best + 1, *clear + usize::from(ranking.is_clear()));
        } else {
            ties += 1;
        }
    }
    wins.sort_by(|_, a, _, b| b.cmp(a));
    let all = counted(rankings.len(), "setting");
    let wins = wins.iter().map(|(agent, [best, clear])| match clear {
        0 => format!("{agent} is best in {best} of {all}, but never clearly."),
        _ => format!("{agent} is best in {best} of {all}, and clearly so in {clear}."),
    });
    wins.chain((ties > 0).then(|| format!("The best are tied in {ties} of {all}."))).collect()
}

/// Settings can be compared only where they differ in the agents alone.
fn highest(outcome: &Outcome) -> Option<String> {
    let best = outcome.results.iter().rev().max_by(|a, b| mean_return(a).total_cmp(&mean_return(b)))?;
    let is_one_task = outcome.results.iter().all(|result| result.case.is_tested_as(&best.case));
    is_one_task.then(|| {
        let place = setting_name(outcome, &best.case);
        format!("The highest mean return of all is {}'s on {place}: {}.", best.case.agent.label, earned(best))
    })
}
