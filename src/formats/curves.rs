//! Learning curves from elsewhere, as CSV with the columns of our own `curves.csv`.

use std::sync::Arc;

use csv::StringRecord;
use indexmap::IndexMap;

use super::log::{RowReader, check_row_count, line_at, line_from};
use super::words::number;
use crate::agents::{CurveRow, External, ExternalSource};
use crate::capacity::{Capacity, Quota};
use crate::diagnostic::{Diagnostic, Source, counted};

const NEEDED: [&str; 4] = ["agent", "seed", "steps", "mean_return"];
/// Each row keeps its own copy of each key. The bytes of them all grow with the limit on a file's size.
const MOST_KEY_BYTES: u64 = 2_000_000_000;
const BYTES_PER_KEY: usize = 100;

/// An agent for each name in the file. Columns of the user's own are passed over.
pub(crate) fn read(source: &Arc<Source>, capacity: Capacity) -> Result<Vec<External>, Diagnostic> {
    let mistake = |message: String, position: Option<&csv::Position>| {
        Diagnostic::error("curves", message).at(&line_at(source, position))
    };
    let separator = source.text().bytes().find(|byte| b",;\t".contains(byte)).unwrap_or(b',');
    let (mut reader, mut row) = (RowReader::new(source.text(), separator), StringRecord::new());
    let mut records = std::iter::from_fn(|| {
        loop {
            let start = reader.offset();
            match reader.read(&mut row) {
                Err(cause) => return Some(Err(Diagnostic::error("curves", cause).at(&line_from(source, start)))),
                Ok(false) => return None,
                Ok(true) if row.as_slice().trim().is_empty() => {}
                Ok(true) => {
                    let mut trimmed = StringRecord::from_iter(row.iter().map(str::trim));
                    trimmed.set_position(row.position().cloned());
                    return Some(Ok(trimmed));
                }
            }
        }
    });
    let header = records.next().transpose()?.ok_or_else(|| mistake("the file is empty".to_owned(), None))?;
    let headings = Vec::from_iter(header.iter().map(str::to_lowercase));
    let [agent, seed, steps, mean_return] =
        NEEDED.map(|name| match headings.iter().filter(|own| *own == name).count() {
            1 => Ok(headings.iter().take_while(|own| *own != name).count()),
            count => Err(mistake(format!("expected one column `{name}`, but there are {count}"), header.position())
                .help("the first row names the columns, as in `agent,task,seed,steps,mean_return`")),
        });
    let (agent, seed, steps, mean_return) = (agent?, seed?, steps?, mean_return?);
    let mut agents = IndexMap::<String, Vec<CurveRow>>::new();
    let (most_key_bytes, mut key_bytes) = (capacity.scaled(Quota::FileSize, MOST_KEY_BYTES), 0);
    for (count, record) in (1..).zip(records) {
        let record = &record?;
        check_row_count(count, capacity).map_err(|error| error.at(&line_at(source, record.position())))?;
        if record.len() != headings.len() {
            let message =
                format!("this row has {}, but there are {} columns", counted(record.len(), "cell"), headings.len());
            return Err(mistake(message, record.position()));
        }
        let wrong = |column: usize, wanted: &str| {
            mistake(
                format!("`{}` should be {wanted}, but is `{}`", headings[column], &record[column]),
                record.position(),
            )
        };
        let whole = |column: usize| {
            let value = number(&record[column]).filter(|value| value.fract() == 0.0 && (0.0..=9e15).contains(value));
            value.map(|value| value as u64).ok_or_else(|| wrong(column, "a whole number"))
        };
        let is_key = |heading: &str| matches!(heading, "experiment" | "task") || heading.starts_with("sweep_");
        let keys = headings.iter().zip(record).filter(|(heading, cell)| is_key(heading) && !cell.is_empty());
        key_bytes += keys.clone().map(|(heading, _)| (heading.len() + BYTES_PER_KEY) as u64).sum::<u64>();
        if key_bytes > most_key_bytes {
            let message = "the columns `experiment`, `task` and `sweep_…` take too much memory".to_owned();
            return Err(mistake(message, record.position()).help(Quota::FileSize.remedy()));
        }
        let name = Some(&record[agent]).filter(|name| !name.is_empty()).ok_or_else(|| wrong(agent, "a name"))?;
        agents.entry(name.to_owned()).or_default().push(CurveRow {
            line: record.position().map_or(0, |position| position.line() as usize),
            keys: keys.map(|(heading, cell)| (heading.clone(), cell.to_owned())).collect(),
            seed: whole(seed)?,
            steps: whole(steps)?,
            mean_return: number(&record[mean_return]).ok_or_else(|| wrong(mean_return, "a number"))?,
        });
    }
    if agents.is_empty() {
        return Err(mistake("the file has no rows".to_owned(), header.position()));
    }
    let external = |(name, rows): (String, _)| External {
        name,
        keywords: Some(Vec::new()),
        source: ExternalSource::Curves { file: source.name().to_owned(), rows },
    };
    Ok(agents.into_iter().map(external).collect())
}
