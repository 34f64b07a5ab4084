//! Moving a note along the white keys, where a grid's melodies lie.

/// The scale step of each pitch class; a black key counts as the one below.
const STEPS: [i32; 12] = [0, 0, 1, 1, 2, 3, 3, 4, 4, 5, 5, 6];
const WHITE_KEYS: [i32; 7] = [0, 2, 4, 5, 7, 9, 11];

/// The white key `steps` from `pitch`, if MIDI has it.
pub fn moved_by_steps(pitch: u8, steps: i32) -> Option<u8> {
    let step = 7 * i32::from(pitch / 12) + STEPS[usize::from(pitch % 12)] + steps;
    let moved = 12 * step.div_euclid(7) + WHITE_KEYS[step.rem_euclid(7) as usize];
    u8::try_from(moved).ok().filter(|moved| (1..128).contains(moved))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_cross_octaves_and_stop_at_the_end_of_midi() {
        assert_eq!(
            [moved_by_steps(60, -1), moved_by_steps(66, 2), moved_by_steps(127, 1)],
            [Some(59), Some(69), None]
        );
    }
}
