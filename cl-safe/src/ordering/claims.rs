//! Keeps held commands in order on each queue and allocation that they use.

use super::sync::{AtomicBool, Mutex, Ordering, lock};
use crate::foundation::map::{Key, Set};

/// A held command's place in program order, counted over the whole process.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Position(pub(super) u64);

impl Position {
    /// The place of a command that is being given now, after every held one.
    pub(super) const NOW: Self = Self(u64::MAX);
}

impl Key for Position {
    fn rank(self) -> u128 {
        self.0.rank()
    }
}

/// How a held command is ordered among the others that use one queue or allocation.
///
/// Every claim waits for the earlier claims that block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Claim {
    /// Whether this claim also waits for the earlier claims that do not block.
    pub(super) follows_all: bool,
    /// Whether every later claim waits for this one.
    pub(super) blocks: bool,
}

impl Claim {
    /// A read, or an ordinary command of an out-of-order queue.
    pub(super) const SHARED: Self = Self { follows_all: false, blocks: false };
    /// A write, or any command of an in-order queue.
    pub(super) const EXCLUSIVE: Self = Self { follows_all: true, blocks: true };
    /// A wait for everything so far, which delays nothing.
    pub(super) const LAST: Self = Self { follows_all: true, blocks: false };
    /// A claim that delays every later one, but itself waits only for the claims that block.
    pub(super) const FENCE: Self = Self { follows_all: false, blocks: true };
}

/// A queue or an allocation, which held commands can claim.
pub(super) trait Claimable: Send + Sync {
    fn claims(&self) -> &Claims;
}

/// The claims on one queue or allocation. They change only while the hold list is locked.
pub(super) struct Claims {
    any: AtomicBool,
    order: Mutex<ClaimOrder>,
}

impl Claims {
    pub(super) fn none() -> Self {
        Self { any: AtomicBool::new(false), order: Mutex::default() }
    }

    /// Whether there are any claims. If not, every command that was held here has been recorded.
    #[inline]
    pub(super) fn any(&self) -> bool {
        self.any.load(Ordering::Acquire)
    }

    /// Whether a command at `position` that makes `claim` has to wait for an earlier one.
    pub(super) fn delay(&self, position: Position, claim: Claim) -> bool {
        self.any() && lock(&self.order).delays(position, claim)
    }

    pub(super) fn add(&self, position: Position, claim: Claim) {
        lock(&self.order).add(position, claim);
        self.any.store(true, Ordering::Release);
    }

    /// Removes the claim at `position`, and adds the claims that it may have delayed to
    /// `unblocked`.
    pub(super) fn remove(&self, position: Position, unblocked: &mut Set<Position>) {
        let mut order = lock(&self.order);
        order.remove(position, unblocked);
        self.any.store(order.all.len() > 0, Ordering::Release);
    }
}

#[derive(Default)]
struct ClaimOrder {
    all: Set<Position>,
    blocking: Set<Position>,
}

impl ClaimOrder {
    fn delays(&self, position: Position, claim: Claim) -> bool {
        let conflicting = if claim.follows_all { &self.all } else { &self.blocking };
        conflicting.first().is_some_and(|first| first < position)
    }

    fn add(&mut self, position: Position, claim: Claim) {
        self.all.add(position);
        if claim.blocks {
            self.blocking.add(position);
        }
    }

    /// Only the first claim and those right behind the first blocking one can become free, so
    /// removing all the claims takes linear time.
    fn remove(&mut self, position: Position, unblocked: &mut Set<Position>) {
        let was_first_to_block = self.blocking.first() == Some(position);
        self.all.remove(position);
        self.blocking.remove(position);
        if let Some(first) = self.all.first() {
            unblocked.add(first);
        }
        if was_first_to_block {
            let next_to_block = self.blocking.first().unwrap_or(Position::NOW);
            for (behind, ()) in self.all.range(position..=next_to_block) {
                unblocked.add(*behind);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const KINDS: [Claim; 4] = [Claim::SHARED, Claim::EXCLUSIVE, Claim::LAST, Claim::FENCE];

    /// The plain definition of a delay, which `ClaimOrder` has to agree with.
    fn is_delayed(claims: &[(Position, Claim)], at: usize) -> bool {
        claims[..at].iter().any(|(_, earlier)| earlier.blocks || claims[at].1.follows_all)
    }

    #[test]
    fn a_removal_names_every_claim_that_it_frees() {
        let mut random = fastrand::Rng::with_seed(9);
        for _ in 0..500 {
            let mut claims: Vec<_> =
                (0..12).map(|at| (Position(at), KINDS[random.usize(..4)])).collect();
            let mut order = ClaimOrder::default();
            claims.iter().for_each(|&(position, claim)| order.add(position, claim));
            while !claims.is_empty() {
                let delayed = (0..claims.len()).filter(|at| is_delayed(&claims, *at));
                let delayed: Vec<_> = delayed.map(|at| claims[at].0).collect();
                let mut unblocked = Set::new();
                order.remove(claims.remove(random.usize(..claims.len())).0, &mut unblocked);
                for (at, &(position, claim)) in claims.iter().enumerate() {
                    assert_eq!(order.delays(position, claim), is_delayed(&claims, at));
                    let is_freed = delayed.contains(&position) && !is_delayed(&claims, at);
                    assert!(!is_freed || unblocked.get(position).is_some());
                }
            }
        }
    }

    #[test]
    fn removing_many_claims_names_each_only_a_few_times() {
        const COUNT: u64 = 10_000;
        for period in [1, 2, 100, COUNT] {
            let mut order = ClaimOrder::default();
            let kind = |at| if at % period == 0 { Claim::EXCLUSIVE } else { Claim::SHARED };
            (0..COUNT).for_each(|at| order.add(Position(at), kind(at)));
            let named = (0..COUNT).map(|at| {
                let mut unblocked = Set::new();
                order.remove(Position(at), &mut unblocked);
                unblocked.len() as u64
            });
            assert!(named.sum::<u64>() <= 2 * COUNT);
        }
    }
}
