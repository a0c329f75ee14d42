//! The `twinlens` command. Results go to stdout, progress and errors to stderr.

mod bench;
mod calibrate;
mod check;
mod eval;
mod inputs;
mod labelled;
mod models;
mod runtime;
mod score;
mod terminal;
mod train;

use std::io;
use std::process::ExitCode;
use std::sync::atomic::Ordering;

use anyhow::Result;
use clap::Parser;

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
}

async fn run(command: Command) -> Result<()> {
    match command {
        Command::Check(arguments) => check::run(arguments).await,
        Command::Score(arguments) => score::run(arguments).await,
        Command::Eval(arguments) => eval::run(arguments).await,
        Command::Calibrate(arguments) => calibrate::run(arguments).await,
        Command::Train(arguments) => train::run(arguments).await,
        Command::Models(command) => models::run(command).await,
        Command::Bench(arguments) => bench::run(arguments).await,
    }
}

fn main() -> ExitCode {
    let Err(error) = pollster::block_on(run(Command::parse())) else { return ExitCode::SUCCESS };
    if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::from(2 * u8::from(terminal::HAS_COMPLAINED.load(Ordering::Relaxed)));
    }
    terminal::complain(&error);
    ExitCode::from(2)
}
