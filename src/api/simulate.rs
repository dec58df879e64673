//! Plays a policy or a trained agent, and logs each step.

use std::cell::RefCell;
use std::io::{self, Write};
use std::path::Path;

use serde_json::Value as Json;

use super::files::Writing;
use super::host::{Host, Progress};
use super::load::Input;
use super::play::{Play, Player, prepare};
use super::policies::written_call;
use super::ranges::check_count;
use super::reply::{Remarks, Reply, reply};
use crate::diagnostic::{Checked, Diagnostic, counted};
use crate::formats::log::{self, Row, Writer};
use crate::interface::{Ending, Rewards};

pub struct SimulateOptions {
    pub player: Player,
    pub episodes: u64,
    pub seed: u64,
    /// Whether the log has the true state too.
    pub state: bool,
}

/// Writes each row as it comes, so memory does not grow with the episodes.
pub(crate) fn simulate(host: &Host<'_>, input: &Input, options: &SimulateOptions, out: &Path) -> Reply<()> {
    reply(|remarks| {
        if matches!(&options.player, Player::Policy(path) if host.files.is_same(path, out)) {
            return Err(
                Diagnostic::error("io", format!("this would overwrite its own policy, {}", out.display())).into()
            );
        }
        let play = RefCell::new(ready(host, input, options, Some(out), remarks)?);
        let (fault, ticks) = (RefCell::new(None), Some(options.episodes));
        let written = host.during("simulating", ticks, remarks, || {
            host.files.write_with(out, Writing::Replace, &|output| {
                let logged = write_log(host, &mut play.borrow_mut(), options, output)?;
                logged.map_err(|cause| io::Error::other(fault.borrow_mut().insert(cause).message.clone()))
            })
        });
        written.map_err(|error| fault.into_inner().unwrap_or(error))?;
        remarks.note(format!("wrote {} to {}", counted(options.episodes, "episode"), out.display()));
        Ok(())
    })
}

/// As `simulate`, to a stream. The value says whether the stream took it all.
pub(crate) fn simulate_to(
    host: &Host<'_>,
    input: &Input,
    options: &SimulateOptions,
    output: &mut dyn Write,
) -> Reply<io::Result<()>> {
    reply(|remarks| match write_log(host, &mut ready(host, input, options, None, remarks)?, options, output) {
        Ok(Err(fault)) => Err(fault.into()),
        written => Ok(written.map(drop)),
    })
}

/// The headings, and then the rows.
pub(crate) fn simulate_rows(host: &Host<'_>, input: &Input, options: &SimulateOptions) -> Reply<Vec<Vec<Json>>> {
    reply(|remarks| {
        let mut rows = Vec::new();
        let mut keep = |cells| {
            rows.push(cells);
            Ok(())
        };
        each_row(host, &mut ready(host, input, options, None, remarks)?, options, &mut keep)
            .expect("a list takes any row")?;
        Ok(rows)
    })
}

/// An agent is kept from its rewards unless the task says otherwise. A written policy follows its own rule.
fn ready(
    host: &Host<'_>,
    input: &Input,
    options: &SimulateOptions,
    out: Option<&Path>,
    remarks: &mut Remarks,
) -> Checked<Play> {
    check_count("episodes", Some(options.episodes))?;
    let mut unsaid = Remarks::default();
    let loaded = input.origin.load(host, &mut unsaid)?;
    out.map_or(Ok(()), |out| loaded.check_output(host, out))?;
    let mut input = input.clone();
    if let Player::Agent { agent, .. } = &options.player {
        if written_call(&loaded, agent)?.is_some() {
            return prepare(host, &input, Some(&Player::Policy(agent.into())), remarks);
        } else if loaded.model(input.task.as_deref(), &mut unsaid)?.interface.rewards.is_none() {
            input.origin = input.origin.with_rewards(Rewards::Hidden);
        }
    }
    prepare(host, &input, Some(&options.player), remarks)
}

/// The outer error is that of `output`.
fn write_log(
    host: &Host<'_>,
    play: &mut Play,
    options: &SimulateOptions,
    output: &mut dyn Write,
) -> io::Result<Result<(), Diagnostic>> {
    let mut writer = Writer::new(output);
    let played = each_row(host, play, options, &mut |cells| writer.row(&cells))?;
    writer.finish().map(|()| played)
}

/// The first row is the headings. The outer error is that of `take`.
fn each_row(
    host: &Host<'_>,
    play: &mut Play,
    options: &SimulateOptions,
    take: &mut dyn FnMut(Vec<Json>) -> io::Result<()>,
) -> io::Result<Result<(), Diagnostic>> {
    let (model, mut session, actor) = play.start(options.seed, false);
    let mut actor = actor.expect("it has a player");
    take(log::headings(&model.interface, options.state).into_iter().map(Json::from).collect())?;
    for episode in 0..options.episodes {
        let mut step = session.begin().map(|()| None);
        loop {
            let taken = match step {
                _ if (host.is_cancelled)() => {
                    return Ok(Err(Diagnostic::error("interrupted", "the simulation was interrupted")));
                }
                Ok(taken) => taken,
                Err(fault) => return Ok(Err(*fault)),
            };
            let (state, ended) = (options.state.then(|| session.state().name), session.ending == Ending::Terminal);
            take(
                Row { episode, step: session.steps, taken, readings: session.readings(), ended, state }
                    .cells(&model.interface),
            )?;
            if session.ending != Ending::Continues {
                break;
            }
            step = session.consult(&mut *actor).and_then(|action| Ok(Some((action, session.act(action)?))));
        }
        (host.progress)(Progress::Advanced(1));
    }
    Ok(Ok(()))
}
