//! GPT-2 as the paper has it, on the host: in `f64`, on the whole text at once, with no cache.

use crate::{Checkpoint, EPSILON, HEADS, LAYERS, WIDTH};

type Row = Vec<f64>;

/// The logits after the last of `tokens`.
pub fn logits(file: &Checkpoint, tokens: &[u32]) -> Row {
    let (wte, wpe) = (file.values("wte.weight"), file.values("wpe.weight"));
    let embed = |(&token, position)| add(&wte[token as usize * WIDTH..][..WIDTH], position);
    let mut rows: Vec<Row> = tokens.iter().zip(wpe.chunks(WIDTH)).map(embed).collect();
    for layer in 0..LAYERS {
        let norm = |name, x: &[f64]| norm(file, &format!("h.{layer}.{name}"), x);
        let linear = |name, x: &[f64]| linear(file, &format!("h.{layer}.{name}"), x);
        let qkv: Vec<Row> = rows.iter().map(|x| linear("attn.c_attn", &norm("ln_1", x))).collect();
        for (position, x) in rows.iter_mut().enumerate() {
            *x = add(x, &linear("attn.c_proj", &attention(&qkv[..=position])));
            let hidden: Row = linear("mlp.c_fc", &norm("ln_2", x)).into_iter().map(gelu).collect();
            *x = add(x, &linear("mlp.c_proj", &hidden));
        }
    }
    let last = norm(file, "ln_f", rows.last().unwrap());
    wte.chunks(WIDTH).map(|token| dot(token, &last)).collect()
}

/// What the last row takes from all of them.
fn attention(qkv: &[Row]) -> Row {
    const SIZE: usize = WIDTH / HEADS;
    let head = |start: usize| {
        let query = &qkv.last().unwrap()[start..start + SIZE];
        let weight = |row: &Row| (dot(query, &row[WIDTH + start..]) / (SIZE as f64).sqrt()).exp();
        let total: f64 = qkv.iter().map(weight).sum();
        let mean = |i| qkv.iter().map(|row| weight(row) / total * row[2 * WIDTH + i]).sum();
        (start..start + SIZE).map(mean).collect::<Row>()
    };
    (0..WIDTH).step_by(SIZE).flat_map(head).collect()
}

fn linear(file: &Checkpoint, name: &str, x: &[f64]) -> Row {
    let mut y = file.values(&format!("{name}.bias"));
    for (row, x) in file.values(&format!("{name}.weight")).chunks(y.len()).zip(x) {
        y.iter_mut().zip(row).for_each(|(y, weight)| *y += x * weight);
    }
    y
}

fn norm(file: &Checkpoint, name: &str, x: &[f64]) -> Row {
    let mean = x.iter().sum::<f64>() / WIDTH as f64;
    let deviation = (dot(x, x) / WIDTH as f64 - mean * mean + EPSILON).sqrt();
    let scales = file.values(&format!("{name}.weight"));
    let scaled: Row = x.iter().zip(scales).map(|(x, by)| (x - mean) / deviation * by).collect();
    add(&scaled, &file.values(&format!("{name}.bias")))
}

fn gelu(x: f64) -> f64 {
    x / (1.0 + (-(8.0 / std::f64::consts::PI).sqrt() * (x + 0.044715 * x.powi(3))).exp())
}

fn add(a: &[f64], b: &[f64]) -> Row {
    a.iter().zip(b).map(|(a, b)| a + b).collect()
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
