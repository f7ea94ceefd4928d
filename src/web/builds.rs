//! `/builds/PLATFORM/SHA256`. It needs no sign-in: a runner has none, and a build holds no secret.

use std::{io, path::PathBuf, sync::Arc};

use axum::{
    body::Body,
    extract::{Path, State},
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use futures_util::stream;
use tokio::{fs::File, io::AsyncReadExt as _};

use crate::engine::Engine;

const CHUNK_BYTES: usize = 128 << 10;

pub async fn download(
    State(engine): State<Arc<Engine>>,
    Path((platform, sha256)): Path<(String, String)>,
) -> Response {
    let not_found = || (StatusCode::NOT_FOUND, "this server has no such build\n").into_response();
    let Some(path) = engine.builds.path(&platform, &sha256) else { return not_found() };
    match stream_file(path).await {
        Ok(response) => response,
        Err(error) if error.kind() == io::ErrorKind::NotFound => not_found(),
        Err(error) => {
            tracing::error!(%error, "cannot read a build");
            StatusCode::SERVICE_UNAVAILABLE.into_response()
        }
    }
}

async fn stream_file(path: PathBuf) -> io::Result<Response> {
    let file = File::open(path).await?;
    let headers = [
        (header::CONTENT_TYPE, "application/octet-stream".into()),
        (header::CONTENT_LENGTH, file.metadata().await?.len().to_string()),
        (header::CACHE_CONTROL, "public, max-age=31536000, immutable".into()),
    ];
    let chunks = stream::try_unfold(file, |mut file| async move {
        let mut chunk = Vec::with_capacity(CHUNK_BYTES);
        let read = file.read_buf(&mut chunk).await?;
        io::Result::Ok((read > 0).then_some((chunk, file)))
    });
    Ok((headers, Body::from_stream(chunks)).into_response())
}
