//! The parser unpacks a stream of any size, and keeps quiet about a damaged one. So each that we ask
//! for is measured first.

use std::borrow::Cow;
use std::io::{self, Read};

use flate2::bufread::ZlibDecoder;
use hayro_font::hayro_syntax::Filter;
use hayro_font::hayro_syntax::object::{Object, Stream};
use twinlens_core::Result;

use crate::archive::damaged;
use crate::limits::Allowance;

/// What it costs to start on a stream or a font, counted as bytes. Forms that draw each other have little else.
pub const OVERHEAD: u64 = 2000;

/// Spends what zlib data unpacks to, and tells whether it is sound.
fn measure(data: &[u8], allowance: &mut Allowance) -> Result<bool> {
    let mut decoder = ZlibDecoder::new(data);
    let is_sound = io::copy(&mut decoder.by_ref().take(allowance.most() + 1), &mut io::sink()).is_ok();
    allowance.spend(decoder.total_out())?;
    Ok(is_sound)
}

pub fn unpack<'a>(stream: &Stream<'a>, allowance: &mut Allowance) -> Result<Cow<'a, [u8]>> {
    let (raw, filters) = (stream.raw_data(), stream.filters());
    allowance.spend(OVERHEAD + raw.len() as u64)?;
    if raw.is_empty() {
        return Ok(raw);
    }
    if filters[..] == [Filter::FlateDecode] {
        let is_sound = measure(&raw, allowance)?;
        return stream.decoded_data().ok().filter(|_| is_sound).ok_or_else(damaged);
    }
    // Rarer filters are taken at the most that they can expand.
    let most = filters.iter().fold(raw.len() as u64, |size, filter| match filter {
        Filter::FlateDecode => size.saturating_mul(1032),
        Filter::LzwDecode => size.saturating_mul(2731),
        Filter::RunLengthDecode => size.saturating_mul(64),
        _ => size,
    });
    allowance.check(most)?;
    let data = stream.decoded_data().map_err(|_| damaged())?;
    allowance.spend(data.len() as u64)?;
    Ok(data)
}

/// The keys that lead from a font to the streams that loading it unpacks.
const FONT_KEYS: [&str; 9] = [
    "DescendantFonts",
    "FontDescriptor",
    "FontFile",
    "FontFile2",
    "FontFile3",
    "ToUnicode",
    "Encoding",
    "UseCMap",
    "CIDToGIDMap",
];

pub fn check_font(object: &Object, depth: usize, allowance: &mut Allowance) -> Result<()> {
    if depth > 8 {
        return Err(damaged());
    }
    allowance.spend(OVERHEAD)?;
    let dict = match object {
        Object::Array(fonts) => {
            return fonts
                .iter::<Object>()
                .take(1)
                .try_for_each(|font| check_font(&font, depth + 1, allowance));
        }
        Object::Stream(stream) => unpack(stream, allowance).map(|_| stream.dict())?,
        Object::Dict(dict) => dict,
        _ => return Ok(()),
    };
    let mut parts = FONT_KEYS.iter().filter_map(|key| dict.get::<Object>(key));
    parts.try_for_each(|part| check_font(&part, depth + 1, allowance))
}
