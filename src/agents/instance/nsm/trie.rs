//! Tries of records' histories, read backwards. A node lists the `k` newest records below it, and branches only once it
//! has more than `k`. A record is known by its place, and its history is the symbols up to that place.

use std::hint::{black_box, select_unpredictable};
use std::ops::Range;

use rustc_hash::FxHashMap;

/// A history ends at an odd symbol.
pub(super) type Symbol = u32;

/// A node's position. The roots come first.
pub(super) type NodeId = u32;

/// No node has a root for its child.
const NO_NODE: NodeId = 0;

/// The depth of a node that has not branched.
const LEAF: u32 = u32::MAX;

const INLINE_CHILDREN: usize = 4;

/// A ring of up to this many records lies in its node.
const SLOTS: usize = 8;

/// One line of the cache, since in a large trie each line that a step touches is a wait for memory.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Node {
    /// On how many symbols all of its records agree.
    depth: u32,
    list: List,
    /// The first children with a small symbol, and those symbols. They are usually the busiest.
    inline_children: [NodeId; INLINE_CHILDREN],
    inline_symbols: [u16; INLINE_CHILDREN],
}

impl Node {
    fn new(depth: u32, list: List) -> Self {
        Self { depth, list, inline_children: [NO_NODE; INLINE_CHILDREN], inline_symbols: [0; INLINE_CHILDREN] }
    }
}

#[derive(Clone, Copy, Default)]
struct List {
    pushed: u32,
    /// A ring. Where `k` is too large for that, the first says where in the pool it is, and there it doubles as it fills.
    slots: [u32; SLOTS],
}

pub(super) struct Tries {
    nodes: Vec<Node>,
    /// The other children, by their parent and their next symbol back.
    other_children: FxHashMap<(NodeId, Symbol), NodeId>,
    pool: Vec<u32>,
    k: u32,
    /// The size of a full ring, which is a power of two, less one.
    mask: u32,
}

/// The first of these depths at which two histories differ, or else their end.
#[inline(always)]
fn first_difference(ours: &[Symbol], theirs: &[Symbol], depths: Range<usize>) -> usize {
    let pairs = ours[..ours.len() - depths.start].iter().rev().zip(theirs[..theirs.len() - depths.start].iter().rev());
    depths.start + pairs.take(depths.len()).take_while(|(ours, theirs)| ours == theirs).count()
}

impl Tries {
    pub fn new(roots: usize, k: u32) -> Self {
        let nodes = vec![Node::new(0, List::default()); roots];
        Self { nodes, other_children: FxHashMap::default(), pool: Vec::new(), k, mask: k.next_power_of_two() - 1 }
    }

    pub fn clear(&mut self, roots: usize) {
        self.nodes.truncate(roots);
        self.nodes.fill(Node::new(0, List::default()));
        self.other_children.clear();
        self.pool.clear();
    }

    /// The places of a node's `k` newest records, newest first.
    #[inline(always)]
    pub fn records(&self, id: NodeId) -> impl Iterator<Item = usize> {
        let List { pushed, slots } = &self.nodes[id as usize].list;
        let ring = if self.is_pooled() { &self.pool[slots[0] as usize..] } else { slots };
        (pushed.saturating_sub(self.k)..*pushed).rev().map(move |turn| ring[(turn & self.mask) as usize] as usize)
    }

    #[inline(always)]
    fn is_pooled(&self) -> bool {
        self.mask as usize >= SLOTS
    }

    /// Goes one node down from a node that matches a history for so many symbols, if the history leads anywhere.
    #[inline(always)]
    pub fn follow(
        &self,
        (id, matched): (NodeId, usize),
        history: &[Symbol],
        symbols: &[Symbol],
    ) -> Option<(NodeId, usize)> {
        let depth = self.nodes[id as usize].depth as usize;
        if depth >= history.len() || self.agreement(id, matched, history, symbols) < depth {
            return None;
        }
        let child = self.child(id, history[history.len() - 1 - depth])?;
        // Starts to fetch the child from memory, while the caller works on other tries.
        black_box(self.nodes[child as usize].depth);
        Some((child, depth + 1))
    }

    /// How far a history agrees with all of an inner node's records, given that it does so far.
    #[inline(always)]
    fn agreement(&self, id: NodeId, matched: usize, history: &[Symbol], symbols: &[Symbol]) -> usize {
        let depth = self.nodes[id as usize].depth as usize;
        if depth == matched { depth } else { first_difference(history, &symbols[..=self.newest(id)], matched..depth) }
    }

    #[inline(always)]
    fn newest(&self, id: NodeId) -> usize {
        self.records(id).next().unwrap_or(0)
    }

    #[inline(always)]
    pub fn child(&self, id: NodeId, symbol: Symbol) -> Option<NodeId> {
        let Node { inline_children, inline_symbols, .. } = &self.nodes[id as usize];
        let pick = |later, slot: usize| {
            select_unpredictable(Symbol::from(inline_symbols[slot]) == symbol, inline_children[slot], later)
        };
        match (0..INLINE_CHILDREN).rfold(NO_NODE, pick) {
            NO_NODE if inline_children[INLINE_CHILDREN - 1] == NO_NODE && symbol <= u16::MAX.into() => None,
            NO_NODE => self.other_children.get(&(id, symbol)).copied(),
            child => Some(child),
        }
    }

    /// Makes a new node the child for this symbol, in place of any other.
    fn add_child(&mut self, parent: NodeId, symbol: Symbol, node: Node) -> NodeId {
        self.nodes.push(node);
        let id = self.nodes.len() as NodeId - 1;
        self.link(parent, symbol, id);
        id
    }

    fn link(&mut self, parent: NodeId, symbol: Symbol, child: NodeId) {
        let Node { inline_children, inline_symbols, .. } = &mut self.nodes[parent as usize];
        let slot = (0..INLINE_CHILDREN)
            .find(|slot| inline_children[*slot] == NO_NODE || Symbol::from(inline_symbols[*slot]) == symbol);
        match slot.zip(u16::try_from(symbol).ok()) {
            Some((slot, small)) => (inline_children[slot], inline_symbols[slot]) = (child, small),
            None => _ = self.other_children.insert((parent, symbol), child),
        }
    }

    #[inline(always)]
    fn child_or_leaf(&mut self, parent: NodeId, symbol: Symbol) -> NodeId {
        self.child(parent, symbol).unwrap_or_else(|| self.add_child(parent, symbol, Node::new(LEAF, List::default())))
    }

    #[inline(always)]
    fn push(&mut self, id: NodeId, place: usize) {
        let (pushed, is_pooled) = (self.nodes[id as usize].list.pushed, self.is_pooled());
        if is_pooled && pushed <= self.mask && pushed & pushed.wrapping_sub(1) == 0 {
            self.nodes[id as usize].list = self.copy(self.nodes[id as usize].list, (2 * pushed).max(1));
        }
        let list = &mut self.nodes[id as usize].list;
        let ring = if is_pooled { &mut self.pool[list.slots[0] as usize..] } else { &mut list.slots };
        ring[(pushed & self.mask) as usize] = place as u32;
        list.pushed += 1;
    }

    fn copy(&mut self, mut list: List, size: u32) -> List {
        if self.is_pooled() {
            let (first, end) = (list.slots[0] as usize, self.pool.len());
            self.pool.extend_from_within(first..first + list.pushed.min(size) as usize);
            self.pool.resize(end + size as usize, 0);
            list.slots[0] = end as u32;
        }
        list
    }

    /// Lists a record under a key, in a trie that is only one level deep.
    pub fn file(&mut self, root: NodeId, key: Symbol, place: usize) {
        let id = self.child_or_leaf(root, key);
        self.push(id, place);
    }

    /// Adds the record whose history this is. It must be newer than all the others.
    pub fn insert(&mut self, root: NodeId, history: &[Symbol]) {
        let (place, mut id) = (history.len() - 1, root);
        loop {
            self.push(id, place);
            let depth = self.nodes[id as usize].depth;
            if depth == LEAF || ends_at(history, depth as usize) {
                return;
            }
            let (parent, symbol, matched) = (id, history[place - depth as usize], depth as usize + 1);
            id = self.child_or_leaf(parent, symbol);
            let Node { depth, list, .. } = self.nodes[id as usize];
            if depth != LEAF {
                let shared = self.agreement(id, matched, history, history);
                if shared < depth as usize {
                    let (lower, list) = (id, self.copy(list, self.mask + 1));
                    id = self.add_child(parent, symbol, Node::new(shared as u32, list));
                    self.link(id, history[self.newest(lower) - shared], lower);
                }
            } else if list.pushed == self.k {
                self.burst(id, matched, history);
            }
        }
    }

    /// Fills an empty trie with the records at these places, oldest first, as inserting each would. But a node is laid
    /// beside its busiest child, so that a search of a large trie waits less for memory.
    pub fn build(&mut self, root: NodeId, places: impl Iterator<Item = usize>, symbols: &[Symbol]) {
        // Each record has a slot for its next symbol back.
        let mut records: Vec<(Symbol, u32)> = places.map(|place| (0, place as u32)).collect();
        let mut waiting = vec![(None, 0, 0..records.len())];
        while let Some((parent, mut depth, range)) = waiting.pop() {
            let group = &mut records[range.clone()];
            let Some(&(symbol, first)) = group.first() else { continue };
            let id = parent.map_or(root, |parent| self.add_child(parent, symbol, Node::new(LEAF, List::default())));
            let newest = &group[group.len().saturating_sub(self.k as usize)..];
            newest.iter().for_each(|(_, place)| self.push(id, *place as usize));
            if parent.is_some() && group.len() <= self.k as usize {
                continue;
            }
            let (history, back) = (&symbols[..=first as usize], |place: u32, depth| symbols[place as usize - depth]);
            let agree = |depth| group.iter().all(|(_, place)| back(*place, depth) == back(first, depth));
            while parent.is_some() && !ends_at(history, depth) && agree(depth) {
                depth += 1;
            }
            self.nodes[id as usize].depth = depth as u32;
            if !ends_at(history, depth) {
                group.iter_mut().for_each(|(symbol, place)| *symbol = back(*place, depth));
                group.sort_by_key(|(symbol, _)| *symbol);
                let (siblings, mut start) = (waiting.len(), range.start);
                for child in group.chunk_by(|a, b| a.0 == b.0) {
                    waiting.push((Some(id), depth + 1, start..start + child.len()));
                    start += child.len();
                }
                waiting[siblings..].sort_by_key(|(.., range)| range.len());
            }
        }
    }

    /// Makes a full leaf branch where its records and a newcomer first differ.
    fn burst(&mut self, id: NodeId, mut depth: usize, history: &[Symbol]) {
        let place = history.len() - 1;
        while !ends_at(history, depth) && self.records(id).all(|old| history[old - depth] == history[place - depth]) {
            depth += 1;
        }
        self.nodes[id as usize].depth = depth as u32;
        if !ends_at(history, depth) {
            for age in (0..self.k as usize).rev() {
                let old = self.records(id).nth(age).unwrap_or(0);
                let child = self.child_or_leaf(id, history[old - depth]);
                self.push(child, old);
            }
        }
    }
}

#[inline(always)]
fn ends_at(history: &[Symbol], depth: usize) -> bool {
    depth > 0 && history[history.len() - depth] % 2 == 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_node_finds_any_number_of_children_by_symbols_large_and_small() {
        let (mut tries, keys) = (Tries::new(1, 2), [70_000, 3, 0, 65_536, 65_535, 9, 1, 2]);
        for (place, key) in keys.into_iter().enumerate() {
            assert_eq!(tries.child(0, key), None);
            tries.file(0, key, place);
        }
        assert_eq!(keys.map(|key| tries.newest(tries.child(0, key).unwrap())), [0, 1, 2, 3, 4, 5, 6, 7]);
    }
}
