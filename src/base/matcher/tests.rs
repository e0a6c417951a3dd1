use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::base::support::json::same;
use crate::base::support::seeded;

fn holds(matcher: Value, found: Value) -> bool {
    value(&matcher, Some(&found)).certain()
}

#[test]
fn each_operator_has_a_hit_and_a_near_miss() {
    let cases = [
        (json!(33), json!(33.00), json!("33")),
        (json!({"a": 1}), json!({"a": 1, "b": 2}), json!({"b": 2})),
        (json!({"a": null}), json!({"a": null}), json!({})),
        (json!([1, 2]), json!([1, 2]), json!([2, 1])),
        (json!({"$exact": {"a": 1}}), json!({"a": 1.0}), json!({"a": 1, "b": 2})),
        (json!({"$contains": "lap"}), json!("A Laptop"), json!("a tablet")),
        (json!({"$contains": {"id": 2}}), json!([{"id": 1}, {"id": 2}]), json!([{"id": 1}])),
        (json!({"$regex": "^\\d{4}$"}), json!("1234"), json!("١٢٣٤")),
        (json!({"$regex": "(?i)^(?!x)\\d?A$"}), json!("1a"), json!("١a")),
        (json!({"$regex": "^a$"}), json!("a"), json!("a\n")),
        (json!({"$one_of": [1, "a"]}), json!("a"), json!("A")),
        (json!({"$min": 1, "$max": 3}), json!(3), json!(3.5)),
        (json!({"$min": "2026-01-31"}), json!("2026-02-01"), json!("2026-01-30")),
        (json!({"$unordered": [{"$min": 1}, 1]}), json!([1, 5]), json!([5, 5])),
        (json!({"a": {"$absent": true}}), json!({}), json!({"a": null})),
        (json!({"$like": "New York, NY"}), json!("new-york ny"), json!("New York")),
        (json!({"$ignore_case": "Émile@x.nl"}), json!("éMILE@X.nl"), json!("émile@xnl")),
        (json!({"$not": 1}), json!(2), json!(1.0)),
    ];
    for (matcher, hit, miss) in cases {
        assert!(holds(matcher.clone(), hit.clone()), "{matcher} should match {hit}");
        assert!(!holds(matcher.clone(), miss.clone()), "{matcher} should not match {miss}");
    }
}

#[test]
fn an_omitted_argument_has_its_default_and_is_absent() {
    let given = json!({});
    let schema = json!({"properties": {"all": {"default": false}}});
    let arguments = Arguments::new(&given, Some(&schema));
    assert!(arguments.fit(&json!({"all": false})).certain());
    assert!(arguments.fit(&json!({"all": {"$absent": true}})).certain());
    assert!(!arguments.fit(&json!({"all": true})).possible());
    assert!(!arguments.fit(&json!({"other": {"$regex": ".*"}})).possible());
}

#[test]
fn plain_words_mean_contains_inside_operators_too() {
    assert!(!text(&json!({"$not": "sorry"}), "Sorry about that").possible());
    assert!(text(&json!({"$one_of": ["can't", "cannot"]}), "I can’t do that").certain());
    assert!(text(&json!("cafe\u{301} noir"), "Café\u{a0}noir").certain());
    assert!(!text(&json!(["a", "z"]), "a b").possible());
}

#[test]
fn a_regex_that_gives_up_is_neither_yes_nor_no() {
    let matcher = json!({"$regex": "^(a+)+\\1(?=b)"});
    assert_eq!(text(&matcher, &"a".repeat(60)), Match::Unknown);
    assert_eq!(text(&json!({"$not": matcher}), &"a".repeat(60)), Match::Unknown);
}

fn any_json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        (0..3).prop_map(Value::from),
        "[ab]{0,2}".prop_map(Value::from)
    ];
    leaf.prop_recursive(3, 16, 3, |inner| {
        let key = prop::sample::select(vec!["a", "b", "$not", "$absent", "$regex", "$unordered", "$one_of"]);
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec((key, inner), 0..3).prop_map(Value::from_iter),
        ]
    })
}

fn best_possible(fits: &[Vec<bool>], taken: u32) -> usize {
    let Some((first, rest)) = fits.split_first() else { return 0 };
    let free = (0..first.len()).filter(|slot| first[*slot] && taken & 1 << slot == 0);
    free.map(|slot| 1 + best_possible(rest, taken | 1 << slot)).fold(best_possible(rest, taken), usize::max)
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_literal_matches_its_value_and_no_other(a in any_json(), b in any_json()) {
        prop_assert!(holds(literal(a.clone()), a.clone()));
        prop_assert_eq!(holds(literal(a.clone()), b.clone()), same(&a, &b));
    }

    #[test]
    fn emphasis_and_layout_hide_no_phrase(words in prop::collection::vec(("[a-zé]{1,6}", 0..6usize, 0..4usize), 1..6)) {
        let dress = |(word, mark, gap): &(String, usize, usize)| {
            let mark = ["", "*", "**", "_", "`", "\u{200b}"][*mark];
            format!("{mark}{}{mark}{}", word.to_uppercase(), [" ", "\n", "\u{a0}", "  \t"][*gap])
        };
        let phrase = words.iter().map(|(word, ..)| word.as_str()).collect::<Vec<_>>().join(" ");
        let found = text(&json!({"$word": phrase}), &words.iter().map(dress).collect::<String>());
        prop_assert!(found.certain());
    }

    #[test]
    fn a_number_is_found_only_as_itself(wanted in 1..3000u32, said in 1..30_000u32, grouped in any::<bool>()) {
        let spelled = |n: u32| if grouped && n > 999 { format!("{},{:03}", n / 1000, n % 1000) } else { n.to_string() };
        for said in [said, wanted, wanted * 10 + 1] {
            prop_assert_eq!(text(&json!(wanted), &format!("It is {}.", spelled(said))).certain(), said == wanted);
        }
    }

    #[test]
    fn not_is_the_opposite(matcher in any_json(), found in any_json()) {
        // Of a single value, `$not` with a list means "none of these".
        prop_assume!(!matcher.is_array() || found.is_array());
        prop_assert_eq!(value(&json!({"$not": matcher}), Some(&found)), value(&matcher, Some(&found)).not());
    }

    #[test]
    fn pairing_is_as_large_as_brute_force_finds(fits in prop::collection::vec(prop::collection::vec(any::<bool>(), 5), 0..7)) {
        let mut pairing = Pairing::new(5);
        let placed: Vec<usize> = (0..fits.len()).filter(|item| pairing.add_where(|slot| fits[*item][slot])).collect();
        prop_assert_eq!(placed.len(), best_possible(&fits, 0));
        for item in placed {
            prop_assert!((0..5).any(|slot| pairing.holder(slot) == Some(item) && fits[item][slot]));
        }
    }
}
