//! How a phase hands each work item its own part of an array.

use std::marker::PhantomData;

use cl_safe::Pod;
use cl_safe::bytemuck::{cast_slice, cast_slice_mut};
use cl_safe::types::{Classified, Composite};

use super::grid::offset;
use super::group::{Group, Local, Member, Private};
use crate::trusted::ir::Dealing;

/// A way to deal an array out to a group, so that each work item gets `R` rows and `C` columns of it.
///
/// The items stand in a rectangle, which by default is the group's own. Along each axis they take
/// turns, and each takes a *run* of consecutive elements in its turn. With runs of 1, neighbouring
/// items get neighbouring elements, which suits memory best. With runs as long as the part, each gets
/// a block. No two items ever get the same element.
///
/// An element that no item gets stays as it is. An element of a part that is past the array's edge
/// starts as zeros, and is dropped. A kernel names a deal as a constant, or in a `const` block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Deal<const R: usize, const C: usize> {
    pub(crate) runs: [usize; 2],
    /// Zero stands for the group's own columns.
    pub(crate) across: usize,
    pub(crate) is_transposed: bool,
}

impl<const R: usize, const C: usize> Classified for Deal<R, C> {
    type Class = Composite;
}

impl<const R: usize, const C: usize> Deal<R, C> {
    /// Deals one element at a time.
    pub const fn striped() -> Self {
        Self { runs: [1, 1], across: 0, is_transposed: false }
    }

    /// Deals each item one block.
    pub const fn blocked() -> Self {
        Self::in_runs([R, C])
    }

    /// Deals so many rows and columns at a time, which have to divide `R` and `C`. A run of 2, 4, 8
    /// or 16 numbers along a row moves as one vector.
    pub const fn in_runs(runs: [usize; 2]) -> Self {
        Self { runs, ..Self::striped() }
    }

    /// Has the items stand in rows of `items`, which has to divide their number.
    pub const fn across(self, items: usize) -> Self {
        Self { across: items, ..self }
    }

    /// Counts the items down the columns of their rectangle, and not along its rows.
    pub const fn transposed(self) -> Self {
        Self { is_transposed: true, ..self }
    }

    pub(crate) fn dealing(self, group: [usize; 2]) -> Dealing {
        let across = if self.across == 0 { group[1] } else { self.across };
        let items = [group[0] * group[1] / across, across];
        Dealing {
            part: [R, C],
            runs: self.runs,
            items,
            is_transposed: self.is_transposed,
            is_flat: false,
        }
    }
}

#[track_caller]
pub(super) fn position<const R: usize, const C: usize>(
    dealing: &Dealing,
    member: Member<R, C>,
    within: [usize; 2],
) -> [usize; 2] {
    dealing.check([R, C]).unwrap_or_else(|error| panic!("{error}"));
    offset(within, dealing.part);
    let (Dealing { runs, items, .. }, index) = (dealing, member.index());
    let item = if dealing.is_transposed {
        [index % items[0], index / items[0]]
    } else {
        [index / items[1], index % items[1]]
    };
    [0, 1].map(|axis| {
        (within[axis] / runs[axis] * items[axis] + item[axis]) * runs[axis]
            + within[axis] % runs[axis]
    })
}

/// The window of an output that belongs to one [`Group`]. It has `ROWS` rows and `COLUMNS` columns,
/// or with the defaults, the group's own shape.
///
/// The launch gives the whole output, and has a group for each tile of it. A phase writes a tile as
/// it writes a [`Local`].
#[derive(Debug)]
pub struct Tile<'a, T, const ROWS: usize = 0, const COLUMNS: usize = 0>(Window<'a, T>);

impl<'a, T, const ROWS: usize, const COLUMNS: usize> Tile<'a, T, ROWS, COLUMNS> {
    /// Returns `group`'s tile of `elements`, which have this `shape`, to call a kernel with.
    pub fn new<const R: usize, const C: usize>(
        group: Group<R, C>,
        elements: &'a mut [T],
        shape: [usize; 2],
    ) -> Self {
        let size = if ROWS == 0 { [R, C] } else { [ROWS, COLUMNS] };
        Self(Window {
            elements,
            shape,
            size,
            origin: [group.row() * size[0], group.column() * size[1]],
        })
    }

    fn window(&mut self) -> Window<'_, T> {
        Window { elements: self.0.elements, ..self.0 }
    }
}

impl<T, const ROWS: usize, const COLUMNS: usize> Local<T, ROWS, COLUMNS> {
    fn window(&mut self) -> Window<'_, T> {
        Window {
            elements: &mut self.0,
            shape: [ROWS, COLUMNS],
            size: [ROWS, COLUMNS],
            origin: [0; 2],
        }
    }
}

#[derive(Debug)]
struct Window<'a, T> {
    elements: &'a mut [T],
    shape: [usize; 2],
    origin: [usize; 2],
    size: [usize; 2],
}

impl<T> Window<'_, T> {
    fn get(&mut self, position: [usize; 2], is_flat: bool) -> Option<&mut T> {
        let position = if is_flat {
            [position[1] / self.size[1], position[1] % self.size[1]]
        } else {
            position
        };
        let [row, column] = [0, 1].map(|axis| {
            Some(self.origin[axis] + position[axis])
                .filter(|at| position[axis] < self.size[axis] && *at < self.shape[axis])
        });
        self.elements.get_mut(row? * self.shape[1] + column?)
    }
}

/// An array that is dealt out, of which a phase gives each work item a `&mut P`.
#[derive(Debug)]
pub struct Dealt<'a, T, P> {
    window: Window<'a, T>,
    deal: Deal<0, 0>,
    /// The rows and the columns of a part. One with no rows is dealt from the array as one long row.
    part: [usize; 2],
    own: PhantomData<P>,
}

macro_rules! deals {
    ($($array:ty),*) => {$(
        impl<T, const ROWS: usize, const COLUMNS: usize> $array {
            /// Deals it out to the work items of a phase.
            pub fn deal<const R: usize, const C: usize>(&mut self, deal: Deal<R, C>) -> Dealt<'_, T, [[T; C]; R]> {
                let Deal { runs, across, is_transposed } = deal;
                Dealt { window: self.window(), deal: Deal { runs, across, is_transposed }, part: [R, C], own: PhantomData }
            }

            /// Deals each work item `N` consecutive elements, in row-major order.
            pub fn blocked<const N: usize>(&mut self) -> Dealt<'_, T, [T; N]> {
                Dealt { window: self.window(), deal: Deal::in_runs([1, N]), part: [0, N], own: PhantomData }
            }

            /// Deals each work item `N` elements one at a time, in row-major order. The one at `k` in
            /// its part has the index `k * ITEMS + item.index()`.
            pub fn striped<const N: usize>(&mut self) -> Dealt<'_, T, [T; N]> {
                Dealt { window: self.window(), deal: Deal::striped(), part: [0, N], own: PhantomData }
            }
        }
    )*};
}

deals!(Local<T, ROWS, COLUMNS>, Tile<'_, T, ROWS, COLUMNS>);

/// What a phase can hand out.
///
/// | Given to [`each`](Group::each) | A work item gets |
/// |---|---|
/// | `&private`, `&mut private` | its own value |
/// | `&mut local`, of the group's shape; `tile` or `&mut tile` | the element at its position, as `&mut T` |
/// | `local.deal(deal)`, and the same of a tile | its part, as `&mut [[T; C]; R]` |
/// | `local.blocked::<N>()`, `local.striped::<N>()`, and the same of a tile | its part, as `&mut [T; N]` |
/// | a tuple of those, or `()` | a tuple |
#[diagnostic::on_unimplemented(
    message = "a phase cannot hand `{Self}` out to its work items",
    note = "give it `&mut local`, `local.deal(…)`, a tile, `&private`, `&mut private`, or a tuple of those",
    note = "a phase reads anything else by naming it in its closure"
)]
pub trait Parts<const ROWS: usize, const COLUMNS: usize> {
    /// What a work item gets.
    type Own<'a>;
    #[doc(hidden)]
    type Part;

    #[doc(hidden)]
    fn take(&mut self, member: Member<ROWS, COLUMNS>) -> Option<Self::Part>;
    #[doc(hidden)]
    fn lend(part: &mut Self::Part) -> Self::Own<'_>;
    #[doc(hidden)]
    fn put(&mut self, member: Member<ROWS, COLUMNS>, part: Self::Part);
}

/// Implements `Parts` for an array of which each item gets one element.
macro_rules! one_each {
    ($([$($generics:tt)*] $ty:ty, |$array:ident, $member:ident| $element:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Copy + 'static, const R: usize, const C: usize, $($generics)*> Parts<R, C> for $ty {
            type Own<'a> = &'a mut T;
            type Part = T;

            fn take(&mut self, $member: Member<R, C>) -> Option<T> {
                let $array = self;
                $element.copied()
            }

            fn lend(part: &mut T) -> &mut T {
                part
            }

            fn put(&mut self, $member: Member<R, C>, part: T) {
                let $array = self;
                $element.into_iter().for_each(|element| *element = part);
            }
        }
    )*};
}

one_each! {
    [] &mut Private<T, R, C>, |array, member| array.0.get_mut(member.index());
    [] &mut Local<T, R, C>, |array, member| array.0.get_mut(member.index());
    [const Y: usize, const X: usize] Tile<'_, T, Y, X>, |tile, member| tile.0.get([member.y(), member.x()], false);
    [const Y: usize, const X: usize] &mut Tile<'_, T, Y, X>, |tile, member| tile.0.get([member.y(), member.x()], false);
}

#[diagnostic::do_not_recommend]
impl<T: Copy + 'static, const R: usize, const C: usize> Parts<R, C> for &Private<T, R, C> {
    type Own<'a> = &'a T;
    type Part = T;

    fn take(&mut self, member: Member<R, C>) -> Option<T> {
        self.0.get(member.index()).copied()
    }

    fn lend(part: &mut T) -> &T {
        part
    }

    fn put(&mut self, _: Member<R, C>, _: T) {}
}

impl<T, P> Dealt<'_, T, P> {
    /// Calls `visit` with each element of an item's part that exists, and its index in the part.
    fn visit<const R: usize, const C: usize>(
        &mut self,
        member: Member<R, C>,
        mut visit: impl FnMut(usize, &mut T),
    ) {
        let dealing = match self.part {
            [0, len] => Dealing::flat(len, self.deal.runs[1], [R, C]),
            part => Dealing { part, ..self.deal.dealing([R, C]) },
        };
        for index in 0..dealing.part[0] * dealing.part[1] {
            let at = position(&dealing, member, [index / dealing.part[1], index % dealing.part[1]]);
            self.window
                .get(at, dealing.is_flat)
                .into_iter()
                .for_each(|element| visit(index, element));
        }
    }
}

#[diagnostic::do_not_recommend]
impl<T: Pod, P: Pod, const R: usize, const C: usize> Parts<R, C> for Dealt<'_, T, P> {
    type Own<'a> = &'a mut P;
    type Part = P;

    fn take(&mut self, member: Member<R, C>) -> Option<P> {
        let mut part = [P::zeroed()];
        self.visit(member, |index, element| cast_slice_mut(&mut part)[index] = *element);
        Some(part[0])
    }

    fn lend(part: &mut P) -> &mut P {
        part
    }

    fn put(&mut self, member: Member<R, C>, part: P) {
        let part = [part];
        self.visit(member, |index, element| *element = cast_slice(&part)[index]);
    }
}

macro_rules! tuples {
    ($(($($member:ident $index:tt),*))*) => {$(
        #[diagnostic::do_not_recommend]
        #[allow(unused_variables, clippy::unused_unit)]
        impl<const R: usize, const C: usize, $($member: Parts<R, C>),*> Parts<R, C> for ($($member,)*) {
            type Own<'a> = ($($member::Own<'a>,)*);
            type Part = ($($member::Part,)*);

            fn take(&mut self, member: Member<R, C>) -> Option<Self::Part> {
                Some(($(self.$index.take(member)?,)*))
            }

            fn lend(part: &mut Self::Part) -> Self::Own<'_> {
                ($($member::lend(&mut part.$index),)*)
            }

            fn put(&mut self, member: Member<R, C>, part: Self::Part) {
                $(self.$index.put(member, part.$index);)*
            }
        }
    )*};
}

tuples!(() (A 0, B 1) (A 0, B 1, D 2) (A 0, B 1, D 2, E 3) (A 0, B 1, D 2, E 3, F 4) (A 0, B 1, D 2, E 3, F 4, G 5));
