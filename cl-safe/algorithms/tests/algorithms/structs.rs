//! Structs and vectors as elements.

use cl_algorithms::{Summand, closure, each, indices, table};
use cl_safe::types::{Float3, Uchar4, Ulong4};
use cl_safe::{KernelType, Result};
use fastrand::Rng;

use crate::support::*;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, KernelType)]
#[repr(C)]
struct Sale {
    shop: u8,
    change: i8,
    day: u16,
    amounts: [i32; 2],
}

impl Summand<Self> for Sale {}

fn sale(random: &mut Rng) -> Sale {
    let amounts = [random.i32(-2..2), random.i32(0..2)];
    Sale { shop: random.u8(..3), change: random.i8(-1..1), day: random.u16(..2), amounts }
}

#[test]
fn structs_are_mapped_reduced_scanned_and_filtered() -> Result<()> {
    for (on, len) in all_paths().iter().flat_map(|on| [(on, 0), (on, 5003)]) {
        let mut random = Rng::with_seed(8);
        let (host, sales) = data(len, || sale(&mut random))?;
        let later = on.map(&sales, closure!(|sale| Sale { day: sale.day + 1, ..sale }))?;
        assert_holds(
            &later,
            &Vec::from_iter(host.iter().map(|&sale| Sale { day: sale.day + 1, ..sale })),
        );
        assert_eq!(on.min(&sales)?, host.iter().copied().min());
        let (own, others) = on.partition(&sales, closure!(|sale| sale.shop == 1))?;
        let sides: (Vec<Sale>, Vec<_>) = host.iter().partition(|sale| sale.shop == 1);
        assert_holds(&own, &sides.0);
        assert_holds(&others, &sides.1);
        let running = host.iter().scan(Sale::default(), |total, sale| {
            total.shop = total.shop.wrapping_add(sale.shop);
            total.change = total.change.wrapping_add(sale.change);
            total.day += sale.day;
            total.amounts = [0, 1].map(|at| total.amounts[at] + sale.amounts[at]);
            Some(*total)
        });
        assert_holds(&on.inclusive_sum(&sales)?, &Vec::from_iter(running));
    }
    Ok(())
}

#[test]
fn structs_are_sorted_searched_and_grouped_field_by_field() -> Result<()> {
    let (on, mut random) = (own_path(), Rng::with_seed(9));
    let (mut host, mut sales) = data(2000, || sale(&mut random))?;
    on.sort(&mut sales)?;
    host.sort();
    assert_holds(&sales, &host);
    let (distinct, counts) = on.reduce_by_key(
        &sales,
        each(&sales).map(|_| 1u64.into()),
        0,
        |a: cl_algorithms::Expr<u64>, b| a + b,
    )?;
    let groups = || host.chunk_by(PartialEq::eq);
    assert_holds(&distinct, &Vec::from_iter(groups().map(|group| group[0])));
    assert_holds(&counts, &Vec::from_iter(groups().map(|group| group.len() as u64)));
    assert_holds(&on.gather(&distinct, &on.lower_bound(&distinct, &sales)?)?, &host);
    let last =
        on.map((indices(1), table(&sales)), closure!(|(_, all)| all[all.len() - 1].amounts[0]))?;
    assert_holds(&last, &[host[1999].amounts[0]]);
    Ok(())
}

#[test]
fn vectors_have_sums_and_operators() -> Result<()> {
    let on = own_path();
    let colours = QUEUE.upload(&[Uchar4::new([200, 1, 0, 255]); 300])?;
    assert_eq!(on.sum(&colours)?, Ulong4::new([60_000, 300, 0, 76_500]));
    let (mut points, shift) =
        (QUEUE.upload(&[Float3::new([1.0, 2.0, 3.0]); 70])?, Float3::new([0.5, 0.0, -1.0]));
    on.update(&mut points, closure!(|point| point * 2.0 + shift))?;
    assert_eq!(downloaded(&points), [Float3::new([2.5, 4.0, 5.0]); 70]);
    let mut totals = QUEUE.upload(&[shift; 2])?;
    on.scatter_add(&points, indices(70).map(|i| i.lt(10).cast::<u8>()), &mut totals)?;
    assert_eq!(downloaded(&totals), [[150.5, 240.0, 299.0], [25.5, 40.0, 49.0]].map(Float3::new));
    Ok(())
}

#[test]
fn an_element_of_too_many_numbers_is_refused() -> Result<()> {
    #[derive(Clone, Copy, KernelType)]
    #[repr(C)]
    struct Page {
        bytes: [u8; 1024],
    }
    let text = assert_fails!(own_path().collect(&QUEUE.zeros::<Page>(1)?), InvalidInput { .. });
    assert!(text.contains("1024 numbers"), "{text}");
    Ok(())
}
