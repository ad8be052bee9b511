//! A cache entry, and its encoding.
//!
//! An entry consists of the text `cl-safe2`, the SHA-256 of the key and the body, and the body, which
//! is an [`Entry`] in postcard's encoding. Format 1 starts with `cl-safe1`, and lacks the last field.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::key::Key;
use crate::foundation::error::{Error, Result};
use crate::objects::kernel::Types;
use crate::objects::program::{Declaration, DeviceTypes, Program};

const FORMAT: &[u8; 8] = b"cl-safe2";
const FORMAT_1: &[u8; 8] = b"cl-safe1";

#[derive(Serialize, Deserialize)]
pub(super) struct Entry {
    /// There is one binary for each device.
    pub(super) binaries: Vec<serde_bytes::ByteBuf>,
    /// The kernels' parameters are stored because not every driver has argument info for a binary.
    pub(super) kernels: HashMap<String, Declaration>,
    /// The answers of each probe of the kernels' types.
    pub(super) types: Option<Vec<Vec<DeviceTypes>>>,
}

impl Entry {
    pub(super) fn of(program: &Program, types: Types) -> Result<Self> {
        let binaries = program.binaries()?;
        if binaries.iter().any(Vec::is_empty) {
            return Err(Error::invalid_input("the driver gives no binary"));
        }
        let binaries = binaries.into_iter().map(Into::into).collect();
        let mut entry = Self { binaries, kernels: program.declarations()?, types: None };
        entry.add_types(program, types);
        Ok(entry)
    }

    /// Probes the types now, so that no later run has to. Returns whether there are any.
    pub(super) fn add_types(&mut self, program: &Program, types: Types) -> bool {
        if types == Types::Probed {
            program.probe_every_type(&self.kernels);
        }
        let probed = Vec::from_iter(program.probed_types().iter().map(|types| types.to_vec()));
        !self.types.insert(probed).is_empty()
    }

    pub(super) fn encode(&self, key: &Key) -> Result<Vec<u8>> {
        let body =
            postcard::to_allocvec(self).map_err(|error| Error::invalid_input(error.to_string()))?;
        Ok([FORMAT, &checksum(key, &body)[..], &body].concat())
    }

    pub(super) fn decode(key: &Key, bytes: &[u8]) -> Result<Self> {
        let read = || {
            let (format, rest) = bytes.split_first_chunk()?;
            let (_, body) =
                rest.split_first_chunk().filter(|(sum, body)| **sum == checksum(key, body))?;
            match format {
                FORMAT => postcard::from_bytes(body).ok(),
                FORMAT_1 => postcard::from_bytes(body).ok().map(|(binaries, kernels)| Self {
                    binaries,
                    kernels,
                    types: None,
                }),
                _ => None,
            }
        };
        let entry = read();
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
    fn format_1_opens_and_format_2_is_written() {
        let entry = Entry::decode(&KEY, &format_1()).unwrap();
        assert_eq!((&entry.binaries[0][..], entry.kernels.len()), (&b"bin"[..], 1));
        let written = entry.encode(&KEY).unwrap();
        assert_eq!(
            (&written[..8], &written[40..]),
            (&b"cl-safe2"[..], &[&format_1()[40..], &[0]].concat()[..])
        );
        assert_eq!(Entry::decode(&KEY, &written).unwrap().kernels.len(), 1);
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
