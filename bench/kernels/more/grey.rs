//! The brightness of packed RGB pixels. Launch: 1-D, one thread per pixel.

use oxide_device::{DisjointSlice, kernel, thread};

#[kernel]
pub fn grey(rgb: &[u8], mut out: DisjointSlice<u8>) {
    let index = thread::index_1d();
    let i = 3 * index.get();
    if let Some(pixel) = out.get_mut(index) {
        let [r, g, b] = [rgb[i], rgb[i + 1], rgb[i + 2]].map(f32::from);
        *pixel = (0.299 * r + 0.587 * g + 0.114 * b) as u8;
    }
}
