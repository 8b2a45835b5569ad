use super::*;

/// Holds each test against a loop over the bytes, with every value in every place.
struct AgainstBytes;

impl Kernel for AgainstBytes {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, load: impl Fn(&[u8; 64]) -> L) {
        for (first, step) in (0..=255u8).flat_map(|first| [0, 1, 37].map(|step| (first, step))) {
            let bytes = std::array::from_fn(|at| first.wrapping_add((at * step) as u8));
            let naive = |test: &dyn Fn(u8) -> bool| {
                bytes.iter().rev().fold(0, |bits, &byte| bits << 1 | u64::from(test(byte)))
            };
            let block = load(&bytes);
            assert_eq!(block.high(), naive(&|byte| byte >= 128));
            assert_eq!(block.control_or(*b"\"\\"), naive(&|it| it < 32 || b"\"\\".contains(&it)));
            for (low, high) in [(0, 31), (b'a', b'z'), (9, 9), (1, 127)] {
                assert_eq!(block.within(low, high), naive(&|byte| (low..=high).contains(&byte)));
            }
            for bound in [i32::MIN, -1, 0, 0x0505_0505, i32::MAX] {
                let numbers = bytemuck::cast::<_, [i32; 16]>(bytes);
                let greater = (0..64).filter(|byte| numbers[byte / 4] > bound);
                assert_eq!(block.greater_i32(bound), greater.map(|byte| 1 << byte).sum::<u64>());
            }
            let mask = naive(&|byte| byte % 3 == 0);
            #[cfg(feature = "jobs")]
            {
                let mut places = [0; 64];
                block.list_ones(mask, 1000, &mut places);
                assert!(
                    ones(mask).zip(places).all(|(one, place)| 1000 + one == usize::from(place))
                );
            }
            if let Some(kept) = block.compress(mask, [(block.equal(1), 7), (block.high(), 9)]) {
                let expected = bytes.iter().filter(|&byte| byte % 3 != 0).map(|byte| match byte {
                    1 => 7,
                    128.. => 9,
                    _ => *byte,
                });
                assert!(kept.starts_with(&Vec::from_iter(expected)));
            }
            for wanted in [0, b'\n', 127, 128, 255] {
                let expected = naive(&|byte| byte == wanted);
                assert_eq!(block.equal(wanted), expected);
                assert_eq!(
                    matches_in_sixteen(bytes.first_chunk().unwrap(), wanted),
                    expected as u16
                );
            }
        }
    }
}

#[test]
#[cfg(feature = "jobs")]
fn bits_are_unpacked_as_a_plain_loop_does() {
    let bytes: Vec<u8> = (0..200u32).map(|i| (i.wrapping_mul(0x9e37_79b9) >> 24) as u8).collect();
    for width in 0..=MAX_UNPACKED_WIDTH {
        let bit = |at: usize| u32::from(bytes[at / 8] >> (at % 8) & 1);
        let value = |i: usize| (0..width).map(|at| bit(i * width + at) << at).sum::<u32>();
        for unpack in [unpack_bits, bits::unpack_in_pairs] {
            let mut eights = [[7; 8]; 5];
            unpack(&bytes, width, &mut eights);
            assert_eq!(eights.as_flattened(), Vec::from_iter((0..40).map(value)));
        }
    }
}

#[test]
fn every_kind_of_register_gives_the_bits_of_a_plain_loop() {
    AgainstBytes.run(Words::load);
    AgainstBytes.run(Block::load);
    #[cfg(all(target_arch = "x86_64", not(feature = "portable")))]
    x86::run_narrow(AgainstBytes);
    run(AgainstBytes);
}
