//! Finds the lower-case words that have the same hash as a given one: `hash_search [WORD]`.

#![forbid(unsafe_code)]

use anyhow::{Result, ensure};
use cl_kernel::{Append, Item, List, device, kernel};
use cl_safe::Queue;

const LONGEST: usize = 8;

/// FNV-1a, of 32 bits.
#[device]
fn hash(text: &[u8]) -> u32 {
    text.iter().fold(0x811C_9DC5, |hash, &byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

/// Each work item tries one word: its index, written in base 26.
#[kernel]
fn search(item: Item, len: usize, wanted: u32, found: &Append<[u8; LONGEST]>) {
    let (mut word, mut rest) = ([0; LONGEST], item.index());
    for letter in &mut word[..len] {
        *letter = b'a' + (rest % 26) as u8;
        rest /= 26;
    }
    if hash(&word[..len]) == wanted {
        found.push(word);
    }
}

fn main() -> Result<()> {
    let secret = std::env::args().nth(1).unwrap_or("gpu".into());
    let (len, wanted) = (secret.len(), hash(secret.as_bytes()));
    ensure!(
        len <= LONGEST && secret.bytes().all(|byte| byte.is_ascii_lowercase()),
        "give a word of at most {LONGEST} letters from a to z"
    );

    let queue = Queue::best()?;
    let (count, mut found) = (26usize.pow(len as u32), List::new(&queue, 1000)?);
    search::launch(&queue, count, len, wanted, &mut found)?;
    let found = found.download(&queue)?;

    let words = Vec::from_iter(found.iter().map(|word| String::from_utf8_lossy(&word[..len])));
    ensure!(words.iter().all(|word| hash(word.as_bytes()) == wanted), "one of {words:?} is wrong");
    ensure!(words.iter().any(|word| *word == secret), "{secret:?} is not among {words:?}");
    println!("of {count} words, {words:?} have the hash {wanted:08x} on {}", queue.device());
    Ok(())
}
