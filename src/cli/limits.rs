//! A flag for each limit that may be raised.

use clap::{Arg, ArgMatches, Args, Command, Error, FromArgMatches};

use super::flags::whole_number;
use crate::capacity::{Capacity, Quota, QuotaInfo};

impl Args for Capacity {
    fn augment_args(command: Command) -> Command {
        command.args(Quota::ALL.map(|quota| {
            let QuotaInfo { flag, default, counts } = quota.info();
            let flag = Arg::new(flag).long(flag).value_name("N").value_parser(amount);
            flag.help(format!("{counts} [default: {default}]")).help_heading("Limits").hide_short_help(true)
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Capacity {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, Error> {
        let given = Quota::ALL.into_iter().filter_map(|quota| Some((quota, *matches.get_one(quota.info().flag)?)));
        Ok(given.fold(Self::default(), |capacity, (quota, most)| capacity.with(quota, most)))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), Error> {
        Self::from_arg_matches(matches).map(|given| *self = given)
    }
}

fn amount(text: &str) -> Result<usize, String> {
    Capacity::amount(whole_number(text)?)
}
