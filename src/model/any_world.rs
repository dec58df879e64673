//! A world of either kind, for code that is not compiled once for each.

use super::guarded::Guarded;
use super::sampled_world::SampledWorld;
use super::table_world::TableWorld;
use super::world::{State, Step, World};
use crate::diagnostic::Fallible;
use crate::interface::{Action, Observation, Observer, Reading};
use crate::random::Stream;

pub(crate) enum AnyWorld<'m> {
    Table(TableWorld<'m>),
    Sampled(Box<SampledWorld<'m>>),
    Guarded(Box<Guarded<'m, AnyWorld<'m>>>),
    External(Box<dyn World + Send + Sync>),
}

macro_rules! either {
    ($any:expr, $world:ident => $call:expr) => {
        match $any {
            AnyWorld::Table($world) => $call,
            AnyWorld::Sampled($world) => $call,
            AnyWorld::Guarded($world) => $call,
            AnyWorld::External($world) => $call,
        }
    };
}

impl World for AnyWorld<'_> {
    fn reset(&mut self, stream: &mut Stream) -> Fallible<Step> {
        either!(self, world => world.reset(stream))
    }

    #[inline(always)]
    fn step(&mut self, action: Action, stream: &mut Stream) -> Fallible<Step> {
        either!(self, world => world.step(action, stream))
    }

    fn is_cut_off(&self) -> bool {
        either!(self, world => world.is_cut_off())
    }

    #[inline(always)]
    fn readings(&self) -> &[Reading] {
        either!(self, world => world.readings())
    }

    fn observation<'a>(&'a mut self, observer: &'a mut Observer) -> Observation<'a> {
        either!(self, world => world.observation(observer))
    }

    fn state(&mut self) -> State {
        either!(self, world => world.state())
    }

    fn bookmark(&mut self) -> Vec<i64> {
        either!(self, world => world.bookmark())
    }

    fn resume(&mut self, bookmark: &[i64]) -> Option<()> {
        either!(self, world => world.resume(bookmark))
    }

    fn succeeded(&mut self, stream: &mut Stream) -> Fallible<Option<bool>> {
        either!(self, world => world.succeeded(stream))
    }
}
