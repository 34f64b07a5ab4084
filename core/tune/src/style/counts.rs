//! Counts of what followed each context, smoothed towards vaguer contexts (Witten-Bell).

use std::collections::BTreeMap;

use rand::{Rng, RngExt};

/// Up to four facts about a place in a tune.
pub(super) type Context = [u16; 4];

/// Contexts go from the most exact to the vaguest, and each of those orders has its own table.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Counts {
    /// Each value that followed a context, with its count, by the context's facts packed.
    pub orders: Vec<BTreeMap<u64, Vec<(u16, u32)>>>,
}

fn pack(context: Context) -> u64 {
    context.into_iter().fold(0, |packed, fact| packed << 16 | u64::from(fact))
}

fn total(followers: &[(u16, u32)]) -> u64 {
    followers.iter().map(|&(_, count)| u64::from(count)).sum()
}

impl Counts {
    pub(super) fn observe(&mut self, contexts: &[Context], value: u16) {
        self.orders.resize_with(contexts.len(), BTreeMap::new);
        for (order, &context) in self.orders.iter_mut().zip(contexts) {
            let followers = order.entry(pack(context)).or_default();
            match followers.iter_mut().find(|(seen, _)| *seen == value) {
                Some((_, count)) => *count += 1,
                None => followers.push((value, 1)),
            }
        }
    }

    /// The chance that [`Self::draw`] gives `value`, or a small one if it was never seen.
    pub(super) fn chance(&self, contexts: &[Context], value: u16) -> f64 {
        let vaguest_first = self
            .orders
            .iter()
            .zip(contexts)
            .rev()
            .filter_map(|(order, &context)| order.get(&pack(context)));
        vaguest_first.fold(0.01, |vaguer, followers| {
            let seen = followers.iter().find(|(seen, _)| *seen == value);
            let count = seen.map_or(0, |&(_, count)| count);
            let kinds = followers.len() as f64;
            (f64::from(count) + kinds * vaguer) / (total(followers) as f64 + kinds).max(1.0)
        })
    }

    /// A context is trusted the more, the fewer kinds of thing have followed it. `None` if even
    /// the vaguest was never seen.
    pub(super) fn draw(&self, contexts: &[Context], rng: &mut impl Rng) -> Option<u16> {
        let seen = self
            .orders
            .iter()
            .zip(contexts)
            .filter_map(|(order, &context)| order.get(&pack(context)));
        let mut seen = seen.peekable();
        while let Some(followers) = seen.next() {
            let escapes = if seen.peek().is_some() { followers.len() as u64 } else { 0 };
            let mut ticket = rng.random_range(0..(total(followers) + escapes).max(1));
            for &(value, count) in followers {
                match ticket.checked_sub(count.into()) {
                    Some(rest) => ticket = rest,
                    None => return Some(value),
                }
            }
        }
        None
    }
}
