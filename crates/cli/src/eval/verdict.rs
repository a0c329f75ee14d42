//! `twinlens eval` of the verdict and of the methods that score each text.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use twinlens_core::options::{CheckOptions, ScoreProgress};
use twinlens_core::report::Report;
use twinlens_eval::{Judged, derive, evaluate};

use super::{Job, Measurement};
use crate::inputs::in_groups;
use crate::labelled::check_out;
use crate::languages::Checker;
use crate::terminal;

#[derive(clap::Args)]
#[group(id = "verdict", conflicts_with_all = ["method", "attack"])]
pub struct Options {
    /// Where the report with plots and all tables goes
    #[arg(long, short, value_name = "FILE", default_value = "eval.html")]
    out: PathBuf,
    /// Print all tables, not only the summary
    #[arg(long, conflicts_with = "json")]
    full: bool,
    /// Measure Binoculars and the other published methods too; the whole pair then reads every text
    #[arg(long)]
    all_methods: bool,
    /// The fewest words of a text that counts in the main figures
    #[arg(long, value_name = "N", default_value_t = twinlens_eval::Options::default().min_words)]
    min_words: usize,
    /// Evaluate texts that are made from the given ones, in their place
    #[arg(long, value_name = "KIND")]
    derive: Option<Derived>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Derived {
    /// Human texts with a chat model's passage put in
    Spliced,
    /// Human texts of one source, joined to 3,000 words
    Joined,
}

pub async fn run(mut job: Job<'_>, options: &Options) -> Result<Measurement> {
    let &Options { ref out, full, all_methods, min_words, derive } = options;
    check_out(out, &[".html", ".htm"])?;
    ensure!(job.sample.is_none(), "the verdict is measured on all rows; leave out --sample, or add --method");
    let Job { strictness, selection, runtime, .. } = job;
    let rows = std::mem::take(&mut job.rows);
    let rows = match derive {
        Some(Derived::Spliced) => derive::spliced(&rows),
        Some(Derived::Joined) => derive::joined(&rows),
        None => rows,
    };
    ensure!(!rows.is_empty(), "there are no labelled texts to evaluate");
    let mut checker = Checker::new(strictness.detector(selection.reader(runtime)).await?, runtime);
    let options = CheckOptions { fpr: strictness.fpr, tokens: all_methods, ..Default::default() };
    let (total, mut judged) = (rows.len() as u32, Vec::new());
    for group in in_groups(rows.into_iter()) {
        terminal::show_texts(ScoreProgress { done: judged.len() as u32, total });
        let texts: Vec<&str> = group.iter().map(|row| row.text.as_str()).collect();
        let reports = checker.check(&texts, options, &|_| {}).await?;
        for (row, mut report) in group.into_iter().zip(reports) {
            // The head's is the verdict's own score, and the others would cover only the undecided texts.
            report.scores.retain(|method, _| all_methods && method != "head");
            judged.push(Judged { row, report: Report { tokens: None, ..report } });
        }
    }
    terminal::show_texts(ScoreProgress { done: total, total });

    let evaluation = evaluate(&judged, &twinlens_eval::Options { min_words, ..Default::default() });
    // The figures took long, so they are printed even if the file cannot be written.
    match terminal::write(out, evaluation.html().as_bytes()) {
        Ok(()) => terminal::note(&format!("the plots and all tables are in {}", out.display())),
        Err(error) => terminal::complain(&error),
    }
    Measurement::new(&evaluation, if full { evaluation.markdown() } else { evaluation.summary_markdown() })
}
