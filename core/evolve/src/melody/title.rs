//! A title for a new tune, the same for the same melody.

use crate::EntryId;

const ADJECTIVES: &str = "\
    Amber Bashful Blithe Bramble Brindled Copper Crooked Dappled Drowsy Early Frosty Gallant \
    Gilded Hasty Hidden Hollow Idle Jaunty Lantern Lilting Lonesome Merry Misty Mossy Nimble \
    Patient Rambling Restless Russet Salty Silver Speckled Sprightly Stubborn Tangled Thrifty \
    Tipsy Velvet Wayward Whistling";
const NOUNS: &str = "\
    Anvil Badger Barley Bellows Bobbin Bunting Candle Cobbler Curlew Drover Ferry Finch Gosling \
    Hare Harrow Hazel Heron Kettle Lapwing Linnet Miller Minnow Otter Pedlar Plover Rowan \
    Shuttle Siskin Skiff Spindle Swallow Teapot Thimble Thistle Vixen Wagtail Weaver Whinchat \
    Willow Wren";
const PLACES: &str = "\
    Barn Bridge Brook Byre Chapel Cove Crossroads Dell Fair Ford Glen Harbour Heath Hedge Lane \
    Loft Market Meadow Mill Moor Orchard Quay Shore Stile Weir Well";

pub(super) fn title(id: EntryId) -> String {
    let mut bits = id.bits() as usize;
    let mut pick = |words: &'static str| {
        let words: Vec<_> = words.split_whitespace().collect();
        let word = words[bits % words.len()];
        bits /= words.len();
        word
    };
    let adjective = pick(ADJECTIVES);
    let noun = pick(NOUNS);
    let other = pick(NOUNS);
    let place = pick(PLACES);
    match bits % 4 {
        0 => format!("The {adjective} {noun}"),
        1 if noun != other => format!("The {noun} and the {adjective} {other}"),
        2 => format!("The {adjective} {noun}'s {place}"),
        _ => format!("The {noun} by the {adjective} {place}"),
    }
}
