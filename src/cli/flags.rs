//! The table of a job's flags, in clap's terms.

use std::ffi::{OsStr, OsString};

use clap::builder::{OsStringValueParser, PossibleValue, TypedValueParser};
use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches, Command, ValueHint};

use crate::job::{Flag, Flags, GROUPS};

impl clap::Args for Flags {
    fn augment_args(command: Command) -> Command {
        let grouped =
            GROUPS.iter().flat_map(|(heading, flags)| flags.iter().map(|flag| arg(flag).help_heading(*heading)));
        command.args(grouped)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Flags::augment_args(command)
    }
}

impl clap::FromArgMatches for Flags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Flags, clap::Error> {
        let mut flags = Flags::default();
        flags.update_from_arg_matches(matches).map(|()| flags)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        for flag in Flag::all() {
            let applied = match flag.value_name {
                Some(_) => {
                    let mut values = matches.get_many::<OsString>(flag.name).into_iter().flatten();
                    values.try_for_each(|value| flag.apply(self, Some(value)))
                }
                None if matches.get_flag(flag.name) => flag.apply(self, None),
                None => Ok(()),
            };
            applied.map_err(|cause| clap::Error::raw(ErrorKind::ValueValidation, format!("{flag}: {cause:#}\n")))?;
        }
        Ok(())
    }
}

fn arg(flag: &'static Flag) -> Arg {
    let arg = Arg::new(flag.name).long(flag.long()).short(flag.short).aliases(flag.alias).help(flag.help);
    let Some(value_name) = flag.value_name else { return arg.action(ArgAction::SetTrue) };
    let arg = if flag.needs_value() { arg } else { arg.num_args(0..=1).default_missing_value("") };
    arg.action(if flag.repeats { ArgAction::Append } else { ArgAction::Set })
        .value_name(value_name)
        .value_parser(ValueCheck(flag))
        .value_hint(if flag.takes_path() { ValueHint::FilePath } else { ValueHint::Unknown })
        .allow_hyphen_values(flag.needs_value())
        .hide_possible_values(true)
}

/// Tries a value as clap meets it, so that a mistake gets clap's own message.
#[derive(Clone)]
struct ValueCheck(&'static Flag);

impl TypedValueParser for ValueCheck {
    type Value = OsString;

    fn parse_ref(&self, command: &Command, arg: Option<&Arg>, value: &OsStr) -> Result<OsString, clap::Error> {
        let flag = self.0;
        let check = move |value: OsString| match flag.apply(&mut Flags::default(), Some(&value)) {
            Ok(()) => Ok(value),
            // Clap would show only the outermost context.
            Err(cause) => Err(format!("{cause:#}")),
        };
        OsStringValueParser::new().try_map(check).parse_ref(command, arg, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        let choices = (self.0.choices)();
        if choices.is_empty() { None } else { Some(Box::new(choices.into_iter().map(PossibleValue::new))) }
    }
}
