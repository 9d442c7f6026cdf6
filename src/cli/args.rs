//! The command line's definition, and its reading.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::error::ErrorKind;
use clap::{Arg, ArgAction, Command, CommandFactory, FromArgMatches, ValueHint};

use super::manual;
use crate::ffmpeg;
use crate::job::{Flags, values};

/// Add a border to video, images and GPU textures, and change nothing else
#[derive(Debug, clap::Parser)]
#[command(name = "gpupad", bin_name = "gpupad", override_usage = "gpupad -i INPUT... [OPTIONS] -o OUTPUT")]
#[command(disable_help_flag = true, disable_version_flag = true, next_help_heading = "Files")]
pub struct Args {
    /// Files, folders to walk, or - for standard input
    #[arg(short, long, value_name = "PATH", num_args = 1.., value_hint = ValueHint::AnyPath)]
    pub input: Vec<PathBuf>,
    /// Read the inputs from a file or -, one a line
    #[arg(long, value_name = "FILE", allow_hyphen_values = true, value_hint = ValueHint::FilePath)]
    pub input_list: Option<PathBuf>,
    /// A file, a folder/, - for standard output, or a name with {stem}, {ext}, {dir} or {frame}
    #[arg(short, long, value_name = "PATH", allow_hyphen_values = true, value_hint = ValueHint::AnyPath)]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub flags: Flags,
    /// Files at once [default: by the cores and the files]
    #[arg(long, help_heading = "Run", value_name = "N", allow_hyphen_values = true)]
    #[arg(value_parser = values::count)]
    pub jobs: Option<usize>,
    /// Print a line of JSON for each input
    #[arg(long, help_heading = "Run")]
    pub json: bool,
    /// Print only errors
    #[arg(short, long, help_heading = "Run", conflicts_with = "verbose")]
    pub quiet: bool,
    /// Print details and FFmpeg's own log
    #[arg(short, long, help_heading = "Run", overrides_with = "verbose")]
    pub verbose: bool,
    /// List the OpenCL devices
    #[arg(long, help_heading = "About")]
    pub list_devices: bool,
    /// Prove and time each device; list hardware codecs
    #[arg(long, help_heading = "About", conflicts_with_all = ["input", "input_list", "output", "list_devices"])]
    pub self_test: bool,
    /// For bash, zsh, fish, elvish or powershell
    #[arg(long, help_heading = "About", value_name = "SHELL", hide_possible_values = true)]
    pub completions: Option<clap_complete::Shell>,
    /// Print the man page
    #[arg(long, hide = true)]
    pub man: bool,
    /// Print this help
    #[arg(long, help_heading = "About", action = ArgAction::HelpShort)]
    help: (),
    /// Print the versions of gpupad and FFmpeg
    #[arg(short = 'V', long, help_heading = "About", action = ArgAction::Version)]
    version: (),
}

pub fn command() -> Command {
    let version = env!("CARGO_PKG_VERSION");
    let long_version = format!("{version}\n{}", ffmpeg::versions());
    manual::with_help(Args::command()).version(version).long_version(long_version)
}

/// Reads the words after the program's name.
pub fn parse(words: Vec<OsString>) -> Result<Args, clap::Error> {
    let mut command = command().no_binary_name(true).arg_required_else_help(true);
    let words = if words == ["-h"] { vec!["--help".into()] } else { disambiguate(&command, words)? };
    Args::from_arg_matches(&command.try_get_matches_from_mut(words)?)
}

/// Tells values that start with a dash from flags, which clap cannot do alone.
///
/// One of our flags is never another's value, and an input may start with a dash if there is such a file.
fn disambiguate(command: &Command, words: Vec<OsString>) -> Result<Vec<OsString>, clap::Error> {
    let flag_named = |word: &OsString| {
        let (word, is) = (word.to_str()?, |name: Option<String>, word: &str| name.as_deref() == Some(word));
        command.get_arguments().find(|flag: &&Arg| {
            is(flag.get_short().map(|name| format!("-{name}")), word)
                || is(flag.get_long().map(|name| format!("--{name}")), word.split('=').next().unwrap_or(word))
        })
    };
    let is_value = |word: &OsString| flag_named(word).is_none();
    let is_input = |word: &OsString| {
        !word.as_encoded_bytes().starts_with(b"-") || word == "-" || is_value(word) && Path::new(word).exists()
    };
    let (mut words, mut clear) = (words.into_iter().peekable(), Vec::new());
    while let Some(word) = words.next() {
        match flag_named(&word).filter(|_| !word.as_encoded_bytes().contains(&b'=')) {
            Some(flag) if flag.get_id() == "input" && words.peek().is_some_and(is_input) => {
                while let Some(input) = words.next_if(is_input) {
                    clear.push([OsString::from("--input="), input].into_iter().collect());
                }
            }
            Some(flag) if flag.is_allow_hyphen_values_set() => {
                let Some(value) = words.next_if(is_value) else {
                    let hint = match word.to_str() {
                        Some("-y") => format!(": {}", values::Y_IS_NOT_YES),
                        Some("-h") => ": it sets the height; help is --help".to_owned(),
                        _ => "; see --help".to_owned(),
                    };
                    let message = format!("{} needs a value{hint}\n", word.display());
                    return Err(clap::Error::raw(ErrorKind::InvalidValue, message));
                };
                clear.extend([word, value]);
            }
            _ => clear.push(word),
        }
    }
    Ok(clear)
}
