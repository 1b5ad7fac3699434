//! What the kernels and the native loops both compute for one element.

pub(crate) fn polynomial(x: f32, scale: f32) -> f32 {
    [0.5, -1.25, 2.0, 0.75, -3.0, 1.5].into_iter().fold(scale, |sum, term| sum * x + term)
}

pub(crate) fn gaussian(x: f32, mean: f32) -> f32 {
    (-(x - mean) * (x - mean)).exp()
}
