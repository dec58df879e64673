//! What a task that cannot be listed is estimated to be worth.

use super::prose::Prose;
use crate::diagnostic::{counted, rounded};
use crate::formats::analyzed::{Estimated, Played};

pub(crate) fn write(Estimated { task, cause, estimates, best_known, .. }: &Estimated) -> Prose {
    let row = |(key, Played { mean_return, interval, episodes }): (&str, &Played)| {
        let name = match (key, &estimates.online_planner) {
            ("memoryless", _) => "best memoryless found".to_owned(),
            ("online_planner", Some(planned)) => format!("online_planner(simulations = {})", planned.simulations),
            _ => key.to_owned(),
        };
        let interval =
            interval.map_or(String::new(), |[low, high]| format!("{} to {}", rounded(low, 4), rounded(high, 4)));
        let mark = if key == *best_known { "best known" } else { "" };
        vec![name, rounded(*mean_return, 4), interval, episodes.to_string(), mark.to_owned()]
    };
    let rows = Vec::from_iter(estimates.each().map(row));
    let planner = match &estimates.online_planner {
        None => " Its episodes are too long for the online planner at this effort.".to_owned(),
        Some(planned) if planned.lost_beliefs == 0 => String::new(),
        Some(planned) => format!(" The online planner lost its belief at {}.", counted(planned.lost_beliefs, "step")),
    };
    let mut prose = Prose::default();
    prose.paragraph(
        0,
        &format!("{task} has no exact model, as {cause}. So these values are estimates, from playing its episodes."),
    );
    prose.gap();
    prose.table(&["policy", "mean return", "95% interval", "episodes", ""], rows);
    prose.gap();
    prose.paragraph(0, &format!(
        "The optimum is not known, and may be well above the best known. So may the best memoryless value be above the \
         one found.{planner} `--planning-effort` gives each search more work."
    ));
    prose
}
