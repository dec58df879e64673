//! Joins the paths that have reached one place.

use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{Block, BlockArg, InstBuilder, Opcode, Value};

use super::held::{Held, hull};
use super::translator::{Path, Translator};
use crate::compile::register::Register;

/// Running this many instructions for nothing costs less than a branch that is often guessed wrong.
const MOST_SPECULATED: usize = 16;
/// Of those that one condition implies.
const MOST_FACTS: usize = 16;

impl Translator<'_> {
    /// Where both sides of a branch are here and have only computed a little, computes both and selects the results.
    pub fn remove_branches(&mut self, paths: &mut Vec<Path>, live: &[Register]) {
        while let Some((fork, sides)) = paths.iter().enumerate().rev().find_map(|(position, path)| {
            let fork = *self.forks.get(&path.block)?;
            let other = paths[..position].iter().rposition(|other| fork.sides.contains(&other.block))?;
            let sides = if fork.sides[0] == path.block { [position, other] } else { [other, position] };
            fork.sides.iter().all(|side| self.is_speculable(*side)).then_some((fork, sides))
        }) {
            let layout = &mut self.function.layout;
            layout.remove_inst(layout.last_inst(fork.parent).expect("it ends in the branch"));
            for side in fork.sides {
                while let Some(instruction) = layout.first_inst(side) {
                    layout.remove_inst(instruction);
                    layout.append_inst(instruction, fork.parent);
                }
                layout.remove_block(side);
            }
            let both = sides.map(|side| Path { block: fork.parent, ..paths[side].clone() });
            paths.remove(sides[0].max(sides[1]));
            paths[sides[0].min(sides[1])] = self.joined(&both, fork.parent, live, |translator, values, helds| {
                let selected = translator.at(fork.parent).ins().select(fork.condition, values[0], values[1]);
                translator.imply(selected, fork.condition, [values[0], values[1]], [helds[0], helds[1]]);
                selected
            });
        }
    }

    /// If one side of a selection is known to hold, or to fail, the opposite result shows that the other side was taken.
    fn imply(&mut self, selected: Value, condition: Value, values: [Value; 2], helds: [Held; 2]) {
        let mut implied = [Vec::new(), Vec::new()];
        for (taken, other) in [(0, 1), (1, 0)] {
            let Some(result) = helds[other].constant().map(|value| usize::from(value != 0)) else { continue };
            let facts = |value, case: usize| self.implied.get(&value).map_or(&[][..], |implied| &implied[case]);
            implied[result] = [facts(condition, taken), facts(values[taken], result)].concat();
            implied[result].truncate(MOST_FACTS);
        }
        self.implied.insert(selected, implied);
    }

    /// A load is safe anywhere, since its offset is masked.
    fn is_speculable(&self, block: Block) -> bool {
        let mut count = 0;
        self.function.layout.block_insts(block).all(|instruction| {
            let opcode = self.function.dfg.insts[instruction].opcode();
            count += usize::from(!matches!(opcode, Opcode::Iconst | Opcode::F64const));
            let is_slow = matches!(opcode, Opcode::Fdiv | Opcode::Sqrt);
            count <= MOST_SPECULATED && !(opcode.can_store() || opcode.is_call() || opcode.can_trap() || is_slow)
        })
    }

    /// Gives nothing if no path has come.
    pub fn merge(&mut self, mut paths: Vec<Path>, live: &[Register]) -> Option<Path> {
        self.remove_branches(&mut paths, live);
        if paths.len() <= 1 {
            return paths.pop();
        }
        let (block, mut arguments) = (self.new_block(), vec![Vec::new(); paths.len()]);
        let merged = self.joined(&paths, block, live, |translator, values, helds| {
            arguments.iter_mut().zip(values).for_each(|(row, value)| row.push(BlockArg::Value(*value)));
            translator.function.dfg.append_block_param(block, if is_real(helds) { F64 } else { I64 })
        });
        for (path, arguments) in paths.iter().zip(&arguments) {
            self.at(path.block).ins().jump(block, arguments);
        }
        Some(merged)
    }

    /// What holds on all the paths. Where a live register differs, `choose` makes one value of theirs.
    fn joined(
        &mut self,
        paths: &[Path],
        block: Block,
        live: &[Register],
        mut choose: impl FnMut(&mut Self, &[Value], &[Held]) -> Value,
    ) -> Path {
        self.work += paths.len() * (paths[0].registers.len() + paths[0].elements.len() + live.len());
        let mut joined = Path { block, registers: Default::default(), elements: Default::default() };
        for register in paths[0].registers.keys().filter(|register| self.layout.cells.contains_key(register)) {
            let same = shared(paths.iter().map(|path| path.registers.get(register).copied()));
            joined.registers.extend(same.map(|held| (*register, held)));
        }
        for element in paths[0].elements.keys() {
            let same = shared(paths.iter().map(|path| path.elements.get(element).copied()));
            joined.elements.extend(same.map(|held| (*element, held)));
        }
        for register in live {
            let helds: Vec<Held> = paths.iter().filter_map(|path| self.known(path, *register)).collect();
            let held = shared(helds.iter().copied().map(Some)).unwrap_or_else(|| {
                let is_real = is_real(&helds);
                let value = |(path, held): (&Path, &Held)| match is_real {
                    true => self.real(path.block, *held),
                    false => self.bits(path.block, *held),
                };
                let values: Vec<Value> = paths.iter().zip(&helds).map(value).collect();
                let value = choose(self, &values, &helds);
                if is_real { Held::Real(value) } else { Held::Bits(value, hull(helds.iter().map(|held| held.range()))) }
            });
            joined.registers.insert(*register, held);
        }
        joined
    }
}

fn is_real(helds: &[Held]) -> bool {
    helds.iter().any(|held| matches!(held, Held::Real(_)))
}

/// The one value that all have, though each may know a narrower range of it.
fn shared(mut helds: impl Iterator<Item = Option<Held>>) -> Option<Held> {
    let first = helds.next()??;
    helds.try_fold(first, |so_far, held| match (so_far, held?) {
        (Held::Bits(one, ours), Held::Bits(other, theirs)) if one == other => {
            Some(Held::Bits(one, hull([ours, theirs].into_iter())))
        }
        (one, other) => (one == other).then_some(one),
    })
}
