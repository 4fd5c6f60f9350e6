//! Text to tokens, and bytes to text.

use rocm_gpt2::{TextStream, Tokenizer};
use serde_json::json;

use crate::support::{END_OF_TEXT, Tiny};

#[test]
fn pairs_merge_in_either_spelling_of_the_file() {
    let tiny = Tiny::new();
    let encode = |text| {
        Tokenizer::read(&tiny.path("tokenizer.json"))
            .unwrap()
            .encode(text)
    };
    assert_eq!(
        encode("he  the té<|endoftext|>\n"),
        [256, 32, 258, 257, 259, END_OF_TEXT, 10]
    );
    tiny.edit("tokenizer.json", |file| {
        file["model"]["merges"] = json!([["h", "e"], ["Ġ", "t"], ["Ġt", "he"], ["Ã", "©"]]);
        file["added_tokens"] = json!([]);
    });
    assert_eq!(encode("é the<|"), [259, 258, 60, 124]);
}

#[test]
fn a_character_comes_whole_with_its_last_byte() {
    let mut text = TextStream::default();
    let pieces = Vec::from_iter("aé🦀".bytes().map(|byte| text.push(&[byte])));
    assert_eq!(pieces, ["a", "", "é", "", "", "", "🦀"]);
    assert_eq!(text.push(b"\xff"), "\u{fffd}");
}

#[test]
fn any_bytes_in_any_pieces_give_the_text_of_the_whole() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..500 {
        let bytes = Vec::from_iter((0..12).map(|_| random.choice("aé€🦀".bytes()).unwrap()));
        let mut text = TextStream::default();
        let pieces: String = bytes
            .chunks(random.usize(1..5))
            .map(|piece| text.push(piece))
            .collect();
        assert_eq!(pieces + &text.finish(), String::from_utf8_lossy(&bytes));
    }
}
