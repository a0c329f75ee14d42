//! What preparation keeps, skips and says, case by case.

use twinlens_core::prepare::{Prepared, prepare};
use twinlens_core::report::{NoteKind, Reason, SkipReason};

const FIRST: &str = "The ferry left at six, and we stood on the deck until the town was only a smudge. \
    My brother had brought the wrong tickets, so most of the crossing went on arguing with the purser.";
const SECOND: &str = "Nobody met us on the other side. We walked up from the harbour with our bags, \
    asked twice for the way, and found the house shut up, with a note for us under a stone.";

const PYTHON: &str = r#"import os
from pathlib import Path

# Walk through the folder and add up the sizes of all the files in it.
def total_size(folder):
    """Return the number of bytes that the files under this folder take up.

    Links are not followed, because they could lead out of the folder.
    """
    total = 0
    for path in Path(folder).rglob("*"):
        if path.is_file():
            total += os.path.getsize(path)
    return total"#;
const C: &str = "/*\n * Adds up the numbers that are given to it, and prints the sum at the end.\n */\n\
    #include <stdio.h>\n\nint main(void) {\n    int sum = 0, n;\n    while (scanf(\"%d\", &n) == 1)\n        \
    sum += n;\n    printf(\"%d\\n\", sum);\n    return 0;\n}";
const CHINESE: &str =
    "今天早上下了一场大雨，我没有带伞，只好在车站等了半个小时。到公司的时候，会议已经开始了。";
const RUSSIAN: &str =
    "Утром мы поехали с отцом на рынок, а у ворот встретили соседа. Он продавал орехи и мёд.";
const GREEK: &str = "Το πρωί πήγαμε στην αγορά και ο πατέρας μου αγόρασε ψάρια από το λιμάνι.";
const GERMAN: &str = "Am nächsten Morgen sind wir früh aufgestanden, weil der Zug schon um sieben fahren sollte. \
    Leider hatte niemand daran gedacht, dass er sonntags überhaupt nicht fährt.";
const DUTCH: &str = "We wisten niet of de trein nog zou rijden, dus zijn we maar op de fiets gegaan. \
    Het was koud en het begon al snel te regenen, maar niemand wilde terug naar huis.";
const FRENCH: &str = "Nous sommes partis avant le lever du soleil, car la route était longue. \
    Personne ne savait encore que le pont avait été fermé pendant la nuit.";

fn slice(original: &str, units: std::ops::Range<u32>) -> String {
    let all: Vec<u16> = original.encode_utf16().collect();
    String::from_utf16(&all[units.start as usize..units.end as usize]).unwrap()
}

fn skipped(original: &str) -> Vec<(SkipReason, String)> {
    prepare(original)
        .skipped
        .iter()
        .map(|range| (range.reason, slice(original, range.start..range.end)))
        .collect()
}

fn notes(prepared: &Prepared) -> Vec<(NoteKind, u32)> {
    prepared.notes.iter().map(|note| (note.kind, note.count)).collect()
}

/// Blocks that are not prose.
fn blocks() -> Vec<(SkipReason, &'static str)> {
    vec![
        (SkipReason::Code, "```sh\nmake all\n\nmake install\n```"),
        (SkipReason::Code, PYTHON),
        (SkipReason::Code, C),
        (SkipReason::Code, r#"{"name": "ferry", "seats": 40, "stops": ["north", "south"], "open": true}"#),
        (SkipReason::Table, "| Port | Boats |\n|---|---|\n| North | We have four of them in the summer |"),
        (SkipReason::Table, "Year Boats Fares\n2019 4 1,200\n2020 3 640\n2021 5 1,410"),
        (SkipReason::Table, "port,boats,fares\nnorth,4,1200\nsouth,3,640\neast,5,1410"),
        (
            SkipReason::Links,
            "- [Times](https://a.example)\n- [Fares](https://b.example)\n- Map: www.c.example",
        ),
        (SkipReason::Links, "https://a.example/times\nhttps://a.example/fares"),
        (
            SkipReason::References,
            "## References\n\nOrla, P. (2011). Small ferries of the\nnorthern isles. Quay Press.\n\n\
             Harbour Office. Annual Report, 2019.",
        ),
        (SkipReason::References, "[1] P. Orla, Small Ferries, 2011.\n[2] T. Venn, Tides, pp. 4-9."),
        (SkipReason::Quotation, "> Certainly! Ferries are a vital link.\n>\n> They connect communities."),
        (SkipReason::Language, GERMAN),
        (SkipReason::Language, RUSSIAN),
        (SkipReason::Language, CHINESE),
    ]
}

#[test]
fn spelling_is_canonical() {
    for (given, canonical) in [
        ("\u{feff}  “It’s\u{a0}late…”  she said .\r\n", "\"It's late...\" she said."),
        ("Wait . . . what ?", "Wait... what?"),
        ("One — two—three -- four--five – six", "One—two—three -- four -- five - six"),
        ("`` I do n't know , '' he said ( twice ) .", "\"I don't know,\" he said (twice)."),
        ("It ended.\\n\\nThen it began, with $\\nu$.", "It ended. Then it began, with $\\nu$."),
        ("It ended.Then he said \"go.\"We went,slowly.", "It ended. Then he said \"go.\" We went, slowly."),
        ("The ﬁrst ｗｉｄｅ cafe\u{301}, 3 m²", "The first wide café, 3 m²"),
        ("a well-\nknown pre- and post-war tale", "a well-known pre- and post-war tale"),
        (
            "# Tips\n\n1. **Rest**: _sleep_ [well](http://a.example).\n2. Use `tea`.",
            "Tips Rest: sleep well. Use tea.",
        ),
        ("Tips: 1. **Rest** well. 2. Drink. - Walk.", "Tips: Rest well. Drink. Walk."),
        ("<p>Salt &amp; <b>pepper</b>&nbsp;too</p>", "Salt & pepper too"),
        (
            "The number of people who came was\n12. We had hoped for more.",
            "The number of people who came was 12. We had hoped for more.",
        ),
        (
            "It was the only thing that we had left\n- and it broke.",
            "It was the only thing that we had left - and it broke.",
        ),
        ("Use .NET, 2*3, x_1 and U.S. data :)", "Use .NET, 2*3, x_1 and U.S. data :)"),
    ] {
        assert_eq!(prepare(given).text, canonical);
    }
}

#[test]
fn sentences_end_where_a_reader_ends_them() {
    let prepared =
        prepare("# A Title\nDr. Orla paid $3.50, e.g. in coins. \"Why?\" she asked. nobody knew. so we left");
    let sentences: Vec<&str> = prepared.sentences.iter().map(|range| &prepared.text[range.clone()]).collect();
    assert_eq!(
        sentences,
        [
            "A Title",
            "Dr. Orla paid $3.50, e.g. in coins.",
            "\"Why?\" she asked.",
            "nobody knew.",
            "so we left"
        ]
    );
    let endless: String = (0..500).map(|i| format!("and then w{i} ")).collect();
    let prepared = prepare(&endless);
    assert_eq!((prepared.n_words, prepared.sentences.len()), (1500, 25));
}

#[test]
fn disguises_are_undone_and_noted() {
    let prepared = prepare("І sаw а сор ne\u{200b}ar the\u{2003}ΒΟΑΤ, of\u{ad}f\u{e0041} shоre.");
    assert_eq!(prepared.text, "I saw a cop near the BOAT, off shore.");
    assert_eq!(
        notes(&prepared),
        [(NoteKind::LookAlikes, 11), (NoteKind::InvisibleCharacters, 3), (NoteKind::OddSpaces, 1)]
    );
}

#[test]
fn ordinary_characters_get_no_note() {
    let science = "The level of TNFα rose with α and with the density ρ.";
    assert_eq!(prepare(science).text, science);
    for text in ["\u{feff}Ten\u{a0}miles 👨‍👩‍👧 ❤️ 🏳️‍🌈", science, RUSSIAN, GREEK, "من نمی\u{200c}دانم"]
    {
        assert_eq!(notes(&prepare(text)), [], "{text}");
    }
}

#[test]
fn blocks_inside_a_document_are_skipped_and_shown() {
    for (reason, block) in blocks() {
        let document = format!("🙂 {FIRST}\n\n{block}\n\n{SECOND}");
        let prepared = prepare(&document);
        assert_eq!(prepared.text, format!("🙂 {FIRST} {SECOND}"));
        assert_eq!(skipped(&document), [(reason, block.to_owned())]);
        assert_eq!((prepared.abstain, prepared.language.as_deref()), (None, Some("en")));
    }
}

#[test]
fn such_blocks_alone_are_a_reason_to_abstain() {
    for (reason, block) in blocks().into_iter().filter(|(reason, _)| *reason != SkipReason::Quotation) {
        let expected = if reason == SkipReason::Language { Reason::Language } else { Reason::NotProse };
        assert_eq!(prepare(block).abstain, Some(expected), "{block}");
    }
    for (text, code) in
        [(CHINESE, "zh"), (RUSSIAN, "ru"), (GREEK, "el"), (GERMAN, "de"), (DUTCH, "nl"), (FRENCH, "fr")]
    {
        let prepared = prepare(&format!("{text} ").repeat(20));
        assert_eq!((prepared.abstain, prepared.language.as_deref()), (Some(Reason::Language), Some(code)));
    }
}

#[test]
fn a_quotation_is_judged_only_if_nothing_else_is_there() {
    assert_eq!(prepare(&format!("> {FIRST}\n>\n> {SECOND}")).text, format!("{FIRST} {SECOND}"));
    assert_eq!(prepare(&format!("It told me:\n> {FIRST}\n> {SECOND}")).abstain, Some(Reason::NotProse));
    assert_eq!(prepare(&format!("> {FIRST}\n{SECOND}")).text, SECOND);
}

#[test]
fn repeats_add_nothing() {
    let document = format!("{FIRST} {SECOND} {}", FIRST.to_uppercase());
    assert_eq!(prepare(&document).text, format!("{FIRST} {SECOND}"));
    assert_eq!(skipped(&document), [(SkipReason::Repeat, FIRST.to_uppercase())]);

    let long = format!("{FIRST} {SECOND} ");
    for (unit, times) in
        [(&long[..], 50), ("Go away. ", 50), ("banana ", 500), ("la\n", 500), ("so it goes on ", 99)]
    {
        assert_eq!(prepare(&unit.repeat(times)).abstain, Some(Reason::Repetitive), "{unit}");
    }
}

#[test]
fn unusual_english_stays() {
    for text in [
        "i am agree whit this opinon becouse peopel is more happy wen dey has freind. Also in my contry evrybody go to scool by foots.",
        "Slow rain;\n    grey slate;\nlet no bell ring,\nfor evening (late)\n    comes in on a wing.",
        "Section 4. (a) The Tenant shall, subject to clause 7(b), pay the Rent;\n(b) the Landlord may enter.",
        "We show that $f(x) = \\sum_{i=1}^{n} a_i x^i$ has\n$O(n \\log n)$ roots; here $a_i \\in \\{0, 1\\}$.",
        "\"Yes.\"\n\"No.\"\n\"Yes.\"\n\"Well, maybe.\"\n\n~~~\n\nLater on they made it up again.\n\n~~~\n\nIt rained.",
        "Sources\n\nIn 1911 the river was thought to rise in the hills, and nobody had gone up to look.",
    ] {
        assert_eq!((skipped(text), prepare(text).abstain), (vec![], None), "{text}");
    }
}

#[test]
fn next_to_nothing_is_left_to_the_caller() {
    for (text, n_words) in [("", 0), (" \n\t", 0), ("🙂🙂", 0), ("\u{200b}", 0), ("word", 1)] {
        let prepared = prepare(text);
        assert_eq!((prepared.n_words, prepared.abstain), (n_words, None));
    }
}

#[test]
fn data_without_spaces_is_skipped() {
    let data = "iVBORw0KGgoAAAANSUhEUg".repeat(50);
    let document = format!("{FIRST}\n\n{data}\n\n{SECOND}");
    assert_eq!(prepare(&document).text, format!("{FIRST} {SECOND}"));
    assert_eq!(skipped(&document), [(SkipReason::Code, data)]);
}
