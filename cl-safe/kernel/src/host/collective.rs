//! What a work-group computes together. The host and the devices run the same steps, so they round alike.

use crate::{Group, Local, Private, Value, device};

/// The values are combined in chunks of this many, and then the chunks' totals.
const CHUNK: usize = 16;

/// Returns an array that starts with the total of each chunk.
#[device]
fn chunk_totals<T: Value + 'static, const R: usize, const C: usize>(
    group: Group<R, C>,
    all: &Local<T, R, C>,
    combine: impl Fn(T, T) -> T,
) -> Local<T, R, C> {
    let mut totals = group.private(all[0]);
    group.each(&mut totals, |item, total| {
        let start = item.index() * CHUNK;
        if start < R * C {
            *total = all[start];
            for step in 1..CHUNK {
                if start + step < R * C {
                    *total = combine(*total, all[start + step]);
                }
            }
        }
    });
    group.share(&totals)
}

#[device]
pub(crate) fn reduce<T: Value + 'static, const R: usize, const C: usize>(
    group: Group<R, C>,
    values: &Private<T, R, C>,
    combine: impl Fn(T, T) -> T,
) -> T {
    let totals = chunk_totals(group, &group.share(values), &combine);
    let mut total = totals[0];
    for chunk in 1..(R * C).div_ceil(CHUNK) {
        total = combine(total, totals[chunk]);
    }
    total
}

#[device]
pub(crate) fn scan<T: Value + 'static, const R: usize, const C: usize>(
    group: Group<R, C>,
    values: &mut Private<T, R, C>,
    start: T,
    combine: impl Fn(T, T) -> T,
) -> T {
    let all = group.share(values);
    let totals = chunk_totals(group, &all, &combine);
    group.each(values, |item, value| {
        let own_chunk = item.index() / CHUNK;
        *value = start;
        for chunk in 0..own_chunk {
            *value = combine(*value, totals[chunk]);
        }
        for earlier in own_chunk * CHUNK..item.index() {
            *value = combine(*value, all[earlier]);
        }
    });
    let mut total = start;
    for chunk in 0..(R * C).div_ceil(CHUNK) {
        total = combine(total, totals[chunk]);
    }
    total
}
