//! The 50-block world sampled through the ordinary command, beside the same world written plainly in Rust.
//!
//! Run it with `cargo bench --bench blocks`.

mod support;

use std::hint::black_box;
use std::process::Command;
use std::time::Instant;

use rand::{Rng, SeedableRng, rngs::Xoshiro256PlusPlus};
use support::seconds;

const STEPS: u32 = 10_000_000;
const ROUNDS: usize = 3;

const BLOCKS: usize = 50;
const LIMIT: u32 = 30;
const TABLE: usize = 0;
const GREEN: usize = 1;

/// Things are numbered as in `stdlib/blocks.task`.
struct Pile {
    reds: usize,
    stack: [usize; BLOCKS + 1],
    level: [usize; BLOCKS + 1],
    below: [usize; BLOCKS + 1],
    top: [usize; BLOCKS + 1],
    held: usize,
    /// The action marker, then the attention marker.
    markers: [usize; 2],
}

impl Pile {
    fn new(draw: &mut impl FnMut(usize) -> usize) -> Self {
        let none = [0; BLOCKS + 1];
        let mut pile = Self { reds: 0, stack: none, level: none, below: none, top: none, held: 0, markers: [TABLE; 2] };
        let (green_turn, mut blues, mut bottoms, mut stacks) = (draw(BLOCKS), 0, none, 0);
        for turn in 0..BLOCKS {
            let block = if turn == green_turn {
                GREEN
            } else if draw(2) == 0 {
                pile.reds += 1;
                GREEN + pile.reds
            } else {
                blues += 1;
                BLOCKS + 1 - blues
            };
            let support = pile.top[bottoms[draw(stacks + 1)]];
            pile.put(block, support);
            if support == TABLE {
                stacks += 1;
                bottoms[stacks] = block;
            }
        }
        pile
    }

    fn put(&mut self, block: usize, support: usize) {
        self.stack[block] = if support == TABLE { block } else { self.stack[support] };
        (self.level[block], self.below[block]) = (self.level[support] + 1, support);
        self.top[self.stack[block]] = block;
    }

    fn cover(&self, thing: usize) -> usize {
        self.level[self.top[self.stack[thing]]] - self.level[thing]
    }

    fn colour(&self, thing: usize) -> usize {
        if thing <= GREEN { thing } else { 2 + usize::from(thing > GREEN + self.reds) }
    }

    /// Actions 0 and 1 grasp and place, and each marker has six moves.
    fn act(&mut self, action: usize) {
        let (aim, held) = (self.markers[0], self.held);
        match action {
            0 if held == 0 && self.level[aim] > 0 && self.cover(aim) == 0 => {
                self.top[self.stack[aim]] = self.below[aim];
                (self.held, self.stack[aim], self.level[aim], self.below[aim]) = (aim, 0, 0, TABLE);
            }
            1 if held != 0 && aim != held && self.cover(aim) == 0 => {
                self.put(held, aim);
                self.held = 0;
            }
            0 | 1 => {}
            _ => self.markers[(action - 2) / 6] = self.moved(self.markers[(action - 2) / 6], (action - 2) % 6),
        }
    }

    fn moved(&self, marker: usize, target: usize) -> usize {
        match target {
            0 if self.reds > 0 => GREEN + 1,
            1 => GREEN,
            2 if self.colour(BLOCKS) == 3 => BLOCKS,
            3 => TABLE,
            4 if self.level[marker] > 0 => self.top[self.stack[marker]],
            5 if self.level[marker] > 0 => self.stack[marker],
            _ => marker,
        }
    }

    fn sense(&self) -> impl Sized {
        let [one, other] = self.markers;
        let both = self.level[one] > 0 && self.level[other] > 0;
        let scene = [self.reds > 0, true, self.colour(BLOCKS) == 3, self.held != 0];
        let marked = self.markers.map(|at| {
            (self.colour(at), at != TABLE, self.cover(at).min(3), self.level[at] == 1, at != TABLE && at == self.held)
        });
        (scene, marked, both && self.level[one] == self.level[other], both && self.stack[one] == self.stack[other])
    }
}

fn plain_seconds() -> f64 {
    let (start, mut generator) = (Instant::now(), Xoshiro256PlusPlus::seed_from_u64(0));
    let mut draw = |count: usize| ((u128::from(generator.next_u64()) * count as u128) >> 64) as usize;
    let (mut pile, mut overt_steps) = (Pile::new(&mut draw), 0);
    for _ in 0..STEPS {
        let action = draw(14);
        pile.act(action);
        black_box(pile.sense());
        overt_steps += u32::from(action < 8);
        if pile.held == GREEN || overt_steps == LIMIT {
            (pile, overt_steps) = (Pile::new(&mut draw), 0);
        }
    }
    start.elapsed().as_secs_f64()
}

fn main() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_hidden-state"));
    command.args(["run", concat!(env!("CARGO_MANIFEST_DIR"), "/stdlib/blocks.task")]);
    command.args(["--task", &format!("Blocks(fewest = {BLOCKS}, most = {BLOCKS}, limit = {LIMIT})")]);
    command.args(["--agent", "random", "--seeds", "1", "--jobs", "1", "--steps", &STEPS.to_string()]);

    // The rounds alternate, and each side keeps its best, so that a busy spell does not favour either.
    let (mut theirs, mut ours) = (f64::INFINITY, f64::INFINITY);
    for _ in 0..ROUNDS {
        theirs = theirs.min(plain_seconds());
        ours = ours.min(seconds(&mut command));
    }
    let rate = |seconds: f64| f64::from(STEPS) / seconds / 1e6;
    println!("plain Rust    {:6.2} million steps a second", rate(theirs));
    println!("hidden-state  {:6.2} million steps a second, {:.2} times slower", rate(ours), ours / theirs);
}
