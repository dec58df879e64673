//! Expected totals and expected visits in a Markov chain that may stop.
//!
//! Each strongly connected block is solved by Gaussian elimination, or by iteration where that is cheaper.
//! As in the method of Grassmann, Taksar and Heyman, a pivot is a sum of ways out and never `1 - p`,
//! so a discount near 1 costs no accuracy.

use super::belief::dot;
use super::budget::Budget;
use super::rounding::without_residue;
use crate::rows::Rows;

/// The most numbers that elimination may store, over all blocks.
const MOST_FILL: usize = 1 << 23;
/// The change, relative to the largest number in a block, at which iteration has settled.
const SETTLED: f64 = 1e-14;
/// A chance of stopping that is too small to change any other figure.
const VANISHING: f64 = 1e-100;

#[derive(Default)]
pub(super) struct Chain {
    edges: Rows<(u32, f64)>,
    stops: Vec<f64>,
}

/// A chain made ready to answer questions.
pub(super) struct Factorised<'a> {
    chain: &'a Chain,
    /// Edges lead only within a block or to an earlier one.
    blocks: Rows<u32>,
    methods: Vec<Method>,
    /// Where each node lies among all the blocks' nodes. The factors are numbered that way.
    ranks: Vec<u32>,
    lower: Rows<(u32, f64)>,
    upper: Rows<(u32, f64)>,
    pivots: Vec<f64>,
}

#[derive(Clone, Copy, PartialEq)]
enum Method {
    Eliminated,
    Iterated,
    /// There is no way out of the block.
    Closed,
}

impl Chain {
    /// Adds a node. The positive probabilities of its edges, and that of stopping, sum to 1.
    pub fn push(&mut self, edges: impl IntoIterator<Item = (u32, f64)>, stop: f64) {
        self.edges.push(edges);
        self.stops.push(stop);
    }

    /// The same chain, with each step's chance of going on multiplied by `discount`.
    pub fn discounted(&self, discount: f64) -> Self {
        let scaled =
            |&(next, probability): &(u32, f64)| Some((next, discount * probability)).filter(|edge| edge.1 > 0.0);
        Self {
            edges: self.edges.iter().map(|row| row.iter().filter_map(scaled)).collect(),
            stops: self.stops.iter().map(|stop| (1.0 - discount) + discount * stop).collect(),
        }
    }

    /// The same chain with a vanishing chance of stopping anywhere, so that visits have their long-run proportions.
    pub fn barely_stopping(mut self) -> Self {
        self.stops.iter_mut().for_each(|stop| *stop += VANISHING);
        self
    }

    pub fn solve(&self, budget: &mut Budget) -> Option<Factorised<'_>> {
        let blocks = self.blocks();
        let mut ranks = vec![0; self.stops.len()];
        (0..).zip(blocks.iter().flatten()).for_each(|(rank, &node)| ranks[node as usize] = rank);
        let (lower, upper) = Default::default();
        let mut solved =
            Factorised { chain: self, blocks, methods: Vec::new(), ranks, lower, upper, pivots: Vec::new() };
        let (mut row, mut exits) = (vec![0.0; self.stops.len()], vec![0.0; self.stops.len()]);
        budget.spend(600);
        for block in 0..solved.blocks.len() {
            let method = solved.eliminate(block, &mut row, &mut exits, budget);
            solved.methods.push(method);
            budget.check()?;
        }
        Some(solved)
    }

    /// Tarjan's algorithm, without recursion. Within a block the latest node comes first, which keeps the fill low.
    fn blocks(&self) -> Rows<u32> {
        const UNSEEN: usize = 0;
        const DONE: usize = usize::MAX;
        let mut blocks = Rows::default();
        // For a node on the stack, the lowest height that it is known to reach.
        let mut lows = vec![UNSEEN; self.stops.len()];
        let (mut stack, mut path) = (Vec::new(), Vec::new());
        for root in 0..self.stops.len() {
            let mut entering = Some(root).filter(|&root| lows[root] == UNSEEN);
            loop {
                if let Some(node) = entering.take() {
                    stack.push(node as u32);
                    lows[node] = stack.len();
                    path.push((node, stack.len(), &self.edges[node]));
                }
                let Some((node, height, edges)) = path.last_mut() else { break };
                while let Some(&(next, _)) = edges.first() {
                    if lows[next as usize] == UNSEEN {
                        entering = Some(next as usize);
                        break;
                    }
                    lows[*node] = lows[*node].min(lows[next as usize]);
                    *edges = &edges[1..];
                }
                if entering.is_none() {
                    if lows[*node] == *height {
                        stack[*height - 1..].sort_unstable_by(|a, b| b.cmp(a));
                        blocks.push(stack.drain(*height - 1..).inspect(|&member| lows[member as usize] = DONE));
                    }
                    path.pop();
                }
            }
        }
        blocks
    }
}

impl Factorised<'_> {
    /// `row` is scratch space, all 0. `exits` holds each eliminated node's chance of leaving its block.
    fn eliminate(&mut self, block: usize, row: &mut [f64], exits: &mut [f64], budget: &mut Budget) -> Method {
        let (Chain { edges, stops }, nodes, span) = (self.chain, &self.blocks[block], self.blocks.range(block));
        let size: usize = nodes.iter().map(|&node| 2 + edges[node as usize].len()).sum();
        let least_stop = nodes.iter().map(|&node| stops[node as usize]).fold(1.0, f64::min);
        // Elimination is given up once it has cost about half of what iteration would.
        let allowance = (size as f64 * 10.0 / least_stop).min(budget.left() as f64 / 2.0) as usize;
        let mut work = 0;
        for (rank, &node) in span.clone().zip(nodes) {
            let stored = rank.checked_sub(1).map_or(0, |last| self.lower.range(last).end + self.upper.range(last).end);
            if work > allowance || stored > MOST_FILL && nodes.len() > 1 {
                self.lower.push([]);
                self.upper.push([]);
                self.pivots.push(f64::NAN);
                continue;
            }
            let (mut first, mut last, mut exit) = (rank, rank, stops[node as usize]);
            for &(next, probability) in &edges[node as usize] {
                let column = self.ranks[next as usize] as usize;
                if column < span.start {
                    exit += probability;
                } else {
                    row[column] += probability;
                    (first, last) = (first.min(column), last.max(column));
                }
            }
            self.lower.push((first..rank).filter_map(|column| {
                let weight = std::mem::take(&mut row[column]);
                (weight > 0.0).then(|| {
                    let (share, onward) = (weight / self.pivots[column], &self.upper[column]);
                    onward.iter().for_each(|&(next, weight)| row[next as usize] += share * weight);
                    last = last.max(onward.last().map_or(0, |edge| edge.0 as usize));
                    exit += share * exits[column];
                    work += 12 + onward.len();
                    (column as u32, share)
                })
            }));
            row[rank] = 0.0;
            let onward = (rank + 1..last + 1).map(|column| (column as u32, std::mem::take(&mut row[column])));
            self.upper.push(onward.filter(|(_, weight)| *weight > 0.0));
            self.pivots.push(self.upper[rank].iter().fold(exit, |sum, (_, weight)| sum + weight));
            exits[rank] = exit;
            work += last - first + 4 * self.upper[rank].len();
        }
        budget.spend(work + 12 * size + 30 * nodes.len());
        let stays = |&node: &u32| {
            let is_inside = |edge: &(u32, f64)| self.ranks[edge.0 as usize] as usize >= span.start;
            stops[node as usize] == 0.0 && edges[node as usize].iter().all(is_inside)
        };
        if nodes.iter().all(stays) {
            Method::Closed
        } else if self.pivots[span].iter().all(|pivot| *pivot > 0.0) {
            Method::Eliminated
        } else {
            Method::Iterated
        }
    }

    /// The expected sum of rewards from each node: infinite where they never cease, or not a number if it has no limit.
    pub fn totals(&self, rewards: &[f64], budget: &mut Budget) -> Option<Vec<f64>> {
        let edges = &self.chain.edges;
        let mut totals = vec![0.0; rewards.len()];
        let mut by_rank = vec![0.0; rewards.len()];
        let backed_up = |node: u32, totals: &[f64]| rewards[node as usize] + dot(&edges[node as usize], totals);
        for (block, nodes) in self.blocks.iter().enumerate() {
            let span = self.blocks.range(block);
            match self.methods[block] {
                Method::Closed => {
                    let paid = nodes.iter().map(|&node| rewards[node as usize]).filter(|reward| *reward != 0.0);
                    let total = paid.fold(0.0, |sum, reward| sum + reward * f64::INFINITY);
                    let total = if total.is_nan() { self.drift(block, rewards, budget)? } else { total };
                    nodes.iter().for_each(|&node| totals[node as usize] = total);
                }
                Method::Eliminated => {
                    // The block's own totals are still 0, so a backup counts only the edges that leave it.
                    for (rank, &node) in span.clone().zip(nodes) {
                        by_rank[rank] = backed_up(node, &totals) + dot(&self.lower[rank], &by_rank);
                    }
                    for (rank, &node) in span.zip(nodes).rev() {
                        by_rank[rank] = (by_rank[rank] + dot(&self.upper[rank], &by_rank)) / self.pivots[rank];
                        totals[node as usize] = by_rank[rank];
                    }
                }
                Method::Iterated => loop {
                    let (mut change, mut size) = (0.0_f64, 0.0_f64);
                    for &node in nodes {
                        let total = backed_up(node, &totals);
                        (change, size) = (change.max((total - totals[node as usize]).abs()), size.max(total.abs()));
                        totals[node as usize] = total;
                        budget.spend(6 + 2 * edges[node as usize].len());
                    }
                    budget.check()?;
                    if change <= SETTLED * size && size.is_finite() || change == 0.0 {
                        break;
                    }
                },
            }
        }
        Some(totals)
    }

    /// Where the sum of rewards heads in a block with no way out: the way of one round trip from its first node.
    fn drift(&self, block: usize, rewards: &[f64], budget: &mut Budget) -> Option<f64> {
        let (nodes, first) = (&self.blocks[block], self.blocks.range(block).start as u32);
        let mut trip = Chain::default();
        for &node in nodes {
            let edges =
                || self.chain.edges[node as usize].iter().map(|&(next, p)| (self.ranks[next as usize] - first, p));
            trip.push(edges().filter(|edge| edge.0 > 0), edges().filter(|edge| edge.0 == 0).map(|edge| edge.1).sum());
        }
        let (trip, rewards) = (trip.solve(budget)?, nodes.iter().map(|&node| rewards[node as usize]));
        let total = trip.totals(&rewards.clone().collect::<Vec<_>>(), budget)?[0];
        let size = trip.totals(&rewards.map(f64::abs).collect::<Vec<_>>(), budget)?[0];
        Some(without_residue(total, size) * f64::INFINITY)
    }

    /// The nodes of the blocks with no way out.
    pub fn recurrent_nodes(&self) -> impl Iterator<Item = usize> {
        let closed = self.blocks.iter().zip(&self.methods).filter(|(_, method)| **method == Method::Closed);
        closed.flat_map(|(nodes, _)| nodes).map(|&node| node as usize)
    }

    /// The expected number of visits to each node. In a block with no way out, only entries to it are counted.
    pub fn visits(&self, start: &[(u32, f64)], budget: &mut Budget) -> Option<Vec<f64>> {
        let edges = &self.chain.edges;
        let mut visits = vec![0.0; self.ranks.len()];
        let mut arriving = vec![0.0; self.ranks.len()];
        let mut by_rank = vec![0.0; self.ranks.len()];
        spread(start, 1.0, &mut arriving);
        for block in (0..self.blocks.len()).rev() {
            let (nodes, span) = (&self.blocks[block], self.blocks.range(block));
            match self.methods[block] {
                Method::Closed => nodes.iter().for_each(|&node| visits[node as usize] = arriving[node as usize]),
                Method::Eliminated => {
                    for (rank, &node) in span.clone().zip(nodes) {
                        by_rank[rank] = (by_rank[rank] + arriving[node as usize]) / self.pivots[rank];
                        spread(&self.upper[rank], by_rank[rank], &mut by_rank);
                    }
                    for (rank, &node) in span.zip(nodes).rev() {
                        visits[node as usize] = by_rank[rank];
                        spread(&edges[node as usize], by_rank[rank], &mut arriving);
                        spread(&self.lower[rank], by_rank[rank], &mut by_rank);
                    }
                }
                Method::Iterated => loop {
                    let (mut change, mut size) = (0.0_f64, 0.0_f64);
                    for node in nodes.iter().rev().map(|&node| node as usize) {
                        let mass = std::mem::take(&mut arriving[node]);
                        visits[node] += mass;
                        spread(&edges[node], mass, &mut arriving);
                        (change, size) = (change.max(mass), size.max(visits[node]));
                        budget.spend(6 + 2 * edges[node].len());
                    }
                    budget.check()?;
                    if change <= SETTLED * size {
                        break;
                    }
                },
            }
        }
        Some(visits)
    }
}

#[inline]
fn spread(weights: &[(u32, f64)], mass: f64, onto: &mut [f64]) {
    weights.iter().for_each(|&(index, weight)| onto[index as usize] += mass * weight);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{Purpose, Stream};

    fn ample() -> Budget<'static> {
        Budget::new(u64::MAX)
    }

    #[test]
    fn a_fair_walk_lasts_the_product_of_its_distances_to_the_ends() {
        let (mut chain, inner) = (Chain::default(), 2000);
        for node in 0..inner {
            let beside: Vec<u32> = [node + 1, u32::wrapping_sub(node, 1)].into_iter().filter(|n| *n < inner).collect();
            chain.push(beside.iter().map(|&next| (next, 0.5)), 1.0 - 0.5 * beside.len() as f64);
        }
        let steps = chain.solve(&mut ample()).unwrap().totals(&[1.0; 2000], &mut ample()).unwrap();
        assert!((steps[499] - 500.0 * 1501.0).abs() < 1e-6);
    }

    #[test]
    fn a_loop_with_no_way_out_is_worth_nothing_or_has_no_bound() {
        let mut chain = Chain::default();
        [1, 2, 1].into_iter().for_each(|next| chain.push([(next, 1.0)], 0.0));
        let total = |rewards: [f64; 3]| chain.solve(&mut ample()).unwrap().totals(&rewards, &mut ample()).unwrap()[0];
        assert_eq!(total([3.0, 0.0, 0.0]), 3.0);
        assert_eq!(total([3.0, -1.0, 0.0]), f64::NEG_INFINITY);
        assert!(total([3.0, -1.0, 1.0]).is_nan());
        assert_eq!([total([3.0, -2.0, 1.0]), total([3.0, -1.0, 2.0])], [f64::NEG_INFINITY, f64::INFINITY]);
    }

    #[test]
    fn both_methods_satisfy_the_equations_of_a_tangled_chain() {
        for (nodes, method) in [(20, Method::Eliminated), (1000, Method::Iterated)] {
            let (mut chain, mut stream) = (Chain::default(), Stream::new(0, Purpose::Search));
            (0..nodes).for_each(|_| chain.push([(); 4].map(|()| (stream.below(nodes) as u32, 0.2)), 0.2));
            let rewards: Vec<f64> = (0..nodes).map(|_| stream.normal()).collect();
            let solved = chain.solve(&mut ample()).unwrap();
            assert!(solved.methods.contains(&method));
            let totals = solved.totals(&rewards, &mut ample()).unwrap();
            assert!((0..nodes).all(|n| (totals[n] - rewards[n] - dot(&chain.edges[n], &totals)).abs() < 1e-11));
            let visits = solved.visits(&[(7, 1.0)], &mut ample()).unwrap();
            let earned: f64 = visits.iter().zip(&rewards).map(|(visits, reward)| visits * reward).sum();
            assert!((earned - totals[7]).abs() < 1e-11);
        }
    }
}
