//! The Black-Scholes price of each call option. Launch: 1-D, one thread per option.

use oxide_device::{DisjointSlice, kernel, thread};

fn normal_cdf(d: f32) -> f32 {
    let k = 1.0 / (1.0 + 0.33267 * d.abs());
    let tail =
        0.398_942_3 * (-0.5 * d * d).exp() * k * (0.436_183_6 + k * (0.937_298 * k - 0.120_167_6));
    if d > 0.0 { 1.0 - tail } else { tail }
}

#[kernel]
pub fn options(
    rate: f32,
    sigma: f32,
    spots: &[f32],
    strikes: &[f32],
    years: &[f32],
    mut prices: DisjointSlice<f32>,
) {
    let index = thread::index_1d();
    let i = index.get();
    if let Some(price) = prices.get_mut(index) {
        let (spot, strike, time) = (spots[i], strikes[i], years[i]);
        let spread = sigma * time.sqrt();
        let d = ((spot / strike).ln() + (rate + 0.5 * sigma * sigma) * time) / spread;
        *price = spot * normal_cdf(d) - strike * (-rate * time).exp() * normal_cdf(d - spread);
    }
}
