//! The page's own files, which are built into the binary.

use axum::extract::Path;
use axum::http::header;
use axum::response::IntoResponse;
use include_dir::{Dir, include_dir};

use super::reply::{Fault, Reply};

static PAGE: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/web/page");

pub async fn index() -> Reply<impl IntoResponse> {
    file(Path("index.html".to_owned())).await
}

pub async fn file(Path(path): Path<String>) -> Reply<impl IntoResponse> {
    let file = (PAGE.get_file(&path))
        .ok_or_else(|| Fault::missing(format!("the page has no `{path}`")))?;
    let kind = mime_guess::from_path(&path).first_or_text_plain();
    Ok((
        [(header::CONTENT_TYPE, format!("{kind}; charset=utf-8"))],
        file.contents(),
    ))
}
