//! A style's file is whole, or is refused with the reason.

use tunefinch_proto::style_file::{self, StyleFileError};
use tunefinch_tune::style::Style;

use crate::examples::style;

#[test]
fn style_comes_back_from_its_file_which_needs_no_upgrade() {
    let file = style_file::write(&style());
    assert_eq!(style_file::read(&file), Ok(style()));
    assert_eq!(style_file::upgrade(&file).unwrap(), file);
}

#[test]
fn every_cut_and_every_changed_byte_is_refused() {
    let file = style_file::write(&style());
    for at in 0..file.len() {
        assert!(style_file::read(&file[..at]).is_err(), "cut at {at}");
        let mut changed = file.clone();
        changed[at] ^= 1;
        assert!(style_file::read(&changed).is_err(), "changed at {at}");
    }
    assert_eq!(style_file::read(&file[..file.len() - 1]), Err(StyleFileError::Checksum));
}

#[test]
fn later_format_foreign_file_and_empty_style_each_say_so() {
    let mut later = style_file::write(&style());
    later[16] = 3;
    assert_eq!(style_file::read(&later), Err(StyleFileError::Format(3)));
    assert!(matches!(style_file::read(b"X:1\nK:C\n"), Err(StyleFileError::Foreign(_))));
    let empty = style_file::write(&Style { exemplars: Vec::new(), ..style() });
    assert_eq!(style_file::read(&empty), Err(StyleFileError::Malformed("it has no tunes".into())));
}
