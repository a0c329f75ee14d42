//! Fetches over HTTP or from folders, and caches in a folder. Every call blocks.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::num::NonZeroU32;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use twinlens_engine::store::{Host, built_in_recipe};
use ureq::Agent;
use ureq::http::HeaderMap;
use ureq::tls::{RootCerts, TlsConfig};

use crate::write_whole;

/// A connection that brings nothing for so long counts as broken.
const PATIENCE: Duration = Duration::from_secs(30);
const CHUNK_BYTES: usize = 1 << 18;

pub struct Body {
    headers: HeaderMap,
    reader: BufReader<Box<dyn Read>>,
}

impl Body {
    fn new(headers: HeaderMap, reader: impl Read + 'static) -> Self {
        Self { headers, reader: BufReader::with_capacity(CHUNK_BYTES, Box::new(reader)) }
    }
}

#[derive(Clone)]
pub struct NativeHost {
    agent: Agent,
    /// Without one, the models run from memory.
    cache: Option<PathBuf>,
}

impl NativeHost {
    #[allow(
        deprecated,
        reason = "ring lacks post-quantum ciphers, which public files with known hashes do not need"
    )]
    pub fn new(cache: Option<PathBuf>) -> Self {
        // The hub's own client reads it too. A mirror may fetch a whole file before it sends a byte.
        let seconds = std::env::var("HF_HUB_DOWNLOAD_TIMEOUT").ok().and_then(|value| value.parse().ok());
        let patience =
            seconds.map_or(PATIENCE, |seconds: NonZeroU32| Duration::from_secs(seconds.get().into()));
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .user_agent("twinlens")
            .http_status_as_error(false)
            .timeout_connect(Some(PATIENCE))
            .timeout_per_read(Some(patience));
        Self { agent: config.build().into(), cache }
    }

    /// `TWINLENS_CACHE`, or `twinlens` in the user's cache folder.
    pub fn cache_root() -> Option<PathBuf> {
        std::env::var_os("TWINLENS_CACHE")
            .filter(|folder| !folder.is_empty())
            .map(PathBuf::from)
            .or_else(|| Some(dirs::cache_dir()?.join("twinlens")))
    }
}

/// Answers for a file as a server would.
fn open_file(path: &str, range: Option<Range<u64>>) -> (u16, Body) {
    let open = || -> io::Result<(u16, Body)> {
        let mut file = File::open(path)?;
        let Some(range) = range else { return Ok((200, Body::new(HeaderMap::new(), file))) };
        file.seek(SeekFrom::Start(range.start))?;
        Ok((206, Body::new(HeaderMap::new(), file.take(range.end - range.start))))
    };
    open().unwrap_or_else(|error| {
        let status = if error.kind() == io::ErrorKind::PermissionDenied { 403 } else { 404 };
        (status, Body::new(HeaderMap::new(), io::empty()))
    })
}

impl Host for NativeHost {
    type Body = Body;

    async fn get(&self, url: &str, range: Option<Range<u64>>) -> Result<(u16, Self::Body), String> {
        if !url.contains("://") {
            return Ok(open_file(url, range));
        }
        let mut request = self.agent.get(url);
        if let Some(range) = range {
            request = request.header("Range", format!("bytes={}-{}", range.start, range.end - 1));
        }
        let (head, body) = request.call().map_err(|error| error.to_string())?.into_parts();
        Ok((head.status.as_u16(), Body::new(head.headers, body.into_reader())))
    }

    fn header(&self, body: &Body, name: &str) -> Option<String> {
        body.headers.get(name)?.to_str().ok().map(String::from)
    }

    async fn next(&self, body: &mut Body) -> Result<Option<Vec<u8>>, String> {
        let chunk = body.reader.fill_buf().map_err(|error| error.to_string())?.to_vec();
        body.reader.consume(chunk.len());
        Ok((!chunk.is_empty()).then_some(chunk))
    }

    async fn sleep(&self, milliseconds: u32) {
        std::thread::sleep(Duration::from_millis(milliseconds.into()));
    }

    async fn is_cached(&self, key: &str) -> bool {
        self.cache.as_ref().is_some_and(|folder| folder.join(key).is_file())
    }

    async fn cached(&self, key: &str) -> Option<Vec<u8>> {
        fs::read(self.cache.as_ref()?.join(key)).ok()
    }

    async fn cache(&self, key: &str, bytes: &[u8]) -> bool {
        self.cache.as_ref().is_some_and(|folder| write_whole(&folder.join(key), bytes).is_ok())
    }

    async fn recipe(&self, pair: &str) -> Result<Vec<u8>, String> {
        built_in_recipe(pair).map(Vec::from).ok_or_else(|| "this program does not hold it".into())
    }
}
