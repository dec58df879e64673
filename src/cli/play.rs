//! `hidden-state play`.

use super::flags::any_count;
use super::input::{EpisodeFlags, PlayerFlags};
use super::{Status, host, terminal};
use crate::agents::Actor;
use crate::api;
use crate::diagnostic::{Diagnostic, Span, abridged, counted, rounded};
use crate::experiment::Session;
use crate::formats::words;
use crate::interface::{Action, Ending};
use crate::model::Model;
use crate::present::deliberation::Names;
use crate::present::scene;

const HELP: &str = "Type an action's name or number. `:state` and `:belief` show what is hidden, `:new` starts \
    another episode, `:help` repeats this, and `:quit` stops.";

/// Unless a person is choosing, no more of the allowed actions are named.
const MOST_NAMED: usize = 12;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("player").arg("actions"))]
pub(super) struct Arguments {
    #[command(flatten)]
    input: EpisodeFlags,
    /// Take these actions, such as 'listen, open(left)'
    #[arg(long, value_name = "LIST")]
    actions: Option<String>,
    #[command(flatten)]
    player: PlayerFlags,
    /// How many episodes to watch
    #[arg(long, value_name = "N", default_value = "1", value_parser = any_count)]
    episodes: u64,
    /// The seed of the episodes
    #[arg(long, value_name = "N", default_value = "0")]
    seed: u64,
    /// Show the true state at every step
    #[arg(long)]
    state: bool,
    /// Show the exact belief at every step
    #[arg(long)]
    belief: bool,
    /// Leave out the agent's reasons: NSM's votes, and Lion's buffer
    #[arg(long)]
    brief: bool,
}

pub(super) fn run(Arguments { input, actions, player, episodes, seed, state, belief, brief }: Arguments) -> Status {
    host::call(
        |host| api::play(host, &input.input(), player.player().as_ref(), belief),
        |mut play| {
            let is_interactive = actions.is_none() && !play.has_agent();
            let (model, session, actor) = play.start(seed, belief || is_interactive);
            let mut game =
                Game { model, session, shows_state: state, shows_belief: belief, is_interactive, episodes: 0 };
            belief.then(|| game.belief()).transpose()?;
            match (actor, actions) {
                (Some(mut actor), _) => game.watch(&mut *actor, episodes, brief),
                (None, Some(list)) => game.replay(&list),
                (None, None) => game.converse(),
            }
        },
    )
}

/// The names in a list, which commas or spaces divide outside brackets.
fn names(flag: &str, list: &str) -> Vec<Span> {
    words::split(&words::whole(flag, list), |letter| letter == ',' || letter.is_whitespace())
}

struct Game<'m> {
    model: &'m Model,
    session: Session<'m>,
    shows_state: bool,
    shows_belief: bool,
    is_interactive: bool,
    episodes: u64,
}

impl Game<'_> {
    fn watch(&mut self, actor: &mut dyn Actor, episodes: u64, is_brief: bool) -> Status {
        let mut names = None;
        for _ in (0..episodes).take_while(|_| terminal::is_read()) {
            self.begin()?;
            while self.session.ending == Ending::Continues && terminal::is_read() {
                let action = self.session.consult(actor).map_err(|cause| *cause)?;
                if let Some(deliberation) = actor.deliberation().filter(|_| !is_brief) {
                    let names =
                        names.get_or_insert_with(|| Names::new(&self.model.interface, self.session.observations()));
                    terminal::print(&textwrap::indent(&names.explain(&deliberation), "      "))?;
                }
                self.act(action)?;
            }
        }
        Ok(())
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
        let mut help = textwrap::fill(HELP, 100) + "\n";
        if !self.model.interface.has_guards {
            help += &format!("Actions: {}\n", actions.collect::<Vec<_>>().join(", "));
        }
        terminal::print(&help)?;
        self.begin()?;
        while let Some(line) = terminal::ask("> ")?.filter(|_| terminal::is_read()) {
            for word in names("<input>", &line) {
                match word.text() {
                    ":quit" | ":q" => return Ok(()),
                    ":help" | "?" => terminal::print(&(help.clone() + &self.allowed()))?,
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
        let count = self.model.interface.actions.len();
        let numbered =
            word.text().parse::<usize>().ok().and_then(|number| number.checked_sub(1)).filter(|action| *action < count);
        words::action(self.model, word.text(), word).or_else(|unknown| numbered.ok_or(unknown))
    }

    fn begin(&mut self) -> Status {
        self.episodes += 1;
        self.session.begin()?;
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
        let reward = match self.session.act(action) {
            Err(refusal) if self.is_interactive && refusal.code == "forbidden" => return forgive(*refusal),
            taken => taken?,
        };
        self.show(&format!("{}: reward {}", self.model.interface.actions[action].name, rounded(reward, 6)))
    }

    fn show(&mut self, event: &str) -> Status {
        let (seen, steps) = (self.session.seen(), self.session.steps);
        let mut text = format!("{steps:>4}  {event}; sees {seen}\n");
        text += &self.allowed();
        text.extend(self.shows_state.then(|| self.state()));
        text.extend(self.shows_belief.then(|| self.belief()).transpose()?);
        let total = rounded(self.session.total, 6);
        text.extend(
            self.session
                .ending_in_words()
                .map(|ending| format!("      {ending} after {}, with a return of {total}\n", counted(steps, "step"))),
        );
        terminal::print(&text)
    }

    /// A line that lists the actions, if guards decide which there are.
    fn allowed(&self) -> String {
        let (allowed, actions) = (self.session.allowed(), &self.model.interface.actions);
        let list = match self.is_interactive {
            _ if !allowed.is_guarded() || self.session.ending != Ending::Continues => return String::new(),
            true => Vec::from_iter(allowed.listed().map(|at| format!("{} {}", at + 1, actions[at].name))).join(", "),
            false => abridged(allowed.listed().map(|action| &actions[action].name), MOST_NAMED),
        };
        format!("      allowed: {list}\n")
    }

    fn state(&mut self) -> String {
        textwrap::indent(&scene::state(&self.session.state(), self.model), "      ")
    }

    fn belief(&self) -> Result<String, Diagnostic> {
        self.model.listed()?;
        Ok(self.session.filter.iter().map(|filter| textwrap::indent(&scene::belief(filter), "      ")).collect())
    }
}

/// A slip at the prompt does not end the game.
fn forgive(error: Diagnostic) -> Status {
    terminal::report(vec![error]);
    Ok(())
}
