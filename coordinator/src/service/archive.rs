//! The Archive service.

use std::fmt;

use tonic::{Request, Response, Status};
use tunefinch_evolve::{Content, Entry, Filter, IdPrefix, Kind, Name};
use tunefinch_proto::wire::archive_server::Archive;
use tunefinch_proto::{Invalid, MAX_IDS, MAX_PAGE, optional_name, wire};

use super::{Reply, Service, bounded};
use crate::Refusal;
use crate::catalog::Place;
use crate::scheduler::Scheduler;

/// Where a listing goes on. It holds only until a removal moves its archive's entries.
#[derive(Clone, Copy)]
struct PageToken {
    place: Place,
    removals: u64,
}

impl fmt::Display for PageToken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.place {
            Place::Sound(at) => write!(f, "s{at}.{}", self.removals),
            Place::Tune(at) => write!(f, "t{at}.{}", self.removals),
        }
    }
}

impl PageToken {
    fn parse(token: &str) -> Option<Self> {
        let (place, removals) = token.split_once('.')?;
        let place = match place.split_at_checked(1)? {
            ("s", at) => Place::Sound(at.parse().ok()?),
            ("t", at) => Place::Tune(at.parse().ok()?),
            _ => return None,
        };
        Some(Self { place, removals: removals.parse().ok()? })
    }
}

impl Service {
    async fn find_all(
        &self,
        archive: Option<Name>,
        ids: Vec<String>,
    ) -> Result<Vec<(Entry, Place)>, Status> {
        bounded("the number of ids", ids.len() as u32, 0, MAX_IDS as u32)?;
        let prefixes: Vec<IdPrefix> =
            ids.iter().map(|id| id.parse()).collect::<Result<_, _>>().map_err(Invalid::from)?;
        let find_all = move |scheduler: &mut Scheduler| {
            let find =
                |(id, prefix): (&String, _)| scheduler.catalog().find(archive.as_ref(), id, prefix);
            ids.iter().zip(&prefixes).map(find).collect::<Result<_, _>>()
        };
        Ok(self.scheduler.durably(find_all).await??)
    }
}

#[tonic::async_trait]
impl Archive for Service {
    async fn list(&self, request: Request<wire::ListRequest>) -> Reply<wire::ListReply> {
        let request = request.into_inner();
        let filter = Filter::try_from(&request)?;
        let token = PageToken::parse(&request.page_token);
        if token.is_none() && !request.page_token.is_empty() {
            return Err(Status::invalid_argument("the page token is not one that List gave"));
        }
        let size = bounded("the page size", request.page_size, 100, MAX_PAGE)?;
        let archive = optional_name(request.archive)?;
        let page = move |scheduler: &mut Scheduler| {
            let removals = scheduler.catalog().counters.removals;
            let archive = archive.unwrap_or_else(|| scheduler.archive_listed_by(&filter));
            if token
                .is_some_and(|token| scheduler.catalog().has_moved_since(&archive, token.removals))
            {
                return Err(Refusal::StaleListing);
            }
            let start = token.map_or(Place::Sound(0), |token| token.place);
            let (entries, next) = scheduler.page(&archive, &filter, start, size)?;
            let held = scheduler.catalog().size(&archive);
            let later = if filter.kind == Some(Kind::Tune) {
                Place::Tune(held.tunes)
            } else {
                Place::Sound(held.sounds)
            };
            let token_at = |place| PageToken { place, removals }.to_string();
            Ok((entries, next.map(token_at).unwrap_or_default(), token_at(later)))
        };
        let (entries, next_page_token, later_token) = self.scheduler.durably(page).await??;
        let entries = entries.into_iter().map(Into::into).collect();
        Ok(Response::new(wire::ListReply { entries, next_page_token, later_token }))
    }

    async fn remove(&self, request: Request<wire::RemoveRequest>) -> Reply<wire::Removed> {
        let force = request.get_ref().force;
        self.apply_removal(request.into_inner().try_into()?, force).await
    }

    async fn compact(&self, request: Request<wire::CompactRequest>) -> Reply<wire::CompactReply> {
        self.compact_store(request.into_inner().force).await
    }

    async fn get(&self, request: Request<wire::GetRequest>) -> Reply<wire::GetReply> {
        let wire::GetRequest { archive, ids } = request.into_inner();
        let positions = self.hold_positions().await;
        let mut found = self.find_all(optional_name(archive)?, ids).await?;
        let entries = self.on_disk(move |store| {
            let _held = positions;
            for (entry, place) in &mut found {
                if let (Content::Sound(_, network), Place::Sound(position)) =
                    (&mut entry.content, *place)
                {
                    *network = Some(store.network(&entry.archive, position)?);
                }
            }
            Ok(found.into_iter().map(|(entry, _)| entry.into()).collect())
        });
        Ok(Response::new(wire::GetReply { entries: entries.await? }))
    }

    async fn star(&self, request: Request<wire::StarRequest>) -> Reply<wire::StarReply> {
        let wire::StarRequest { ids, starred } = request.into_inner();
        // A removal between the two calls would leave a star on nothing.
        let _held = self.hold_positions().await;
        let found = self.find_all(None, ids).await?;
        let star = move |scheduler: &mut Scheduler| {
            for (entry, _) in &found {
                scheduler.star(entry.id(), starred);
            }
        };
        self.scheduler.durably(star).await?;
        Ok(Response::new(wire::StarReply {}))
    }

    async fn nearest(&self, request: Request<wire::NearestRequest>) -> Reply<wire::NearestReply> {
        let wire::NearestRequest { archive, id, count, descriptors } = request.into_inner();
        let archive = optional_name(archive)?;
        let count = bounded("the count", count, 10, 1000)?;
        let nearest = if let Some(descriptors) = descriptors {
            let heard = descriptors.try_into()?;
            let archive = archive.unwrap_or_else(Name::default_archive);
            self.scheduler
                .durably(move |scheduler| {
                    scheduler.catalog().nearest(&archive, &heard, None, count)
                })
                .await
        } else {
            let prefix: IdPrefix = id.parse().map_err(Invalid::from)?;
            self.scheduler
                .durably(move |scheduler| {
                    let (entry, _) = scheduler.catalog().find(None, &id, &prefix)?;
                    let Content::Sound(profile, _) = &entry.content else {
                        return Err(Refusal::NotASound(id));
                    };
                    scheduler.catalog().nearest(
                        archive.as_ref().unwrap_or(&entry.archive),
                        &profile.descriptors,
                        Some(profile),
                        count,
                    )
                })
                .await
        };
        let neighbours = nearest??
            .into_iter()
            .map(|(entry, distance)| wire::Neighbour { entry: Some(entry.into()), distance });
        Ok(Response::new(wire::NearestReply { neighbours: neighbours.collect() }))
    }
}
