//! Serves the page's files, which are built into the binary.

use axum::http::header::CONTENT_TYPE;
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};

#[derive(rust_embed::Embed)]
#[folder = "page"]
struct Page;

pub async fn file(uri: Uri) -> Response {
    let name = match uri.path().trim_start_matches('/') {
        "" => "index.html",
        name => name,
    };
    match Page::get(name).zip(content_type(name)) {
        Some((file, kind)) => ([(CONTENT_TYPE, kind)], file.data).into_response(),
        None => (StatusCode::NOT_FOUND, "There is no such page.").into_response(),
    }
}

fn content_type(name: &str) -> Option<&'static str> {
    match name.rsplit('.').next()? {
        "html" => Some("text/html; charset=utf-8"),
        "css" => Some("text/css; charset=utf-8"),
        "js" => Some("text/javascript; charset=utf-8"),
        "svg" => Some("image/svg+xml"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn status_of(path: &str) -> StatusCode {
        file(path.parse().unwrap()).await.status()
    }

    #[tokio::test]
    async fn every_file_of_the_page_is_served_and_nothing_beside_it() {
        assert_eq!(status_of("/").await, StatusCode::OK);
        for name in Page::iter().filter(|name| !name.starts_with('.')) {
            assert_eq!(status_of(&format!("/{name}")).await, StatusCode::OK, "{name}");
        }
        for path in ["/../page/main.js", "/../Cargo.toml", "/missing.js"] {
            assert_eq!(status_of(path).await, StatusCode::NOT_FOUND, "{path}");
        }
    }
}
