//! Differential tests: the fast path against the grammar, and across block sizes and thread counts.

use std::fmt::Write;

use fastrand::Rng;
use fearless_simd::Level;

use super::blocks::{Block, BlockReader};
use super::chunk::Chunk;
use super::elements::Elements;
use super::scan::{Scanner, grammar};
use super::{ReadOptions, Reader, syntax};
use crate::{CancelToken, Encoding, Model, Normals, Placement, Result};

/// Every SIMD level that this processor supports.
fn list_simd_levels() -> Vec<Level> {
    let best_level = Level::new();
    #[cfg(target_arch = "x86_64")]
    let narrower_levels =
        [best_level.as_sse4_2().map(Level::Sse4_2), best_level.as_avx2().map(Level::Avx2)];
    #[cfg(not(target_arch = "x86_64"))]
    let narrower_levels = [None];
    narrower_levels.into_iter().flatten().chain([Level::baseline(), best_level]).collect()
}

fn generate_digits(rng: &mut Rng, max_digit_count: usize) -> String {
    (0..rng.usize(1..=max_digit_count)).map(|_| rng.digit(10)).collect()
}

fn choose_variant<'a>(
    rng: &mut Rng,
    common_variant: &'a str,
    rare_variants: &[&'a str],
) -> &'a str {
    if rng.u8(..12) == 0 { rare_variants[rng.usize(..rare_variants.len())] } else { common_variant }
}

fn generate_number(rng: &mut Rng) -> String {
    let sign = ["", "-"][rng.usize(..2)];
    let sign = choose_variant(rng, sign, &["+", ""]);
    let magnitude = match rng.u8(..10) {
        0 => generate_digits(rng, 21),
        1 => format!("{}.{}", generate_digits(rng, 12), generate_digits(rng, 26)),
        2 => rng.f64().to_string(),
        3 => {
            let exponent_prefix = ["e-", "e", "E+", "e-0"][rng.usize(..4)];
            format!(
                "{}.{}{exponent_prefix}{}",
                generate_digits(rng, 1),
                generate_digits(rng, 17),
                generate_digits(rng, 2)
            )
        }
        4 => format!(
            "{}{}",
            generate_digits(rng, 3),
            choose_variant(rng, "", &[".", ",5", "e3", ".e-2"])
        ),
        5 => format!(".{}", generate_digits(rng, 9)),
        // Halfway between two doubles, or next to it.
        6 => ((1u64 << 53) + rng.u64(..1000)).to_string() + choose_variant(rng, ".0", &[".01", ""]),
        _ => format!("{}.{}", generate_digits(rng, 8), generate_digits(rng, 8)),
    };
    format!("{sign}{magnitude}")
}

/// A syntactically valid file with every statement form. Its indices are in range if
/// `has_valid_indices`.
fn generate_file(rng: &mut Rng, line_count: usize, has_valid_indices: bool) -> String {
    let mut text = "v 0 0 0\nv 1 0 0\nv 0 1 0\n".to_owned();
    let (mut vertex_count, mut corner_form) = (3, 0);
    let line_end = ["\n", "\r\n", "\r"][rng.usize(..3)];
    for _ in 0..line_count {
        let mut words = Vec::new();
        let generate_component = |rng: &mut Rng| match has_valid_indices {
            true => format!("{:.*}", rng.usize(..9), rng.f64() * 200.0 - 100.0),
            false => generate_number(rng),
        };
        let keyword = ["v", "v", "vt", "vn", "f", "f", "f", "other"][rng.usize(..8)];
        match keyword {
            "v" | "vt" | "vn" => {
                vertex_count += usize::from(keyword == "v");
                let component_count = if keyword == "vt" {
                    rng.usize(1..4)
                } else {
                    [3, 3, 3, 4, 6, 7][rng.usize(..6)]
                };
                words.extend((0..component_count).map(|_| generate_component(rng)));
            }
            "f" => {
                corner_form = if rng.u8(..4) == 0 { rng.u8(..4) } else { corner_form };
                let generate_index = |rng: &mut Rng| {
                    let max_index =
                        if has_valid_indices { vertex_count } else { 10usize.pow(rng.u32(1..10)) };
                    format!(
                        "{}{}",
                        choose_variant(rng, "", &["-", "-", "0"]),
                        rng.usize(1..=max_index)
                    )
                };
                words.extend((0..[3, 3, 4, 4, 5, 8, 13][rng.usize(..7)]).map(|_| {
                    match if rng.u8(..60) == 0 { rng.u8(..6) } else { corner_form } {
                        0 => generate_index(rng),
                        1 => format!("{}/{}", generate_index(rng), generate_index(rng)),
                        2 => format!("{}//{}", generate_index(rng), generate_index(rng)),
                        3 => format!(
                            "{}/{}/{}",
                            generate_index(rng),
                            generate_index(rng),
                            generate_index(rng)
                        ),
                        4 => format!("{}//0", generate_index(rng)),
                        _ => format!("{}/", generate_index(rng)),
                    }
                }));
            }
            _ => {
                let statements = [
                    "g a", "g b", "o c", "usemtl x", "usemtl y", "s 1", "s off", "", "# v 1 \\",
                    "l 1 2 3", "p -1",
                ];
                write!(text, "{}{line_end}", statements[rng.usize(..statements.len())]).unwrap();
                continue;
            }
        }
        write!(
            text,
            "{}{keyword}{}",
            choose_variant(rng, "", &[" ", "", ""]),
            choose_variant(rng, "", &[" ", "\t"])
        )
        .unwrap();
        for word in words {
            let separator = if rng.u8(..4) == 0 {
                choose_variant(rng, " ", &["\t", "  ", " \t ", " \\\n", " \\\r\n"])
            } else {
                " "
            };
            write!(text, "{separator}{word}").unwrap();
        }
        write!(
            text,
            "{}{}",
            choose_variant(rng, "", &[" ", " ", " # note"]),
            choose_variant(rng, line_end, &["\r", "\n", "\r\n"])
        )
        .unwrap();
    }
    text
}

/// The content of `chunk` as text, with exact numbers.
fn format_chunk(mut chunk: Chunk) -> Vec<String> {
    if let Some(error) = chunk.error {
        return vec![format!("{error:?}")];
    }
    chunk.elements.iter_mut().for_each(Elements::pad_lists);
    let Chunk { attributes, elements, state_changes, warnings, line_count, .. } = chunk;
    let description =
        format!("{attributes:?} {elements:?} {state_changes:?} {warnings:?} {line_count}");
    description.split("], ").map(str::to_owned).collect()
}

fn assert_fast_path_matches_grammar(text: &[u8]) -> bool {
    let (mut reference_chunk, mut offset) = (Chunk::default(), 0);
    while offset < text.len() && reference_chunk.error.is_none() {
        match grammar::parse_statement(&text[offset..], &mut reference_chunk) {
            Ok(statement_length) => offset += statement_length,
            Err(error) => reference_chunk.error = Some(error),
        }
    }
    let is_valid = reference_chunk.error.is_none();
    let expected_content = format_chunk(reference_chunk);
    let mut block = Block::default();
    BlockReader::with_block_size(text.len() + 1).read_block(&mut &*text, &mut block).unwrap();
    for level in list_simd_levels() {
        let mut fast_chunk = Chunk::default();
        Scanner::new(level).scan_block(&block, &mut fast_chunk);
        let actual_content = format_chunk(fast_chunk);
        let difference = actual_content
            .iter()
            .zip(&expected_content)
            .find(|(actual, expected)| actual != expected);
        let excerpt = String::from_utf8_lossy(&text[..text.len().min(600)]);
        assert!(actual_content == expected_content, "{level:?}: {difference:?} in {excerpt:?}");
    }
    is_valid
}

#[test]
fn the_fast_path_matches_the_grammar_on_valid_files() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..40 {
        assert!(assert_fast_path_matches_grammar(generate_file(&mut rng, 1000, false).as_bytes()));
    }
}

#[test]
fn the_fast_path_matches_the_grammar_on_mutated_lines() {
    let mut rng = Rng::with_seed(2);
    let mut rejected_count = 0;
    for _ in 0..8000 {
        let mut text = generate_file(&mut rng, 2, false).split_off(16).into_bytes();
        for _ in 0..rng.usize(1..3) {
            let (offset, byte) =
                (rng.usize(..text.len()), rng.choice(*b"  \t--//..00e+,\n\r\0xv\xa0\x8a").unwrap());
            match rng.u8(..3) {
                0 => text[offset] = byte,
                1 => text.insert(offset, byte),
                _ => drop(text.drain(offset..text.len().min(offset + rng.usize(1..4)))),
            }
        }
        rejected_count += usize::from(!assert_fast_path_matches_grammar(&text));
    }
    assert!((1000..7000).contains(&rejected_count), "{rejected_count}");
}

#[test]
fn the_fast_path_matches_the_grammar_on_windows_of_only_delimiters_or_only_digits() {
    let long_face = format!("f{}\n", " 1".repeat(4094));
    for padding in
        ["\n".repeat(8190), "\n".repeat(8192), format!("#{}\n", "7".repeat(9000)), long_face]
    {
        assert!(assert_fast_path_matches_grammar(
            format!("{padding}v 1 2 3\n{padding}f 1 1 1\n").as_bytes()
        ));
    }
}

#[test]
fn numbers_are_rounded_like_std_parse() {
    let mut rng = Rng::with_seed(3);
    let mut words: Vec<String> =
        (0..90_000).map(|_| generate_number(&mut rng).replace(',', ".")).collect();
    // Lines of long fractions, many of them near the midpoint of two doubles.
    words.extend((0..90_000).map(|_| {
        let (low, fraction_digit_count) = (rng.f64() * 4.0 - 2.0, rng.usize(9..22));
        let [low, high] = [low, low.next_up()].map(|value| (value * 2f64.powi(64)) as i128);
        let midpoint = ((low + high).abs() * 5i128.pow(18)) >> 47;
        let digits = format!("{midpoint:019}{}", generate_digits(&mut rng, 3));
        format!(
            "{}{}.{}",
            ["", "-"][usize::from(low < 0)],
            &digits[..1],
            &digits[1..][..fraction_digit_count.min(19)]
        )
    }));
    let text: String = words.chunks(3).map(|xyz| format!("v {}\n", xyz.join(" "))).collect();
    let (mut block, mut chunk) = (Block::default(), Chunk::default());
    BlockReader::with_block_size(text.len() + 1)
        .read_block(&mut text.as_bytes(), &mut block)
        .unwrap();
    Scanner::new(Level::new()).scan_block(&block, &mut chunk);

    assert_eq!(chunk.attributes.positions.len(), words.len() / 3);
    for (actual, word) in chunk.attributes.positions.as_flattened().iter().zip(&words) {
        assert_eq!(actual.to_bits(), word.parse::<f64>().unwrap().to_bits(), "{word}");
    }
}

fn load_in_blocks(text: &[u8], block_bytes: usize) -> Result<Model> {
    let mut reader =
        Reader { block_reader: BlockReader::with_block_size(block_bytes), ..Reader::new(None) };
    reader.read(&mut &*text)?;
    let options = ReadOptions {
        placement: Placement::default(),
        recenter: false,
        normals: Normals::File,
        encoding: Encoding::default(),
        cancel: CancelToken::new(),
    };
    Ok(reader.finish(&options)?.model)
}

#[test]
fn the_result_is_the_same_for_any_block_size() {
    let mut rng = Rng::with_seed(4);
    for suffix in ["", "f 1 2 -99999\n", "f 1 2 99999\nv 1 2 3\n", "v 1 x 3\n"].repeat(4) {
        let text = generate_file(&mut rng, 300, true) + suffix;
        let expected = load_in_blocks(text.as_bytes(), 1 << 20);
        assert_eq!(expected.is_ok(), suffix.is_empty(), "{expected:?}");
        for block_bytes in [1, 17, 64, 1000, 8192] {
            assert!(load_in_blocks(text.as_bytes(), block_bytes) == expected, "{block_bytes}");
        }
    }
}

#[test]
#[cfg(feature = "threads")]
fn the_result_is_the_same_for_any_thread_count() {
    let text = generate_file(&mut Rng::with_seed(5), 40_000, true);
    let [expected, models @ ..] = [1, 2, 7].map(|thread_count| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(thread_count).build().unwrap();
        pool.install(|| load_in_blocks(text.as_bytes(), 4096).unwrap())
    });
    assert!(models.iter().all(|model| *model == expected));
}

#[test]
fn every_prefix_of_a_valid_file_returns_a_model_or_an_error_on_its_last_line() {
    let text = generate_file(&mut Rng::with_seed(6), 60, true);
    let mut rejected_count = 0;
    for prefix_length in 8..=text.len() {
        let prefix = &text.as_bytes()[..prefix_length];
        match load_in_blocks(prefix, 1 << 12) {
            Ok(model) => {
                for (_, primitive) in model.primitives() {
                    assert!(
                        primitive
                            .indices
                            .iter()
                            .all(|&index| (index as usize) < primitive.positions.len())
                    );
                    assert!(
                        primitive
                            .positions
                            .as_flattened()
                            .iter()
                            .all(|coordinate| coordinate.is_finite())
                    );
                }
            }
            Err(error) => {
                let line_counts: Vec<u64> = syntax::Statement::parse_all(prefix)
                    .map(|statement| statement.line_count)
                    .collect();
                assert_eq!(
                    error.line,
                    Some(line_counts[..line_counts.len() - 1].iter().sum::<u64>() + 1),
                    "{error}"
                );
                rejected_count += 1;
            }
        }
    }
    assert!(rejected_count > 100 && rejected_count < text.len() - 100, "{rejected_count}");
}
