//! Steps a finite task from flat tables.

use super::table::{Cell, Successor, Table};
use super::{Finite, Outcome, State, Step, World};
use crate::diagnostic::Fallible;
use crate::interface::{Action, Observation, ObservationId, Observer, Reading, UNNUMBERED};
use crate::random::Stream;

impl Table {
    fn new(finite: &Finite) -> Self {
        let sensing = &finite.sensing;
        let factors = |emission| (0..sensing.columns.len()).map(move |sensor| sensing.distribution(emission, sensor));
        let noisy: Vec<bool> =
            (0..sensing.emissions()).map(|emission| factors(emission).any(|factor| factor.len() > 1)).collect();
        let listed = noisy.iter().rposition(|noisy| !noisy).map_or(0, |last| last + 1);
        let readings = (0..listed).flat_map(factors).map(|factor| factor[0].0).collect();
        let mut table = Self { cells: Vec::new(), successors: Vec::new(), thresholds: Vec::new(), readings };
        let successor = |Outcome { next, emission, reward, .. }| Successor {
            reward,
            row: next * finite.actions as u32,
            emission,
            terminal: finite.node(next as usize).terminal,
            noisy: noisy[emission as usize],
        };
        for node in 0..finite.nodes() {
            (0..finite.actions).for_each(|action| table.add(finite.outcomes(node, action), successor));
        }
        table.add(finite.start.iter().copied(), successor);
        table
    }

    fn add(&mut self, mut outcomes: impl ExactSizeIterator<Item = Outcome>, successor: impl Fn(Outcome) -> Successor) {
        if outcomes.len() <= 1 {
            return self.cells.push(Cell::Deterministic(outcomes.next().map(successor).unwrap_or_default()));
        }
        self.cells.push(Cell::Stochastic { first: self.successors.len() as u32, count: outcomes.len() as u32 });
        let mut sum = 0.0;
        for outcome in outcomes {
            sum += outcome.probability;
            self.successors.push(successor(outcome));
            self.thresholds.push(sum);
        }
    }
}

pub(crate) struct TableWorld<'m> {
    finite: &'m Finite,
    table: &'m Table,
    /// Of the last arrival.
    row: u32,
    emission: u32,
    noisy: bool,
    /// The id of each emission without chance in it, up to the last that has been observed.
    ids: Vec<ObservationId>,
    /// What noisy sensors show now, and its id.
    drawn: Vec<Reading>,
    drawn_id: ObservationId,
}

impl<'m> TableWorld<'m> {
    pub fn new(finite: &'m Finite) -> Self {
        Self {
            finite,
            table: finite.table.get_or_init(|| Table::new(finite)),
            row: 0,
            emission: 0,
            noisy: false,
            ids: Vec::new(),
            drawn: vec![0; finite.sensing.columns.len()],
            drawn_id: UNNUMBERED,
        }
    }

    #[inline(always)]
    fn enter(&mut self, cell: usize, stream: &mut Stream) -> Step {
        let &Successor { reward, row, emission, terminal, noisy } = match self.table.cells[cell] {
            Cell::Deterministic(ref successor) => successor,
            Cell::Stochastic { first, count } => {
                // The last outcome takes whatever rounding has left over.
                let (thresholds, draw) =
                    (&self.table.thresholds[first as usize..][..count as usize - 1], stream.unit());
                &self.table.successors[first as usize + thresholds.partition_point(|threshold| *threshold <= draw)]
            }
        };
        (self.row, self.emission, self.noisy) = (row, emission, noisy);
        if noisy {
            self.draw_readings(stream);
        }
        Step { reward, terminal }
    }

    #[inline(never)]
    fn draw_readings(&mut self, stream: &mut Stream) {
        for (sensor, reading) in self.drawn.iter_mut().enumerate() {
            *reading = match self.finite.sensing.distribution(self.emission as usize, sensor) {
                [(sure, _)] => *sure,
                [first, second] => std::hint::select_unpredictable(stream.coin(first.1), first.0, second.0),
                many => many[stream.weighted(many.iter().map(|(_, chance)| *chance), 1.0)].0,
            };
        }
        self.drawn_id = UNNUMBERED;
    }
}

impl World for TableWorld<'_> {
    #[inline]
    fn reset(&mut self, stream: &mut Stream) -> Fallible<Step> {
        Ok(self.enter(self.table.cells.len() - 1, stream))
    }

    #[inline(always)]
    fn step(&mut self, action: Action, stream: &mut Stream) -> Fallible<Step> {
        Ok(self.enter(self.row as usize + action, stream))
    }

    #[inline(always)]
    fn readings(&self) -> &[Reading] {
        let sensors = self.drawn.len();
        if self.noisy { &self.drawn } else { &self.table.readings[self.emission as usize * sensors..][..sensors] }
    }

    #[inline(always)]
    fn observation<'a>(&'a mut self, observer: &'a mut Observer) -> Observation<'a> {
        if self.noisy {
            return Observation::new(&self.drawn, &mut self.drawn_id, observer);
        }
        let emission = self.emission as usize;
        let memo = match emission < self.ids.len() {
            true => &mut self.ids[emission],
            false => extended(&mut self.ids, emission),
        };
        Observation::within(&self.table.readings, emission * self.drawn.len(), memo, observer)
    }

    fn state(&mut self) -> State {
        self.finite.state(self.row as usize / self.finite.actions)
    }

    fn bookmark(&mut self) -> Vec<i64> {
        [&[self.row.into(), self.emission.into(), self.noisy.into()], &self.drawn[..]].concat()
    }

    fn resume(&mut self, bookmark: &[i64]) -> Option<()> {
        let (&[row, emission, noisy], drawn) = bookmark.split_first_chunk()?;
        (self.row, self.emission, self.noisy) = (row.try_into().ok()?, emission.try_into().ok()?, noisy != 0);
        self.drawn_id = UNNUMBERED;
        (drawn.len() == self.drawn.len()).then(|| self.drawn.copy_from_slice(drawn))
    }

    #[inline]
    fn succeeded(&mut self, _: &mut Stream) -> Fallible<Option<bool>> {
        Ok(self.finite.node(self.row as usize / self.finite.actions).success)
    }
}

#[cold]
fn extended(ids: &mut Vec<ObservationId>, emission: usize) -> &mut ObservationId {
    ids.resize(emission + 1, UNNUMBERED);
    &mut ids[emission]
}
