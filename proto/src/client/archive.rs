//! The calls on stored sounds and tunes.

use tunefinch_evolve::{Entry, Filter, Likeness, Name, Page};

use super::{Client, ClientError, service};
use crate::convert::text_or_empty;
use crate::invalid::convert_all;
use crate::{MAX_IDS, MAX_PAGE, wire};

impl Client {
    /// Up to `size` entries, from where `token` says; an empty one is the start. With no `archive`,
    /// it lists that of the filter's job, or else the default one.
    pub async fn page(
        &self,
        archive: Option<&Name>,
        filter: &Filter,
        token: String,
        size: usize,
    ) -> Result<Page, ClientError> {
        let request = wire::ListRequest {
            archive: text_or_empty(archive),
            page_token: token,
            page_size: size.min(MAX_PAGE as usize) as u32,
            ..filter.into()
        };
        let reply = service!(self, archive_client::ArchiveClient).list(request).await?.into_inner();
        Ok(Page {
            entries: convert_all(reply.entries)?,
            next: Some(reply.next_page_token).filter(|token| !token.is_empty()),
            later: reply.later_token,
        })
    }

    /// Up to `limit` entries, through as many pages as that takes. A removal starts it again.
    pub async fn list(
        &self,
        archive: impl Into<Option<&Name>>,
        filter: &Filter,
        limit: usize,
    ) -> Result<Vec<Entry>, ClientError> {
        let archive = archive.into();
        let mut entries = Vec::new();
        let mut next = Some(String::new());
        while entries.len() < limit
            && let Some(token) = next
        {
            match self.page(archive, filter, token, limit - entries.len()).await {
                Ok(page) => {
                    entries.extend(page.entries);
                    next = page.next;
                }
                Err(ClientError::StaleListing(_)) => {
                    entries.clear();
                    next = Some(String::new());
                }
                Err(error) => return Err(error),
            }
        }
        Ok(entries)
    }

    /// Marks entries as favourites, or takes the mark away.
    pub async fn star(&self, ids: &[String], starred: bool) -> Result<(), ClientError> {
        for ids in ids.chunks(MAX_IDS) {
            let request = wire::StarRequest { ids: ids.to_vec(), starred };
            service!(self, archive_client::ArchiveClient).star(request).await?;
        }
        Ok(())
    }

    /// Whole entries, from any archive unless one is named.
    pub async fn get(
        &self,
        archive: Option<&Name>,
        ids: &[String],
    ) -> Result<Vec<Entry>, ClientError> {
        let mut entries = Vec::new();
        for ids in ids.chunks(MAX_IDS) {
            let request = wire::GetRequest { archive: text_or_empty(archive), ids: ids.to_vec() };
            entries.extend(
                service!(self, archive_client::ArchiveClient)
                    .get(request)
                    .await?
                    .into_inner()
                    .entries,
            );
        }
        Ok(convert_all(entries)?)
    }

    /// The `count` sounds most like one, nearest first, with their distances.
    pub async fn nearest(
        &self,
        archive: Option<&Name>,
        like: &Likeness,
        count: u32,
    ) -> Result<Vec<(Entry, f32)>, ClientError> {
        let (id, descriptors) = match like {
            Likeness::Stored(id) => (id.clone(), None),
            Likeness::Heard(heard) => (String::new(), Some((*heard).into())),
        };
        let request =
            wire::NearestRequest { archive: text_or_empty(archive), id, count, descriptors };
        let neighbours = service!(self, archive_client::ArchiveClient)
            .nearest(request)
            .await?
            .into_inner()
            .neighbours;
        let convert = |neighbour: wire::Neighbour| {
            Ok((neighbour.entry.unwrap_or_default().try_into()?, neighbour.distance))
        };
        neighbours.into_iter().map(convert).collect()
    }
}
