//! The lines of a backup, which are the other records as JSON. docs/backups.md describes them.

use serde::{Deserialize, Serialize};

use super::{Job, Network, Profile, Tune, json};

/// One line of a backup.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BackupLine {
    /// The first line, which is the same in every format.
    TunefinchBackup {
        format: u32,
    },
    Job(Box<Job>),
    Style {
        name: String,
        hash: String,
        #[serde(with = "json::file")]
        file: Vec<u8>,
    },
    Sound {
        archive: String,
        job: u64,
        starred: bool,
        profile: Profile,
        network: Network,
    },
    Tune {
        archive: String,
        job: u64,
        starred: bool,
        tune: Tune,
    },
    End(Counts),
}

/// How many lines of each kind a backup has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    pub sounds: u64,
    pub tunes: u64,
    pub styles: u64,
    pub jobs: u64,
}

impl Counts {
    /// Counts `line`, unless it is the first or the last.
    pub fn add(&mut self, line: &BackupLine) {
        match line {
            BackupLine::Job(_) => self.jobs += 1,
            BackupLine::Style { .. } => self.styles += 1,
            BackupLine::Sound { .. } => self.sounds += 1,
            BackupLine::Tune { .. } => self.tunes += 1,
            BackupLine::TunefinchBackup { .. } | BackupLine::End(_) => {}
        }
    }
}
