//! A work-group, and the memory that it has.

use std::ops::Index;

use super::collective;
use super::grid::offset;
use super::parts::{Deal, Parts};
use crate::{Atomic, Value};

/// A work-group of `ROWS` by `COLUMNS` work items. It is the first parameter of a kernel whose body
/// stands for a whole group. [The manual](crate#work-groups) teaches it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Group<const ROWS: usize, const COLUMNS: usize> {
    index: usize,
    shape: [usize; 2],
}

impl<const ROWS: usize, const COLUMNS: usize> Group<ROWS, COLUMNS> {
    /// Returns the groups of a launch with this many rows and columns of them, to call a kernel with.
    pub fn all(shape: [usize; 2]) -> impl Iterator<Item = Self> {
        (0..shape[0] * shape[1]).map(move |index| Self { index, shape })
    }

    /// Returns its index among the groups, in row-major order.
    pub fn index(self) -> usize {
        self.index
    }

    /// Returns the number of groups in the launch.
    pub fn count(self) -> usize {
        self.shape[0] * self.shape[1]
    }

    /// Returns its row among the groups.
    pub fn row(self) -> usize {
        self.index / self.shape[1]
    }

    /// Returns its column among the groups.
    pub fn column(self) -> usize {
        self.index % self.shape[1]
    }

    /// Runs a *phase*: `phase` for every work item, each with its own part of `parts`.
    ///
    /// An item whose element of a [`Tile`](crate::Tile) is past the edge is left out.
    pub fn each<P: Parts<ROWS, COLUMNS>>(
        self,
        mut parts: P,
        phase: impl Fn(Member<ROWS, COLUMNS>, P::Own<'_>),
    ) {
        for index in 0..ROWS * COLUMNS {
            let member = Member { group: self, index };
            if let Some(mut part) = parts.take(member) {
                phase(member, P::lend(&mut part));
                parts.put(member, part);
            }
        }
    }

    /// Makes a value for each work item, which lasts from phase to phase.
    pub fn private<T: Value>(self, first: T) -> Private<T, ROWS, COLUMNS> {
        Private(vec![first; ROWS * COLUMNS])
    }

    /// Makes an array in local memory with an element for each work item.
    pub fn local<T: Value>(self, first: T) -> Local<T, ROWS, COLUMNS> {
        self.local_array(first)
    }

    /// Makes an array in local memory of `R` rows and `C` columns.
    pub fn local_array<T: Value, const R: usize, const C: usize>(self, first: T) -> Local<T, R, C> {
        Local(vec![first; R * C])
    }

    /// Makes `N` atomics in local memory, which hold zeros. Only phases can use them.
    pub fn atomics<A: Atomic, const N: usize>(self) -> [A; N] {
        std::array::from_fn(|_| A::default())
    }

    /// Copies each work item's value to local memory, where all can read it.
    pub fn share<T: Value>(self, values: &Private<T, ROWS, COLUMNS>) -> Local<T, ROWS, COLUMNS> {
        Local(values.0.clone())
    }

    /// Returns the value of the work item that has this [index](Member::index).
    #[track_caller]
    pub fn broadcast<T: Value>(self, values: &Private<T, ROWS, COLUMNS>, index: usize) -> T {
        values.0[index]
    }

    /// Combines the values of all the work items, in their order. `combine` should be associative.
    pub fn reduce<T: Value + 'static>(
        self,
        values: &Private<T, ROWS, COLUMNS>,
        combine: impl Fn(T, T) -> T,
    ) -> T {
        collective::reduce(self, values, combine)
    }

    /// Replaces each work item's value with `start` combined with those of the items before it.
    /// Returns `start` combined with them all.
    pub fn scan<T: Value + 'static>(
        self,
        values: &mut Private<T, ROWS, COLUMNS>,
        start: T,
        combine: impl Fn(T, T) -> T,
    ) -> T {
        collective::scan(self, values, start, combine)
    }
}

/// One work item of a [`Group`], in a phase.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Member<const ROWS: usize, const COLUMNS: usize> {
    group: Group<ROWS, COLUMNS>,
    index: usize,
}

impl<const ROWS: usize, const COLUMNS: usize> Member<ROWS, COLUMNS> {
    /// Returns its index in its group, in row-major order.
    pub fn index(self) -> usize {
        self.index
    }

    /// Returns its column in its group.
    pub fn x(self) -> usize {
        self.index % COLUMNS
    }

    /// Returns its row in its group.
    pub fn y(self) -> usize {
        self.index / COLUMNS
    }

    /// Returns its column among all the work items of the launch.
    pub fn column(self) -> usize {
        self.group.column() * COLUMNS + self.x()
    }

    /// Returns its row among all the work items of the launch.
    pub fn row(self) -> usize {
        self.group.row() * ROWS + self.y()
    }

    /// Returns the row and the column that `deal` takes `part[within[0]][within[1]]` from.
    #[track_caller]
    pub fn position<const R: usize, const C: usize>(
        self,
        deal: Deal<R, C>,
        within: [usize; 2],
    ) -> [usize; 2] {
        super::parts::position(&deal.dealing([ROWS, COLUMNS]), self, within)
    }
}

/// A value for each work item of a [`Group`]. A phase that is given `&` or `&mut` it gets the item's own.
#[derive(Debug)]
pub struct Private<T, const ROWS: usize, const COLUMNS: usize>(pub(super) Vec<T>);

/// An array in a [`Group`]'s local memory.
///
/// The group and its phases read it as `local[[row, column]]`, or as `local[index]` in row-major
/// order. A phase that is given `&mut local`, or a [deal](Self::deal) of it, writes it instead.
#[derive(Debug)]
pub struct Local<T, const ROWS: usize, const COLUMNS: usize>(pub(super) Vec<T>);

impl<T: Copy, const ROWS: usize, const COLUMNS: usize> Local<T, ROWS, COLUMNS> {
    /// Returns `N` elements of a row from `position` on. For 2, 4, 8 or 16 numbers, that is one load.
    #[track_caller]
    pub fn run<const N: usize>(&self, [row, column]: [usize; 2]) -> [T; N] {
        std::array::from_fn(|step| self[[row, column + step]])
    }
}

impl<T, const ROWS: usize, const COLUMNS: usize> Index<[usize; 2]> for Local<T, ROWS, COLUMNS> {
    type Output = T;

    #[track_caller]
    fn index(&self, position: [usize; 2]) -> &T {
        &self.0[offset(position, [ROWS, COLUMNS])]
    }
}

impl<T, const ROWS: usize, const COLUMNS: usize> Index<usize> for Local<T, ROWS, COLUMNS> {
    type Output = T;

    #[track_caller]
    fn index(&self, index: usize) -> &T {
        &self.0[index]
    }
}
