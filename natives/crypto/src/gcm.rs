//! AES-GCM, NIST SP 800-38D. The tag follows the ciphertext.

use crate::reserve;
use aes::cipher::consts::U16;
use aes::cipher::{BlockCipherEncrypt, InnerIvInit, KeyInit, StreamCipher};
use ghash::universal_hash::UniversalHash;
use ghash::{Block, GHash};
use heddle_runtime::bind::{Bytes, Call, Error, Result};
use ring::aead;
use subtle::ConstantTimeEq;

const FULL_TAG: usize = 16;

struct Job {
    encrypt: bool,
    key: Vec<u8>,
    iv: Vec<u8>,
    additional: Vec<u8>,
    tag_length: usize,
    /// The input, which becomes the output.
    data: Vec<u8>,
}

pub fn run(call: &mut Call) -> Result<()> {
    let (encrypt, Bytes(key), Bytes(iv), Bytes(additional)) = (call.arg(0)?, call.arg(1)?, call.arg(2)?, call.arg(3)?);
    let tag_length = call.arg::<usize>(4)?.min(FULL_TAG);
    let input = call.bytes(5)?;
    let mut data = reserve(input.len() + if encrypt { tag_length } else { 0 })?;
    data.extend_from_slice(input);
    let mut job = Job { encrypt, key, iv, additional, tag_length, data };
    call.offload(6, move || match job.run() {
        Some(()) => Ok(Bytes(job.data)),
        None if encrypt => Err(Error::new("The data cannot be encrypted")),
        None => Err(Error::new("The data, key, iv or additionalData is not what was encrypted")),
    })
}

impl Job {
    fn run(&mut self) -> Option<()> {
        let usual = self.iv.len() == aead::NONCE_LEN && self.tag_length == FULL_TAG;
        match self.key.len() {
            16 if usual => self.run_on_ring(&aead::AES_128_GCM),
            32 if usual => self.run_on_ring(&aead::AES_256_GCM),
            16 => self.run_any_size::<aes::Aes128Enc>(),
            24 => self.run_any_size::<aes::Aes192Enc>(),
            _ => self.run_any_size::<aes::Aes256Enc>(),
        }
    }

    fn run_on_ring(&mut self, algorithm: &'static aead::Algorithm) -> Option<()> {
        let key = aead::LessSafeKey::new(aead::UnboundKey::new(algorithm, &self.key).ok()?);
        let nonce = aead::Nonce::try_assume_unique_for_key(&self.iv).ok()?;
        let additional = aead::Aad::from(&self.additional);
        if self.encrypt {
            return key.seal_in_place_append_tag(nonce, additional, &mut self.data).ok();
        }
        let length = key.open_in_place(nonce, additional, &mut self.data).ok()?.len();
        self.data.truncate(length);
        Some(())
    }

    /// Web Crypto chooses the lengths of IV and tag at run time; ring and the aes-gcm crate fix them in their types.
    fn run_any_size<Aes: BlockCipherEncrypt<BlockSize = U16> + KeyInit>(&mut self) -> Option<()> {
        let cipher = Aes::new_from_slice(&self.key).ok()?;
        let mut hash_key = Block::default();
        cipher.encrypt_block(&mut hash_key);
        let mut counter = Block::default();
        if self.iv.len() == aead::NONCE_LEN {
            counter[..aead::NONCE_LEN].copy_from_slice(&self.iv);
            counter[15] = 1;
        } else {
            counter = ghash(&hash_key, &[], &self.iv);
        }
        let mut keystream = ctr::Ctr32BE::from_core(ctr::CtrCore::inner_iv_init(cipher, &counter));
        let mut mask = Block::default();
        keystream.try_apply_keystream(&mut mask).ok()?;
        let tag_of = |ciphertext: &[u8]| -> Vec<u8> {
            let hash = ghash(&hash_key, &self.additional, ciphertext);
            hash.iter().zip(&mask).map(|(hash, mask)| hash ^ mask).take(self.tag_length).collect()
        };

        if self.encrypt {
            keystream.try_apply_keystream(&mut self.data).ok()?;
            let tag = tag_of(&self.data);
            self.data.extend(tag);
            return Some(());
        }
        let tag = self.data.split_off(self.data.len().checked_sub(self.tag_length)?);
        bool::from(tag_of(&self.data).ct_eq(&tag)).then_some(())?;
        keystream.try_apply_keystream(&mut self.data).ok()
    }
}

fn ghash(key: &Block, first: &[u8], second: &[u8]) -> Block {
    let mut hash = GHash::new(key);
    hash.update_padded(first);
    hash.update_padded(second);
    let bits = |bytes: &[u8]| bytes.len() as u128 * 8;
    hash.update_padded(&(bits(first) << 64 | bits(second)).to_be_bytes());
    hash.finalize()
}
