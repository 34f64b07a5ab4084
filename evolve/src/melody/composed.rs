//! A tune as the archive keeps it.

use serde::{Deserialize, Serialize};
use tunefinch_tune::measure::{Characteristics, Grid};
use tunefinch_tune::{Key, Meter, Tune, abc};

use super::Draft;
use super::title::title;
use crate::EntryId;

const MAX_ABC_BYTES: usize = 32 << 10;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ComposedTune {
    /// Tunes that differ only in key or chords share an id.
    pub id: EntryId,
    pub title: String,
    pub key: Key,
    pub meter: Meter,
    /// Played bars.
    pub bars: u32,
    pub characteristics: Characteristics,
    pub abc: String,
}

impl ComposedTune {
    pub(super) fn of(draft: &Draft) -> Option<Self> {
        let id = melody_id(&draft.grid);
        let mut tune = Tune { title: title(id), ..draft.grid.notate(draft.key) };
        tune.tempo = Some(tune.pace());
        Some(Self {
            id,
            key: draft.key,
            meter: draft.grid.pulse.meter(),
            bars: draft.grid.bars() as u32,
            characteristics: Characteristics::of(&tune).ok()?,
            abc: abc::write_tune(&tune, 1),
            title: tune.title,
        })
    }

    pub(crate) fn is_well_formed(&self) -> bool {
        self.abc.len() <= MAX_ABC_BYTES
            && self.characteristics.0.iter().all(|value| value.is_finite())
            && abc::read_tune(&self.abc).is_ok_and(|tune| tune.title == self.title)
    }
}

fn melody_id(grid: &Grid) -> EntryId {
    let first = grid.onsets.iter().copied().find(|&pitch| pitch != 0).unwrap_or(0);
    let relative = grid
        .onsets
        .iter()
        .map(|&pitch| if pitch == 0 { 0 } else { (pitch + 128).wrapping_sub(first) });
    EntryId::of(
        &[grid.pulse.bar() as u8, grid.pulse.beat() as u8]
            .into_iter()
            .chain(relative)
            .collect::<Vec<_>>(),
    )
}
