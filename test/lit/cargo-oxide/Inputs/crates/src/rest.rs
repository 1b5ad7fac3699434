use rand::rngs::{SmallRng, StdRng};
use rand::{RngExt, SeedableRng};

use super::*;

#[test]
fn libm() {
    use libm::{erf, fma, lgamma, pow, sin, sqrt};
    check(|n, _| {
        let x = n as f64 * 0.37;
        [sin(x * 1e9), erf(x / 9.0), lgamma(x), fma(x, x, 0.1), sqrt(x), pow(x, 1.3)]
    });
}

#[test]
fn num_complex() {
    check(|n, _| {
        let z = num_complex::Complex32::new(n as f32 * 0.1, 0.7);
        let w = (z * z + 1.0) / z.conj() + z.powi(5).inv();
        [w.re, w.im]
    });
}

#[test]
fn glam() {
    use glam::{Mat4, Quat, Vec3, Vec3A, vec3, vec4};
    check(|n, _| {
        let (x, turn) = (n as f32, Quat::from_xyzw(0.5, 0.5, 0.5, 0.5));
        let m = Mat4::from_scale_rotation_translation(Vec3::splat(2.0), turn, vec3(x, 1.0, 2.0));
        let v = m.inverse() * vec4(1.0, x, 3.0, 1.0);
        [v.x, v.y, v.z, Vec3A::new(x, 2.0, 3.0).cross(Vec3A::Y).length()]
    });
}

#[test]
fn nalgebra() {
    use nalgebra::{Matrix3, Vector3};
    check(|n, _| {
        let m = Matrix3::new(n as f32, 1.0, 2.0, 0.5, 3.0, 1.0, 2.0, 0.1, 7.0);
        let v = m.lu().solve(&Vector3::new(1.0, 2.0, 3.0)).unwrap();
        [v.x, v.norm(), m.determinant(), m.try_inverse().unwrap()[(1, 2)]]
    });
}

#[test]
fn ordered_float() {
    check(|n, _| {
        let mut values = [n as f32, f32::NAN, -1.5, 7.5, 20.0].map(ordered_float::OrderedFloat);
        values.sort_unstable();
        values.map(|value| value.0.to_bits())
    });
}

#[test]
fn sha1() {
    check(|_, bytes| sha1::Sha1::digest(bytes).0);
}

#[test]
fn sha3() {
    check(|_, bytes| sha3::Sha3_256::digest(bytes).0);
}

#[test]
fn blake2() {
    check(|_, bytes| blake2::Blake2b512::digest(bytes).0);
}

#[test]
fn blake3() {
    check(|_, bytes| *blake3::hash(bytes).as_bytes());
}

#[test]
fn twox_hash() {
    use twox_hash::{XxHash32, XxHash64};
    check(|n, bytes| [XxHash32::oneshot(n as u32, bytes).into(), XxHash64::oneshot(n, bytes)]);
}

#[test]
fn ahash() {
    check(|n, bytes| ahash::RandomState::with_seeds(n, 2, 3, 4).hash_one(bytes));
}

#[test]
fn siphasher() {
    check(|n, bytes| siphasher::sip::SipHasher24::new_with_keys(n, 7).hash(bytes));
}

#[test]
fn rand() {
    use rand::seq::SliceRandom;
    check(|n, _| {
        let (mut strong, mut small) = (StdRng::seed_from_u64(n), SmallRng::seed_from_u64(n));
        let mut deck = [1, 2, 3, 4, 5, 6, 7];
        deck.shuffle(&mut small);
        [strong.random(), strong.random_range(5..1000), small.random::<f64>().to_bits(), deck[0]]
    });
}

#[test]
fn rand_chacha() {
    check(|n, _| rand_chacha::ChaCha20Rng::seed_from_u64(n).random::<[u64; 4]>());
}

#[test]
fn rand_pcg() {
    check(|n, _| rand_pcg::Pcg64::seed_from_u64(n).random::<[u64; 2]>());
}

#[test]
fn rand_distr() {
    use rand_distr::{Exp, Gamma, Normal, Poisson};
    check(|n, _| -> [f32; 4] {
        let mut random = SmallRng::seed_from_u64(n);
        [
            random.sample(Normal::new(1.0, 2.0).unwrap()),
            random.sample(Exp::new(2.0).unwrap()),
            random.sample(Gamma::new(2.5, 1.0).unwrap()),
            random.sample(Poisson::new(4.0).unwrap()),
        ]
    });
}

#[test]
fn fastrand() {
    check(|n, _| {
        let mut random = fastrand::Rng::with_seed(n);
        [random.u64(..), random.u64(3..77), random.f64().to_bits(), random.alphabetic().into()]
    });
}
