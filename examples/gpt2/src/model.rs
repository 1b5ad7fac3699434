//! The forward pass: which kernel runs when, and on which buffers.
//!
//! Launches only join a stream's queue. The host waits once for each new token, to read its number.

use std::sync::Arc;

use anyhow::{Result, ensure};
use oxide_host::{CudaContext, CudaStream, DeviceBuffer, LaunchConfig1D};

use crate::Config;
use crate::gpu::{BLOCK, Epilogue, WARP, kernels};
use crate::weights::{Affine, Weights};

type Vector = DeviceBuffer<f32>;

/// A model on a GPU, and what it remembers of the tokens that it has been fed.
pub struct Gpt2 {
    ops: Ops,
    weights: Weights,
    /// For each layer, a row for each position, which holds its key and its value.
    caches: Vec<Vector>,
    /// The number of rows that are filled.
    position: usize,
    /// The latest token's vector, to which each layer adds.
    residual: Vector,
    // The rest is scratch. It is allocated once, since freeing a buffer waits for the GPU.
    normed: Vector,
    qkv: Vector,
    attention: Attention,
    hidden: Vector,
    logits: Vector,
    choice: DeviceBuffer<u32>,
}

struct Attention {
    scores: Vector,
    totals: Vector,
    output: Vector,
}

impl Gpt2 {
    /// Loads the kernels, and the contents of a `model.safetensors`.
    pub fn load(context: &Arc<CudaContext>, config: Config, safetensors: &[u8]) -> Result<Self> {
        let stream = context.default_stream();
        let weights = Weights::load(&stream, &config, safetensors)?;
        let vector = |len| Vector::zeroed(&stream, len);
        let width = config.width();
        let caches = weights.layers.iter().map(|_| vector(config.context() * 2 * width));
        Ok(Self {
            caches: caches.collect::<Result<_, _>>()?,
            weights,
            position: 0,
            residual: vector(width)?,
            normed: vector(width)?,
            qkv: vector(3 * width)?,
            attention: Attention {
                scores: vector(config.heads() * config.context())?,
                totals: vector(config.heads())?,
                output: vector(width)?,
            },
            hidden: vector(config.hidden_width())?,
            logits: vector(config.vocabulary())?,
            choice: DeviceBuffer::zeroed(&stream, 1)?,
            ops: Ops { module: kernels::load(context)?, stream, config },
        })
    }

    /// Continues `prompt` with the likeliest token, `count` times or until the text ends.
    pub fn generate(
        &mut self,
        prompt: &[u32],
        count: usize,
        mut emit: impl FnMut(u32) -> Result<()>,
    ) -> Result<()> {
        let (len, context) = (prompt.len(), self.ops.config.context());
        ensure!(len > 0, "the prompt is empty");
        ensure!(
            len.saturating_add(count) <= context,
            "{len} tokens of prompt and {count} new ones do not fit the model's context of {context}"
        );
        self.position = 0;
        let mut unread = prompt.to_vec();
        for _ in 0..count {
            unread.drain(..).try_for_each(|token| self.feed(token))?;
            let token = self.predict()?;
            if Some(token) == self.ops.config.eos_token_id {
                break;
            }
            emit(token)?;
            unread.push(token);
        }
        Ok(())
    }

    /// Runs one more token through the layers.
    pub fn feed(&mut self, token: u32) -> Result<()> {
        let Self { ops, weights, residual, normed, qkv, attention, hidden, .. } = self;
        let (vocabulary, context) = (ops.config.vocabulary(), ops.config.context());
        let token = token as usize;
        ensure!(token < vocabulary, "token {token} is not in a vocabulary of {vocabulary}");
        ensure!(self.position < context, "the model's context of {context} tokens is full");

        ops.embed(weights, token, self.position, residual)?;
        for (layer, cache) in weights.layers.iter().zip(&mut self.caches) {
            ops.layer_norm(&layer.attention_norm, residual, normed)?;
            ops.linear(&layer.qkv, normed, Epilogue::Store, qkv)?;
            ops.attention(qkv, self.position, cache, attention)?;
            ops.linear(&layer.attention_out, &attention.output, Epilogue::Add, residual)?;

            ops.layer_norm(&layer.mlp_norm, residual, normed)?;
            ops.linear(&layer.mlp_in, normed, Epilogue::Gelu, hidden)?;
            ops.linear(&layer.mlp_out, hidden, Epilogue::Add, residual)?;
        }
        self.position += 1;
        Ok(())
    }

    /// The token that is likeliest to follow those fed so far.
    pub fn predict(&mut self) -> Result<u32> {
        let Self { ops, weights, residual, normed, logits, choice, .. } = self;
        ensure!(self.position > 0, "the model has not been fed a token");
        ops.layer_norm(&weights.final_norm, residual, normed)?;
        ops.linear(&weights.tokens, normed, Epilogue::Store, logits)?;
        ops.argmax(logits, choice)?;
        let token = choice.to_host_vec(&ops.stream)?[0];
        ensure!(token != u32::MAX, "the logits are not numbers, so the weights are damaged");
        Ok(token)
    }

    /// The score that the last [`Self::predict`] gave each token.
    pub fn logits(&self) -> Result<Vec<f32>> {
        Ok(self.logits.to_host_vec(&self.ops.stream)?)
    }
}

/// Launches each kernel with a grid that covers its output.
///
/// `prepare_NAME` checks the grid against the kernel's contract, and `NAME` checks the arguments.
struct Ops {
    module: kernels::LoadedModule,
    stream: Arc<CudaStream>,
    config: Config,
}

impl Ops {
    fn embed(
        &self,
        tables: &Weights,
        token: usize,
        position: usize,
        out: &mut Vector,
    ) -> Result<()> {
        let launch = self.module.prepare_embed(threads(out.len()))?;
        let (tokens, positions) = (&tables.tokens.weight, &tables.positions);
        Ok(self.module.embed(&self.stream, &launch, tokens, token, positions, position, out)?)
    }

    fn layer_norm(&self, norm: &Affine, input: &Vector, out: &mut Vector) -> Result<()> {
        let launch = self.module.prepare_layer_norm(threads(out.len()))?;
        let (Affine { weight, bias }, epsilon) = (norm, self.config.layer_norm_epsilon);
        Ok(self.module.layer_norm(&self.stream, &launch, weight, bias, epsilon, input, out)?)
    }

    fn linear(&self, map: &Affine, input: &Vector, then: Epilogue, out: &mut Vector) -> Result<()> {
        let launch = self.module.prepare_linear(warps(out.len()))?;
        Ok(self.module.linear(&self.stream, &launch, &map.weight, &map.bias, input, then, out)?)
    }

    fn attention(
        &self,
        qkv: &Vector,
        position: usize,
        cache: &mut Vector,
        Attention { scores, totals, output }: &mut Attention,
    ) -> Result<()> {
        let Self { module, stream, config } = self;
        let (width, heads, seen) = (config.width(), config.heads(), position + 1);

        let launch = module.prepare_append(threads(2 * width))?;
        module.append(stream, &launch, qkv, width, position, cache)?;
        let launch = module.prepare_score(warps(heads * seen))?;
        module.score(stream, &launch, qkv, cache, heads, width / heads, seen, scores)?;
        let launch = module.prepare_log_sum_exp(warps(heads))?;
        module.log_sum_exp(stream, &launch, scores, seen, totals)?;
        let launch = module.prepare_attend(threads(width))?;
        Ok(module.attend(stream, &launch, scores, totals, cache, seen as u32, output)?)
    }

    fn argmax(&self, values: &Vector, out: &mut DeviceBuffer<u32>) -> Result<()> {
        let launch = self.module.prepare_argmax(LaunchConfig1D::new(1, BLOCK, 0))?;
        Ok(self.module.argmax(&self.stream, &launch, values, out)?)
    }
}

/// Enough blocks for so many threads.
fn threads(count: usize) -> LaunchConfig1D {
    LaunchConfig1D::new(count.div_ceil(BLOCK as usize) as u32, BLOCK, 0)
}

fn warps(count: usize) -> LaunchConfig1D {
    threads(count * WARP)
}
