use std::io::{Cursor, Read};

use twinlens_core::ErrorCode::*;
use twinlens_documents::{Options, Reading, Step, read_pdf};

use crate::support::*;

#[test]
fn a_file_past_its_limit_is_refused_at_its_first_bytes() {
    for (name, start, size, code) in [
        ("a.txt", "words", 9_000_000, TextTooLong),
        ("a.pdf", "%PDF-", 257_000_000, FileTooLarge),
        ("a.zip", "PK\x03\x04", 1_000_000_001, FileTooLarge),
    ] {
        let mut reading = Reading::new(Options { size: Some(size), ..named(name) }, read_pdf);
        for _ in 0..2 {
            assert_eq!(reading.step(), Step::Hungry);
            reading.feed(start.repeat(1000).into());
        }
        let Step::Entry(entry) = reading.step() else { panic!("{name} is read on") };
        assert_eq!((entry.content.unwrap_err().code, reading.step()), (code, Step::Done));
    }
}

/// Zlib data that unpacks to so many megabytes of spaces, and does not end.
fn bomb(n_megabytes: usize) -> Vec<u8> {
    let mut packer = flate2::Compress::new(flate2::Compression::default(), false);
    let mut block = Vec::with_capacity(10_000);
    packer.compress_vec(&vec![b' '; 1_000_000], &mut block, flate2::FlushCompress::Full).unwrap();
    [b"x\x9c".to_vec(), block.repeat(n_megabytes)].concat()
}

#[test]
fn bombs_are_refused() {
    let spaces = gzip(&vec![b' '; 1_000_000]);
    assert_refused("a.txt.gz", &spaces.repeat(5000), TextTooLong, "4 MB");
    assert_refused("a.csv.gz", &spaces.repeat(5000), FileTooLarge, "unpacks");
    let twice = "/Filter [/FlateDecode /FlateDecode]";
    for (filter, bytes) in [("/Filter /FlateDecode", bomb(5000)), (twice, bomb(1))] {
        assert_refused("a.pdf", &pdf_of(&[(filter, &bytes)]), FileTooLarge, "unpacks");
    }
    assert_refused("a.pdf", &pdf(&["/F Do"]), UnreadableFile, "damaged");

    // A member that states its size is refused for it, and one that understates it is damaged.
    for (size, code) in [(4_000_000_000u32, "FileTooLarge"), (10, "UnreadableFile")] {
        let mut bytes = zip(&[("a.txt", &[b' '; 100_000]), ("b.txt", b"Fine")]);
        let header = bytes.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
        [22, header + 24].iter().for_each(|&at| bytes[at..at + 4].copy_from_slice(&size.to_le_bytes()));
        assert_eq!(
            summary(named("z.zip"), &bytes),
            [format!("z.zip/a.txt: {code}"), "z.zip/b.txt: Fine".into()]
        );
    }
    let laughs = docx("<!DOCTYPE w [<!ENTITY a \"&a;&a;\">]><w:p><w:r><w:t>&a;</w:t></w:r></w:p>");
    assert_refused("a.docx", &laughs, UnreadableFile, "damaged");
}

#[test]
fn nesting_and_length_have_limits() {
    let nested = |depth| (0..depth).fold(zip(&[("a.txt", b"Deep")]), |inner, _| zip(&[("a.zip", &inner)]));
    assert_eq!(read_one("a.zip", &nested(2)).unwrap(), "Deep");
    assert_refused("a.zip", &nested(3), FileTooLarge, "nested over 3");
    assert_refused("a.html", "<div>".repeat(100_000).as_bytes(), FileTooLarge, "nested");
    assert_refused("a.docx", &docx(&"<w:p>".repeat(100_000)), FileTooLarge, "nested");
    assert_refused("a.pdf", &pdf(&[&"q ".repeat(100_000)]), FileTooLarge, "nested");
    assert_refused("a.html", "word ".repeat(900_000).as_bytes(), TextTooLong, "4 MB");
    assert_eq!(
        read_one("a.html", "<font>a<p>".repeat(10_000).as_bytes()).unwrap().matches('a').count(),
        10_000
    );
}

fn mutated(bytes: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for _ in 0..random.usize(1..6) {
        let (at, from) = (random.usize(..bytes.len()), random.usize(..bytes.len()));
        match random.u8(..4) {
            0 => bytes[at] = random.u8(..),
            1 => bytes[at] = random.choice(*b"0-.9 \n\"<>/").unwrap(),
            2 => bytes.swap(at, from),
            _ => _ = bytes.splice(at..at, bytes[from..bytes.len().min(from + random.usize(..200))].to_vec()),
        }
    }
    bytes
}

/// Changes a part, so that the checksums hold and the part's reader sees the change.
fn repacked(bytes: &[u8], part: &str, random: &mut fastrand::Rng) -> Vec<u8> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).unwrap();
    let names = ["mimetype", "[Content_Types].xml", "_rels/.rels", part];
    let members = names.into_iter().filter_map(|name| {
        let mut bytes = Vec::new();
        archive.by_name(name).ok()?.read_to_end(&mut bytes).unwrap();
        Some((name, if name == part { mutated(&bytes, random) } else { bytes }))
    });
    let members: Vec<_> = members.collect();
    zip(&members.iter().map(|(name, bytes)| (*name, &bytes[..])).collect::<Vec<_>>())
}

#[test]
fn no_mutation_of_a_file_panics() {
    let content = "q 1 0 0 1 9 9 cm BT /T 12 Tf 14 TL 72 700 Td [(One) -900 (infor-)] TJ (mation.) ' 4 Ts /T 8 Tf (1) Tj \
        0 Ts 0 -99 TD 90 Tz 1 2 (1 Note) \" /S << /ActualText (x) >> BDC (y) Tj EMC 1 0 0 1 300 40 Tm (1) Tj ET Q /P Do";
    let (docx, odt) = (data("essay.docx"), data("essay.odt"));
    let whole = [
        ("a.pdf", data("essay.pdf")),
        ("a.html", data("essay.html")),
        ("a.zip", zip(&[("a.docx", &docx), ("b.txt", b"Text")])),
        ("a.csv", b"Title\nid;text\r\n1;\"One\n\"\"two\"\"\"\r\n2;Caf\xc3\xa9".to_vec()),
        ("a.jsonl.gz", gzip(b"{\"text\": \"One\"}\n{\"id\": [1], \"text\": \"\\u00e9\"}")),
    ];
    let (mut n_read, mut n_refused) = (0, 0);
    for seed in 0..300 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let mut files: Vec<_> = whole.iter().map(|(name, bytes)| (*name, mutated(bytes, random))).collect();
        files.push(("a.docx", repacked(&docx, "word/document.xml", random)));
        files.push(("a.odt", repacked(&odt, "content.xml", random)));
        files
            .push(("a.pdf", pdf_of(&[("", &mutated(content.as_bytes(), random)), ("", content.as_bytes())])));
        for (name, bytes) in files {
            for (_, text) in read_with(named(name), &bytes, random.usize(1..5000)) {
                *if text.is_ok() { &mut n_read } else { &mut n_refused } += 1;
            }
        }
    }
    assert!(n_read > 300 && n_refused > 300, "{n_read} were read, and {n_refused} refused");
}
