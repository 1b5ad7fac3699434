//! Checks the tensors of a safetensors file, and copies them to the GPU.

use anyhow::{Context, Result, ensure};
use oxide_host::{CudaStream, DeviceBuffer};
use safetensors::{Dtype, SafeTensors};

use crate::Config;

/// The parameters of a linear map or of a layer norm.
pub struct Affine {
    pub weight: DeviceBuffer<f32>,
    pub bias: DeviceBuffer<f32>,
}

pub struct Layer {
    pub attention_norm: Affine,
    pub qkv: Affine,
    pub attention_out: Affine,
    pub mlp_norm: Affine,
    pub mlp_in: Affine,
    pub mlp_out: Affine,
}

pub struct Weights {
    /// A row for each token. GPT-2 uses it twice: to embed a token, and to score the next one.
    pub tokens: Affine,
    pub positions: DeviceBuffer<f32>,
    pub layers: Vec<Layer>,
    pub final_norm: Affine,
}

impl Weights {
    pub fn load(stream: &CudaStream, config: &Config, safetensors: &[u8]) -> Result<Self> {
        let tensors = SafeTensors::deserialize(safetensors)
            .context("the weights are cut short, or are not in the safetensors format")?;
        let file = Reader { stream, tensors };
        let (width, hidden_width) = (config.width(), config.hidden_width());
        let layer = |n| {
            Ok(Layer {
                attention_norm: file.norm(&format!("h.{n}.ln_1"), width)?,
                qkv: file.linear(&format!("h.{n}.attn.c_attn"), width, 3 * width)?,
                attention_out: file.linear(&format!("h.{n}.attn.c_proj"), width, width)?,
                mlp_norm: file.norm(&format!("h.{n}.ln_2"), width)?,
                mlp_in: file.linear(&format!("h.{n}.mlp.c_fc"), width, hidden_width)?,
                mlp_out: file.linear(&format!("h.{n}.mlp.c_proj"), hidden_width, width)?,
            })
        };
        Ok(Self {
            tokens: Affine {
                weight: file.upload("wte.weight", &[config.vocabulary(), width])?,
                bias: DeviceBuffer::zeroed(stream, config.vocabulary())?,
            },
            positions: file.upload("wpe.weight", &[config.context(), width])?,
            layers: (0..config.n_layer).map(layer).collect::<Result<_>>()?,
            final_norm: file.norm("ln_f", width)?,
        })
    }
}

struct Reader<'a> {
    stream: &'a CudaStream,
    tensors: SafeTensors<'a>,
}

impl Reader<'_> {
    fn norm(&self, name: &str, width: usize) -> Result<Affine> {
        Ok(Affine {
            weight: self.upload(&format!("{name}.weight"), &[width])?,
            bias: self.upload(&format!("{name}.bias"), &[width])?,
        })
    }

    /// The file has a column for each output. A warp reads a row faster, so this transposes it.
    fn linear(&self, name: &str, inputs: usize, outputs: usize) -> Result<Affine> {
        let stored = self.read(&format!("{name}.weight"), &[inputs, outputs])?;
        let column = |output| stored[output..].iter().step_by(outputs).copied();
        let transposed: Vec<f32> = (0..outputs).flat_map(column).collect();
        Ok(Affine {
            weight: DeviceBuffer::from_host(self.stream, &transposed)?,
            bias: self.upload(&format!("{name}.bias"), &[outputs])?,
        })
    }

    fn upload(&self, name: &str, shape: &[usize]) -> Result<DeviceBuffer<f32>> {
        Ok(DeviceBuffer::from_host(self.stream, &self.read(name, shape)?)?)
    }

    fn read(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
        // Some checkpoints have this prefix, and some do not.
        let tensor = self.tensors.tensor(&format!("transformer.{name}"));
        let tensor = tensor.or_else(|_| self.tensors.tensor(name)).ok();
        let tensor = tensor.with_context(|| format!("the tensor `{name}` is missing"))?;
        let (dtype, found) = (tensor.dtype(), tensor.shape());
        ensure!(dtype == Dtype::F32, "the tensor `{name}` is {dtype}, but only F32 is supported");
        ensure!(found == shape, "the tensor `{name}` is {found:?}, but the config needs {shape:?}");
        let (words, _) = tensor.data().as_chunks();
        Ok(words.iter().copied().map(f32::from_le_bytes).collect())
    }
}
