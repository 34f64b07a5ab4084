//! Several styles in one file, which holds once what they share.

use prost::Message;
use prost::bytes::Bytes;
use tunefinch_evolve::{ContentHash, Name};
use tunefinch_tune::style::{Exemplar, Style};

use crate::Invalid;
use crate::records::{self, BundledStyle, StyleBundle};
use crate::style_file::file_of;

/// With fewer plans than this in a meter, a style's tunes in it would be much alike.
const FEW_PLANS: usize = 12;

/// One style of a bundle.
pub struct Bundled {
    pub name: Name,
    /// The hash of its [file](Self::file).
    pub hash: ContentHash,
    shared: Bytes,
    own: Bytes,
}

impl Bundled {
    /// Its style file, as any other style would have one.
    pub fn file(&self) -> Vec<u8> {
        file_of(&[&self.shared, &self.own])
    }
}

/// Bundles `styles`, which must have one harmoniser and one set of weights. Since the models have
/// learned from them all, each gets the fingerprints of all.
pub fn write(styles: &[(Name, Style)]) -> Vec<u8> {
    let records: Vec<records::Style> = styles.iter().map(|(_, style)| style.into()).collect();
    let first = records.first().cloned().unwrap_or_default();
    let shared = records::Style {
        chords: first.chords,
        clues: first.clues,
        note_models: first.note_models,
        borrowed: lent(styles).map(Into::into).collect(),
        fingerprints: records.iter().flat_map(|own| own.fingerprints.clone()).collect(),
        ..records::Style::default()
    };
    let shared = shared.encode_to_vec();
    let bundled = |((name, _), record): (&(Name, Style), records::Style)| {
        let records::Style { tunes, spreads, exemplars, book, .. } = record;
        let own = records::Style { tunes, spreads, exemplars, book, ..records::Style::default() };
        let own = own.encode_to_vec();
        let hash = ContentHash::of(&file_of(&[&shared, &own])).to_string();
        BundledStyle { name: name.to_string(), hash, own: own.into() }
    };
    let styles = styles.iter().zip(records).map(bundled).collect();
    StyleBundle { styles, shared: shared.into() }.encode_to_vec()
}

/// The plans that each style may borrow: the first's, and the others' where it has few in a meter.
fn lent(styles: &[(Name, Style)]) -> impl Iterator<Item = &Exemplar> {
    let mut books =
        styles.iter().map(|(_, style)| style.exemplars.iter().filter(|own| own.plan.is_some()));
    let first: Vec<_> = books.next().into_iter().flatten().collect();
    let time = |own: &Exemplar| (own.setting.pulse.bar_ticks(), own.setting.pulse.span_ticks());
    let times: Vec<_> = first.iter().copied().map(time).collect();
    let is_rare = move |other: &&Exemplar| {
        times.iter().filter(|&&own| own == time(other)).count() < FEW_PLANS
    };
    first.into_iter().chain(books.flatten().filter(is_rare))
}

/// The styles in a bundle, none of which is copied or decoded yet.
pub fn read(bundle: &'static [u8]) -> Result<Vec<Bundled>, Invalid> {
    let StyleBundle { shared, styles } = StyleBundle::decode(Bytes::from_static(bundle))?;
    let bundled = |BundledStyle { name, hash, own }| {
        Ok(Bundled { name: name.try_into()?, hash: hash.parse()?, shared: shared.clone(), own })
    };
    styles.into_iter().map(bundled).collect()
}
