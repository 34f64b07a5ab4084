//! How numbers, ordered objects and whole lines of JSON are written.

use serde::{Serialize, Serializer};

/// An `f32` by its shortest digits, which are then written as any `f64` is.
#[derive(Clone, Copy, Debug)]
pub struct Decimal(pub f32);

impl Serialize for Decimal {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(self.0.to_string().parse().unwrap_or(f64::NAN))
    }
}

/// An object whose keys are data, and keep their order.
#[derive(Clone, Debug)]
pub struct Object<K, V>(pub Vec<(K, V)>);

impl<K: Serialize, V: Serialize> Serialize for Object<K, V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

/// One line, with no line break. Panics if a key in `shape` is not text.
pub fn line(shape: &impl Serialize) -> String {
    serde_json::to_string(shape).expect("every key is text")
}

/// A file of one [`line()`].
pub fn file(shape: &impl Serialize) -> Vec<u8> {
    (line(shape) + "\n").into_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decimals_are_short_and_objects_keep_their_order() {
        let object =
            Object(vec![("b", Decimal(0.1)), ("a", Decimal(3.0)), ("c", Decimal(f32::NAN))]);
        assert_eq!(line(&object), r#"{"b":0.1,"a":3.0,"c":null}"#);
    }
}
