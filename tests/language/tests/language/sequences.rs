//! Ranges and iterators at the limits of their types, and those that have a state.

use cl_kernel::kernel;
use cl_safe::Result;

use crate::{assert_agrees, assert_refused, queue};

#[test]
fn a_range_can_have_more_items_than_a_usize_counts() -> Result<()> {
    const THIRD: usize = usize::MAX / 3;

    #[kernel]
    fn whole(&[start, end]: &[u64; 2], y: &mut [u64; 8]) {
        let mix = |all: u64, item: u64| (all * 31) ^ item;
        y[0] = (start..=end).rev().take(3).fold(1, mix);
        y[1] = ((start as i64 ^ i64::MIN)..=(end as i64 ^ i64::MIN))
            .rev()
            .take(2)
            .fold(1, |all, item| mix(all, item as u64));
        y[2] = (start..=end).skip(usize::MAX).fold(1, mix);
        y[3] = (start..=end).step_by(THIRD).take(9).fold(1, mix);
        y[4] = (start..=end).rev().step_by(THIRD).fold(1, mix);
        y[5] = (start..=end)
            .enumerate()
            .skip(1)
            .take(2)
            .fold(1, |all, (at, item)| mix(all, item + at as u64));
    }

    assert_agrees!(whole, [[0, u64::MAX], [1, u64::MAX], [0, 0], [5, 4], [u64::MAX, 0], [3, 9]]);
    Ok(())
}

#[test]
fn an_iterator_that_would_go_on_where_it_has_stopped_is_refused() -> Result<()> {
    #[kernel]
    fn twice(x: &[u32], y: &mut u32) {
        let mut rest = x.iter();
        *y = u32::from(rest.any(|value| *value > 1) && rest.any(|value| *value < 1));
    }

    #[kernel]
    fn borrowed(y: &mut u32) {
        let rest = &mut (0..*y);
        *y = u32::from(rest.any(|value| value > 1) && rest.any(|value| value < 1));
    }

    let queue = queue();
    let (x, mut y) = (queue.upload(&[0, 2])?, queue.upload(&[3])?);
    assert_refused(twice::launch(&queue, &x, &mut y), "cannot be `mut`");
    assert_refused(borrowed::launch(&queue, &mut y), "cannot be `mut`");
    Ok(())
}
