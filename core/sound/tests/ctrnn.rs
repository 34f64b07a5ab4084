//! The CTRNN kernel against its plain update rule, and networks in JSON.

use fearless_simd::{Level, Simd};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use tunefinch_sound::analysis::{Analyser, FRAME, Window};
use tunefinch_sound::audio::render_raw;
use tunefinch_sound::ctrnn::{MAX_HIDDEN, Network, Shape, Transfer, Voice, read_json, record};
use tunefinch_sound::{Evaluator, WARM_UP};

fn networks(count: usize, inputs: usize, hidden: usize, transfer: Transfer) -> Vec<Network> {
    let shape = Shape::new(inputs, hidden, transfer).unwrap();
    let mut rng = ChaCha8Rng::seed_from_u64(hidden as u64);
    let mut network = || {
        let genes = (0..shape.gene_count()).map(|_| rng.random()).collect();
        Network::new(shape, genes, [0.004, 0.01, 0.05, 0.3][rng.random_range(0..4)]).unwrap()
    };
    (0..count).map(|_| network()).collect()
}

fn mixed_networks() -> Vec<Network> {
    let shapes = [
        (37, 4, 6, Transfer::TanhSine),
        (5, 4, 6, Transfer::Tanh),
        (3, 1, 1, Transfer::Tanh),
        (2, 3, 9, Transfer::TanhSine),
    ];
    shapes
        .into_iter()
        .flat_map(|(count, inputs, hidden, transfer)| networks(count, inputs, hidden, transfer))
        .collect()
}

/// The authors' update rule, as they state it.
fn reference(network: &Network, samples: usize) -> Vec<f64> {
    let json = network.to_json();
    let nodes: Vec<_> = ["inputNodes", "hiddenNodes"]
        .iter()
        .flat_map(|key| json[key].as_array().unwrap())
        .collect();
    let inputs = network.shape().standard_inputs();
    let (mut states, mut outputs) = (vec![0.0; nodes.len()], vec![0.0; nodes.len()]);
    let mut step = || {
        let previous = outputs.clone();
        for (n, node) in nodes.iter().enumerate() {
            let gene = |key: &str| node[key].as_f64().unwrap_or(0.0);
            let weight = |i: usize| 20.0 * node["w"][i].as_f64().unwrap() - 10.0;
            let sum = match inputs.get(n) {
                Some(&input) => weight(0) * f64::from(input),
                None => previous.iter().enumerate().map(|(i, output)| weight(i) * output).sum(),
            };
            states[n] += f64::from(network.dt()) * (sum - states[n]) / (1.0 + 2.0 * gene("t"));
            let a: f64 = 3.0 * gene("gain") * (states[n] - (8.0 * gene("bias") - 4.0));
            let share = gene("sineCoefficient");
            outputs[n] =
                (1.0 - share) * a.tanh() + share * (10.0 * gene("frequencyMultiplier") * a).sin();
        }
        outputs[inputs.len()]
    };
    (0..samples).map(|_| step()).collect()
}

fn levels() -> Vec<Level> {
    let best = Level::new();
    #[cfg(target_arch = "x86_64")]
    let lower = [
        best.as_sse2().map(Level::Sse2),
        best.as_sse4_2().map(Level::Sse4_2),
        best.as_avx2().map(Level::Avx2),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let lower = [Some(Level::baseline())];
    lower.into_iter().flatten().chain([best]).collect()
}

fn bits(level: Level, networks: &[Network], samples: usize) -> Vec<u32> {
    let mut voices: Vec<_> = networks.iter().map(Voice::standard).collect();
    let mut audio = vec![0.0; networks.len() * samples];
    record(level, &mut voices, 0, &mut audio.chunks_mut(samples).collect::<Vec<_>>());
    audio.into_iter().map(f32::to_bits).collect()
}

#[test]
fn kernel_follows_the_plain_update_rule_at_any_size() {
    let mut all = mixed_networks();
    all.extend(networks(2, 16, MAX_HIDDEN, Transfer::Tanh));
    for network in all {
        // Few steps, since chaos soon magnifies any rounding.
        let network = network.with_dt(0.003).unwrap();
        let fast = render_raw(&mut [Voice::standard(&network)], 0, 12).remove(0);
        for (fast, plain) in fast.into_iter().zip(reference(&network, 12)) {
            assert!(
                (f64::from(fast) - plain).abs() < 1e-3,
                "{fast} is not {plain} for {:?}",
                network.shape()
            );
        }
    }
}

#[test]
fn audio_has_the_same_bits_at_every_simd_level() {
    let networks = mixed_networks();
    let expected = bits(Level::new(), &networks, 4096);
    for level in levels() {
        let dispatched = fearless_simd::dispatch!(level, simd => format!("{:?}", simd.level()));
        assert_eq!(dispatched, format!("{level:?}"));
        assert!(bits(level, &networks, 4096) == expected, "{level:?} differs");
    }
}

#[test]
fn descriptors_have_the_same_bits_at_every_simd_level() {
    let mut voices: Vec<_> =
        networks(8, 4, 6, Transfer::TanhSine).iter().map(Voice::standard).collect();
    for frame in render_raw(&mut voices, 0, FRAME) {
        let describe = |level| {
            let mut analyser = Analyser::at_level(level);
            let spectrum = analyser.spectrum(&frame, Window::Hann);
            (spectrum.descriptors(), spectrum.paper_features(), spectrum.periodicity(110.0))
        };
        for level in levels() {
            assert_eq!(describe(level), describe(Level::new()));
        }
    }
}

#[test]
fn a_network_sounds_the_same_alone_as_in_a_batch() {
    let networks = mixed_networks();
    let alone: Vec<u32> =
        networks.chunks(1).flat_map(|one| bits(Level::new(), one, 8192)).collect();
    assert!(alone == bits(Level::new(), &networks, 8192));
}

#[test]
fn evaluation_judges_the_frame_after_the_warm_up() {
    let networks = mixed_networks();
    for (network, frame) in
        networks.iter().zip(Evaluator::default().evaluate(&networks, <[f32]>::to_vec))
    {
        assert!(
            frame == render_raw(&mut [Voice::standard(network)], 0, WARM_UP + FRAME)[0][WARM_UP..]
        );
    }
}

#[test]
fn json_round_trips_alone_in_a_list_and_under_configs() {
    for network in mixed_networks().into_iter().step_by(5) {
        let json = network.to_json();
        for text in [
            format!("{json}"),
            format!("[{json}]"),
            format!(r#"{{"total": 1, "configs": [{json}]}}"#),
        ] {
            assert_eq!(read_json(&text).unwrap()[0].network, network);
        }
    }
}

#[test]
fn faulty_json_names_its_fault() {
    let good = networks(1, 2, 3, Transfer::Tanh)[0].to_json();
    let faults = [
        ("/hiddenNodes/1/w", serde_json::json!([0.5]), "hidden neuron 1 has 1 weights; it needs 5"),
        ("/hiddenNodes/0/gain", serde_json::json!(1.5), "one is 1.5"),
        ("/inputNodes/1/w", serde_json::json!([]), "input neuron 1 has no weight"),
        ("/hNs", serde_json::json!(4), "hNs is 4, but 3"),
        ("/dt", serde_json::json!(0), "dt must be above 0"),
    ];
    for (pointer, value, message) in faults {
        let mut json = good.clone();
        *json.pointer_mut(pointer).unwrap() = value;
        let error = read_json(&json.to_string()).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn a_list_is_refused_at_its_first_bad_network_and_a_huge_network_unread() {
    let refusal = |text: &str| read_json(text).unwrap_err().to_string();
    let zeros = vec!["0"; 1 << 20].join(",");
    assert!(refusal(&format!("[{zeros}]")).contains("expected a network"));
    let wide = format!(r#"{{"inputNodes": [{{"w": [{zeros}]}}]}}"#);
    for text in [format!("[{wide}]"), format!(r#"{{"configs": {wide}}}"#), wide] {
        assert_eq!(refusal(&text), "a network is over the limit of 1 MiB of JSON");
    }
}
