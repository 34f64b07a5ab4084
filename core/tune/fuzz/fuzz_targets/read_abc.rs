//! Any bytes can be read, and whatever is read can be measured and written, without a panic.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tunefinch_tune::abc::{decode, read_book, transpose_text, write_tune};
use tunefinch_tune::measure::{Characteristics, Grid};
use tunefinch_tune::midi;

fuzz_target!(|bytes: &[u8]| {
    let text = decode(bytes);
    transpose_text(&text, 3);
    for tune in read_book(&text).into_iter().filter_map(|entry| entry.tune.ok()) {
        let _ = Characteristics::of(&tune);
        let _ = Grid::of(&tune).map(|grid| write_tune(&grid.notate(tune.key), 1));
        tune.perform().expect("a tune that was read can be played");
        let _ = midi::write(&tune);
        write_tune(&tune, 1);
    }
});
