//! The sizes of a model, from its `config.json`.

use std::num::NonZeroU32;

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

/// What tells one GPT-2 from another, under Hugging Face's names.
#[derive(Deserialize)]
pub struct Config {
    vocab_size: NonZeroU32,
    n_positions: NonZeroU32,
    n_embd: NonZeroU32,
    n_head: NonZeroU32,
    n_inner: Option<NonZeroU32>,
    pub(crate) n_layer: u32,
    pub(crate) layer_norm_epsilon: f32,
    pub(crate) eos_token_id: Option<u32>,
}

impl Config {
    /// Reads the text of a `config.json`, and refuses a variant that the kernels do not compute.
    pub fn from_json(text: &[u8]) -> Result<Self> {
        let settings: Value = serde_json::from_slice(text)?;
        for (name, supported) in [
            ("model_type", json!("gpt2")),
            ("activation_function", json!("gelu_new")),
            ("scale_attn_weights", json!(true)),
            ("scale_attn_by_inverse_layer_idx", json!(false)),
            ("tie_word_embeddings", json!(true)),
        ] {
            let value = settings.get(name).unwrap_or(&supported);
            ensure!(*value == supported, "`{name}` is {value}, but only {supported} is supported");
        }
        let config: Self = serde_json::from_slice(text)?;
        ensure!(config.width().is_multiple_of(config.heads()), "`n_head` must divide `n_embd`");
        Ok(config)
    }

    pub(crate) fn vocabulary(&self) -> usize {
        self.vocab_size.get() as usize
    }

    /// The most tokens that the model can see at once.
    pub(crate) fn context(&self) -> usize {
        self.n_positions.get() as usize
    }

    /// The length of the vector that stands for a token.
    pub(crate) fn width(&self) -> usize {
        self.n_embd.get() as usize
    }

    pub(crate) fn heads(&self) -> usize {
        self.n_head.get() as usize
    }

    /// The width in the middle of a layer's perceptron.
    pub(crate) fn hidden_width(&self) -> usize {
        self.n_inner.map_or(4 * self.width(), |width| width.get() as usize)
    }
}
