//! A frozen agent whose actions are sometimes replaced by random ones.

use super::{Actor, Decision};
use crate::interface::{Action, Allowed, Ending, Observation};
use crate::random::Stream;

pub(crate) struct Exploring<'a> {
    pub actor: Box<dyn Actor + 'a>,
    pub chance: f64,
    pub actions: usize,
}

impl Exploring<'_> {
    fn replace(&mut self, chosen: Action, allowed: Allowed<'_>, stream: &mut Stream) -> Action {
        let random = stream.coin(self.chance).then(|| allowed.draw(self.actions, stream));
        random.filter(|action| self.actor.take_instead(*action)).unwrap_or(chosen)
    }
}

impl Actor for Exploring<'_> {
    fn begin(&mut self, observation: &mut Observation<'_>, stream: &mut Stream) -> Decision {
        self.actor.begin(observation, stream).map(|chosen| self.replace(chosen, observation.allowed(), stream))
    }

    fn step(
        &mut self,
        reward: f64,
        ending: Ending,
        observation: &mut Observation<'_>,
        stream: &mut Stream,
    ) -> Decision {
        let chosen = self.actor.step(reward, ending, observation, stream)?;
        Ok(if ending == Ending::Continues { self.replace(chosen, observation.allowed(), stream) } else { chosen })
    }
}
