use std::io::{Cursor, Write};

use twinlens_core::{Error, ErrorCode, Result};
use twinlens_documents::{Options, Reading, Step, Text, read_pdf};
use zip::write::SimpleFileOptions;

pub fn data(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/data/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

pub fn named(name: &str) -> Options {
    Options { name: name.into(), ..Options::default() }
}

/// Every step but the calls for more.
pub fn steps(options: Options, bytes: &[u8], chunk_bytes: usize) -> Vec<Step> {
    let (mut reading, mut chunks, mut steps) =
        (Reading::new(options, read_pdf), bytes.chunks(chunk_bytes), Vec::new());
    loop {
        match reading.step() {
            Step::Hungry => reading.feed(chunks.next().unwrap_or_default().into()),
            Step::Done => return steps,
            step => steps.push(step),
        }
    }
}

pub fn read_with(options: Options, bytes: &[u8], chunk_bytes: usize) -> Vec<(String, Result<Text>)> {
    let entry = |step| if let Step::Entry(entry) = step { Some(entry.into_text()) } else { None };
    steps(options, bytes, chunk_bytes).into_iter().filter_map(entry).collect()
}

/// Each entry as `name: text` or `name: Code`.
pub fn summary(options: Options, bytes: &[u8]) -> Vec<String> {
    let line = |(name, text): (String, Result<Text>)| {
        format!("{name}: {}", text.map_or_else(|error| format!("{:?}", error.code), |text| text.text))
    };
    read_with(options, bytes, 10_000).into_iter().map(line).collect()
}

#[track_caller]
pub fn read_one(name: &str, bytes: &[u8]) -> Result<String> {
    let mut entries = read_with(named(name), bytes, 10_000);
    assert_eq!(entries.len(), 1, "{name}");
    entries.remove(0).1.map(|text| text.text)
}

#[track_caller]
pub fn assert_refused(name: &str, bytes: &[u8], expected: ErrorCode, cause: &str) {
    let Error { code, message } = read_one(name, bytes).expect_err(name);
    assert!(code == expected && message.contains(cause), "{name}: {code:?}, {message}");
    assert!(message.contains("; ") && !message.contains("Secret"), "no remedy, or a quotation: {message}");
}

pub fn zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        zip.start_file(*name, SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    gzip.write_all(bytes).unwrap();
    gzip.finish().unwrap()
}

pub fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(order).collect()
}

/// Laid out as Word on the web does it.
pub fn docx(body: &str) -> Vec<u8> {
    let relation = r#"<Relationships><Relationship Type="x/officeDocument" Target="/word/document2.xml"/></Relationships>"#;
    let styles = r#"<w:styles><w:style w:styleId="Zitat"><w:name w:val="Quote"/></w:style>
        <w:style w:styleId="Verzeichnis1"><w:name w:val="toc 1"/></w:style></w:styles>"#;
    zip(&[
        ("[Content_Types].xml", b"<Types/>"),
        ("_rels/.rels", relation.as_bytes()),
        ("word/styles.xml", styles.as_bytes()),
        (
            "word/document2.xml",
            format!("\u{feff}<w:document><w:body>{body}</w:body></w:document>").as_bytes(),
        ),
    ])
}

/// Letter pages, each with its stream's filter and bytes. They have Times as `/T`, a font that names no
/// letters as `/U`, a picture as `/P`, and a form that draws itself twice as `/F`.
pub fn pdf_of(pages: &[(&str, &[u8])]) -> Vec<u8> {
    let stream = |keys: &str, bytes: &[u8]| {
        [format!("<< {keys} /Length {} >>\nstream\n", bytes.len()).as_bytes(), bytes, b"\nendstream"].concat()
    };
    let kids: String = (0..pages.len()).map(|page| format!("{} 0 R ", 5 + 2 * page)).collect();
    let fonts =
        "/T << /Subtype /Type1 /BaseFont /Times-Roman /Encoding /WinAnsiEncoding >> /U << /Subtype /Type0 >>";
    let resources = format!("/Resources << /Font << {fonts} >> /XObject << /P 3 0 R /F 4 0 R >> >>");
    let mut objects = vec![
        b"<< /Type /Catalog /Pages 2 0 R >>".to_vec(),
        format!("<< /Type /Pages /Kids [{kids}] /MediaBox [0 0 612 792] {resources} >>").into(),
        stream("/Subtype /Image /Width 1 /Height 1 /BitsPerComponent 8 /ColorSpace /DeviceGray", b"x"),
        stream("/Subtype /Form", b"/F Do /F Do"),
    ];
    for (filter, content) in pages {
        objects.push(format!("<< /Type /Page /Parent 2 0 R /Contents {} 0 R >>", objects.len() + 2).into());
        objects.push(stream(filter, content));
    }
    let (mut file, mut table) = (b"%PDF-1.7\n".to_vec(), String::from("0000000000 65535 f \n"));
    for (number, object) in (1..).zip(&objects) {
        table += &format!("{:010} 00000 n \n", file.len());
        file.extend([format!("{number} 0 obj\n").as_bytes(), object, b"\nendobj\n"].concat());
    }
    let (size, start) = (objects.len() + 1, file.len());
    let end = format!(
        "xref\n0 {size}\n{table}trailer\n<< /Size {size} /Root 1 0 R >>\nstartxref\n{start}\n%%EOF\n"
    );
    [file, end.into()].concat()
}

pub fn pdf(pages: &[&str]) -> Vec<u8> {
    pdf_of(&pages.iter().map(|content| ("", content.as_bytes())).collect::<Vec<_>>())
}
