//! Puts numbers into messages.

use indicatif::HumanCount;
use tunefinch_evolve::Inventory;

/// "1 tune", "1,037 tunes".
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    format!("{} {noun}{}", HumanCount(count), if count == 1 { "" } else { "s" })
}

/// "1,037 sounds, 8 tunes and 1 job". It leaves out each kind that there is none of.
pub fn listed(Inventory { sounds, tunes, styles, jobs }: Inventory) -> String {
    let kinds = [(sounds, "sound"), (tunes, "tune"), (styles, "style"), (jobs, "job")];
    let kinds = kinds.into_iter().filter(|&(count, _)| count > 0);
    let words: Vec<_> = kinds.map(|(count, noun)| counted(count, noun)).collect();
    match words.as_slice() {
        [] => "nothing".into(),
        [only] => only.clone(),
        [others @ .., last] => format!("{} and {last}", others.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn list_names_only_what_there_is() {
        let of = |sounds, tunes, jobs| listed(Inventory { sounds, tunes, styles: 0, jobs });
        assert_eq!(of(1037, 8, 1), "1,037 sounds, 8 tunes and 1 job");
        assert_eq!([of(0, 1, 0), of(0, 0, 0)], ["1 tune", "nothing"]);
    }
}
