//! Follows a page's text operators (ISO 32000, section 9) to where each glyph stands and what it says.

use std::collections::HashMap;
use std::sync::Arc;

use hayro_font::hayro_cmap::BfString;
use hayro_font::hayro_syntax::content::UntypedIter;
use hayro_font::hayro_syntax::object::{self, Dict, Name, Object, Stream};
use hayro_font::hayro_syntax::page::{self, Resources};
use hayro_font::kurbo::{Affine, Rect};
use hayro_font::{CMapResolverFn, Font, FontCache, FontGlyph, FontQuery, FontResolverFn, UNITS_PER_EM};
use twinlens_core::Result;

use super::lines::{Glyph, Page, Setter, UNKNOWN};
use super::streams::{OVERHEAD, check_font, unpack};
use crate::archive::damaged;
use crate::limits::{Allowance, check_nesting};

/// Forms may draw each other in a circle.
const MAX_FORM_DEPTH: usize = 32;

#[derive(Clone, Default)]
struct State<'a> {
    to_page: Affine,
    font: Option<Font<'a>>,
    size: f64,
    char_spacing: f64,
    word_spacing: f64,
    /// Of the width, less 1.
    stretch: f64,
    leading: f64,
    rise: f64,
}

/// A stretch of marked content whose glyphs do not stand for themselves.
struct Replaced {
    depth: usize,
    /// Goes with its first glyph. `None` for a running head.
    text: Option<String>,
}

/// One content stream as it is followed.
#[derive(Default)]
struct Pen<'a> {
    state: State<'a>,
    saved: Vec<State<'a>>,
    matrix: Affine,
    line_matrix: Affine,
    /// By their names here.
    fonts: HashMap<Vec<u8>, Option<Font<'a>>>,
    n_marks: usize,
    replaced: Option<Replaced>,
}

impl Pen<'_> {
    fn set_line(&mut self, matrix: Affine) {
        (self.matrix, self.line_matrix) = (matrix, matrix);
    }

    fn next_line(&mut self, x: f64, y: f64) {
        self.set_line(self.line_matrix * Affine::translate((x, y)));
    }

    fn advance(&mut self, distance: f64) {
        self.matrix *= Affine::translate((distance * (1.0 + self.state.stretch), 0.0));
    }

    fn begin_mark(&mut self, properties: Option<Dict>) {
        self.n_marks += 1;
        let Some(properties) = properties.filter(|_| self.replaced.is_none()) else { return };
        let text = properties.get::<object::String>("ActualText").map(|text| decode(text.as_bytes()));
        if properties.get::<Name>("Type").as_deref() == Some(b"Pagination") {
            self.replaced = Some(Replaced { depth: self.n_marks, text: None });
        } else if text.is_some() {
            self.replaced = Some(Replaced { depth: self.n_marks, text });
        }
    }

    fn end_mark(&mut self) {
        self.replaced.take_if(|replaced| replaced.depth == self.n_marks);
        self.n_marks = self.n_marks.saturating_sub(1);
    }

    fn show(&mut self, bytes: &[u8], setter: &mut Setter) -> Result<()> {
        let mut offset = 0;
        while offset < bytes.len() {
            let State { to_page, font, size, char_spacing, word_spacing, stretch, rise, .. } = &self.state;
            // A font that did not load still counts, so that its text is not lost in silence.
            let (mut text, mut width, mut spacing, mut length) =
                (UNKNOWN.into(), size / 2.0, *char_spacing, 1);
            if let Some(font) = font {
                let code = font.read_code(bytes, offset);
                let meaning = match font.glyph(font.map_code(code), code) {
                    FontGlyph::Outline(glyph) => glyph.as_unicode(),
                    FontGlyph::Type3(glyph) => glyph.as_unicode(),
                };
                match meaning {
                    Some(BfString::Char(c)) => text = c.to_string(),
                    Some(BfString::String(string)) => text = string,
                    None => {}
                }
                width = font.code_advance(code).x * size / f64::from(UNITS_PER_EM);
                length = usize::from(code.len).max(1);
            }
            if length == 1 && bytes[offset] == b' ' {
                spacing += word_spacing;
            }
            let text = match &mut self.replaced {
                Some(replaced) => replaced.text.as_mut().map(std::mem::take),
                None => Some(text),
            };
            if let Some(text) = text {
                // Wide letter spacing is how some programs make the space between words.
                let own_width = (width + char_spacing.min(0.1 * size.abs())) * (1.0 + stretch);
                let to_page = *to_page * self.matrix * Affine::new([*size, 0.0, 0.0, *size, 0.0, *rise]);
                setter.set(&Glyph { text: &text, to_page, width: own_width / size })?;
            }
            self.advance(width + spacing);
            offset += length;
        }
        Ok(())
    }
}

/// Without a byte order mark it is PDF's own encoding, whose letters are those of Latin-1.
fn decode(text: &[u8]) -> String {
    encoding_rs::WINDOWS_1252.decode(text).0.into_owned()
}

/// A dictionary is parsed anew each time that it is named.
fn cost_of(dict: &Dict) -> u64 {
    dict.data().len() as u64
}

pub struct Interpreter<'a, 'b> {
    allowance: &'b mut Allowance,
    programs: FontCache<'a>,
    /// By the bytes of their dictionaries.
    fonts: HashMap<&'a [u8], Option<Font<'a>>>,
}

impl<'a, 'b> Interpreter<'a, 'b> {
    pub fn new(allowance: &'b mut Allowance) -> Self {
        Self { allowance, programs: FontCache::new(), fonts: HashMap::new() }
    }

    pub fn read(&mut self, page: &page::Page<'a>) -> Result<Page> {
        let mut content = Vec::new();
        let streams: Vec<Option<Object>> = match page.raw().get::<Object>("Contents") {
            Some(Object::Array(streams)) => {
                let found = streams.iter::<Object>().map(Some).chain(std::iter::repeat(None));
                found.take(streams.raw_iter().count()).collect()
            }
            None if page.raw().get_ref("Contents").is_none() => Vec::new(),
            Some(Object::Null(_)) if page.raw().get_ref("Contents").is_none() => Vec::new(),
            stream => vec![stream],
        };
        for stream in streams {
            let Some(Object::Stream(stream)) = stream else { return Err(damaged()) };
            let part = unpack(&stream, self.allowance)?;
            content.reserve(part.len() + 1);
            content.extend_from_slice(&part);
            content.push(b'\n');
            self.allowance.check(content.len() as u64)?;
        }
        let (width, height) = page.render_dimensions();
        let mut setter = Setter::new(Rect::new(0.0, 0.0, width.into(), height.into()));
        let state =
            State { to_page: Affine::new(page.initial_transform(true).as_coeffs()), ..State::default() };
        self.follow(&content, page.resources(), state, 0, &mut setter)?;
        Ok(setter.finish())
    }

    fn follow(
        &mut self,
        content: &[u8],
        resources: &Resources<'a>,
        state: State<'a>,
        depth: usize,
        setter: &mut Setter,
    ) -> Result<()> {
        let mut pen = Pen { state, ..Pen::default() };
        let mut instructions = UntypedIter::new(content);
        while let Some(instruction) = instructions.next() {
            let (mut numbers, mut name, mut last) = ([0.0; 6], None, None);
            for (operand, number) in instruction.operands().zip(&mut numbers) {
                match operand {
                    Object::Number(value) => *number = value.as_f64(),
                    Object::Name(value) => name = Some(value),
                    _ => {}
                }
                last = Some(operand);
            }
            let [first, second, ..] = numbers;
            match (&**instruction.operator, last) {
                (b"q", _) => {
                    pen.saved.push(pen.state.clone());
                    check_nesting(pen.saved.len())?;
                }
                (b"Q", _) => pen.state = pen.saved.pop().unwrap_or(pen.state),
                (b"cm", _) => pen.state.to_page *= Affine::new(numbers),
                (b"BT", _) => pen.set_line(Affine::IDENTITY),
                (b"Tm", _) => pen.set_line(Affine::new(numbers)),
                (b"Td", _) => pen.next_line(first, second),
                (b"TD", _) => {
                    pen.state.leading = -second;
                    pen.next_line(first, second);
                }
                (b"T*", _) => pen.next_line(0.0, -pen.state.leading),
                (b"Tc", _) => pen.state.char_spacing = first,
                (b"Tw", _) => pen.state.word_spacing = first,
                (b"Tz", _) => pen.state.stretch = first / 100.0 - 1.0,
                (b"TL", _) => pen.state.leading = first,
                (b"Ts", _) => pen.state.rise = first,
                (b"Tf", _) => {
                    let Some(name) = name else { continue };
                    if !pen.fonts.contains_key(&name[..]) {
                        self.allowance.spend(OVERHEAD)?;
                        let font = resources.get_font(name).map(|dict| self.font(dict)).transpose()?;
                        pen.fonts.insert(name.to_vec(), font.flatten());
                    }
                    pen.state.font = pen.fonts[&name[..]].clone();
                    pen.state.size = second;
                }
                (operator @ (b"Tj" | b"'" | b"\""), Some(Object::String(text))) => {
                    if operator == b"\"" {
                        (pen.state.word_spacing, pen.state.char_spacing) = (first, second);
                    }
                    if operator != b"Tj" {
                        pen.next_line(0.0, -pen.state.leading);
                    }
                    pen.show(text.as_bytes(), setter)?;
                }
                (b"TJ", Some(Object::Array(parts))) => {
                    for part in parts.iter::<Object>() {
                        match part {
                            Object::String(text) => pen.show(text.as_bytes(), setter)?,
                            Object::Number(back) => pen.advance(-back.as_f64() / 1000.0 * pen.state.size),
                            _ => {}
                        }
                    }
                }
                (b"BDC", Some(Object::Dict(properties))) => pen.begin_mark(Some(properties.clone())),
                (b"BDC", Some(Object::Name(name))) => {
                    let properties = resources.properties.get::<Dict>(name);
                    self.allowance.spend(properties.as_ref().map_or(0, cost_of))?;
                    pen.begin_mark(properties);
                }
                (b"BMC" | b"BDC", _) => pen.begin_mark(None),
                (b"EMC", _) => pen.end_mark(),
                (b"BI", _) => setter.add_picture(pen.state.to_page),
                (b"Do", Some(Object::Name(name))) if pen.replaced.is_none() => {
                    if let Some(stream) = resources.get_x_object(name) {
                        self.draw(&stream, resources, pen.state.clone(), depth, setter)?;
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// A picture, or a form with content of its own.
    fn draw(
        &mut self,
        stream: &Stream<'a>,
        outer: &Resources<'a>,
        mut state: State<'a>,
        depth: usize,
        setter: &mut Setter,
    ) -> Result<()> {
        let dict = stream.dict();
        self.allowance.spend(cost_of(dict))?;
        if dict.get::<Name>("Subtype").as_deref() != Some(b"Form") {
            setter.add_picture(state.to_page);
            return Ok(());
        }
        if depth == MAX_FORM_DEPTH {
            return Err(damaged());
        }
        state.to_page *= dict.get::<[f64; 6]>("Matrix").map_or(Affine::IDENTITY, Affine::new);
        let own = dict.get::<Dict>("Resources").map(Resources::new);
        let content = unpack(stream, self.allowance)?;
        self.follow(&content, own.as_ref().unwrap_or(outer), state, depth + 1, setter)
    }

    fn font(&mut self, dict: Dict<'a>) -> Result<Option<Font<'a>>> {
        self.allowance.spend(cost_of(&dict))?;
        if let Some(font) = self.fonts.get(dict.data()) {
            return Ok(font.clone());
        }
        check_font(&Object::Dict(dict.clone()), 0, self.allowance)?;
        let stand_ins: FontResolverFn = Arc::new(|query| match query {
            FontQuery::Standard(font) => Some(font.get_font_data()),
            FontQuery::Fallback(font) => Some(font.pick_standard_font().get_font_data()),
        });
        // The old East Asian encodings would weigh 250 kB. A file that needs them is refused for its fonts.
        let encodings: CMapResolverFn = Arc::new(|_| None);
        let font = self.programs.font(&dict, &stand_ins, &encodings);
        self.fonts.insert(dict.data(), font.clone());
        Ok(font)
    }
}
