//! Serves the site as a plain static host would: with ranges, and not cross-origin isolated.

use std::net::Ipv4Addr;

use anyhow::{Context, Result};
use axum::Router;
use axum::http::{HeaderValue, header};
use tokio::net::TcpListener;
use tower_http::services::ServeDir;
use tower_http::set_header::SetResponseHeaderLayer;

use crate::site::SITE;

pub fn run(port: u16) -> Result<()> {
    // Without `no-cache` a browser may go on using the files of an earlier build.
    let revalidate =
        SetResponseHeaderLayer::overriding(header::CACHE_CONTROL, HeaderValue::from_static("no-cache"));
    let site = Router::new().fallback_service(ServeDir::new(SITE)).layer(revalidate);
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
            .await
            .with_context(|| format!("cannot listen on port {port}; choose another with --port"))?;
        println!("twinlens is at http://{}/ (Ctrl+C stops it)", listener.local_addr()?);
        Ok(axum::serve(listener, site).await?)
    })
}
