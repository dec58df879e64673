//! An observation as an agent receives it, and the cost of reading it.

use super::{Allowed, Interface, Reading};
use crate::rows::{Packer, RowSet};

/// Observations are numbered in the order that an agent first asks about them,
/// so a number tells nothing about the task.
pub(crate) type ObservationId = u32;

/// Marks a world's memo of an id as empty.
pub(crate) const UNNUMBERED: ObservationId = ObservationId::MAX;

/// The id of every observation that evaluation meets and training did not.
const UNSEEN: ObservationId = ObservationId::MAX - 1;

/// One run's numbering of observations, and what it has paid for sensing.
pub(crate) struct Observer {
    packer: Packer,
    packed: Vec<u64>,
    known: RowSet<u64>,
    /// While set, no observation gets a new number, so evaluation leaves no trace.
    pub frozen: bool,
    costs: Vec<f64>,
    /// How many of the readings, at their end, are the action mask.
    mask_length: usize,
    pub sensing_cost: SensingCost,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct SensingCost {
    full_readings: u64,
    for_single_sensors: f64,
}

impl Observer {
    pub fn new(interface: &Interface) -> Self {
        let packer = Packer::new(interface.sensors.iter().map(|sensor| sensor.values.bounds()));
        let costs = interface.costs();
        Self {
            packer,
            packed: Vec::new(),
            known: RowSet::default(),
            frozen: false,
            costs,
            mask_length: interface.mask_sensors().len(),
            sensing_cost: SensingCost::default(),
        }
    }

    /// Numbers these observations in order, as the observer that they came from did.
    pub fn having_seen(interface: &Interface, seen: &[Vec<Reading>]) -> Self {
        let mut observer = Self::new(interface);
        seen.iter().for_each(|readings| _ = observer.number(readings));
        observer
    }

    /// What has been paid for sensing.
    pub fn spent(&self) -> f64 {
        self.costs.iter().fold(0.0, |all, cost| all + cost) * self.sensing_cost.full_readings as f64
            + self.sensing_cost.for_single_sensors
    }

    /// Takes on another task's prices, and gives back its own.
    pub fn replace_costs(&mut self, costs: Vec<f64>) -> Vec<f64> {
        std::mem::replace(&mut self.costs, costs)
    }

    /// The readings of every numbered observation, in order.
    pub fn seen(&self) -> impl Iterator<Item = Vec<Reading>> {
        self.known.rows().iter().map(|packed| self.packer.unpack(packed).collect())
    }

    #[inline(never)]
    fn number(&mut self, readings: &[Reading]) -> ObservationId {
        self.packer.pack(readings, &mut self.packed);
        if self.frozen { self.known.find(&self.packed).unwrap_or(UNSEEN) } else { self.known.intern(&self.packed) }
    }
}

/// What the sensors show now. An agent pays for them when it first reads them.
pub(crate) struct Observation<'a> {
    /// The readings are a range of these. It is cut out only on demand, since many agents want just the id.
    rows: &'a [Reading],
    first: usize,
    /// The world's memo of this observation's id, which saves a hash where the world can keep it.
    memo: &'a mut ObservationId,
    observer: &'a mut Observer,
    paid: bool,
}

impl<'a> Observation<'a> {
    #[inline]
    pub fn new(readings: &'a [Reading], memo: &'a mut ObservationId, observer: &'a mut Observer) -> Self {
        Self::within(readings, 0, memo, observer)
    }

    /// The readings begin at `first`.
    #[inline(always)]
    pub fn within(rows: &'a [Reading], first: usize, memo: &'a mut ObservationId, observer: &'a mut Observer) -> Self {
        Self { rows, first, memo, observer, paid: false }
    }

    /// One number for the whole observation.
    #[inline(always)]
    pub fn id(&mut self) -> ObservationId {
        self.pay();
        self.id_without_charge()
    }

    /// For the runner's own records, which are no cost of the agent's.
    #[inline(always)]
    pub fn id_without_charge(&mut self) -> ObservationId {
        if *self.memo == UNNUMBERED {
            std::hint::cold_path();
            *self.memo = self.observer.number(self.readings_without_charge());
        }
        *self.memo
    }

    /// One sensor's reading, for which alone the agent pays, and pays each time.
    #[inline]
    pub fn read(&mut self, sensor: usize) -> Reading {
        if !self.paid {
            self.observer.sensing_cost.for_single_sensors += self.observer.costs[sensor];
        }
        self.rows[self.first + sensor]
    }

    /// Each sensor's reading.
    #[inline]
    pub fn features(&mut self) -> &'a [Reading] {
        self.pay();
        self.readings_without_charge()
    }

    /// It costs nothing to read.
    #[inline(always)]
    pub fn allowed(&self) -> Allowed<'a> {
        match self.observer.mask_length {
            0 => Allowed::ALL,
            length => Allowed(&self.readings_without_charge()[self.observer.costs.len() - length..]),
        }
    }

    #[inline(always)]
    fn pay(&mut self) {
        self.observer.sensing_cost.full_readings += u64::from(!self.paid);
        self.paid = true;
    }

    /// For the runner's own records, which are no cost of the agent's.
    #[inline(always)]
    pub fn readings_without_charge(&self) -> &'a [Reading] {
        &self.rows[self.first..][..self.observer.costs.len()]
    }
}
