//! Acts in each copy of the world until the rollout is full, and then updates.

use fearless_simd::Level;

use super::network::{ACTOR, CRITIC, Network};
use super::rollout::{Step, Stretch};
use super::update::{Loss, Workspace};
use super::{DISCOUNT_UNDER_HORIZON, layout};
use crate::agents::neural::encoder::Encoder;
use crate::agents::{Actor, Agent, Decision, Settings, Stateful, VectorActor};
use crate::interface::{Action, Ending, Interface, Observation};
use crate::lanes::Lanes;
use crate::random::Stream;
use crate::stats::mean;
use crate::stored::{Restored, Stored, require};

/// The share of the critic's squared scale that each update keeps.
const SCALE_DECAY: f64 = 0.9;

/// Where all actions do about as well, dividing advantages by their deviation alone would make the policy follow noise.
const LEAST_DEVIATION: f64 = 0.02;

/// What the agent holds of the episode in one world.
#[derive(Clone)]
struct ShortTermMemory {
    encoder: Encoder,
    /// The network's, before the encoder's inputs.
    state: Vec<Lanes>,
    starts_episode: bool,
    mask: Vec<bool>,
    action: Action,
    /// Where that action is kept.
    stretch: usize,
}

impl ShortTermMemory {
    fn perceive(&mut self, observation: &mut Observation<'_>, reward: Option<f64>) {
        self.encoder.encode(observation.features(), reward.map(|reward| (self.action, reward as f32)));
        self.starts_episode = reward.is_none();
        self.mask.clear();
        self.mask.extend(observation.allowed().0.iter().map(|holds| *holds != 0));
    }
}

/// One step for each memory.
fn forward(network: &Network, memories: &[ShortTermMemory], last_head: usize, workspace: &mut Workspace) {
    workspace.batch.restart(memories.iter().map(|memory| &memory.state[..]));
    memories.iter().for_each(|memory| workspace.batch.push(&memory.encoder.inputs, memory.starts_episode));
    network.forward(&workspace.batch, last_head, &mut workspace.pass);
}

pub(super) struct Learner {
    network: Network,
    settings: Settings,
    discount: f64,
    /// A memory that is in no world. Its encoder holds the standardisation that all share.
    blank: ShortTermMemory,
    memories: Vec<ShortTermMemory>,
    stretches: Vec<Stretch>,
    /// The steps of a full stretch.
    length: usize,
    /// What 1 from the critic stands for.
    scale: f64,
    largest_reward: f64,
    /// For acting, and for updates.
    workspaces: [Workspace; 2],
    steps: u64,
    diverged_at: Option<u64>,
}

impl Learner {
    pub fn new(settings: &Settings, interface: &Interface, stream: &mut Stream) -> Self {
        let ((encoder, shape), copies) = (layout(settings, interface), settings.size("copies"));
        let state = vec![Lanes::default(); shape.state()];
        let blank = ShortTermMemory { encoder, state, starts_episode: true, mask: Vec::new(), action: 0, stretch: 0 };
        Self {
            network: Network::new(shape, Level::new(), stream),
            settings: settings.clone(),
            discount: settings.discount_or(DISCOUNT_UNDER_HORIZON, interface),
            memories: vec![blank.clone(); copies],
            blank,
            stretches: vec![Stretch::default(); copies],
            length: settings.size("rollout"),
            scale: if settings.flag("scale_values") { 0.0 } else { 1.0 },
            largest_reward: f64::MIN_POSITIVE,
            workspaces: Default::default(),
            steps: 0,
            diverged_at: None,
        }
    }

    fn perceive(&mut self, copy: usize, observation: &mut Observation<'_>, reward: Option<f64>) {
        let memory = &mut self.memories[copy];
        memory.encoder.swap_standardisation(&mut self.blank.encoder);
        memory.perceive(observation, reward.map(|reward| reward / self.largest_reward));
        memory.encoder.swap_standardisation(&mut self.blank.encoder);
    }

    fn update(&mut self, stream: &mut Stream) {
        let Self { network, settings, stretches, .. } = self;
        stretches.iter_mut().for_each(|stretch| stretch.estimate_advantages(self.discount, settings.real("lambda")));
        if settings.flag("scale_values") {
            let targets =
                stretches.iter().flat_map(|stretch| &stretch.steps).map(|step| step.target() / self.largest_reward);
            let now = mean(&Vec::from_iter(targets.map(|target| target * target)));
            let kept = if self.scale > 0.0 { SCALE_DECAY } else { 0.0 };
            let then = self.scale / self.largest_reward;
            let scale = self.largest_reward * (kept * then * then + (1.0 - kept) * now).sqrt();
            network.scale_values(if scale > 0.0 { (self.scale / scale) as f32 } else { 0.0 });
            self.scale = scale;
        }
        let [rate, entropy] = ["learning_rate", "entropy"].map(|name| settings.rate(name).at(self.steps, || 1) as f32);
        let [clip, value_weight] = ["clip", "value_weight"].map(|name| settings.real(name) as f32);
        let least_deviation = if settings.flag("scale_values") { LEAST_DEVIATION } else { 1e-8 };
        let loss = Loss { clip, entropy, value_weight, least_deviation, scale: self.scale.max(f64::MIN_POSITIVE) };
        let (mut order, count) = (Vec::from_iter(&*stretches), stretches.len());
        let minibatches = settings.size("minibatches").min(count);
        for _ in 0..settings.count("epochs") {
            stream.shuffle(&mut order);
            for group in 0..minibatches {
                let own = &order[group * count / minibatches..(group + 1) * count / minibatches];
                loss.backward(network, own, &mut self.workspaces[1]);
                if !network.descend(settings.real("gradient_norm"), rate) {
                    self.diverged_at.get_or_insert(self.steps);
                }
            }
        }
        stretches.iter_mut().for_each(Stretch::clear);
    }
}

impl VectorActor for Learner {
    fn copies(&self) -> usize {
        self.memories.len()
    }

    fn begin_in(&mut self, copy: usize, observation: &mut Observation<'_>) {
        self.perceive(copy, observation, None);
    }

    fn choose(&mut self, actions: &mut [Action], stream: &mut Stream) {
        let (memories, workspace) = (&mut self.memories[..actions.len()], &mut self.workspaces[0]);
        forward(&self.network, memories, CRITIC, workspace);
        // A lone world fills the stretches one after another.
        let in_turn = (self.steps / self.length as u64 % self.stretches.len() as u64) as usize;
        let is_lone = actions.len() == 1;
        for (copy, (memory, action)) in memories.iter_mut().zip(actions).enumerate() {
            let Workspace { pass, policy, .. } = workspace;
            policy.read(&pass.outputs[ACTOR], copy, self.network.shape.actions, &memory.mask);
            *action = policy.draw(stream);
            (memory.action, memory.stretch) = (*action, if is_lone { in_turn } else { copy });
            let stretch = &mut self.stretches[memory.stretch];
            if stretch.steps.is_empty() {
                stretch.state.clone_from(&memory.state);
            }
            stretch.inputs.push(memory.encoder.inputs.iter().copied());
            stretch.masks.push(memory.mask.iter().copied());
            stretch.steps.push(Step {
                starts_episode: memory.starts_episode,
                action: *action,
                log_chance: policy.logs[*action],
                value: self.scale * f64::from(pass.value(copy)),
                ..Step::default()
            });
            pass.keep_state(copy, &mut memory.state);
        }
    }

    fn arrive_in(
        &mut self,
        copy: usize,
        (reward, ending): (f64, Ending),
        seen: &mut Observation<'_>,
        stream: &mut Stream,
    ) {
        (self.steps, self.largest_reward) = (self.steps + 1, self.largest_reward.max(reward.abs()));
        self.perceive(copy, seen, Some(reward));
        let steps = &mut self.stretches[self.memories[copy].stretch].steps;
        let value_after = match ending {
            Ending::Continues if steps.len() < self.length => None,
            Ending::Terminal => Some(0.0),
            _ => {
                forward(&self.network, &self.memories[copy..=copy], CRITIC, &mut self.workspaces[0]);
                Some(self.scale * f64::from(self.workspaces[0].pass.value(0)))
            }
        };
        let step = steps.last_mut().expect("it has chosen");
        (step.reward, step.value_after) = (reward, value_after);
        if self.steps.is_multiple_of((self.length * self.stretches.len()) as u64) {
            self.update(stream);
        }
    }
}

/// For a world that has no copies.
impl Actor for Learner {
    fn begin(&mut self, observation: &mut Observation<'_>, stream: &mut Stream) -> Decision {
        self.begin_in(0, observation);
        self.choose(&mut [0], stream);
        Ok(self.memories[0].action)
    }

    fn step(&mut self, reward: f64, ending: Ending, seen: &mut Observation<'_>, stream: &mut Stream) -> Decision {
        self.arrive_in(0, (reward, ending), seen, stream);
        if ending == Ending::Continues {
            self.choose(&mut [0], stream);
        }
        Ok(self.memories[0].action)
    }
}

impl Agent for Learner {
    fn frozen(&self) -> Box<dyn Actor + '_> {
        let mut memory = self.blank.clone();
        memory.encoder.calibrates = false;
        let samples = self.settings.word("evaluation") == "sampled";
        Box::new(Frozen { learner: self, memory, samples, workspace: Workspace::default() })
    }

    fn store(&self, stored: &mut Stored) {
        stored.put("largest_reward", [self.largest_reward]);
        self.blank.encoder.store(stored);
        self.network.clone().store(stored);
    }

    fn restore(&mut self, stored: &Stored, _: &Interface) -> Restored {
        self.largest_reward = stored.one("largest_reward")?;
        require("largest_reward", self.largest_reward > 0.0)?;
        self.blank.encoder.restore(stored)?;
        self.network.restore(stored)
    }

    fn vector(&mut self) -> Option<&mut dyn VectorActor> {
        Some(self)
    }

    fn diverged_at(&self) -> Option<u64> {
        self.diverged_at
    }
}

struct Frozen<'a> {
    learner: &'a Learner,
    memory: ShortTermMemory,
    samples: bool,
    workspace: Workspace,
}

impl Stateful for Frozen<'_> {
    fn last_action(&mut self) -> &mut Action {
        &mut self.memory.action
    }

    fn decide(
        &mut self,
        last_step: Option<(Action, f64)>,
        observation: &mut Observation<'_>,
        stream: &mut Stream,
    ) -> Decision {
        let Self { learner: Learner { network, largest_reward, .. }, memory, workspace, .. } = self;
        memory.perceive(observation, last_step.map(|(_, reward)| (reward / largest_reward).clamp(-1.0, 1.0)));
        forward(network, std::slice::from_ref(memory), ACTOR, workspace);
        let Workspace { pass, policy, .. } = workspace;
        pass.keep_state(0, &mut memory.state);
        policy.read(&pass.outputs[ACTOR], 0, network.shape.actions, &memory.mask);
        Ok(if self.samples { policy.draw(stream) } else { policy.likeliest() })
    }
}
