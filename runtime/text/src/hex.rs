//! Two hexadecimal digits to a byte. The loops have no branches, so that the compiler vectorises them.

const BLOCK: usize = 32;

pub fn encode(bytes: &[u8], output: &mut [u8]) {
    let digit = |nibble: u8| nibble + if nibble < 10 { b'0' } else { b'a' - 10 };
    for (pair, byte) in output.as_chunks_mut().0.iter_mut().zip(bytes) {
        *pair = [digit(byte >> 4), digit(byte & 15)];
    }
}

/// Above 15 if it is no digit.
fn nibble(digit: u8) -> u8 {
    let (decimal, letter) = (digit.wrapping_sub(b'0'), (digit | 0x20).wrapping_sub(b'a'));
    if decimal < 10 { decimal } else { letter.saturating_add(10) }
}

/// Decodes up to the first pair that is not two digits, and gives the count written.
pub fn decode(text: &[u8], output: &mut [u8]) -> usize {
    let mut written = 0;
    for (digits, bytes) in text.as_chunks::<{ 2 * BLOCK }>().0.iter().zip(output.as_chunks_mut::<BLOCK>().0) {
        let mut nibbles = [0; 2 * BLOCK];
        let mut all_bits = 0;
        for (value, &digit) in nibbles.iter_mut().zip(digits) {
            *value = nibble(digit);
            all_bits |= *value;
        }
        if all_bits > 15 {
            break;
        }
        for (byte, &pair) in bytes.iter_mut().zip(nibbles.as_chunks().0) {
            let pair = u16::from_le_bytes(pair);
            *byte = (pair << 4 | pair >> 8) as u8;
        }
        written += BLOCK;
    }
    for (&[high, low], byte) in text[2 * written..].as_chunks().0.iter().zip(&mut output[written..]) {
        let (high, low) = (nibble(high), nibble(low));
        if high | low > 15 {
            break;
        }
        *byte = high << 4 | low;
        written += 1;
    }
    written
}
