//! Adds local memory to a program, and deals arrays out to the work items of a group.

use std::sync::Arc;

use cl_safe::Result;

use super::builder::{require, require_types};
use super::{
    Binary, Builder, Compare, Form, Id, Kind, Op, Place, Role, Scalar, Sharing, Type, refusal,
};

/// The most elements that a work item gets of one array.
const LARGEST_PART: usize = 4096;

/// A way to give each work item a part of an array, so that no two get the same element.
///
/// The items stand in a rectangle. Along each axis they take turns, and each takes a run of
/// consecutive elements in its turn, until each has its part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Dealing {
    /// These are all rows and columns.
    pub(crate) part: [usize; 2],
    pub(crate) runs: [usize; 2],
    pub(crate) items: [usize; 2],
    /// Whether the items are counted down the rectangle's columns, and not along its rows.
    pub(crate) is_transposed: bool,
    /// Whether the array counts as one long row.
    pub(crate) is_flat: bool,
}

impl Dealing {
    /// Each item of a group gets the element at its own position.
    pub(crate) const fn one_each(items: [usize; 2]) -> Self {
        Self { part: [1; 2], runs: [1; 2], items, is_transposed: false, is_flat: false }
    }

    /// Deals an array as one long row, `len` elements to each item in runs of `run`.
    pub(crate) const fn flat(len: usize, run: usize, group: [usize; 2]) -> Self {
        Self {
            part: [1, len],
            runs: [1, run],
            items: [1, group[0] * group[1]],
            is_transposed: false,
            is_flat: true,
        }
    }

    /// The size of the parts has no say in which item gets an element.
    fn sharing(self) -> Sharing {
        Sharing::Own(Some(Arc::new(Self { part: [1; 2], ..self })))
    }

    pub(crate) fn check(&self, group: [usize; 2]) -> Result<()> {
        let is_whole =
            |axis: usize| self.runs[axis] > 0 && self.part[axis].is_multiple_of(self.runs[axis]);
        require(is_whole(0) && is_whole(1), "a deal's runs do not divide its part")?;
        require(
            (1..=LARGEST_PART).contains(&self.part[0].saturating_mul(self.part[1])),
            "a deal's part has 1 to 4,096 elements",
        )?;
        let count = self.items[0].checked_mul(self.items[1]);
        require(count == Some(group[0] * group[1]), "a deal's `across` does not divide its group")?;
        require_types(!self.is_flat || self.part[0] * self.items[0] == 1)
    }
}

impl Builder {
    pub(crate) fn group(&self) -> Result<[usize; 2]> {
        match self.program.form {
            Form::Group(shape) => Ok(shape),
            _ => Err(refusal("the kernel has no `Group`")),
        }
    }

    /// Returns the row and the column of the work item in its group.
    pub(crate) fn local_position(&mut self) -> Result<[Id; 2]> {
        require(self.in_phase.is_some(), "only a phase has work items")?;
        let shape = self.group()?;
        let [row, column] = [0, 1].map(|axis| match shape[axis] {
            1 => self.usize(0),
            _ => self.pure(Op::LocalPosition(1 - axis), Scalar::USIZE, 1, &[]),
        });
        Ok([row?, column?])
    }

    pub(crate) fn local_index(&mut self) -> Result<Id> {
        let ([row, column], columns) = (self.local_position()?, self.usize(self.group()?[1])?);
        self.scaled(row, columns, column)
    }

    /// Adds a local array, and a phase that gives each element the scalars `first`.
    pub(crate) fn local(&mut self, ty: Type, shape: [usize; 2], first: &[Id]) -> Result<usize> {
        let (len, group) = (shape[0].saturating_mul(shape[1]), self.group()?);
        require(
            (1..=1 << 24).contains(&len.saturating_mul(ty.size())),
            "a local array is empty, or has over 16 MiB",
        )?;
        let storage = self.add_storage("", ty, Kind::Local(shape))?;
        self.locals.push((storage, self.scope()));
        let phase = self.begin_phase()?;
        let range = [self.usize(0)?, self.usize(len)?, self.usize(group[0] * group[1])?];
        let (item, start) = (self.local_index()?, self.begin_for(range, false)?);
        let index = self.binary(Binary::Add, start, item)?;
        let exists = self.compare(Compare::Lt, index, range[1])?;
        let guard = self.begin_if(exists, true)?;
        // Each item fills what the likeliest deal gives it, so that deal needs no barrier before it.
        let dealing =
            if shape == group { Dealing::one_each(group) } else { Dealing::flat(1, 1, group) };
        let element = self.place(storage, Some(index), dealing.sharing(), 1)?;
        require_types(self.store_scalars(&element, first)?.is_empty())?;
        self.end(guard)?;
        self.end(start)?;
        self.end(phase).map(|()| storage)
    }

    /// Stores the first of `scalars` in all of `place`, and returns the rest.
    fn store_scalars<'a>(&mut self, place: &Place, mut scalars: &'a [Id]) -> Result<&'a [Id]> {
        if let Type::Scalar(_) | Type::Vector(..) = place.ty() {
            let split = scalars.split_at_checked(place.ty().parts().max(1));
            let (own, rest) = split.ok_or_else(|| refusal("a local array has no first value"))?;
            return self.store(place, own).map(|()| rest);
        }
        for index in 0..place.ty().parts() {
            let part = self.part(place, index)?;
            scalars = self.store_scalars(&part, scalars)?;
        }
        Ok(scalars)
    }

    /// Returns a member of a struct, or an element at a fixed index.
    pub(crate) fn part(&mut self, place: &Place, index: usize) -> Result<Place> {
        match place.ty() {
            Type::Struct(_) => place.member(index),
            _ => self.usize(index).and_then(|index| self.index(place, index)),
        }
    }

    /// Returns where the element at `within` of the work item's part is in the array.
    pub(crate) fn dealt_position(&mut self, dealing: &Dealing, within: [Id; 2]) -> Result<[Id; 2]> {
        let group = self.group()?;
        dealing.check(group)?;
        let mut position = self.local_position()?;
        if dealing.items != group || dealing.is_transposed {
            let (index, fast) = (self.local_index()?, usize::from(!dealing.is_transposed));
            let count = self.usize(dealing.items[fast])?;
            position[fast] = if dealing.items[1 - fast] == 1 {
                index
            } else {
                self.binary(Binary::Rem, index, count)?
            };
            position[1 - fast] = self.binary(Binary::Div, index, count)?;
        }
        for axis in 0..2 {
            let Dealing { part, runs, items, .. } = dealing;
            let [len, run, round] =
                [part[axis], runs[axis], runs[axis] * items[axis]].map(|number| self.usize(number));
            let run = run?;
            self.check_index(within[axis], len?)?;
            let (turn, rest) = (
                self.binary(Binary::Div, within[axis], run)?,
                self.binary(Binary::Rem, within[axis], run)?,
            );
            let offset = self.scaled(turn, round?, rest)?;
            position[axis] = self.scaled(position[axis], run, offset)?;
        }
        Ok(position)
    }

    /// Returns the position in `storage` of a dealt element, and pairs of a number and the limit
    /// that it has to be below. An element that breaks one of those is past an edge.
    pub(crate) fn dealt_bounds(
        &mut self,
        storage: usize,
        dealing: &Dealing,
        within: [usize; 2],
    ) -> Result<(Vec<Id>, Vec<[Id; 2]>)> {
        let within = [self.usize(within[0])?, self.usize(within[1])?];
        let (mut position, mut extents) =
            (self.dealt_position(dealing, within)?.to_vec(), self.extents(storage)?);
        let mut bounds = Vec::new();
        match self.storage(storage)?.kind {
            Kind::Local([rows, columns]) if dealing.is_flat => {
                (position, extents) = (vec![position[1]], [self.usize(rows * columns)?][..].into());
            }
            Kind::Local(_) => {}
            Kind::Buffer { role: Role::Tile(shape), .. } => {
                if dealing.is_flat && shape[0] > 1 {
                    let columns = self.usize(shape[1])?;
                    position = vec![
                        self.binary(Binary::Div, position[1], columns)?,
                        self.binary(Binary::Rem, position[1], columns)?,
                    ];
                }
                for axis in 0..2 {
                    let size = self.usize(shape[axis])?;
                    bounds.push([position[axis], size]);
                    position[axis] =
                        self.scaled(self.program.position[1 - axis], size, position[axis])?;
                }
            }
            _ => return Err(refusal("only a local array or a tile can be dealt out")),
        }
        bounds.extend(position.iter().zip(extents).map(|(at, extent)| [*at, extent]));
        Ok((position, bounds))
    }

    /// Returns `run` elements of the work item's part, from `within` on along a row.
    pub(crate) fn dealt_element(
        &mut self,
        storage: usize,
        dealing: &Dealing,
        within: [usize; 2],
        run: usize,
    ) -> Result<Place> {
        let (position, bounds) = self.dealt_bounds(storage, dealing, within)?;
        require_types(run > 0 && within[1] % dealing.runs[1] + run <= dealing.runs[1])?;
        if let [rows, columns, _, _] = bounds[..] {
            // An element past the tile's edge would be another group's.
            let more = self.usize(run - 1)?;
            let last = self.binary(Binary::Add, columns[0], more)?;
            self.check_index(rows[0], rows[1])?;
            self.check_index(last, columns[1])?;
        }
        let index = self.offset(storage, &position, run)?;
        self.place(storage, Some(index), dealing.sharing(), run)
    }
}
