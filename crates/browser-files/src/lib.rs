//! The exports that `pkg/src/files/worker-simd.ts` calls: reading documents, and writing reports.

#![cfg(target_arch = "wasm32")]

use std::alloc::System;

use cap::Cap;
use js_sys::Function;
use serde::Deserialize;
use serde_json::json;
use twinlens_browser::{Failure, Files, json, parse, tell};
use twinlens_documents::{Allowance, Reading, Step, Text, read_pdf};
use twinlens_export::{Entry, Format, Settings, export};
use wasm_bindgen::prelude::*;

const CHUNK_BYTES: usize = 1 << 20;
/// The page takes rows in lots of about this size, and asks for more only when it has used them.
const LOT_BYTES: usize = 1 << 18;
/// What an entry weighs apart from its text.
const ENTRY_BYTES: usize = 256;

#[global_allocator]
static HEAP: Cap<System> = Cap::new(System, usize::MAX);

/// Past the cap the worker dies, and the page goes on with a new one.
fn read_pdf_capped(bytes: Vec<u8>, allowance: &mut Allowance) -> twinlens_core::Result<String> {
    let limit = |n_bytes| HEAP.set_limit(n_bytes).expect("it is above what is in use");
    limit(HEAP.allocated().saturating_add(allowance.pdf_memory()));
    let text = read_pdf(bytes, allowance);
    limit(usize::MAX);
    text
}

/// The first file of a call, as far as it has been read.
#[wasm_bindgen]
pub struct Opened {
    reading: Reading,
    offset: u64,
}

#[wasm_bindgen]
impl Opened {
    #[wasm_bindgen(constructor)]
    pub fn new(options: &str) -> Result<Opened, Failure> {
        Ok(Self { reading: Reading::new(parse(options)?, read_pdf_capped), offset: 0 })
    }

    /// Reads one document, so that each has its own time limit, or a lot of rows. Tells whether to call again.
    #[wasm_bindgen(js_name = readOn)]
    pub async fn read_on(&mut self, files: Files, listener: Function) -> Result<bool, Failure> {
        let mut n_told = 0;
        while n_told < LOT_BYTES {
            match self.reading.step() {
                Step::Entry(entry) => {
                    n_told += if entry.is_row {
                        entry.content.as_ref().map_or(0, String::len) + ENTRY_BYTES
                    } else {
                        LOT_BYTES
                    };
                    let entry = match entry.into_text() {
                        (name, Ok(Text { id: Some(id), text })) => {
                            json!({ "name": name, "text": text, "id": id })
                        }
                        (name, Ok(Text { id: None, text })) => json!({ "name": name, "text": text }),
                        (name, Err(error)) => json!({ "name": name, "error": error }),
                    };
                    tell(&listener, "onEntry", &[entry]);
                }
                Step::Member(name) => tell(&listener, "onMember", &[name]),
                Step::Hungry => {
                    let chunk = files.read(0, self.offset, CHUNK_BYTES).await?;
                    self.offset += chunk.len() as u64;
                    self.reading.feed(chunk);
                }
                Step::Done => return Ok(false),
            }
        }
        Ok(true)
    }
}

#[derive(Deserialize)]
struct Job {
    entries: Vec<Entry>,
    format: Format,
    settings: Settings,
}

#[wasm_bindgen(js_name = exportReports)]
pub fn export_reports(job: String) -> Result<String, Failure> {
    let Job { entries, format, settings } = parse(&{ job })?;
    Ok(json(&export(&entries, format, &settings)?))
}
