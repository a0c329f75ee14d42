//! The HTML file. It has no script, loads nothing, and prints each text from a new page.

mod article;

use maud::{DOCTYPE, Markup, PreEscaped, html};
use twinlens_core::report::Report;
use twinlens_core::wording::{WORDING, count, frequency};

pub use self::article::article;
use crate::harmless::printable;
use crate::provenance::{VERSION, name_of};
use crate::{Cells, Entry, Export, Outcome, counts};

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";

pub fn frame(export: &Export) -> (String, String) {
    let is_batch = export.n_entries != 1;
    let title = if is_batch {
        format!("Check for AI writing: {} texts", count(export.n_entries as u64))
    } else {
        "Check for AI writing".into()
    };
    let closing = html! { (advice()) (provenance(export)) };
    let head = html! {
        head {
            meta charset="utf-8";
            meta http-equiv="Content-Security-Policy" content=(POLICY);
            meta name="viewport" content="width=device-width, initial-scale=1";
            meta name="generator" content={ "twinlens " (VERSION) };
            title { (title) }
            style { (PreEscaped(include_str!("theme.css"))) (PreEscaped(include_str!("report.css"))) }
        }
    };
    let opening = html! {
        header #top {
            p.brand {
                svg viewBox="0 0 32 32" aria-hidden="true" {
                    circle cx="11.5" cy="16" r="9" stroke="#3b82b8" {}
                    circle cx="20.5" cy="16" r="9" stroke="#d9822b" {}
                }
                "twinlens"
                @if let Some(date) = &export.settings.date { span.quiet { (printable(date)) } }
            }
            h1 { (title) }
        }
        @if is_batch { (overview(export)) (closing) }
    };
    let (class, closing) = if is_batch { ("batch", String::new()) } else { ("single", closing.0) };
    (
        format!(r#"{}<html lang="en">{}<body><main class="{class}">{}"#, DOCTYPE.0, head.0, opening.0),
        format!("{closing}</main></body></html>\n"),
    )
}

fn overview(export: &Export) -> Markup {
    let summary = export.tally.summary();
    html! {
        section.card aria-label="Summary" {
            ul.counts {
                @for (n, label) in counts(&summary, export.n_entries) { li { b { (count(n)) } " " (label) } }
            }
            @if summary.judged > 0 {
                p.caution { (summary.chance_sentence) " A flag is evidence, never proof." }
            }
            table {
                thead { tr {
                    th scope="col" { "Text" }
                    th scope="col" { "Result" }
                    th.figure scope="col" { "AI-like share" }
                    th.figure scope="col" { "Human texts that score as high" }
                    th.figure.minor scope="col" { "Words" }
                } }
                tbody { (PreEscaped(&export.rows)) }
            }
        }
    }
}

pub fn row(number: usize, Entry { name, outcome }: &Entry) -> String {
    // A narrow screen breaks a path after its folders.
    let name = html! {
        bdi { @for part in printable(name).split_inclusive('/') { (part) @if part.ends_with('/') { wbr; } } }
    };
    let row = html! {
        tr {
            @match outcome {
                Outcome::Checked { text, report } => {
                    @let Cells { machine_share, rarity, n_words } = Cells::of(text, report);
                    th scope="row" { a href={ "#text-" (number) } { (name) } }
                    td { span.badge data-verdict=(name_of(report.verdict)) { (symbol(report)) (report.label()) } }
                    td.figure { (machine_share) }
                    td.figure { (rarity) }
                    td.figure.minor { (n_words) }
                }
                Outcome::Failed { error } => {
                    th scope="row" { (name) }
                    td.failure colspan="4" { b { "Not read: " } bdi { (printable(&error.message)) } }
                }
            }
        }
    };
    row.0
}

/// Drawn by the style sheet, since fonts differ in how large they make these circles.
fn symbol(report: &Report) -> Markup {
    html! { span.symbol data-verdict=(name_of(report.verdict)) aria-hidden="true" {} }
}

fn advice() -> Markup {
    html! {
        section.card {
            h2 { "How to use this report" }
            div.advice {
                @for advice in &WORDING.advice { div { h3 { (advice.title) } p { (advice.text) } } }
            }
        }
    }
}

fn provenance(Export { settings, engines, n_entries, .. }: &Export) -> Markup {
    let level = WORDING.sensitivity.iter().find(|level| level.fpr == settings.fpr);
    html! {
        section.card {
            h2 { "How it was made" }
            dl {
                dt { "Program" }
                dd { "twinlens " (VERSION) ". No text left the device that it ran on." }
                @for engine in engines {
                    dt { "Models" }
                    dd {
                        (printable(&engine.models))
                        @match &engine.calibration {
                            Some(name) => { " with the calibration " bdi { (printable(name)) } }
                            None => " with no calibration",
                        }
                        ", on the " (name_of(engine.device).to_uppercase()) " (" (printable(&engine.kernel)) ")"
                    }
                }
                dt { "Sensitivity" }
                dd {
                    @match level {
                        Some(level) => { (level.name) ". " (level.meaning) }
                        None => { "Wrongly flags up to " (frequency(settings.fpr)) " texts that people wrote." }
                    }
                }
                @if *n_entries > 1 {
                    dt { "Shared text" }
                    dd { @if settings.skip_shared { "Skipped, where many files or rows of CSV have it" } @else { "Judged like the rest" } }
                }
                dt { "To reproduce it" }
                dd { code { (settings.command(engines)) } }
            }
        }
    }
}
