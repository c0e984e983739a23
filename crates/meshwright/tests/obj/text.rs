//! Text encodings, line terminators and whitespace.

use meshwright::WarningKind;

use crate::*;

const OBJ_TEXT: &str =
    "mtllib m.mtl\no 主巷道 东段\nv 0 0 0\nv 2.5 0 0\nv 2.5 1 0\nusemtl wet rock\nf 1 2 3\n";
const MTL_TEXT: &str = "newmtl wet rock\nKd 0.5 0.25 1\n";

#[test]
fn encoding_line_terminator_and_whitespace_variants_produce_the_same_model() {
    let encode_utf16 = |text: &str, to_bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{text}").encode_utf16().flat_map(to_bytes).collect()
    };
    type Encoder<'a> = &'a dyn Fn(&str) -> Vec<u8>;
    let encoders: [Encoder; 12] = [
        &|text| text.replace('\n', "\r\n").into(),
        &|text| text.replace('\n', "\r").into(),
        &|text| text.replace('\n', " \t\n\n  ").into(),
        &|text| text.replace('\n', " # note\n").into(),
        &|text| text.replace(" 0", "\t 0").into(),
        &|text| text.replace(".5", ",5").into(),
        &|text| text.replace("v ", "V ").replace("f 1", "F \\ \n1").into(),
        &|text| text.trim_end().into(),
        &|text| format!("\u{feff}{text}\x1a").into(),
        &|text| format!("{text}\0\0\0\0").into(),
        &|text| encode_utf16(text, u16::to_le_bytes),
        &|text| encode_utf16(text, u16::to_be_bytes),
    ];
    let expected_model =
        load_with_files(Loader::new(), OBJ_TEXT, &[("m.mtl", MTL_TEXT.as_bytes())]);
    assert_eq!(
        (&*expected_model.nodes[0].name, expected_model.materials[0].base_color[2]),
        ("主巷道 东段", 1.0)
    );
    for (index, encode_text) in encoders.into_iter().enumerate() {
        assert_eq!(
            load_with_files(
                Loader::new(),
                encode_text(OBJ_TEXT),
                &[("m.mtl", &encode_text(MTL_TEXT))]
            ),
            expected_model,
            "variant {index}"
        );
    }
}

#[test]
fn names_match_by_bytes_and_are_decoded_with_the_encoding_option() {
    // In GBK the second name ends with the byte of a backslash.
    let [first_name, second_name]: [&[u8]; 2] = [b"\xb6\xa5\xb0\xe5", b"\xbf\xf3\x81\\"];
    let mtl_text =
        [b"newmtl ", first_name, b"\nKd 1 0 0\nnewmtl ", second_name, b"\nKd 0 1 0\n"].concat();
    let obj_text = [
        b"mtllib m.mtl\n",
        RECTANGLE_VERTICES.as_bytes(),
        b"usemtl ",
        first_name,
        b"\nf 1 2 3\nusemtl ",
        second_name,
        b"\nf 1 3 4\n",
    ]
    .concat();
    let list_names_and_red_channels = |model: &Model| {
        model
            .materials
            .iter()
            .map(|material| (material.name.clone(), material.base_color[0]))
            .collect::<Vec<_>>()
    };

    let undecoded_model = load_with_files(Loader::new(), &obj_text, &[("m.mtl", &mtl_text)]);
    assert_eq!(
        list_names_and_red_channels(&undecoded_model),
        [("%B6%A5%B0%E5".into(), 1.0), ("%BF%F3%81\\".into(), 0.0)]
    );
    assert!(
        undecoded_model.warnings[0].kind == WarningKind::NameEncoding
            && undecoded_model.warnings[0].message.contains("Loader::encoding")
    );

    let decoded_model = load_with_files(
        Loader::new().encoding("gbk".parse().unwrap()),
        &obj_text,
        &[("m.mtl", &mtl_text)],
    );
    assert_eq!(
        list_names_and_red_channels(&decoded_model),
        [("顶板".into(), 1.0), ("矿乗".into(), 0.0)]
    );
    assert!(decoded_model.warnings.is_empty());
}
