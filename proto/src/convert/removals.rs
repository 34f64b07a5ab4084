//! Removals and compactions on the wire.

use tunefinch_evolve::{Compaction, Removal, Removed};

use super::optional_name;
use crate::{Invalid, wire};

impl TryFrom<wire::RemoveRequest> for Removal {
    type Error = Invalid;

    fn try_from(request: wire::RemoveRequest) -> Result<Self, Invalid> {
        let wire::RemoveRequest { ids, jobs, archive, .. } = request;
        match (ids.is_empty(), jobs.is_empty(), optional_name(archive)?) {
            (false, true, archive) => Ok(Self::Entries { ids, archive }),
            (true, false, None) => Ok(Self::FoundBy(jobs)),
            (true, true, Some(archive)) => Ok(Self::Archive(archive)),
            _ => Err(Invalid("name some ids, or some jobs, or an archive".into())),
        }
    }
}

impl From<Removed> for wire::Removed {
    fn from(Removed { sounds, tunes, jobs, starred_kept, ancestors_kept }: Removed) -> Self {
        Self { sounds, tunes, jobs, starred_kept, ancestors_kept }
    }
}

impl From<wire::Removed> for Removed {
    fn from(removed: wire::Removed) -> Self {
        let wire::Removed { sounds, tunes, jobs, starred_kept, ancestors_kept } = removed;
        Self { sounds, tunes, jobs, starred_kept, ancestors_kept }
    }
}

impl From<Compaction> for wire::CompactReply {
    fn from(Compaction { unused_blobs, bytes_before, bytes_after }: Compaction) -> Self {
        Self { unused_blobs, bytes_before, bytes_after }
    }
}

impl From<wire::CompactReply> for Compaction {
    fn from(reply: wire::CompactReply) -> Self {
        let wire::CompactReply { unused_blobs, bytes_before, bytes_after } = reply;
        Self { unused_blobs, bytes_before, bytes_after }
    }
}
