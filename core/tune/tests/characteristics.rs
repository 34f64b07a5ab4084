use serde_json::Value;
use tunefinch_tune::abc::read_tune;
use tunefinch_tune::measure::{Characteristic, Characteristics, Summary, Undefined};

#[test]
fn six_tunes_have_their_known_values() {
    let cases: Value =
        serde_json::from_str(include_str!("data/melody-characteristics.json")).unwrap();
    for case in cases["tunes"].as_array().unwrap() {
        let tune = read_tune(case["abc"].as_str().unwrap()).unwrap();
        for (name, value) in Characteristics::of(&tune).unwrap().named() {
            assert!(
                (value - case[name].as_f64().unwrap()).abs() < 1e-6,
                "{}: {name} is {value}",
                tune.title
            );
        }
    }
}

#[test]
fn undefined_values_have_a_reason() {
    let reason = |body: &str| {
        Characteristics::of(&read_tune(&format!("X:1\nM:4/4\nL:1/4\nK:C\n{body}")).unwrap())
            .unwrap_err()
    };
    assert_eq!(reason("CDEF|G4|"), Undefined::NoChords);
    assert_eq!(reason("\"C\"CDEF|[K:D]G4|"), Undefined::KeyChange);
    assert_eq!(reason("\"C\"CDEF|[M:3/4]G3|"), Undefined::MeterChange);
    assert_eq!(reason("C|\"C\"CDEF|G3|C4|"), Undefined::IrregularBar(2));
    assert_eq!(reason("\"C\"C|z4|"), Undefined::NoNotes);
    assert!(matches!(reason("[M:5/4]\"C\"C5|"), Undefined::Meter(_)));
}

#[test]
fn summary_has_the_population_deviation_with_a_floor_for_tiny_books() {
    let summary = Summary::of(&[Characteristics([1.0; 8]), Characteristics([5.0; 8])]).unwrap();
    assert_eq!((summary.spreads[0].mean, summary.deviation(Characteristic::Range)), (3.0, 2.0));
    assert_eq!(
        Summary::of(&[Characteristics([1.0; 8])]).unwrap().deviation(Characteristic::Range),
        1.5
    );
}
