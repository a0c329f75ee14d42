//! In a batch, no file costs another its result, and no result stands under another's name.

use crate::support::{Sandbox, root};

const CHECK: &str = "check --device cpu --models BUNDLE";

/// The bomb's table of objects is 5 GB of spaces: packed twice, encrypted, and with its type's name escaped.
#[test]
fn a_pdf_that_the_parser_would_unpack_without_end_costs_only_itself() {
    let sandbox = Sandbox::new();
    let read = |path| std::fs::read(root().join(path)).unwrap();
    sandbox.write("bomb.pdf", read("tests/data/pdf-bomb.bin"));
    sandbox.write("essay.pdf", read("crates/documents/tests/data/essay.pdf"));
    sandbox.write("locked.pdf", read("crates/documents/tests/data/locked.pdf"));
    let output = sandbox.run("style --json bomb.pdf essay.pdf locked.pdf");
    for message in ["bomb.pdf: reading it takes over 512 MB of memory", "locked.pdf: it is locked"] {
        assert!(output.code == 2 && output.stderr.contains(message), "{}", output.stderr);
    }
    assert_eq!(Vec::from_iter(output.json().iter().map(|line| &line["id"])), ["essay.pdf"]);
}

#[test]
fn rows_of_two_tables_with_one_id_are_told_apart() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "ID,text\n1,One\n");
    sandbox.write("b.csv", "ID,text\n1,Two\n,Three\n");
    let table = sandbox.run(&format!("{CHECK} a.csv b.csv")).ok().stdout;
    for name in ["  a.csv:2 (1)\n", "  b.csv:2 (1)\n", "  b.csv:3\n"] {
        assert!(table.contains(name), "{table}");
    }
}

#[test]
fn a_job_does_not_go_on_once_its_rows_have_other_names() {
    let sandbox = Sandbox::new();
    let job = |rows: &str| {
        sandbox.write("a.csv", format!("text,n\n{rows}"));
        sandbox.run(&format!("{CHECK} a.csv --resume done.jsonl"))
    };
    assert!(job("Cut,in,two\nFine,1\n").stderr.contains("a.csv:2: the row has 3 cells"));
    let moved = job("Fine,1\nMended,2\n");
    assert!(moved.stderr.contains("filed under a.csv:3, but its text is now a.csv:2"), "{}", moved.stderr);
    assert!(job("\nFine,1\nMended,2\n").ok().stderr.contains("going on after text 1"));
}
