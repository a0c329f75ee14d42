use twinlens_core::ErrorCode::*;
use twinlens_documents::{Options, Step};

use crate::support::*;

fn replaced(mut bytes: Vec<u8>, old: &[u8], new: &[u8]) -> Vec<u8> {
    for at in 0..=bytes.len() - old.len() {
        if bytes[at..].starts_with(old) {
            bytes[at..at + new.len()].copy_from_slice(new);
        }
    }
    bytes
}

fn class() -> Vec<u8> {
    let late = zip(&[("a.txt", b"Late"), ("b.csv", b"text\nRow"), ("c.md", b"Later")]);
    let class = zip(&[
        ("One/", b""),
        ("One/essay.DOCX", &docx("<w:p><w:r><w:t>First</w:t></w:r></w:p>")),
        ("One/~$essay.docx", b"\0"),
        ("__MACOSX/One/._essay.docx", b"\0"),
        (".DS_Store", b"\0"),
        ("Two\\cafX.txt", b"Second"),
        ("Three/nYYe.pdf", b"%PDF-1.7"),
        ("late.zip", &late),
        ("photo.jpg", b""),
        ("../last.html", b"Last"),
    ]);
    // In code page 437, and in UTF-8 without the flag for it.
    replaced(replaced(class, b"cafX", b"caf\x82"), b"nYYe", "née".as_bytes())
}

const CLASS: [&str; 8] = [
    "One/essay.DOCX: First",
    "Two/café.txt: Second",
    "Three/née.pdf: UnreadableFile",
    "late.zip/a.txt: Late",
    "late.zip/b.csv:2: Row",
    "late.zip/c.md: Later",
    "photo.jpg: UnsupportedFile",
    "../last.html: Last",
];

#[test]
fn a_course_sites_zip_gives_each_file_or_its_fault() {
    assert_eq!(summary(named("c.zip"), &class()), CLASS.map(|line| format!("c.zip/{line}")));
}

#[test]
fn a_reading_goes_on_after_the_member_in_which_the_last_one_died() {
    // The fourth member is the inner zip itself.
    for (skip_members, n_lost, n_members) in
        [(1, 1, 8), (3, 3, 6), (4, 6, 2), (5, 4, 4), (7, 6, 2), (9, 8, 0)]
    {
        let options = || Options { skip_members, ..named("c.zip") };
        let expected: Vec<_> = CLASS[n_lost..].iter().map(|line| format!("c.zip/{line}")).collect();
        assert_eq!(summary(options(), &class()), expected, "after {skip_members}");
        let steps = steps(options(), &class(), 100);
        assert_eq!(steps.iter().filter(|step| matches!(step, Step::Member(_))).count(), n_members);
    }
}

#[test]
fn a_locked_altered_or_empty_zip_says_so() {
    let sound = zip(&[("a.txt", b"Secret")]);
    let header = sound.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
    let flipped = |places: &[usize]| {
        let mut bytes = sound.clone();
        places.iter().for_each(|&at| bytes[at] ^= 1);
        bytes
    };
    assert_refused("a.zip", &flipped(&[6, header + 8]), LockedFile, "password");
    assert_refused("a.zip", &flipped(&[header - 4]), UnreadableFile, "damaged");
    assert_refused("a.zip", &zip(&[("folder/", b"")]), UnreadableFile, "no files");
}

#[test]
fn in_a_folder_only_clutter_is_passed_over() {
    let found = |name| summary(Options { is_found: true, ..named(name) }, b"Text");
    for name in ["c/.DS_Store", "c/._a.docx", "c\\~$a.docx", "__MACOSX/c/a.txt"] {
        assert!(found(name).is_empty(), "{name}");
    }
    assert_eq!(found("../a.txt"), ["../a.txt: Text"]);
    for name in ["a.doc", "a.jpg", "essay"] {
        assert_eq!(found(name), [format!("{name}: UnsupportedFile")]);
    }
}

#[test]
fn a_zip_in_which_one_essay_hides_another_is_refused() {
    let twins = replaced(zip(&[("a.txt", b"Secret"), ("b.txt", b"Other")]), b"b.txt", b"a.txt");
    assert_refused("a.zip", &twins, UnreadableFile, "same name");
}
