use serde_json::{Value, json};
use twinlens_core::ErrorCode::*;
use twinlens_documents::{Options, Reading, Step, parse_row, read_pdf};

use crate::support::*;

#[test]
fn a_table_reads_alike_however_it_is_saved_and_cut() {
    let texts = ["One, \"two\";\r\nthree.", "Café"];
    let csv = |between: &str| {
        format!(
            "ID{between}\"Two\nlines\"{between} Essay\r\na{between}{between}\"One, \"\"two\"\";\r\nthree.\"\r\nb{between}x{between}Café"
        )
    };
    let jsonl = format!(
        "{}\r\n\r\n{}",
        json!({ "id": "a", "text": texts[0] }),
        json!({ "id": "b", "text": texts[1] })
    );
    for (name, bytes) in [
        ("a.csv", csv(",").into()),
        ("a.CSV", format!("\u{feff}{}\r\n;;\r\n", csv(";")).into()),
        ("a.csv", format!("sep=;\r\nSecond term;;\r\n\r\n{}", csv(";")).into()),
        ("a.tsv", utf16(&csv("\t"), u16::to_le_bytes)),
        ("a.csv.gz", gzip(csv(",").as_bytes())),
        ("a.jsonl", utf16(&jsonl, u16::to_be_bytes)),
        ("a.jsonl.gz", [gzip(&jsonl.as_bytes()[..9]), gzip(&jsonl.as_bytes()[9..])].concat()),
    ] {
        for chunk_bytes in [1, 7, 1000] {
            let rows = read_with(named(name), &bytes, chunk_bytes).into_iter().map(|(_, row)| row.unwrap());
            let rows: Vec<Value> = rows.map(|row| json!([row.id, row.text])).collect();
            assert_eq!(rows, [json!(["a", texts[0]]), json!(["b", texts[1]])], "{name} by {chunk_bytes}");
        }
    }
}

#[test]
fn a_bad_row_costs_only_itself() {
    let long = format!("{{\"text\": \"{}\"}}\n", "a".repeat(29_000_000));
    let jsonl =
        [b"[1, \"x\"]\n{\"text\": \"caf\xe9\"}\n{}\n", long.as_bytes(), b"{\"text\": \"Fine\"}"].concat();
    let expected =
        ["1: UnreadableFile", "2: UnreadableFile", "3: UnreadableFile", "4: TextTooLong", "5: Fine"];
    assert_eq!(summary(named("a.jsonl"), &jsonl), expected.map(|line| format!("a.jsonl:{line}")));
    let csv = b"Title\ntext,x\na,b,c\ncaf\xe9,1\n\"Fi\nne\",2\nLast,3\n\"Open";
    let expected = [":3: UnreadableFile", ":4: UnreadableFile", ":5: Fi\nne", ":6: Last", ": UnreadableFile"];
    assert_eq!(summary(named("a.csv"), csv), expected.map(|line| format!("a.csv{line}")));
    assert_refused("a.csv", b"text,note\nSecret, cut,\n", UnreadableFile, "3 cells");
    let tsv = b"id\ttext\n1\t\"Open\n2\tSaid \"no\" twice\n3\t5\" wide\n4\t\"\"\"A\"\"\nb\"";
    assert_eq!(
        summary(named("a.tsv"), tsv),
        ["a.tsv:2: UnreadableFile", "a.tsv:3: 5\" wide", "a.tsv:4: \"A\"\nb"]
    );
    let cut = gzip(b"{\"text\": \"Fine\"}\n{\"text\": \"Cut\"}");
    assert_eq!(
        summary(named("a.jsonl.gz"), &cut[..cut.len() - 9]),
        ["a.jsonl.gz:1: Fine", "a.jsonl.gz: UnreadableFile"]
    );
}

#[test]
fn the_column_can_be_named_and_the_other_cells_are_fields() {
    let csv = b"Label,Q3,text\nmachine,Secret,no\n";
    let steps = steps(Options { column: Some("q3".into()), ..named("a.csv") }, csv, 100);
    let [Step::Entry(entry)] = &steps[..] else { panic!("{steps:?}") };
    let row: Value = parse_row(entry.content.as_ref().unwrap(), "").unwrap();
    assert_eq!(row, json!({ "label": "machine", "text": "Secret" }));
    let grades = b"Secret,grade\nSecret,7\n";
    assert_refused("a.csv", grades, InvalidArgument, "no column `text`");
    assert_refused(
        "a.csv",
        b"Name,Kind,Write here\nA,Essay,Secret\nB,Story,Secret",
        InvalidArgument,
        "no column",
    );
    assert_refused("a.csv", b"Response,Response\nSecret,Secret", InvalidArgument, "several columns");
    assert_refused("a.csv", b"Essay,Answer\nSecret,Secret", InvalidArgument, "`essay`, `answer`");
    assert_eq!(
        summary(named("a.csv"), b"[Term]\r\nessay\r\nOne, two\r\nThree; four"),
        ["a.csv:3: One, two", "a.csv:4: Three; four"]
    );
}

#[test]
fn a_title_passes_neither_for_the_header_nor_for_two_rows() {
    for title in ["Essay,,", "Essay"] {
        let csv = format!("{title}\r\nName,Class,Text\r\nAna,7b,Secret\r\n");
        assert_refused("a.csv", csv.as_bytes(), UnreadableFile, "title");
    }
    for csv in [
        "Essay,,\nName,Class,Your story\nAna,7b,Secret",
        ",Essay,,\n,Name,Class,Your story\n,Ana,7b,Secret",
        "Essay\nClass 7b\nName,Class,Text\nAna,7b,Secret",
    ] {
        let error = summary(named("a.csv"), csv.as_bytes()).concat();
        assert!(error.ends_with("UnreadableFile") && !error.contains("Ana"), "{error}");
    }
    assert_eq!(read_one("a.csv", b",text\n0,Numbered").unwrap(), "Numbered");
    let csv = b"text\nFine day\n\"No call, text, or email.\"";
    assert_eq!(summary(named("a.csv"), csv), ["a.csv:2: Fine day", "a.csv:3: No call, text, or email."]);
    let essay = "Question, answer, and then silence. It went on like that for all the rest of the long afternoon, \
                 until the bell rang.";
    assert_eq!(read_one("a.csv", format!("essay\n{essay}").as_bytes()).unwrap(), essay);
    let csv = b"\"Term 2\nClass 7b\",\r\nName,Text\r\nAna,One\r\n\r\nBen,\"T\nwo\"\r\nCy,Three";
    assert_eq!(summary(named("a.csv"), csv), ["a.csv:3: One", "a.csv:5: T\nwo", "a.csv:6: Three"]);
}

#[test]
fn rows_come_before_the_file_has_ended() {
    for (name, start) in [("a.jsonl", "{\"text\": \"One\"}\n{"), ("a.csv", "text\nOne\nT")] {
        let mut reading = Reading::new(named(name), read_pdf);
        assert_eq!(reading.step(), Step::Hungry);
        reading.feed(start.into());
        assert!(matches!(reading.step(), Step::Entry(entry) if entry.is_row));
        assert_eq!(reading.step(), Step::Hungry);
    }
}
