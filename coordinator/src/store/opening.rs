//! Opens a home's store, unless it holds less than has been acknowledged.
//!
//! sled rolls back past any damage without a word, and erases what it passed over. So its files are
//! opened in place only if they match the ledger's seal, or a copy has proved whole.

use std::path::Path;

use tunefinch_evolve::JobRecord;
use tunefinch_proto::records::{Acknowledged, FORMAT};

use super::database::DATA_FILE;
use super::folder::{self, SCRATCH, STORE, TRIAL};
use super::format::{check_format, mark_format};
use super::ledger::{Ledger, inventory};
use super::migration::migrate;
use super::pages::Pages;
use super::reading::Loaded;
use super::{Loss, Salvage, Store, StoreError};
use crate::Catalog;

/// A store, with what it holds in memory.
pub struct Opened {
    pub store: Store,
    pub catalog: Catalog,
    pub jobs: Vec<JobRecord>,
}

/// Opens the store of `home`, making it or migrating it if need be. The caller holds its lock.
pub fn open(home: &Path) -> Result<Opened, StoreError> {
    match prepare(home).and_then(|()| open_checked(home)) {
        Err(StoreError::Damaged(reason)) => Err(StoreError::Refused {
            home: home.to_owned(),
            reason,
            loss: Box::new(Loss {
                acknowledged: Ledger::read(home).ok().as_ref().map(inventory),
                readable: Salvage::of(home)?.inventory(),
            }),
        }),
        opened => opened,
    }
}

/// Leaves `home` in today's format, with no move of its store half done.
fn prepare(home: &Path) -> Result<(), StoreError> {
    match check_format(home)? {
        None if home.join(STORE).try_exists()? || has_commits(home) => {
            return Err(StoreError::Damaged(format!(
                "its file 'format' is missing or unreadable; it held {FORMAT}, or 1 if the home \
                 was never migrated"
            )));
        }
        None => {
            Ledger::create(home, &Acknowledged::default())?;
            mark_format(home)?;
        }
        Some(1) => migrate(home)?,
        Some(_) => {}
    }
    for left_over in [SCRATCH, TRIAL] {
        folder::remove(&home.join(left_over))?;
    }
    Ok(folder::replace_store(home)?)
}

fn has_commits(home: &Path) -> bool {
    Ledger::read(home).is_ok_and(|acknowledged| acknowledged.commits > 0)
}

fn open_checked(home: &Path) -> Result<Opened, StoreError> {
    let acknowledged = Ledger::read(home)?;
    let folder = home.join(STORE);
    let mut checked_files = None;
    let mut is_checked = true;
    if !folder.join(DATA_FILE).try_exists()? {
        if acknowledged.commits > 0 {
            return Err(StoreError::missing());
        }
    } else if acknowledged.files_checksum != 0
        && acknowledged.files_checksum == folder::checksum(&folder)?
    {
        checked_files = Some(folder::files_in(&folder)?);
    } else {
        let check = |copy: &Path| open_pages(copy, &acknowledged)?.check();
        match folder::on_copy(&folder, &home.join(TRIAL), check) {
            // A full disk must not lock its user out, so the store is checked in place.
            Err(StoreError::Full) => is_checked = false,
            checked => checked?,
        }
    }
    let pages = open_pages(&folder, &acknowledged)?;
    if !is_checked {
        pages.check()?;
    }
    let Loaded { catalog, jobs, contents } = Loaded::from(&pages)?;
    let held = contents.acknowledged(pages.commits()?);
    if held.commits == acknowledged.commits && inventory(&held) != inventory(&acknowledged) {
        return Err(behind());
    }
    let is_ahead = held.commits > acknowledged.commits;
    let mut ledger = Ledger::open(home, acknowledged)?;
    if is_ahead {
        // The last coordinator died between a commit and its entry, which clients will now see.
        ledger.write(held)?;
    }
    let store = Store::new(home, pages, contents, ledger, checked_files)?;
    Ok(Opened { store, catalog, jobs })
}

pub(super) fn open_pages(folder: &Path, acknowledged: &Acknowledged) -> Result<Pages, StoreError> {
    let pages = Pages::open(folder)?;
    if pages.commits()? < acknowledged.commits { Err(behind()) } else { Ok(pages) }
}

fn behind() -> StoreError {
    StoreError::Damaged("it is behind what was acknowledged".into())
}
