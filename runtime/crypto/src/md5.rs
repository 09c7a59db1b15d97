//! MD5 with RustCrypto's interface, on a block function in assembly: compiled Rust takes a quarter longer.

use hmac::digest::block_api::{Buffer, BufferKindUser, Eager};
use hmac::digest::common::BlockSizeUser;
use hmac::digest::consts::{U16, U64};
use hmac::digest::{FixedOutput, HashMarker, Output, OutputSizeUser, Update};

#[derive(Clone)]
pub struct Md5 {
    state: [u32; 4],
    length: u64,
    unfinished: Buffer<Self>,
}

impl Default for Md5 {
    fn default() -> Self {
        Self { state: [0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476], length: 0, unfinished: Default::default() }
    }
}

impl HashMarker for Md5 {}

impl BlockSizeUser for Md5 {
    type BlockSize = U64;
}

impl BufferKindUser for Md5 {
    type BufferKind = Eager;
}

impl OutputSizeUser for Md5 {
    type OutputSize = U16;
}

impl Update for Md5 {
    fn update(&mut self, bytes: &[u8]) {
        self.length = self.length.wrapping_add(bytes.len() as u64);
        self.unfinished.digest_blocks(bytes, |blocks| {
            let mut state = self.state;
            blocks.iter().for_each(|block| fast_md5::transform(&mut state, &block.0));
            self.state = state;
        });
    }
}

impl FixedOutput for Md5 {
    fn finalize_into(mut self, output: &mut Output<Self>) {
        let bits = self.length.wrapping_mul(8);
        self.unfinished.len64_padding_le(bits, |block| fast_md5::transform(&mut self.state, &block.0));
        output.copy_from_slice(self.state.map(u32::to_le_bytes).as_flattened());
    }
}
