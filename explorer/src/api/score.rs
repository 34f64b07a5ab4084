//! Engraves a tune with abcm2ps, where that is installed.

use std::io::Write;
use std::time::Duration;

use axum::extract::{Path, State};
use axum::http::header::{CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::response::IntoResponse;
use tokio::process::Command;
use tokio::time::timeout;
use tunefinch_client::entries::tune_of;
use tunefinch_tune::{Tune, abc};

use crate::backend::Backend;
use crate::failure::{Failure, Reply};

const ENGRAVER: &str = "abcm2ps";
const PATIENCE: Duration = Duration::from_secs(5);
/// The SVG styles itself, and may do nothing else.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; font-src data:; sandbox";

pub async fn can_engrave() -> bool {
    Command::new(ENGRAVER).arg("-V").output().await.is_ok()
}

pub async fn engraved(
    State(backend): State<Backend>,
    Path(id): Path<String>,
) -> Reply<impl IntoResponse> {
    let svg = engrave(tune_of(&backend.entry(&id).await?)?).await?;
    Ok(([(CONTENT_TYPE, "image/svg+xml"), (CONTENT_SECURITY_POLICY, POLICY)], svg))
}

/// The tune is written anew, so that no directive in its text reaches the engraver. The page
/// shows the title itself.
async fn engrave(tune: Tune) -> Reply<Vec<u8>> {
    let mut file = tempfile::Builder::new().suffix(".abc").tempfile()?;
    file.write_all(abc::write_tune(&Tune { title: String::new(), ..tune }, 1).as_bytes())?;
    let mut command = Command::new(ENGRAVER);
    command
        .args(["-g", "-q", "-S", "--leftmargin", "0.2cm", "--rightmargin", "0.2cm", "-O", "-"])
        .arg(file.path())
        .kill_on_drop(true);
    let output = timeout(PATIENCE, command.output()).await.map_err(|_| Failure::EngraverSlow)??;
    if output.stdout.is_empty() {
        return Err(Failure::NotEngraved);
    }
    Ok(output.stdout)
}
