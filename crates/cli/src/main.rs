//! The `twinlens` command. Results go to stdout, progress and errors to stderr.

mod attack;
mod bench;
mod calibrate;
mod check;
mod corpus;
mod detect_gpt;
mod dimension;
mod encoder;
mod eval;
mod generator;
mod help;
mod index;
mod inputs;
mod labelled;
mod languages;
mod models;
mod runtime;
mod score;
mod scorers;
mod style;
mod terminal;
mod train;
mod watermark;

use std::io;
use std::process::ExitCode;
use std::sync::atomic::Ordering;

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser};

/// Tells which parts of a text were written by AI. Texts never leave this device.
///
/// A verdict is evidence, never proof. The exit status is 0 if every input was read, and else 2.
#[derive(Parser)]
#[command(name = "twinlens", version)]
enum Command {
    /// Judge texts: machine, mixed, human or inconclusive
    Check(check::Arguments),
    /// Give one published method's value for texts exactly as given
    Score(score::Arguments),
    /// Set marker words, sentence lengths and vocabulary beside what is usual for people
    Style(style::Arguments),
    /// Generate watermarked text, or look for a watermark
    #[command(subcommand)]
    Watermark(watermark::Command),
    /// Estimate how much of a collection of dated documents is machine-assisted
    Corpus(corpus::Arguments),
    /// Store a provider's generations, and find copies and paraphrases of them
    #[command(subcommand)]
    Index(index::Command),
    /// Disguise machine text, to measure how the detectors hold up
    Attack(attack::Arguments),
    /// Measure the verdict on labelled texts
    Eval(eval::Arguments),
    /// Make a calibration from texts that people wrote
    Calibrate(calibrate::Arguments),
    /// Fit a head on the labelled texts that have `may_train`
    Train(train::Arguments),
    /// Fetch, pack, list or clear the models
    #[command(subcommand)]
    Models(models::Command),
    /// Time the models on this device
    Bench(bench::Arguments),
    /// Print a script that completes commands and options in a shell
    Completions {
        /// The shell that will read it
        shell: clap_complete::Shell,
    },
}

async fn run(command: Command) -> Result<()> {
    match command {
        Command::Check(arguments) => check::run(arguments).await,
        Command::Score(arguments) => score::run(arguments).await,
        Command::Style(arguments) => style::run(arguments),
        Command::Watermark(command) => watermark::run(command).await,
        Command::Corpus(arguments) => corpus::run(arguments),
        Command::Index(command) => index::run(command),
        Command::Attack(arguments) => attack::run(arguments).await,
        Command::Eval(arguments) => eval::run(arguments).await,
        Command::Calibrate(arguments) => calibrate::run(arguments).await,
        Command::Train(arguments) => train::run(arguments).await,
        Command::Models(command) => models::run(command).await,
        Command::Bench(arguments) => bench::run(arguments).await,
        Command::Completions { shell } => {
            // Its own writing would panic on a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "twinlens", &mut script);
            Ok(terminal::print(String::from_utf8(script)?.trim_end())?)
        }
    }
}

fn main() -> ExitCode {
    if let Some(status) = inputs::pdf::serve() {
        return status;
    }
    let matches = help::with_examples(Command::command()).try_get_matches();
    let command = match matches.and_then(|matches| Command::from_arg_matches(&matches)) {
        Ok(command) => command,
        Err(help) if !help.use_stderr() => help.exit(),
        Err(error) => {
            terminal::complain_of_usage(&error);
            return ExitCode::from(2);
        }
    };
    let result = pollster::block_on(run(command));
    terminal::clear();
    let status = ExitCode::from(2 * u8::from(terminal::HAS_COMPLAINED.load(Ordering::Relaxed)));
    let Err(error) = result else { return status };
    if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
        return status;
    }
    terminal::complain(&error);
    ExitCode::from(2)
}
