//! The way back from a rewritten text to the text it was made from.

use std::ops::Range;

/// A stretch of the output, which lasts until the next one starts, and its source.
#[derive(Clone, Debug)]
struct Segment {
    start: u32,
    source: Range<u32>,
    /// Whether each byte stands for one unit of the source. If not, each stands for all of it.
    one_to_one: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Map {
    segments: Vec<Segment>,
    len: usize,
}

impl Map {
    /// The source of the first byte to the source of the last. What was deleted just before or
    /// after the range stays outside it. Offsets past the end count as the end.
    pub fn source(&self, bytes: Range<usize>) -> Range<usize> {
        let Some(last) = self.len.checked_sub(1) else { return 0..0 };
        let start =
            if bytes.start > last { self.source_of(last).end } else { self.source_of(bytes.start).start };
        if bytes.is_empty() { start..start } else { start..self.source_of((bytes.end - 1).min(last)).end }
    }

    fn source_of(&self, byte: usize) -> Range<usize> {
        let segment = &self.segments[self.segments.partition_point(|s| s.start as usize <= byte) - 1];
        let source = segment.source.start as usize..segment.source.end as usize;
        let unit = source.start + byte - segment.start as usize;
        if segment.one_to_one { unit..unit + 1 } else { source }
    }
}

/// The output of one pass. Its sources must come in order.
#[derive(Debug, Default)]
pub struct Rewrite {
    pub text: String,
    pub map: Map,
}

impl Rewrite {
    /// Appends `text`, whose bytes stand one to one for the source's units from `at` on.
    pub fn copy(&mut self, text: &str, at: usize) {
        match self.map.segments.last_mut() {
            Some(last) if last.one_to_one && last.source.end as usize == at => {
                last.source.end += text.len() as u32;
                self.text.push_str(text);
                self.map.len = self.text.len();
            }
            _ => self.push(text, at..at + text.len(), true),
        }
    }

    /// Appends `text`, which as a whole stands for `source`.
    pub fn put(&mut self, text: &str, source: Range<usize>) {
        if text.len() == 1 && source.len() == 1 {
            self.copy(text, source.start);
        } else {
            self.push(text, source, false);
        }
    }

    pub fn put_char(&mut self, c: char, source: Range<usize>) {
        self.put(c.encode_utf8(&mut [0; 4]), source);
    }

    fn push(&mut self, text: &str, source: Range<usize>, one_to_one: bool) {
        if !text.is_empty() {
            let source = source.start as u32..source.end as u32;
            self.map.segments.push(Segment { start: self.text.len() as u32, source, one_to_one });
            self.text.push_str(text);
            self.map.len = self.text.len();
        }
    }
}

/// Follows a range back through passes, which are listed in the order in which they ran.
pub fn trace(maps: &[Map], bytes: Range<usize>) -> Range<u32> {
    let units = maps.iter().rev().fold(bytes, |range, map| map.source(range));
    units.start as u32..units.end as u32
}

/// Where `part`, a slice of `whole`, lies in it.
pub fn range_in(whole: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr() as usize - whole.as_ptr() as usize;
    start..start + part.len()
}
