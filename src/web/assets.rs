//! The page's own files, which are built into the binary.

use axum::extract::Path;
use axum::http::header;
use axum::response::{Html, IntoResponse};
use include_dir::{Dir, include_dir};

use super::reply::{Fault, Reply};

static PAGE: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/web/page");

/// A folder under `/page/` whose name changes with the files, so that a browser may keep them.
const EDITION: &str = concat!(env!("RUNNER_PAGE"), "/");

pub async fn index() -> Html<String> {
    Html(include_str!("page/index.html").replace("/page/", &format!("/page/{EDITION}")))
}

pub async fn file(Path(path): Path<String>) -> Reply<impl IntoResponse> {
    let (name, caching) = match path.strip_prefix(EDITION) {
        Some(name) => (name, "private, max-age=31536000, immutable"),
        None => (path.as_str(), "no-store"),
    };
    let file =
        (PAGE.get_file(name)).ok_or_else(|| Fault::missing(format!("the page has no `{path}`")))?;
    let kind = mime_guess::from_path(name).first_or_text_plain();
    let headers = [
        (header::CONTENT_TYPE, format!("{kind}; charset=utf-8")),
        (header::CACHE_CONTROL, caching.into()),
    ];
    Ok((headers, file.contents()))
}
