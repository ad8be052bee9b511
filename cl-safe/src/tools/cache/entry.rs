//! A cache entry, and its encoding.
//!
//! Format 1 consists of the text `cl-safe1`, the SHA-256 of the key and the body, and the body,
//! which is an [`Entry`] in postcard's encoding.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::key::{FORMAT, Key};
use crate::foundation::error::{Error, Result};
use crate::objects::kernel::Declaration;
use crate::objects::program::Program;

#[derive(Serialize, Deserialize)]
pub(super) struct Entry {
    /// There is one binary for each device.
    pub(super) binaries: Vec<serde_bytes::ByteBuf>,
    /// The kernels' parameters are stored because not every driver has argument info for a binary.
    pub(super) kernels: BTreeMap<String, Declaration>,
}

impl Entry {
    pub(super) fn of(program: &Program) -> Result<Self> {
        let kernels = program.kernels()?.into_iter().map(|kernel| kernel.into_declaration());
        let binaries = program.binaries()?;
        if binaries.iter().any(Vec::is_empty) {
            return Err(Error::invalid_input("the driver gives no binary"));
        }
        Ok(Self {
            binaries: binaries.into_iter().map(Into::into).collect(),
            kernels: kernels.collect(),
        })
    }

    pub(super) fn encode(&self, key: &Key) -> Result<Vec<u8>> {
        let body =
            postcard::to_allocvec(self).map_err(|error| Error::invalid_input(error.to_string()))?;
        Ok([FORMAT, &checksum(key, &body)[..], &body].concat())
    }

    pub(super) fn decode(key: &Key, bytes: &[u8]) -> Result<Self> {
        let parts = bytes.strip_prefix(FORMAT).and_then(<[u8]>::split_first_chunk);
        let whole = parts.filter(|(sum, body)| **sum == checksum(key, body));
        let entry = whole.and_then(|(_, body)| postcard::from_bytes(body).ok());
        entry.ok_or_else(|| Error::invalid_input(format!("the entry {key} is damaged")))
    }
}

fn checksum(key: &Key, body: &[u8]) -> [u8; 32] {
    Sha256::new().chain_update(key.0).chain_update(body).finalize().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    const KEY: Key = Key([7; 32]);

    /// One binary, `bin`, and `kernel void k(global const float *x)`.
    fn format_1() -> Vec<u8> {
        let body = b"\x01\x03bin\x01\x01k\x01\x01\x01\x9b\x23\xa3\x23\x01\x06float*\x01x";
        [&b"cl-safe1"[..], &checksum(&KEY, body), body].concat()
    }

    #[test]
    fn format_1_opens_and_is_what_is_written() {
        let entry = Entry::decode(&KEY, &format_1()).unwrap();
        assert_eq!((&entry.binaries[0][..], entry.kernels.len()), (&b"bin"[..], 1));
        assert_eq!(entry.encode(&KEY).unwrap(), format_1());
    }

    #[test]
    fn any_cut_any_changed_byte_and_any_other_key_is_refused() {
        let whole = format_1();
        for at in 0..whole.len() {
            let mut changed = whole.clone();
            changed[at] ^= 1;
            assert!(
                Entry::decode(&KEY, &changed).is_err()
                    && Entry::decode(&KEY, &whole[..at]).is_err()
            );
        }
        assert!(Entry::decode(&Key([8; 32]), &whole).is_err());
    }
}
