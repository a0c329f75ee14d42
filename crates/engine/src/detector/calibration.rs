//! A calibration file: a head, and how human texts score under it. It holds its head whole, so it
//! stays valid when the shipped head changes.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use twinlens_core::verdict::Table;
use twinlens_core::{ErrorCode, Result};

use super::head::Head;
use crate::weights::pair::{DEFAULT_PAIR, Pair};

/// The version of calibration files and of head files. Their thresholds hold only for the constants in
/// `verdict/search.rs` and `head.rs`, so changing those is a change of format.
pub const FORMAT: u32 = 1;

#[derive(Clone, Serialize, Deserialize)]
pub struct Calibration {
    pub name: String,
    /// How many human texts it was made from.
    pub texts: usize,
    pub table: Table,
    pub head: Head,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u32,
    #[serde(flatten)]
    content: T,
}

pub fn to_json(content: &impl Serialize) -> String {
    serde_json::to_string(&Versioned { format: FORMAT, content }).expect("it is plain data") + "\n"
}

/// `writer` is the command that makes such files.
pub fn from_json<T: DeserializeOwned>(json: &str, writer: &str) -> Result<T> {
    let damaged = || {
        ErrorCode::InvalidArgument
            .error(format!("the file is damaged, or was not written by `twinlens {writer}`"))
    };
    let json = json.trim_start_matches('\u{feff}');
    let Versioned { format, content: serde::de::IgnoredAny } =
        serde_json::from_str(json).map_err(|_| damaged())?;
    if format > FORMAT {
        let message =
            format!("the file has format {format} and this twinlens reads {FORMAT}; update twinlens");
        return Err(ErrorCode::UnsupportedVersion.error(message));
    }
    serde_json::from_str(json).map_err(|_| damaged())
}

impl Calibration {
    pub fn shipped(pair: &Pair) -> Option<Self> {
        let json = include_str!("../../pairs/smollm2-135m/calibration.json");
        (pair.name == DEFAULT_PAIR && !json.is_empty())
            .then(|| Self::parse(json).expect("the committed calibration is valid"))
    }

    pub fn parse(json: &str) -> Result<Self> {
        let calibration: Self = from_json(json, "calibrate")?;
        if !calibration.table.is_well_formed() {
            return Err(
                ErrorCode::InvalidArgument.error("its table is damaged; run `twinlens calibrate` again")
            );
        }
        Ok(calibration)
    }
}
