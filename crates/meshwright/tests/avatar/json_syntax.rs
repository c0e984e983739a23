//! Manifests and outfits with the syntax variations and errors that text editors introduce.

use meshwright::avatar::{ListedOutfit, Manifest, Outfit};

const OUTFIT_JSON: &str = "{\n  \"wear\": {\"coat\": \"003\"}\n}\n";

#[test]
fn bom_line_endings_and_padding_are_ignored() {
    let expected = Outfit::from_json(OUTFIT_JSON).unwrap();
    assert_eq!(expected.wear["coat"].as_deref(), Some("003"));
    let utf16_bytes =
        format!("\u{feff}{OUTFIT_JSON}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let json_texts = [
        OUTFIT_JSON.replace('\n', "\r\n"),
        format!("\u{feff}\u{feff}{OUTFIT_JSON}"),
        format!("{OUTFIT_JSON}\x1a"),
        format!("{OUTFIT_JSON}\0\0\0"),
    ];
    for bytes in json_texts.map(String::into_bytes).into_iter().chain([utf16_bytes]) {
        assert_eq!(Outfit::from_json(bytes).unwrap(), expected);
    }
}

#[test]
fn bom_before_choices_or_manifest_is_ignored() {
    assert_eq!("\u{feff}coat=003".parse::<Outfit>(), Outfit::from_json(OUTFIT_JSON));
    assert_eq!(Manifest::from_json("\u{feff}{}"), Ok(Manifest::default()));
}

#[test]
fn syntax_error_states_probable_cause() {
    for (text, expected_cause) in [
        (String::new(), "the file is empty"),
        (format!("// comment\n{OUTFIT_JSON}"), "JSON has no comments"),
        (OUTFIT_JSON.replace('"', "'"), "straight double quotes"),
        (OUTFIT_JSON.replace("\"coat\"", "“coat”"), "straight double quotes"),
        (OUTFIT_JSON.replace(' ', "\u{a0}"), "U+00A0"),
        (OUTFIT_JSON.replace(':', "："), "U+FF1A"),
        (
            OUTFIT_JSON.chars().flat_map(|character| [character, '\0']).collect(),
            "UTF-16 without a byte order mark",
        ),
        (format!(r"{{\rtf1\ansi {OUTFIT_JSON}}}"), "rich text"),
        (OUTFIT_JSON[..20].into(), "truncated"),
        (format!(r#"{{"{}": [1, NaN]}}"#, "long ".repeat(99)), "NaN"),
        ("[".repeat(100_000), "recursion limit"),
    ] {
        for error in [
            Outfit::from_json(&text).unwrap_err(),
            Manifest::from_json(&text).unwrap_err(),
            ListedOutfit::from_json(&text).unwrap_err(),
        ] {
            assert!(error.to_string().contains(expected_cause), "{error}");
        }
    }
}

#[test]
fn weight_outside_f32_range_is_rejected() {
    let error = Outfit::from_json(r#"{"morphs": {"smile": 1e39}}"#).unwrap_err();
    assert_eq!(
        error.to_string(),
        "the weight of `smile` is NaN or too large: expected a finite number"
    );
}
