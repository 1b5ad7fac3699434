//! Checks the model on tiny random weights: `cargo oxide test --no-default-features`.

mod reference;

use std::collections::BTreeMap;

use anyhow::Result;
use gpt2::{Config, Gpt2};
use oxide_host::CudaContext;
use safetensors::Dtype;
use safetensors::tensor::TensorView;
use serde_json::{Value, json};

// No size is a multiple of a warp, and each row is longer than one. The logits exceed a block.
const VOCABULARY: usize = 301;
const CONTEXT: usize = 35;
const WIDTH: usize = 70;
const HEADS: usize = 2;
const HIDDEN: usize = 45;
const LAYERS: usize = 2;
const EPSILON: f64 = 0.01;

struct Checkpoint {
    config: Value,
    tensors: BTreeMap<String, (Dtype, Vec<usize>, Vec<f32>)>,
}

impl Checkpoint {
    fn random() -> Self {
        let mut shapes = vec![
            ("wte.weight".to_owned(), vec![VOCABULARY, WIDTH]),
            ("wpe.weight".to_owned(), vec![CONTEXT, WIDTH]),
        ];
        let mut affine = |name: String, shape: &[usize]| {
            shapes.push((format!("{name}.weight"), shape.to_vec()));
            shapes.push((format!("{name}.bias"), vec![shape[shape.len() - 1]]));
        };
        affine("ln_f".into(), &[WIDTH]);
        for layer in 0..LAYERS {
            affine(format!("h.{layer}.ln_1"), &[WIDTH]);
            affine(format!("h.{layer}.attn.c_attn"), &[WIDTH, 3 * WIDTH]);
            affine(format!("h.{layer}.attn.c_proj"), &[WIDTH, WIDTH]);
            affine(format!("h.{layer}.ln_2"), &[WIDTH]);
            affine(format!("h.{layer}.mlp.c_fc"), &[WIDTH, HIDDEN]);
            affine(format!("h.{layer}.mlp.c_proj"), &[HIDDEN, WIDTH]);
        }
        let mut random = fastrand::Rng::with_seed(1);
        let tensors = shapes.into_iter().map(|(name, shape)| {
            let values = (0..shape.iter().product()).map(|_| random.f32() - 0.5).collect();
            (name, (Dtype::F32, shape, values))
        });
        let config = json!({
            "vocab_size": VOCABULARY, "n_positions": CONTEXT, "n_embd": WIDTH, "n_head": HEADS,
            "n_inner": HIDDEN, "n_layer": LAYERS, "layer_norm_epsilon": EPSILON,
        });
        Self { config, tensors: tensors.collect() }
    }

    fn values(&self, name: &str) -> Vec<f64> {
        self.tensors[name].2.iter().copied().map(f64::from).collect()
    }

    fn tensor(&mut self, name: &str) -> &mut (Dtype, Vec<usize>, Vec<f32>) {
        self.tensors.get_mut(name).unwrap()
    }

    fn safetensors(&self, prefix: &str) -> Vec<u8> {
        let bytes = |values: &[f32]| values.iter().flat_map(|it| it.to_le_bytes()).collect();
        let data: Vec<Vec<u8>> = self.tensors.values().map(|it| bytes(&it.2)).collect();
        let views = self.tensors.iter().zip(&data).map(|((name, (dtype, shape, _)), data)| {
            (format!("{prefix}{name}"), TensorView::new(*dtype, shape.clone(), data).unwrap())
        });
        safetensors::serialize(views, None).unwrap()
    }

    fn load_from(&self, safetensors: &[u8]) -> Result<Gpt2> {
        let config = Config::from_json(self.config.to_string().as_bytes())?;
        Gpt2::load(&CudaContext::new(0)?, config, safetensors)
    }

    fn load(&self) -> Result<Gpt2> {
        self.load_from(&self.safetensors("transformer."))
    }
}

fn generate(model: &mut Gpt2, prompt: &[u32], count: usize) -> Result<Vec<u32>> {
    let mut tokens = Vec::new();
    model.generate(prompt, count, |token| {
        tokens.push(token);
        Ok(())
    })?;
    Ok(tokens)
}

fn argmax(logits: &[f64]) -> u32 {
    (0..logits.len()).max_by(|&a, &b| logits[a].total_cmp(&logits[b])).unwrap() as u32
}

#[track_caller]
fn assert_fails<T>(result: Result<T>, expected: &str) {
    let message = format!("{:#}", result.err().expect("an error"));
    assert!(message.contains(expected), "{message}");
}

#[test]
fn logits_match_the_reference_until_the_cache_is_full() -> Result<()> {
    let file = Checkpoint::random();
    let mut model = file.load()?;
    let tokens: Vec<u32> = (0..CONTEXT as u32).map(|i| (300 + 97 * i) % 301).collect();
    for len in 1..=CONTEXT {
        model.feed(tokens[len - 1])?;
        // The reference is slow, so this checks the first steps and those around a warp's size.
        if len <= 4 || len >= 32 {
            let expected = reference::logits(&file, &tokens[..len]);
            assert_eq!(model.predict()?, argmax(&expected));
            let logits = model.logits()?;
            assert_eq!(logits.len(), VOCABULARY);
            for (&found, expected) in logits.iter().zip(expected) {
                let error = (f64::from(found) - expected).abs();
                assert!(error < 2e-5, "{found} is not {expected}, after {len} tokens");
            }
        }
    }
    assert_fails(model.feed(0), "context of 35 tokens is full");
    Ok(())
}

#[test]
fn generation_is_greedy_and_stops_at_the_end_of_the_text() -> Result<()> {
    let mut file = Checkpoint::random();
    // Otherwise random weights repeat one token.
    file.tensor("wpe.weight").2.iter_mut().for_each(|value| *value *= 20.0);
    let mut text = vec![5, 200];
    for _ in 0..6 {
        text.push(argmax(&reference::logits(&file, &text)));
    }
    let (prompt, expected) = text.split_at(2);
    let mut model = file.load_from(&file.safetensors(""))?;
    generate(&mut model, &[1, 2, 3], 2)?;
    assert_eq!(generate(&mut model, prompt, 6)?, expected);

    let end = expected.iter().position(|&token| token != expected[0]).expect("two tokens");
    file.config["eos_token_id"] = json!(expected[end]);
    assert_eq!(generate(&mut file.load()?, prompt, 6)?, expected[..end]);
    Ok(())
}

#[test]
fn the_first_of_equal_logits_wins() -> Result<()> {
    let mut file = Checkpoint::random();
    file.tensor("ln_f.weight").2.fill(0.0);
    file.tensor("ln_f.bias").2.fill(1.0);
    for token in [40, 41, 200, 257, 296] {
        file.tensor("wte.weight").2[token * WIDTH..][..WIDTH].fill(1.0);
    }
    assert_eq!(generate(&mut file.load()?, &[0], 1)?, [40]);
    Ok(())
}

#[test]
fn bad_prompts_are_refused() -> Result<()> {
    let mut model = Checkpoint::random().load()?;
    assert_fails(model.predict(), "has not been fed");
    assert_fails(generate(&mut model, &[], 1), "the prompt is empty");
    assert_fails(generate(&mut model, &[301], 1), "token 301 is not in a vocabulary of 301");
    assert_fails(generate(&mut model, &[1, 2], 34), "do not fit the model's context of 35");
    assert_fails(generate(&mut model, &[1, 2], usize::MAX), "do not fit");
    Ok(())
}

#[test]
fn bad_checkpoints_are_refused() {
    let refuses = |damage: fn(&mut Checkpoint), message| {
        let mut file = Checkpoint::random();
        damage(&mut file);
        assert_fails(file.load().and_then(|mut model| generate(&mut model, &[0], 1)), message);
    };
    refuses(|it| it.config["n_head"] = json!(3), "`n_head` must divide `n_embd`");
    refuses(|it| it.config["n_head"] = json!(0), "expected a nonzero u32");
    refuses(|it| it.config["activation_function"] = json!("relu"), "only \"gelu_new\"");
    refuses(|it| it.config["n_layer"] = json!(3), "`h.2.ln_1.weight` is missing");
    refuses(|it| it.config["n_inner"] = json!(null), "[70, 45], but the config needs [70, 280]");
    refuses(|it| it.tensor("wpe.weight").1.reverse(), "`wpe.weight` is [70, 35], but");
    refuses(|it| it.tensor("ln_f.bias").0 = Dtype::I32, "`ln_f.bias` is I32, but only F32");
    refuses(|it| it.tensor("ln_f.bias").2[0] = f32::NAN, "the logits are not numbers");

    let file = Checkpoint::random();
    let whole = file.safetensors("");
    for len in [0, 100, whole.len() - 1] {
        assert_fails(file.load_from(&whole[..len]), "the weights are cut short");
    }
}
