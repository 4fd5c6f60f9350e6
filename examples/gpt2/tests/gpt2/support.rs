//! A tiny seeded model in a folder, and ways to run one.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use rocm_gpt2::{Checkpoint, Config, Model, Weight};
use safetensors::Dtype;
use safetensors::tensor::TensorView;
use serde_json::{Map, Value, json};
use tempfile::TempDir;

use crate::reference::{Reference, best};

/// Tokens 0 to 255 are the bytes, and these follow.
const MERGES: [&str; 4] = ["h e", "Ġ t", "Ġt he", "Ã ©"];
pub(crate) const END_OF_TEXT: u32 = 260;
pub(crate) const CONTEXT: usize = 300;

pub(crate) type Tensors = BTreeMap<String, (Vec<usize>, Vec<f32>)>;

pub(crate) struct Tiny(TempDir);

impl Tiny {
    pub(crate) fn new() -> Self {
        let tiny = Self(TempDir::new().unwrap());
        let config = json!({
            "model_type": "gpt2", "vocab_size": END_OF_TEXT + 1, "n_positions": CONTEXT, "n_embd": 24,
            "n_head": 3, "n_layer": 2, "n_inner": 40, "layer_norm_epsilon": 0.01,
        });
        tiny.write("config.json", config.to_string());
        tiny.write("tokenizer.json", tokenizer().to_string());
        tiny.write_weights(&tensors());
        tiny
    }

    pub(crate) fn folder(&self) -> &Path {
        self.0.path()
    }

    pub(crate) fn path(&self, file: &str) -> PathBuf {
        self.folder().join(file)
    }

    pub(crate) fn write(&self, file: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(file), contents).unwrap();
    }

    pub(crate) fn edit(&self, file: &str, change: impl FnOnce(&mut Value)) {
        let mut json = serde_json::from_slice(&fs::read(self.path(file)).unwrap()).unwrap();
        change(&mut json);
        self.write(file, json.to_string());
    }

    pub(crate) fn write_weights(&self, tensors: &Tensors) {
        self.write_weights_as(tensors, "transformer.", Dtype::F32, f32::to_le_bytes);
    }

    pub(crate) fn write_weights_as<const N: usize>(
        &self,
        tensors: &Tensors,
        prefix: &str,
        dtype: Dtype,
        encode: fn(f32) -> [u8; N],
    ) {
        let bytes = |values: &[f32]| Vec::from_iter(values.iter().copied().flat_map(encode));
        let bytes = Vec::from_iter(tensors.values().map(|(_, values)| bytes(values)));
        let views = tensors
            .iter()
            .zip(&bytes)
            .map(|((name, (shape, _)), bytes)| {
                let view = TensorView::new(dtype, shape.clone(), bytes).unwrap();
                (format!("{prefix}{name}"), view)
            });
        self.write(
            "model.safetensors",
            safetensors::serialize(views, None).unwrap(),
        );
    }

    /// The program, on this model.
    pub(crate) fn command(&self, prompt: impl AsRef<std::ffi::OsStr>, tokens: usize) -> Command {
        let mut command = gpt2();
        command
            .arg("--folder")
            .arg(self.folder())
            .arg("--prompt")
            .arg(prompt);
        command.arg(format!("--tokens={tokens}"));
        command
    }
}

fn tokenizer() -> Value {
    let mut stand_ins = '\u{100}'..;
    let bytes = (0..=u8::MAX).map(|byte| match byte {
        0..=0x20 | 0x7f..=0xa0 | 0xad => stand_ins.next().unwrap().to_string(),
        _ => char::from(byte).to_string(),
    });
    let tokens = bytes.chain(MERGES.map(|pair| pair.replace(' ', "")));
    let vocab = Map::from_iter(tokens.zip((0..).map(|id: u32| json!(id))));
    json!({
        "added_tokens": [{"id": END_OF_TEXT, "content": "<|endoftext|>"}],
        "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": false},
        "model": {"vocab": vocab, "merges": MERGES},
    })
}

/// Every value is exact in `f16` and `bf16` too.
pub(crate) fn tensors() -> Tensors {
    let mut shapes = vec![
        ("wte.weight".to_owned(), vec![END_OF_TEXT as usize + 1, 24]),
        ("wpe.weight".to_owned(), vec![CONTEXT, 24]),
    ];
    let mut layer = |name: String, shape: &[usize]| {
        shapes.push((format!("{name}.weight"), shape.to_vec()));
        shapes.push((format!("{name}.bias"), vec![*shape.last().unwrap()]));
    };
    layer("ln_f".to_owned(), &[24]);
    for block in 0..2 {
        layer(format!("h.{block}.ln_1"), &[24]);
        layer(format!("h.{block}.ln_2"), &[24]);
        layer(format!("h.{block}.attn.c_attn"), &[24, 72]);
        layer(format!("h.{block}.attn.c_proj"), &[24, 24]);
        layer(format!("h.{block}.mlp.c_fc"), &[24, 40]);
        layer(format!("h.{block}.mlp.c_proj"), &[40, 24]);
    }
    let mut random = fastrand::Rng::with_seed(2);
    let fill = |(name, shape): (String, Vec<usize>)| {
        // Biases that are small beside the weights keep the model from repeating one token.
        let divisor = match (name.ends_with("bias"), name.contains(".c_")) {
            (true, _) => 1024.0,
            (false, true) => 256.0,
            (false, false) => 64.0,
        };
        let values = (0..shape.iter().product()).map(|_| f32::from(random.i8(..)) / divisor);
        let values = values.collect();
        (name, (shape, values))
    };
    shapes.into_iter().map(fill).collect()
}

/// The program, with no way to a hub.
pub(crate) fn gpt2() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gpt2"));
    command.env("HF_HUB_OFFLINE", "1");
    command
}

#[track_caller]
pub(crate) fn assert_refused(command: &mut Command, reason: &str) {
    let output = command.output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(
        matches!(output.status.code(), Some(1 | 2)),
        "{}: {message}",
        output.status
    );
    assert!(message.contains(reason), "{reason:?} is not in: {message}");
}

pub(crate) fn load<T: Weight>(folder: &Path) -> anyhow::Result<Model<T>> {
    let config = Config::read(&folder.join("config.json"))?;
    let checkpoint = Checkpoint::read(&folder.join("model.safetensors"))?;
    Model::load(hip::Device::new(0)?, config, checkpoint)
}

/// Generates `count` tokens. Each step's scores must be within `tolerance` of the CPU's for the
/// same text, relative to the largest. Returns the tokens, and the CPU's choice at each step.
pub(crate) fn generate_and_check<T: Weight>(
    model: &Model<T>,
    reference: &Reference,
    prompt: &[u32],
    count: usize,
    tolerance: f64,
) -> [Vec<u32>; 2] {
    let mut generation = model.generate(prompt, count).unwrap();
    let (mut tokens, mut scores) = (Vec::new(), Vec::new());
    while let Some(token) = generation.next() {
        tokens.push(token.unwrap());
        scores.push(generation.scores().unwrap());
    }
    assert_eq!(tokens.len(), count);
    let wanted = reference.scores(&[prompt, &tokens[..count - 1]].concat(), prompt.len() - 1);
    for (step, (got, wanted)) in scores.iter().zip(&wanted).enumerate() {
        let got = Vec::from_iter(got.iter().map(|&score| f64::from(score)));
        let largest = wanted.iter().fold(0.0, |most, score| score.abs().max(most));
        let errors = got.iter().zip(wanted).map(|(a, b)| (a - b).abs() / largest);
        let error = errors.max_by(f64::total_cmp).unwrap();
        println!("step {step}: token {}, error {error:.1e}", tokens[step]);
        assert!(error <= tolerance, "step {step} is off by {error:e}");
        assert_eq!(tokens[step], best(&got));
    }
    [tokens, wanted.iter().map(|scores| best(scores)).collect()]
}
