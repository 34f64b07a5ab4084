//! Upgrades a style of format 1, the first time that a job is submitted with it.

use tonic::Status;
use tunefinch_evolve::{ContentHash, Name};
use tunefinch_proto::{Invalid, style_file};
use tunefinch_tune::style::Style;

use super::Service;
use crate::store::Store;
use crate::{BUILT_IN_STYLES, StoreError};

/// Adapts an old style's borrowed models to it. It is the trainer's, which this crate cannot name.
pub type FineTuner = fn(&mut Style) -> Result<(), String>;

impl Service {
    /// Does nothing if the style is of today's kind, or if there is no such style.
    pub(super) async fn upgrade_style(&self, name: &Name) -> Result<(), Status> {
        let named = name.clone();
        let own = self.scheduler.promptly(move |own| own.catalog().styles.get(&named).copied());
        let Some(old) = own.await? else { return Ok(()) };
        let file = self.blob(old).await?;
        let fine_tune = self.fine_tune;
        let upgraded = self.on_disk(move |store| Ok(upgraded(&file, store, fine_tune))).await??;
        let Some(new) = upgraded else { return Ok(()) };
        tracing::info!(style = %name, "upgraded a style of format 1");
        let name = name.clone();
        let rename = self.scheduler.durably(move |scheduler| {
            // The name may have been given to another style meanwhile.
            let is_unchanged = scheduler.catalog().styles.get(&name) == Some(&old);
            if is_unchanged { scheduler.name_style(name, new, true) } else { Ok(()) }
        });
        Ok(rename.await??)
    }
}

/// Stores the upgraded style, if it needs upgrading.
fn upgraded(
    file: &[u8],
    store: &Store,
    fine_tune: FineTuner,
) -> Result<Option<ContentHash>, Status> {
    let mut style = style_file::read(file).map_err(Invalid::from)?;
    if style.note_models.is_some() {
        return Ok(None);
    }
    style.borrow_from(&style_file::read(&BUILT_IN_STYLES[0].file()).map_err(Invalid::from)?);
    fine_tune(&mut style).map_err(|why| Invalid(format!("the style cannot be upgraded: {why}")))?;
    Ok(Some(store.blobs.put(&style_file::write(&style)).map_err(StoreError::from)?))
}
