//! Finds every state that a task can reach, breadth first, and so the shortest way to each fault.
//!
//! Under a horizon, a state that takes all of it to reach can only be an episode's last, so it is terminal. What lies
//! beyond is no part of the task. The other states say nothing of the time, unless the task reads `elapsed`.

use std::sync::OnceLock;

use indexmap::IndexMap;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashMap;

use super::backtracker::Backtracker;
use super::cost::{Costs, ITERATION};
use super::estimate::plainly_too_large;
use super::finite::{Column, Edge, Finite, Node, Origin, Sensing};
use super::guarded::{dead_end, read_guards};
use super::listing_limits::{ListingLimits, has_reals};
use super::machine::{Machine, with_way_to_it};
use super::merging::{Ending, Merger};
use super::{Form, Outcome, TooLarge};
use crate::capacity::Quota;
use crate::compile::op::Op;
use crate::compile::{Fault, Program};
use crate::diagnostic::{Checked, Diagnostic, Span};
use crate::interface::{Action, Allowed, Reading};
use crate::rows::{Packer, RowSet};

/// A task that is listed with less work than this, a few hundredths of a second, is not worth an estimate of its size.
const WORK_BEFORE_ESTIMATE: u64 = 20_000_000;

/// Code with no more paths than this has each of them followed to its end.
const MOST_PATHS_UNMERGED: usize = 1 << 16;

/// What is run for its outcomes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Routine {
    /// An action, or the start.
    Step(Option<Action>),
    Sensor(usize),
}

/// How a state was come to: from the start, or by an action from a node.
type Predecessor = Option<(u32, u32)>;

struct Enumerator<'p> {
    program: &'p Program,
    machine: Machine<'p>,
    backtracker: Backtracker,
    costs: Costs,
    work: u64,
    limits: ListingLimits,
    is_estimated: bool,
    /// For each routine with many paths, whether merging them has worked so far.
    merges: FxHashMap<Routine, bool>,
    packer: Packer,
    states: RowSet<u64>,
    graph: DiGraph<Node, Edge>,
    predecessors: Vec<Predecessor>,
    /// The fewest steps to the states that are being found now.
    depth: u32,
    /// The first fault at each place.
    faults: IndexMap<Option<Span>, Diagnostic>,
    known_locations: rustc_hash::FxHashSet<u32>,

    columns: Vec<Column>,
    reads_last_action: bool,
    /// Probabilities are held as bits, so that distributions can be shared.
    distributions: RowSet<(Reading, u64)>,
    last_distributions: Vec<Option<u32>>,
    emissions: RowSet<u32>,
    emission_of_node: Vec<Option<u32>>,
    emission_after_action: FxHashMap<(u32, Option<u32>), u32>,

    values: Vec<i64>,
    packed: Vec<u64>,
    shown: Vec<(Reading, u64)>,
    row: Vec<u32>,
}

pub(super) fn enumerate(program: Program) -> Checked<Form> {
    if program.routines().flatten().any(Op::draws_real) {
        return Ok(Form::Sampled(Box::new(program), TooLarge::Continuous));
    }
    let mut enumerator = Enumerator::new(&program);
    let searched = enumerator.search();
    let Enumerator {
        machine: Machine { marks, .. },
        packer,
        states,
        graph,
        faults,
        columns,
        distributions,
        emissions,
        ..
    } = enumerator;
    if !faults.is_empty() {
        return Err(faults.into_values().collect());
    }
    let (start, first_edges) = match searched {
        Ok(searched) => searched,
        Err(cause) => return Ok(Form::Sampled(Box::new(program), cause)),
    };
    let distributions =
        distributions.rows().iter().map(|row| row.iter().map(|(reading, bits)| (*reading, f64::from_bits(*bits))));
    let sensing = Sensing { distributions: distributions.collect(), columns, emissions: emissions.into_rows() };
    let actions = program.actions.len();
    let origin = Origin::Program { program: Box::new(program), packer, states: states.into_rows() };
    Ok(Form::Finite(Box::new(Finite {
        graph,
        first_edges,
        actions,
        start,
        sensing,
        marks,
        origin,
        table: OnceLock::new(),
    })))
}

impl<'p> Enumerator<'p> {
    fn new(program: &'p Program) -> Self {
        let packer = Packer::new(program.slot_bounds().chain([(0, 1)]));
        Self {
            program,
            machine: Machine::new(program),
            backtracker: Backtracker::default(),
            costs: Costs::of(program),
            work: 0,
            limits: ListingLimits::of(program, &packer),
            is_estimated: false,
            merges: FxHashMap::default(),
            packer,
            states: RowSet::default(),
            graph: DiGraph::default(),
            predecessors: Vec::new(),
            depth: 0,
            faults: IndexMap::new(),
            known_locations: rustc_hash::FxHashSet::default(),
            columns: Vec::new(),
            reads_last_action: program.sensors.iter().any(|sensor| sensor.reads.last_action),
            distributions: RowSet::default(),
            last_distributions: vec![None; program.sensors.len()],
            emissions: RowSet::default(),
            emission_of_node: Vec::new(),
            emission_after_action: FxHashMap::default(),
            values: Vec::new(),
            packed: Vec::new(),
            shown: Vec::new(),
            row: Vec::new(),
        }
    }

    fn search(&mut self) -> Result<(Vec<Outcome>, Vec<u32>), TooLarge> {
        let mut varying = 0;
        for (sensor, code) in self.program.sensors.iter().enumerate() {
            let reads = code.reads.state || code.reads.last_action;
            let column = if reads { Column::Varying(varying) } else { Column::Fixed(self.distribution(sensor, None)?) };
            self.columns.push(column);
            varying += usize::from(reads);
        }
        let (mut start, mut outcomes, mut first_edges) = (Vec::new(), Vec::new(), vec![0]);
        self.outcomes(None, &mut start)?;
        let (mut node, mut next_level, mut mask, mut copies) = (0, 0, Vec::new(), 0);
        while let Some(&Node { terminal, .. }) = self.graph.node_weight(NodeIndex::new(node as usize)) {
            if node == next_level {
                (self.depth, next_level) = (self.depth + 1, self.graph.node_count() as u32);
            }
            let acts = !terminal && self.can_act(node, &mut mask);
            let allowed = Allowed(&mask);
            let substitute = allowed.listed().next();
            for action in 0..self.program.actions.len() as u32 {
                if acts && allowed.has(action as Action) {
                    self.outcomes(Some((node, action)), &mut outcomes)?;
                }
                // The planner's tables repeat these outcomes for each forbidden action.
                if substitute == Some(action as Action) {
                    copies += outcomes.len() * (mask.len() - allowed.listed().count());
                }
                for Outcome { next, emission, probability, reward } in outcomes.drain(..) {
                    self.graph.add_edge(node.into(), next.into(), Edge { action, emission, probability, reward });
                }
                first_edges.push(self.graph.edge_count() as u32);
            }
            self.check_edges((first_edges.len() - 1).max(self.graph.edge_count() + copies))?;
            node += 1;
        }
        Ok((start, first_edges))
    }

    /// Makes `mask` that of a node which is not terminal. A guard's own fault was recorded on arrival.
    fn can_act(&mut self, node: u32, mask: &mut Vec<Reading>) -> bool {
        let Program { interface, outline, .. } = self.program;
        if !interface.has_guards {
            return true;
        }
        self.load(node);
        let are_read = read_guards(&mut self.machine, interface, mask).is_ok();
        if are_read && Allowed(mask).is_none() && !self.faults.contains_key(&outline.guards[0]) {
            let error = dead_end(outline, &self.state_name(node));
            self.report(error, self.predecessors[node as usize], Some(node));
        }
        are_read
    }

    fn state_name(&self, node: u32) -> String {
        self.program.state_name(self.packer.unpack(&self.states.rows()[node as usize]))
    }

    fn excess(&self, cause: TooLarge) -> TooLarge {
        if has_reals(self.program) { TooLarge::Continuous } else { cause }
    }

    fn check_edges(&self, edges: usize) -> Result<(), TooLarge> {
        if edges > self.limits.edges { Err(self.excess(TooLarge::Transitions)) } else { Ok(()) }
    }

    /// Counts a run, and gives up as soon as it is plain that there are too many.
    fn charge(&mut self, cost: u64) -> Result<(), TooLarge> {
        self.work += cost + ITERATION * std::mem::take(&mut self.machine.iterations);
        let too_many = self.work > self.limits.work || self.backtracker.estimated_paths() > self.limits.edges;
        if too_many {
            return Err(self.excess(TooLarge::Transitions));
        }
        if self.work > WORK_BEFORE_ESTIMATE && !self.is_estimated { self.estimate() } else { Ok(()) }
    }

    /// A task with a fault is an error whatever its size, and listing goes on to find the others.
    #[cold]
    fn estimate(&mut self) -> Result<(), TooLarge> {
        self.is_estimated = true;
        let cause = self.faults.is_empty().then(|| plainly_too_large(self.program, self.limits)).flatten();
        // The estimate of work counts every path.
        let has_merged = self.merges.values().any(|works| *works);
        let cause = cause.filter(|cause| !has_merged || *cause != TooLarge::Transitions);
        cause.map_or(Ok(()), |cause| Err(self.excess(cause)))
    }

    /// Gives nothing unless the last run shows that the routine has many paths, and they merge into few.
    /// `node` is the state that it runs in, and `predecessor` the way to any fault.
    fn merged(
        &mut self,
        routine: Routine,
        node: Option<u32>,
        predecessor: Predecessor,
    ) -> Result<Option<Vec<Ending>>, TooLarge> {
        if self.backtracker.estimated_paths() <= MOST_PATHS_UNMERGED || self.merges.get(&routine) == Some(&false) {
            return Ok(None);
        }
        node.into_iter().for_each(|node| self.load(node));
        let (program, iterations) = (self.program, std::mem::take(&mut self.machine.iterations));
        let (routines, result, cost, reached) = match routine {
            Routine::Step(action) => (self.machine.prepare(action).to_vec(), None, self.costs.advance(action), None),
            Routine::Sensor(at) => {
                (vec![&program.sensors[at].code[..]], Some(program.sensors[at].reading), self.costs.sensors[at], node)
            }
        };
        let mut merger = Merger::new(&mut self.machine, program, result);
        let (endings, Merger { faults, work, .. }) = (merger.endings(&routines, cost), merger);
        self.machine.iterations = iterations;
        self.merges.insert(routine, endings.is_some());
        if endings.is_some() {
            faults.into_iter().for_each(|fault| self.record(fault, predecessor, reached));
            self.backtracker.begin();
            self.charge(work)?;
        }
        Ok(endings)
    }

    fn load(&mut self, node: u32) {
        let values = self.packer.unpack(&self.states.rows()[node as usize]);
        self.machine.state().iter_mut().zip(values).for_each(|(register, value)| *register = value);
    }

    fn outcomes(&mut self, predecessor: Predecessor, outcomes: &mut Vec<Outcome>) -> Result<(), TooLarge> {
        let action = predecessor.map(|(_, action)| action as Action);
        self.backtracker.begin();
        loop {
            if let Some((node, _)) = predecessor {
                self.load(node);
            }
            match self.machine.advance(action, &mut self.backtracker) {
                Ok(()) => {
                    let (probability, reward) = (self.backtracker.probability, self.machine.reward);
                    outcomes.push(Outcome { next: self.intern_state(predecessor)?, emission: 0, probability, reward });
                }
                Err(fault) => self.record(fault, predecessor, None),
            }
            if let Some(endings) = self.merged(Routine::Step(action), predecessor.map(|(node, _)| node), predecessor)? {
                outcomes.clear();
                for Ending { values, reward, ended, probability } in endings {
                    self.machine.state().copy_from_slice(&values);
                    self.machine.ended = ended;
                    outcomes.push(Outcome { next: self.intern_state(predecessor)?, emission: 0, probability, reward });
                }
                self.check_edges(self.graph.edge_count() + outcomes.len())?;
                break;
            }
            self.charge(self.costs.advance(action))?;
            self.check_edges(self.graph.edge_count() + outcomes.len())?;
            if !self.backtracker.backtrack() {
                break;
            }
        }
        outcomes.sort_by(|a, b| a.next.cmp(&b.next).then(a.reward.total_cmp(&b.reward)));
        outcomes.dedup_by(|later, kept| {
            let same = (later.next, later.reward) == (kept.next, kept.reward);
            kept.probability += if same { later.probability } else { 0.0 };
            same
        });
        for outcome in outcomes {
            outcome.emission = self.emission(outcome.next, predecessor)?;
        }
        Ok(())
    }

    /// The node of the state that the machine is in.
    fn intern_state(&mut self, predecessor: Predecessor) -> Result<u32, TooLarge> {
        self.values.clear();
        self.values.extend_from_slice(self.machine.state());
        self.values.push(self.machine.ended.into());
        self.packer.pack(&self.values, &mut self.packed);
        if let Some((stayed, _)) =
            predecessor.filter(|(from, _)| self.states.rows()[*from as usize].iter().eq(&self.packed))
        {
            return Ok(stayed);
        }
        let node = self.states.intern(&self.packed);
        if node as usize == self.predecessors.len() {
            if self.predecessors.len() == self.limits.states {
                return Err(self.excess(TooLarge::States));
            }
            self.predecessors.push(predecessor);
            self.emission_of_node.push(None);
            let success = self.machine.succeeded(&mut self.backtracker).unwrap_or_else(|fault| {
                self.record(fault, predecessor, Some(node));
                None
            });
            let terminal = self.machine.ended || self.program.interface.horizon == Some(self.depth);
            self.graph.add_node(Node { terminal, success });
        }
        Ok(node)
    }

    fn emission(&mut self, node: u32, predecessor: Predecessor) -> Result<u32, TooLarge> {
        let action = predecessor.map(|(_, action)| action);
        let known = match self.reads_last_action {
            true => self.emission_after_action.get(&(node, action)).copied(),
            false => self.emission_of_node[node as usize],
        };
        if let Some(emission) = known {
            return Ok(emission);
        }
        self.load(node);
        self.machine.set_last_action(action.map(|action| action as Action));
        self.row.clear();
        for sensor in 0..self.columns.len() {
            if let Column::Varying(_) = self.columns[sensor] {
                let distribution = self.distribution(sensor, Some((predecessor, node)))?;
                self.row.push(distribution);
            }
        }
        let emission = self.emissions.intern(&self.row);
        if self.reads_last_action {
            self.emission_after_action.insert((node, action), emission);
        }
        self.emission_of_node[node as usize] = Some(emission);
        Ok(emission)
    }

    fn distribution(&mut self, sensor: usize, arrival: Option<(Predecessor, u32)>) -> Result<u32, TooLarge> {
        let (predecessor, node) = (arrival.and_then(|(predecessor, _)| predecessor), arrival.map(|(_, node)| node));
        self.shown.clear();
        self.backtracker.begin();
        loop {
            match self.machine.sense(sensor, &mut self.backtracker) {
                Ok(reading) => self.shown.push((reading, self.backtracker.probability.to_bits())),
                Err(fault) => self.record(fault, predecessor, node),
            }
            if let Some(endings) = self.merged(Routine::Sensor(sensor), node, predecessor)? {
                let shown = |ending: &Ending| (ending.values[ending.values.len() - 1], ending.probability.to_bits());
                self.shown = endings.iter().map(shown).collect();
                break;
            }
            self.charge(self.costs.sensors[sensor])?;
            self.check_edges(self.distributions.rows().items() + self.shown.len())?;
            if !self.backtracker.backtrack() {
                break;
            }
        }
        self.shown.sort_by_key(|(reading, _)| *reading);
        self.shown.dedup_by(|later, kept| {
            if later.0 == kept.0 {
                kept.1 = (f64::from_bits(kept.1) + f64::from_bits(later.1)).to_bits();
            }
            later.0 == kept.0
        });
        if let [(_, sure)] = &mut self.shown[..] {
            *sure = 1f64.to_bits();
        }
        // Neighbouring states mostly look alike.
        let last = &mut self.last_distributions[sensor];
        *last = last.filter(|last| self.distributions.rows()[*last as usize] == self.shown[..]);
        Ok(*last.get_or_insert_with(|| self.distributions.intern(&self.shown)))
    }

    /// `reached` is the node that the step led to, where it got that far.
    fn record(&mut self, fault: Fault, predecessor: Predecessor, reached: Option<u32>) {
        if matches!(fault.cause, crate::compile::FaultCause::TooManyIterations) {
            self.work = self.limits.work;
        }
        if self.known_locations.insert(fault.location) {
            self.report(self.program.pool.explain(fault), predecessor, reached);
        }
    }

    fn report(&mut self, error: Diagnostic, mut predecessor: Predecessor, reached: Option<u32>) {
        let (mut first, mut actions) = (reached, Vec::new());
        while let Some((node, action)) = predecessor {
            actions.push(action as Action);
            (first, predecessor) = (Some(node), self.predecessors[node as usize]);
        }
        actions.reverse();
        let start = first.map(|node| self.state_name(node));
        let error = with_way_to_it(self.program, error, start, &actions, "the shortest way to it is");
        self.faults.entry(error.span().cloned()).or_insert(error);
    }
}

/// What each sensor could show in a node, were its `state` the one named.
pub(crate) fn readings_in(finite: &Finite, node: usize, state: &str, last_action: Option<Action>) -> Vec<Vec<Reading>> {
    let Origin::Program { program, packer, states } = &finite.origin else { return Vec::new() };
    let (mut machine, mut backtracker) = (Machine::new(program), Backtracker::default());
    machine.state().iter_mut().zip(packer.unpack(&states[node])).for_each(|(register, value)| *register = value);
    if let Some(slot) = program.state_slot() {
        machine.state()[slot] = program.pool.word(state);
    }
    machine.set_last_action(last_action);
    let possible = |sensor| {
        backtracker.begin();
        let mut readings = Vec::from_iter(machine.sense(sensor, &mut backtracker));
        while backtracker.estimated_paths() <= program.capacity.of(Quota::Edges) && backtracker.backtrack() {
            readings.extend(machine.sense(sensor, &mut backtracker));
        }
        readings
    };
    (0..program.sensors.len()).map(possible).collect()
}
