//! The list of commands by job, and what to say of a flag that belongs to another command.

use clap::builder::StyledStr;
use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{Command, Error};

use crate::diagnostic::listed;

const JOBS: [(&str, &[&str]); 6] = [
    ("Write a task", &["tasks", "play", "lint", "fmt", "convert"]),
    ("Understand it", &["analyze", "dot", "explain"]),
    ("Train agents", &["run", "merge", "export"]),
    ("Make a decision", &["solve", "advise", "evaluate", "simulate", "fit"]),
    ("Pin results", &["test", "digest"]),
    ("Set up your tools", &["lsp", "completions"]),
];

pub(super) fn by_job(program: Command) -> Command {
    let (heading, name) = (*program.get_styles().get_header(), *program.get_styles().get_literal());
    let line = |own: &&str| {
        let about = program.find_subcommand(own).and_then(Command::get_about).expect("each command says what it does");
        format!("  {name}{own:<12}{name:#} {about}\n")
    };
    let jobs = JOBS.map(|(job, commands)| {
        format!("{heading}{job}:{heading:#}\n{}\n", String::from_iter(commands.iter().map(line)))
    });
    let template = format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{}{heading}Options:{heading:#}\n{{options}}\n\n\
         `hidden-state COMMAND --help` lists a command's flags. To begin: hidden-state run @tasks/cheese.task\n",
        jobs.concat()
    );
    program.help_template(template)
}

/// Names the commands that take a flag which this one does not.
pub(super) fn with_owners(mut error: Error, program: &Command) -> Error {
    let (ErrorKind::UnknownArgument, Some(ContextValue::String(flag))) =
        (error.kind(), error.get(ContextKind::InvalidArg))
    else {
        return error;
    };
    let takes = |own: &&Command| {
        own.get_arguments().any(|argument| argument.get_long().is_some_and(|long| *flag == format!("--{long}")))
    };
    let owners = Vec::from_iter(program.get_subcommands().filter(takes).map(|own| format!("`{}`", own.get_name())));
    if !owners.is_empty() {
        let tip = StyledStr::from(format!("'{flag}' is a flag of {}", listed(owners, "and")));
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip]));
    }
    error
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeMap, BTreeSet};

    use clap::CommandFactory;

    use super::*;

    #[test]
    fn each_command_is_listed_under_one_job() {
        let (program, mut listed) = (crate::cli::Command::command(), JOBS.map(|(_, commands)| commands).concat());
        listed.sort_unstable();
        assert_eq!(listed, Vec::from_iter(BTreeSet::from_iter(program.get_subcommands().map(Command::get_name))));
    }

    /// What `--out` names depends on the command. `--belief` was released as a switch of `play`, and as a list for `advise`.
    #[test]
    fn a_flag_is_explained_and_is_written_alike_in_every_command() {
        let (mut program, mut forms) = (crate::cli::Command::command(), BTreeMap::new());
        program.build();
        for (command, flag) in
            program.get_subcommands().flat_map(|own| own.get_arguments().map(move |flag| (own.get_name(), flag)))
        {
            assert!(flag.get_help().is_some(), "`{command}` does not explain `{}`", flag.get_id());
            let Some(long) = flag.get_long().filter(|long| *long != "belief") else { continue };
            let value = flag.get_value_names().filter(|_| long != "out" && flag.get_action().takes_values());
            let form = (flag.get_short(), value.map(|names| names[0].to_string()));
            assert_eq!(*forms.entry(long).or_insert(form.clone()), form, "`--{long}` of `{command}`");
        }
    }
}
