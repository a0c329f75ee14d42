//! Holds every integer to the values that transformers and PyTorch give.

use serde_json::{Value, json};

use crate::evidence::{Mark, normal_tail, z_score};
use crate::green::{GreenList, TABLE_SIZE};
use crate::options::{DEFAULT_KEY, Options, Scheme};
use crate::shuffle::Shuffle;
use crate::synthid::{SynthId, absorb, hash};

const VOCAB_SIZE: u32 = 49_152;

fn reference() -> Value {
    serde_json::from_str(include_str!("../tests/transformers.json")).unwrap()
}

fn each(list: &Value) -> &[Value] {
    list.as_array().filter(|list| !list.is_empty()).unwrap()
}

fn ids(list: &Value) -> Vec<u32> {
    serde_json::from_value(list.clone()).unwrap()
}

fn green_list(scheme: Scheme, width: usize, count_repeats: bool) -> GreenList {
    let (scheme, width, count_repeats) = (Some(scheme), Some(width), Some(count_repeats));
    GreenList::new(&Options { scheme, width, count_repeats, ..Options::default() }, VOCAB_SIZE).unwrap()
}

/// Green and counted marks.
fn count(marks: &[Mark]) -> (u32, u32) {
    let counted = marks.iter().filter(|mark| mark.is_counted);
    (counted.clone().map(|mark| mark.n_green).sum(), counted.count() as u32)
}

#[test]
fn seeds_and_lists() {
    let reference = reference();
    let mut shuffle = Shuffle::new(VOCAB_SIZE, VOCAB_SIZE / 4);
    for (name, scheme) in [("lefthash", Scheme::Lefthash), ("selfhash", Scheme::Selfhash)] {
        let list = green_list(scheme, 1, false);
        assert_eq!(list.rate() * f64::from(VOCAB_SIZE), reference["green_list_size"].as_f64().unwrap());
        for case in each(&reference[name]) {
            let context = ids(&case["context"]);
            let (&last, before) = context.split_last().unwrap();
            let seed = list.seed(if scheme == Scheme::Lefthash { &context } else { before }, last);
            assert_eq!(seed, case["seed_low32"]);
            let green = shuffle.first(seed);
            assert_eq!(green[..16], ids(&case["first16"]));
            assert_eq!(green.iter().sum::<u32>(), case["sum_of_green_ids"]);
        }
    }
    let table = Shuffle::new(TABLE_SIZE, TABLE_SIZE).first(DEFAULT_KEY as u32).to_vec();
    assert_eq!(table[..16], ids(&reference["selfhash_table_first16"]));
    assert_eq!(table[table.len() - 4..], ids(&reference["selfhash_table_last4"]));
}

#[test]
fn green_counts() {
    let reference = reference();
    let schemes = [
        ("lefthash", Scheme::Lefthash, 1),
        ("selfhash_width1", Scheme::Selfhash, 1),
        ("selfhash_width4", Scheme::Selfhash, 4),
    ];
    let fixed = each(&reference["fixed"]).iter();
    let fixed =
        fixed.flat_map(|case| schemes.map(|(name, scheme, width)| (case, &case[name], scheme, width)));
    let generated = each(&reference["generated"]).iter().map(|case| (case, case, Scheme::Lefthash, 1));
    for (case, counts, scheme, width) in fixed.chain(generated) {
        for (expected, count_repeats) in [(&counts["all"], true), (&counts["unique"], false)] {
            let (green, scored) = count(&green_list(scheme, width, count_repeats).marks(&ids(&case["ids"])));
            assert_eq!(json!([green, scored]), json!([expected["green"], expected["scored"]]));
            let z = z_score(green, scored, 0.25).unwrap();
            assert!((z - expected["z"].as_f64().unwrap()).abs() < 0.001);
            assert!((normal_tail(z) / expected["p_value"].as_f64().unwrap() - 1.0).abs() < 0.001);
        }
    }
}

#[test]
fn synthid_values() {
    fn digits(bits: impl Iterator<Item = bool>) -> String {
        bits.map(|bit| if bit { '1' } else { '0' }).collect()
    }
    let (reference, synthid) = (&reference()["synthid"], SynthId::new(&Options::default()).unwrap());
    assert_eq!(json!(synthid.keys), reference["keys"]);
    assert_eq!(digits(synthid.table[..64].iter().copied()), reference["table_first64"]);
    assert_eq!(synthid.rate * 65_536.0, reference["table_ones"].as_f64().unwrap());
    for case in each(&reference["cases"]) {
        let ids = ids(&case["ids"]);
        assert_eq!(absorb(hash(&ids[..5]), synthid.keys[0]).to_string(), case["first_hash"]);
        let gs =
            ids.windows(5).map(|ngram| digits(synthid.keys.iter().map(|&key| synthid.g(hash(ngram), key))));
        assert_eq!(gs.collect::<Value>(), case["g"]);
        let marks = synthid.marks(&ids, &[2]);
        assert_eq!(marks.iter().map(|mark| u8::from(mark.is_counted)).collect::<Value>(), case["mask"]);
        let (green, n_kept) = count(&marks);
        assert!((f64::from(green) / f64::from(30 * n_kept) - case["mean"].as_f64().unwrap()).abs() < 1e-5);
        assert!((z_score(green, 30 * n_kept, 0.5).unwrap() - case["z"].as_f64().unwrap()).abs() < 0.001);
    }
}
