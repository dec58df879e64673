//! Steps a finite task from flat tables.

use super::{Finite, Outcome, State, Step, World};
use crate::diagnostic::Diagnostic;
use crate::interface::{Action, Observation, ObservationId, Observer, Reading, UNNUMBERED};
use crate::random::Stream;

pub(super) struct Table {
    /// One for each node and action, then one for the start.
    cells: Vec<Cell>,
    /// The outcomes of the cells that have several, and the running sums of their probabilities.
    arrivals: Vec<Arrival>,
    thresholds: Vec<f64>,
    /// For each emission without chance in it, what the sensors show.
    readings: Vec<Reading>,
}

#[derive(Clone, Copy)]
enum Cell {
    Sure(Arrival),
    Drawn { first: u32, count: u32 },
}

#[derive(Clone, Copy, Default)]
struct Arrival {
    reward: f64,
    /// Where the next node's cells begin.
    row: u32,
    emission: u32,
    terminal: bool,
    noisy: bool,
}

impl Table {
    fn new(finite: &Finite) -> Self {
        let sensing = &finite.sensing;
        let factors = |emission| (0..sensing.columns.len()).map(move |sensor| sensing.distribution(emission, sensor));
        let noisy: Vec<bool> =
            (0..sensing.emissions()).map(|emission| factors(emission).any(|factor| factor.len() > 1)).collect();
        let listed = noisy.iter().rposition(|noisy| !noisy).map_or(0, |last| last + 1);
        let readings = (0..listed).flat_map(factors).map(|factor| factor[0].0).collect();
        let mut table = Self { cells: Vec::new(), arrivals: Vec::new(), thresholds: Vec::new(), readings };
        let arrival = |Outcome { next, emission, reward, .. }| Arrival {
            reward,
            row: next * finite.actions as u32,
            emission,
            terminal: finite.node(next as usize).terminal,
            noisy: noisy[emission as usize],
        };
        for node in 0..finite.nodes() {
            (0..finite.actions).for_each(|action| table.add(finite.outcomes(node, action), arrival));
        }
        table.add(finite.start.iter().copied(), arrival);
        table
    }

    fn add(&mut self, mut outcomes: impl ExactSizeIterator<Item = Outcome>, arrival: impl Fn(Outcome) -> Arrival) {
        if outcomes.len() <= 1 {
            return self.cells.push(Cell::Sure(outcomes.next().map(arrival).unwrap_or_default()));
        }
        self.cells.push(Cell::Drawn { first: self.arrivals.len() as u32, count: outcomes.len() as u32 });
        let mut sum = 0.0;
        for outcome in outcomes {
            sum += outcome.probability;
            self.arrivals.push(arrival(outcome));
            self.thresholds.push(sum);
        }
    }
}

pub(crate) struct TableWorld<'m> {
    finite: &'m Finite,
    table: &'m Table,
    now: Arrival,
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
            now: Arrival::default(),
            ids: Vec::new(),
            drawn: vec![0; finite.sensing.columns.len()],
            drawn_id: UNNUMBERED,
        }
    }

    #[inline(always)]
    fn enter(&mut self, cell: usize, stream: &mut Stream) -> Step {
        self.now = match self.table.cells[cell] {
            Cell::Sure(arrival) => arrival,
            Cell::Drawn { first, count } => {
                // The last outcome takes whatever rounding has left over.
                let (thresholds, draw) =
                    (&self.table.thresholds[first as usize..][..count as usize - 1], stream.unit());
                self.table.arrivals[first as usize + thresholds.partition_point(|threshold| *threshold <= draw)]
            }
        };
        if self.now.noisy {
            self.draw_readings(stream);
        }
        Step { reward: self.now.reward, terminal: self.now.terminal }
    }

    #[inline(never)]
    fn draw_readings(&mut self, stream: &mut Stream) {
        for (sensor, reading) in self.drawn.iter_mut().enumerate() {
            *reading = match self.finite.sensing.distribution(self.now.emission as usize, sensor) {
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
    fn reset(&mut self, stream: &mut Stream) -> Result<Step, Box<Diagnostic>> {
        Ok(self.enter(self.table.cells.len() - 1, stream))
    }

    #[inline(always)]
    fn step(&mut self, action: Action, stream: &mut Stream) -> Result<Step, Box<Diagnostic>> {
        Ok(self.enter(self.now.row as usize + action, stream))
    }

    #[inline]
    fn readings(&self) -> &[Reading] {
        let sensors = self.drawn.len();
        if self.now.noisy {
            &self.drawn
        } else {
            &self.table.readings[self.now.emission as usize * sensors..][..sensors]
        }
    }

    #[inline(always)]
    fn observation<'a>(&'a mut self, observer: &'a mut Observer) -> Observation<'a> {
        let (emission, sensors) = (self.now.emission as usize, self.drawn.len());
        if emission >= self.ids.len() {
            std::hint::cold_path();
            self.ids.resize(emission + 1, UNNUMBERED);
        }
        match self.now.noisy {
            true => Observation::new(&self.drawn, &mut self.drawn_id, observer),
            false => Observation::new(
                &self.table.readings[emission * sensors..][..sensors],
                &mut self.ids[emission],
                observer,
            ),
        }
    }

    fn state(&mut self) -> State {
        let node = self.now.row as usize / self.finite.actions;
        State { name: self.finite.name(node), place: self.finite.place(node) }
    }

    #[inline]
    fn succeeded(&mut self, _: &mut Stream) -> Result<Option<bool>, Box<Diagnostic>> {
        Ok(self.finite.node(self.now.row as usize / self.finite.actions).success)
    }
}
