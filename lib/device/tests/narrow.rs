//! The host's narrow floats, against the `half` crate's.

use oxide_device::narrow::{bf16, bf16x2, e4m3, e5m2, f16, f16x2};

macro_rules! agree {
    ($($test:ident: $type:ident $pair:ident;)*) => {$(
        #[test]
        fn $test() {
            let check = |ours: $type, theirs: half::$type| {
                let wanted = if theirs.is_nan() { $type::NAN.to_bits() } else { theirs.to_bits() };
                assert_eq!(ours.to_bits(), wanted);
            };
            for bits in 0..=u16::MAX {
                let other = bits.wrapping_mul(40_503).rotate_left(u32::from(bits % 16));
                let ([a, b], [x, y]) =
                    ([bits, other].map($type::from_bits), [bits, other].map(half::$type::from_bits));
                assert!(a.to_f32() == x.to_f32() || a.is_nan() && x.is_nan());
                assert_eq!((a.partial_cmp(&b), a.is_finite()), (x.partial_cmp(&y), x.is_finite()));
                // The tie between this number and the next, and the floats on either side of it.
                let next = half::$type::from_bits(bits.wrapping_add(1)).to_f32();
                let tie = x.to_f32() / 2.0 + next / 2.0;
                for value in [tie.next_down(), tie, tie.next_up()] {
                    check($type::from_f32(value), half::$type::from_f32(value));
                }
                check(a + b, x + y);
                check(a - b, x - y);
                check(a * b, x * y);
                check(a / b, x / y);
                let pair = $pair::new(a, b) - $pair::new(b, a);
                check(pair.lo(), x - y);
                check(pair.hi(), y - x);
            }
            let ours = [$type::MAX, $type::MIN, $type::EPSILON, $type::MIN_POSITIVE, $type::NEG_INFINITY];
            type Theirs = half::$type;
            let theirs = [Theirs::MAX, Theirs::MIN, Theirs::EPSILON, Theirs::MIN_POSITIVE, Theirs::NEG_INFINITY];
            assert_eq!($type::to_bits_slice(&ours), theirs.map(Theirs::to_bits));
            assert_eq!($type::from_bits_slice(&theirs.map(Theirs::to_bits)), ours);
        }
    )*};
}

agree! {
    f16_agrees_with_half: f16 f16x2;
    bf16_agrees_with_half: bf16 bf16x2;
}

#[test]
fn a_fused_multiply_add_rounds_once() {
    // 259 lies midway between two numbers.
    let [a, b] = [7.0, 37.0].map(bf16::from_f32);
    assert_eq!(a.mul_add(b, -bf16::MIN_POSITIVE).to_f32(), 258.0);
    assert_eq!(a.mul_add(b, bf16::ZERO).to_f32(), 260.0);
}

#[test]
fn eight_bit_floats_saturate() {
    let values = [0.3, 1e9, f32::NEG_INFINITY, 0.002];
    assert_eq!(values.map(|it| e4m3::from_f32(it).to_f32()), [0.3125, 448.0, -448.0, 0.001953125]);
    assert_eq!(values.map(|it| e5m2::from_f32(it).to_bits()), [0x35, 0x7b, 0xfb, 0x18]);
}
