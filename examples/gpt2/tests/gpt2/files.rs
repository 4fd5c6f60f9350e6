//! What is wrong with a request or a file is named.

use std::fs;

use rocm_gpt2::{Checkpoint, Config};
use safetensors::Dtype;
use serde_json::json;

use crate::support::{Tiny, assert_refused, gpt2, load, tensors};

#[test]
fn a_request_that_does_not_fit_is_refused() {
    let tiny = Tiny::new();
    assert_refused(&mut tiny.command("", 1), "the prompt is empty");
    assert_refused(
        &mut tiny.command("a".repeat(301), 0),
        "301 tokens, but the model's context is 300",
    );
    assert_refused(
        &mut tiny.command("abc", 298),
        "room for 297 after the prompt's 3, not 298",
    );
    assert_refused(&mut tiny.command("abc", usize::MAX), "room for 297");
    assert_refused(
        gpt2().args(["--prompt=a", "--tokens=many"]),
        "invalid value 'many'",
    );
    tiny.edit("config.json", |config| config["vocab_size"] = json!(97));
    assert_refused(
        &mut tiny.command("a", 1),
        "token 97, but the model knows only 97",
    );
}

#[cfg(unix)]
#[test]
fn a_prompt_must_be_utf8() {
    use std::os::unix::ffi::OsStrExt;
    let latin1 = std::ffi::OsStr::from_bytes(b"caf\xe9");
    assert_refused(&mut Tiny::new().command(latin1, 1), "invalid UTF-8");
}

#[test]
fn missing_and_damaged_files_are_named() {
    assert_refused(
        gpt2().args(["--prompt=a", "--folder=absent"]),
        "absent is not a folder",
    );
    for file in ["config.json", "tokenizer.json"] {
        let tiny = Tiny::new();
        for (contents, reason) in [
            (&b""[..], "is damaged"),
            (b"{\"model", "is damaged"),
            (b"\xff\xfe{\0}\0", "is not UTF-8"),
            (
                b"version https://git-lfs.github.com/spec/v1\n",
                "only points to",
            ),
        ] {
            tiny.write(file, contents);
            assert_refused(&mut tiny.command("a", 1), &format!("{file} {reason}"));
        }
        fs::remove_file(tiny.path(file)).unwrap();
        assert_refused(
            &mut tiny.command("a", 1),
            &format!("cannot read {}", tiny.path(file).display()),
        );
    }

    let tiny = Tiny::new();
    let path = tiny.path("model.safetensors");
    let whole = fs::read(&path).unwrap();
    for contents in [
        &whole[..0],
        &whole[..100],
        &whole[..whole.len() - 1],
        &whole[1..],
    ] {
        fs::write(&path, contents).unwrap();
        let error = Checkpoint::read(&path).unwrap_err().to_string();
        assert!(
            error.contains("model.safetensors is damaged or cut short"),
            "{error}"
        );
    }
}

#[test]
fn a_byte_order_mark_is_passed_over() {
    let tiny = Tiny::new();
    let path = tiny.path("config.json");
    let plain = format!("{:?}", Config::read(&path).unwrap());
    tiny.write(
        "config.json",
        format!("\u{feff}{}\r\n", fs::read_to_string(&path).unwrap()),
    );
    assert_eq!(format!("{:?}", Config::read(&path).unwrap()), plain);
}

#[test]
fn another_architecture_is_refused() {
    for (key, value, reason) in [
        ("model_type", json!("llama"), "is a \"llama\""),
        (
            "architectures",
            json!(["GPT2ForTokenClassification"]),
            "architectures is",
        ),
        (
            "activation_function",
            json!("relu"),
            "activation_function is \"relu\"",
        ),
        (
            "scale_attn_weights",
            json!(false),
            "scale_attn_weights is false",
        ),
        (
            "tie_word_embeddings",
            json!(false),
            "tie_word_embeddings is false",
        ),
        ("n_head", json!(0), "n_head is 0"),
        ("n_head", json!(5), "24 is no multiple of n_head 5"),
        ("n_embd", json!(u64::MAX), "n_embd is 18446744073709551615"),
    ] {
        let tiny = Tiny::new();
        tiny.edit("config.json", |config| config[key] = value);
        assert_refused(&mut tiny.command("a", 1), reason);
    }
}

#[test]
fn another_tokenizer_is_refused() {
    for (place, value, reason) in [
        (
            "/pre_tokenizer/type",
            json!("Metaspace"),
            "only a ByteLevel",
        ),
        (
            "/pre_tokenizer/add_prefix_space",
            json!(true),
            "no prefix space",
        ),
        (
            "/model/merges",
            json!([]),
            "4 tokens need a merge, but there are 0",
        ),
        ("/model/vocab/he", json!(300), "the order of the ids"),
        ("/model/vocab/a", json!(98), "two tokens have the id 98"),
        (
            "/added_tokens/0/content",
            json!("a"),
            "no token for the byte 0x61",
        ),
        ("/added_tokens/0/content", json!(""), "is empty"),
    ] {
        let tiny = Tiny::new();
        tiny.edit("tokenizer.json", |file| {
            *file.pointer_mut(place).unwrap() = value
        });
        assert_refused(&mut tiny.command("a", 1), reason);
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn weights_that_do_not_fit_are_named() {
    let assert_fails = |tiny: &Tiny, reason: &str| {
        let error = load::<f32>(tiny.folder()).unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    };
    for (key, value, reason) in [
        ("n_layer", 3, "has no tensor h.2.ln_1.weight"),
        ("n_layer", 1, "has h.1.ln_1.weight"),
        (
            "n_inner",
            41,
            "c_fc.weight is [24, 40], but config.json makes it [24, 41]",
        ),
    ] {
        let tiny = Tiny::new();
        tiny.edit("config.json", |config| config[key] = json!(value));
        assert_fails(&tiny, reason);
    }
    let (tiny, mut weights) = (Tiny::new(), tensors());
    tiny.write_weights_as(&weights, "", Dtype::I8, |x| [x as u8]);
    assert_fails(&tiny, "wte.weight is I8");
    weights.get_mut("ln_f.bias").unwrap().1[3] = f32::NAN;
    tiny.write_weights(&weights);
    assert_fails(&tiny, "ln_f.bias holds a NaN");
}
