//! `hidden-state play`.

use std::path::PathBuf;

use super::execute::with_trained;
use super::flags::{limit, whole_number};
use super::input::Input;
use super::{Status, evaluate, terminal};
use crate::diagnostic::{Checked, Diagnostic, Source, Span, counted, rounded};
use crate::experiment::{Session, TrainedAgent, check_episodes_end};
use crate::export::scene;
use crate::interface::{Action, Ending, Observer};
use crate::model::{Filter, Model};
use crate::syntax::composed;

const HELP: &str = "Type an action's name or number. `:state` and `:belief` show what is hidden, `:new` starts \
    another episode, `:help` repeats this, and `:quit` stops.";

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("player").args(["actions", "agent", "load"]))]
pub(super) struct Arguments {
    #[command(flatten)]
    input: Input,
    /// Take these actions, such as 'listen, open(left)'
    #[arg(long, value_name = "LIST")]
    actions: Option<String>,
    /// Train this agent, and watch it
    #[arg(long)]
    agent: Option<String>,
    /// How many steps to train it for, with seed 0
    #[arg(long, value_name = "N", default_value = "10000", value_parser = whole_number, requires = "agent")]
    steps: u64,
    /// Watch an agent that `run --save-agents` wrote
    #[arg(long, value_name = "FILE")]
    load: Option<PathBuf>,
    /// How many episodes to watch
    #[arg(long, value_name = "N", default_value = "1")]
    episodes: u64,
    /// Of the episodes
    #[arg(long, value_name = "N", default_value = "0")]
    seed: u64,
    /// Cut episodes off after this many steps, in place of the task's own limit
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    limit: Option<u64>,
    /// Show the true state at every step
    #[arg(long)]
    state: bool,
    /// Show the exact belief at every step
    #[arg(long)]
    belief: bool,
}

pub(super) fn run(arguments: &Arguments) -> Status {
    let project = arguments.input.open(limit(arguments.limit))?;
    if let Some(agent) = &arguments.agent {
        let task = arguments.input.task()?;
        return with_trained(&project, task, agent, arguments.steps, |trained| {
            watch(trained.trained_agent, &trained.case.model, arguments)
        });
    }
    let model = &*arguments.input.model_in(&project)?;
    if let Some(path) = &arguments.load {
        check_episodes_end(model, &model.outline.name.span)?;
        return watch(evaluate::load(path, model)?.0, model, arguments);
    }
    let mut observer = Observer::new(&model.interface);
    let mut game = Game::new(model, &mut observer, arguments)?;
    match &arguments.actions {
        Some(list) => game.replay(list),
        None => game.converse(),
    }
}

fn watch(TrainedAgent { agent, mut observer }: TrainedAgent, model: &Model, arguments: &Arguments) -> Status {
    let (mut actor, mut game) = (agent.frozen(), Game::new(model, &mut observer, arguments)?);
    for _ in (0..arguments.episodes).take_while(|_| terminal::is_read()) {
        game.begin()?;
        while game.session.ending == Ending::Continues && terminal::is_read() {
            let action = game.session.consult(&mut *actor).map_err(|cause| *cause)?;
            game.act(action)?;
        }
    }
    Ok(())
}

/// The names in a list, which commas or spaces divide outside brackets.
fn names(flag: &str, list: &str) -> Vec<Span> {
    let (source, mut depth, mut start) = (Source::new(flag, list), 0, 0);
    let mut spans = Vec::new();
    for (offset, letter) in source.text().char_indices().chain([(source.text().len(), '\n')]) {
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        if offset == source.text().len() || depth <= 0 && (letter == ',' || letter.is_whitespace()) {
            spans.extend((offset > start).then(|| source.span(start..offset)));
            start = offset + letter.len_utf8();
        }
    }
    spans
}

struct Game<'m> {
    model: &'m Model,
    session: Session<'m>,
    arguments: &'m Arguments,
    episodes: u64,
}

impl<'m> Game<'m> {
    fn new(model: &'m Model, observer: &'m mut Observer, arguments: &'m Arguments) -> Checked<Self> {
        let mut game = Self { model, session: Session::new(model, observer, arguments.seed), arguments, episodes: 0 };
        let is_interactive = arguments.actions.is_none() && arguments.agent.is_none() && arguments.load.is_none();
        game.session.filter = model.finite().ok().filter(|_| arguments.belief || is_interactive).map(Filter::new);
        arguments.belief.then(|| game.belief()).transpose()?;
        Ok(game)
    }

    fn replay(&mut self, list: &str) -> Status {
        let names = names("--actions", list);
        let actions = names.iter().map(|name| self.action(name)).collect::<Result<Vec<_>, _>>()?;
        self.begin()?;
        actions.into_iter().try_for_each(|action| self.act(action))
    }

    fn converse(&mut self) -> Status {
        let actions =
            (1..).zip(&self.model.interface.actions).map(|(number, action)| format!("{number} {}", action.name));
        let help = format!("{}\nActions: {}\n", textwrap::fill(HELP, 100), actions.collect::<Vec<_>>().join(", "));
        terminal::print(&help)?;
        self.begin()?;
        while let Some(line) = terminal::ask("> ")?.filter(|_| terminal::is_read()) {
            for word in names("<input>", &line) {
                match word.text() {
                    ":quit" | ":q" => return Ok(()),
                    ":help" | "?" => terminal::print(&help)?,
                    ":new" => self.begin()?,
                    ":state" => terminal::print(&self.state())?,
                    ":belief" => self.belief().map_or_else(forgive, |belief| terminal::print(&belief))?,
                    _ => self.action(&word).map_or_else(forgive, |action| self.act(action))?,
                }
            }
        }
        Ok(())
    }

    /// A name is tried before a number, since a .POMDP file may name its actions by numbers from 0.
    fn action(&self, word: &Span) -> Result<Action, Diagnostic> {
        let actions = &self.model.interface.actions;
        let squeezed = |text: &str| composed(text).replace(char::is_whitespace, "");
        let named = actions.iter().position(|action| squeezed(&action.name) == squeezed(word.text()));
        let numbered = || word.text().parse::<usize>().ok()?.checked_sub(1).filter(|action| *action < actions.len());
        named.or_else(numbered).ok_or_else(|| {
            let error =
                Diagnostic::error("unknown-name", format!("`{}` has no action `{}`", self.model.name, word.text()));
            error.at(word).offer(word.text(), actions.iter().map(|action| &action.name))
        })
    }

    fn begin(&mut self) -> Status {
        self.episodes += 1;
        self.session.begin().map_err(|fault| *fault)?;
        terminal::print(&format!("Episode {}\n", self.episodes))?;
        self.show("start")
    }

    /// After an ending, the action goes to the next episode.
    fn act(&mut self, action: Action) -> Status {
        if self.session.ending != Ending::Continues {
            self.begin()?;
        }
        if self.session.ending != Ending::Continues {
            return Ok(());
        }
        let reward = self.session.act(action).map_err(|fault| *fault)?;
        self.show(&format!("{}: reward {}", self.model.interface.actions[action].name, rounded(reward, 6)))
    }

    fn show(&mut self, event: &str) -> Status {
        let (moment, steps) = (self.session.moment(), self.session.steps);
        let mut text = format!("{steps:>4}  {event}; sees {}\n", moment.seen);
        text.extend(self.arguments.state.then(|| self.state()));
        text.extend(self.arguments.belief.then(|| self.belief()).transpose()?);
        let total = rounded(self.session.total, 6);
        text.extend(
            moment
                .ending
                .map(|ending| format!("      {ending} after {}, with a return of {total}\n", counted(steps, "step"))),
        );
        terminal::print(&text)
    }

    fn state(&mut self) -> String {
        let moment = self.session.moment();
        textwrap::indent(&scene::state(&moment.state, moment.place, self.model), "      ")
    }

    fn belief(&self) -> Result<String, Diagnostic> {
        self.model.finite().map_err(|cause| {
            Diagnostic::error("too-large", format!("`{}` has no exact belief, as {cause}", self.model.name))
        })?;
        Ok(self.session.filter.iter().map(|filter| textwrap::indent(&scene::belief(filter), "      ")).collect())
    }
}

/// A slip at the prompt does not end the game.
fn forgive(error: Diagnostic) -> Status {
    terminal::report(vec![error]);
    Ok(())
}
