//! The tiny model on the GPU.

use std::collections::HashSet;
use std::{io, thread};

use rocblas::{bf16, f16};
use rocm_gpt2::Tokenizer;
use safetensors::Dtype;
use serde_json::json;

use crate::reference::{Reference, best};
use crate::support::{CONTEXT, Tiny, assert_refused, generate_and_check, load, tensors};

/// The CPU's greedy continuation.
fn continuation(tiny: &Tiny, prompt: &[u32], count: usize) -> Vec<u32> {
    let (reference, mut text) = (Reference::read(tiny.folder()), prompt.to_vec());
    for _ in 0..count {
        text.push(best(&reference.scores(&text, text.len() - 1)[0]));
    }
    text.split_off(prompt.len())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn threads_share_a_model_and_each_gets_the_cpus_tokens() {
    let tiny = Tiny::new();
    let (model, reference) = (
        &load::<f32>(tiny.folder()).unwrap(),
        &Reference::read(tiny.folder()),
    );
    // The last has more tokens than a block has threads, and fills the context.
    let long = Vec::from_iter((0..CONTEXT as u32 - 3).map(|at| at * 7 % 256));
    thread::scope(|scope| {
        for (prompt, count) in [(vec![65], 6), (vec![258, 3, 260, 99, 0], 6), (long, 3)] {
            scope.spawn(move || {
                let [tokens, wanted] = generate_and_check(model, reference, &prompt, count, 1e-5);
                assert_eq!(tokens, wanted);
                assert!(HashSet::<u32>::from_iter(tokens).len() > 1);
            });
        }
    });
    assert_eq!(model.generate(&[1], 0).unwrap().count(), 0);
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn f16_stays_near_the_cpu_and_reports_an_overflow() {
    let (tiny, mut weights) = (Tiny::new(), tensors());
    let (model, reference) = (
        load::<f16>(tiny.folder()).unwrap(),
        Reference::read(tiny.folder()),
    );
    generate_and_check(&model, &reference, &[258, 3, 99], 5, 1e-2);

    weights.get_mut("h.1.mlp.c_fc.weight").unwrap().1.fill(1e6);
    tiny.write_weights(&weights);
    assert_refused(tiny.command("a", 2).arg("--f16"), "overflowed");
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn files_in_16_bits_and_with_bare_names_give_the_same_tokens_up_to_the_end_of_the_text() {
    let tiny = Tiny::new();
    let wanted = continuation(&tiny, &[65], 4);
    let before_end = wanted.split(|token| *token == wanted[3]).next().unwrap();
    assert!(!before_end.is_empty());
    tiny.edit("config.json", |config| {
        config["eos_token_id"] = json!(wanted[3])
    });
    let check = || {
        let model = load::<f32>(tiny.folder()).unwrap();
        let tokens = model.generate(&[65], 9).unwrap().map(Result::unwrap);
        assert_eq!(Vec::from_iter(tokens), before_end);
    };
    tiny.write_weights_as(&tensors(), "", Dtype::F16, |x| {
        f16::from_f32(x).to_le_bytes()
    });
    check();
    tiny.write_weights_as(&tensors(), "", Dtype::BF16, |x| {
        bf16::from_f32(x).to_le_bytes()
    });
    check();
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn the_program_prints_the_cpus_text_and_names_its_device() {
    let (tiny, prompt) = (Tiny::new(), "-é the\n");
    let tokenizer = Tokenizer::read(&tiny.path("tokenizer.json")).unwrap();
    let tokens = continuation(&tiny, &tokenizer.encode(prompt), 6);
    let bytes =
        Vec::from_iter(tokens.iter().map(|&token| tokenizer.bytes(token).unwrap())).concat();

    let output = tiny.command(prompt, 6).output().unwrap();
    let report = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{report}");
    assert!(
        report.contains(&hip::Device::new(0).unwrap().name().unwrap()),
        "{report}"
    );
    let wanted = format!("{prompt}{}\n", String::from_utf8_lossy(&bytes));
    assert_eq!(String::from_utf8(output.stdout).unwrap(), wanted);
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_closed_output_ends_the_program() {
    let (tiny, (reader, writer)) = (Tiny::new(), io::pipe().unwrap());
    drop(reader);
    let mut command = tiny.command("a", 200);
    assert_refused(command.stdout(writer), "cannot write to standard output");
}
