//! Adds variables and accesses to a program. A [`Place`] is the proof that an access is in bounds.

use std::sync::Arc;

use cl_safe::Result;
use smallvec::{SmallVec, smallvec};

use super::builder::{Scope, require, require_types};
use super::{
    Atomic, Binary, Builder, Cause, Compare, Id, Kind, Op, Path, Role, Scalar, Sharing, Storage,
    Type, refusal,
};

/// Memory whose indices have been checked. It can be used until the block of those checks ends.
#[derive(Clone)]
pub(crate) struct Place {
    path: Path,
    indices: SmallVec<[Id; 2]>,
    ty: Type,
    scope: Scope,
}

impl Place {
    pub(crate) fn ty(&self) -> &Type {
        &self.ty
    }

    pub(crate) fn storage(&self) -> usize {
        self.path.storage
    }

    pub(crate) fn is_atomic(&self) -> bool {
        self.path.sharing == Sharing::Atomic
    }

    pub(crate) fn read_only(mut self) -> Self {
        self.path.sharing = if self.is_atomic() { Sharing::Atomic } else { Sharing::Any };
        self
    }

    pub(crate) fn member(&self, index: usize) -> Result<Self> {
        let ty = self.ty.part(index).filter(|_| matches!(self.ty, Type::Struct(_)));
        let mut member =
            Self { ty: ty.ok_or_else(|| refusal("a value has no such field"))?, ..self.clone() };
        member.path.steps.push(Some(index));
        Ok(member)
    }
}

impl Builder {
    pub(super) fn add_storage(
        &mut self,
        name: &'static str,
        ty: Type,
        kind: Kind,
    ) -> Result<usize> {
        require(ty.is_valid(), "OpenCL C has no arrays of empty values")?;
        self.program.storages.push(Storage { name, ty, kind });
        self.contents.push(None);
        Ok(self.contents.len() - 1)
    }

    pub(super) fn storage(&self, storage: usize) -> Result<&Storage> {
        self.program.storages.get(storage).ok_or_else(|| refusal("there is no such memory"))
    }

    /// The caller has checked `index`, and that `run` elements from there are inside the storage.
    pub(super) fn place(
        &self,
        storage: usize,
        index: Option<Id>,
        sharing: Sharing,
        run: usize,
    ) -> Result<Place> {
        require(
            self.locals.iter().all(|(local, scope)| *local != storage || self.is_open[scope.0]),
            "a local array was used outside the block that it belongs to",
        )?;
        let ty = match (self.storage(storage)?.ty.clone(), run) {
            (ty, 1) => ty,
            (Type::Scalar(scalar), 2 | 4 | 8 | 16) if scalar != Scalar::Bool => {
                Type::Vector(scalar, run)
            }
            _ => return Err(refusal("only 2, 4, 8 or 16 numbers can be moved at once")),
        };
        let path = Path { storage, steps: index.iter().map(|_| None).collect(), sharing, run };
        Ok(Place { path, indices: index.into_iter().collect(), ty, scope: self.scope() })
    }

    /// Adds a variable that holds zeros. One that `is_per_item` can be used only in phases.
    pub(crate) fn variable(
        &mut self,
        name: &'static str,
        ty: Type,
        is_per_item: bool,
    ) -> Result<Place> {
        let is_per_item = is_per_item || !self.is_for_group();
        let storage = self.add_storage(name, ty, Kind::Private { is_per_item })?;
        self.statement(Op::Declare(storage), &[])?;
        self.place(storage, None, Sharing::Own(None), 1)
    }

    /// Adds constant memory, which has the bits of each scalar of `ty`.
    pub(crate) fn table(
        &mut self,
        name: &'static str,
        ty: Type,
        bits: Arc<[u64]>,
    ) -> Result<Place> {
        require_types(ty.scalars().len() == bits.len())?;
        let kind = Kind::Table(bits);
        let known =
            self.program.storages.iter().position(|known| known.kind == kind && known.ty == ty);
        let storage = known.map_or_else(|| self.add_storage(name, ty, kind), Ok)?;
        Ok(Place { scope: Scope(0), ..self.place(storage, None, Sharing::Any, 1)? })
    }

    /// Whether nothing can change `place` during a launch.
    pub(crate) fn is_immutable(&self, place: &Place) -> bool {
        matches!(
            self.program.storages[place.path.storage].kind,
            Kind::Table(_)
                | Kind::Foreign(..)
                | Kind::Buffer { role: Role::Shared | Role::Element { is_written: false }, .. }
        )
    }

    /// Returns an element of an array, or a lane of a vector.
    pub(crate) fn index(&mut self, place: &Place, index: Id) -> Result<Place> {
        self.check_scope(place)?;
        require_types(
            matches!(place.ty, Type::Array(..) | Type::Vector(..)) && place.path.run == 1,
        )?;
        let len = self.usize(place.ty.parts())?;
        self.check_index(index, len)?;
        let ty = place.ty.part(0).ok_or_else(|| refusal("a value has no elements"))?;
        let mut element = Place { ty, scope: self.scope(), ..place.clone() };
        element.path.steps.push(None);
        element.indices.push(index);
        Ok(element)
    }

    /// Returns the length of a buffer, a local array or an image along each axis, outermost first.
    pub(crate) fn extents(&mut self, storage: usize) -> Result<SmallVec<[Id; 3]>> {
        match self.storage(storage)?.kind.clone() {
            Kind::Buffer { extents, .. } | Kind::Image { extents, .. } => Ok(extents),
            Kind::Foreign(_, len) => Ok(smallvec![len]),
            Kind::Local([rows, columns]) => Ok(smallvec![self.usize(rows)?, self.usize(columns)?]),
            _ => Err(refusal("a value has no length")),
        }
    }

    /// Checks `run` elements along the last axis from `position`, and returns the first one's index.
    /// A position of one number counts through all the axes.
    pub(super) fn offset(&mut self, storage: usize, position: &[Id], run: usize) -> Result<Id> {
        let mut extents = self.extents(storage)?;
        require_types(!extents.is_empty())?;
        if position.len() == 1 {
            let len = extents[1..]
                .iter()
                .try_fold(extents[0], |len, next| self.binary(Binary::Mul, len, *next))?;
            extents = smallvec![len];
        }
        require_types(position.len() == extents.len() && run > 0)?;
        let mut index = self.usize(0)?;
        for (&at, &extent) in position.iter().zip(&extents) {
            self.check_index(at, extent)?;
            index = self.scaled(index, extent, at)?;
        }
        if run > 1 {
            // The first element is inside a buffer, so this sum cannot wrap.
            let more = self.usize(run - 1)?;
            let last = self.binary(Binary::Add, position[position.len() - 1], more)?;
            self.check_index(last, extents[extents.len() - 1])?;
        }
        Ok(index)
    }

    /// Returns `run` elements from `position` in a buffer or a local array, or in the item's row.
    pub(crate) fn element(&mut self, storage: usize, position: &[Id], run: usize) -> Result<Place> {
        let mut index = self.offset(storage, position, run)?;
        let sharing = match self.storage(storage)?.kind {
            Kind::Buffer { role: Role::Shared, .. } | Kind::Foreign(..) | Kind::Local(_) => {
                Sharing::Any
            }
            Kind::Buffer { role: Role::Row, ref extents } => {
                let (width, row) = (extents[0], self.linear_position()?);
                index = self.scaled(row, width, index)?;
                Sharing::Own(None)
            }
            _ => return Err(refusal("this memory cannot be read at any index")),
        };
        self.place(storage, Some(index), sharing, run)
    }

    pub(crate) fn atomic_element(&mut self, storage: usize, index: Id) -> Result<Place> {
        let kind = &self.storage(storage)?.kind;
        require_types(matches!(kind, Kind::Buffer { role: Role::Atomic, .. } | Kind::Local(_)))?;
        let index = self.offset(storage, &[index], 1)?;
        self.place(storage, Some(index), Sharing::Atomic, 1)
    }

    /// Returns the element that belongs to the work item or to its group. A group's is written by
    /// its first item, inside the guard that this then opens and returns.
    pub(crate) fn own_element(&mut self, storage: usize) -> Result<(Place, Option<Id>)> {
        let Kind::Buffer { role: Role::Element { is_written }, .. } = self.storage(storage)?.kind
        else {
            return Err(refusal("this memory has no element for each work item"));
        };
        let guard = match is_written && self.in_phase.is_some() {
            true => {
                let (item, zero) = (self.local_index()?, self.usize(0)?);
                let is_first = self.compare(Compare::Eq, item, zero)?;
                Some(self.begin_if(is_first, false)?)
            }
            false => None,
        };
        let sharing =
            if is_written && !self.is_for_group() { Sharing::Own(None) } else { Sharing::Any };
        let index = self.linear_position()?;
        Ok((self.place(storage, Some(index), sharing, 1)?, guard))
    }

    /// Returns the next free element of a list.
    pub(crate) fn append(&mut self, list: usize) -> Result<Place> {
        require_types(matches!(self.storage(list)?.kind, Kind::Buffer { role: Role::List, .. }))?;
        let (zero, one, capacity) =
            (self.usize(0)?, self.constant(Scalar::U32, 1)?, self.extents(list)?[0]);
        let counter = self.place(list + 1, Some(zero), Sharing::Atomic, 1)?;
        let taken = self.atomic(&counter, Atomic::Update(Binary::Add), &[one])?;
        let index = self.cast(taken, Scalar::USIZE)?;
        let has_room = self.compare(Compare::Lt, index, capacity)?;
        // A counter that went on growing would wrap, and give an element to a second item.
        let (is_full, most) = (self.not(has_room)?, self.cast(capacity, Scalar::U32)?);
        let block = self.begin_if(is_full, false)?;
        self.atomic(&counter, Atomic::Update(Binary::Min), &[most])?;
        self.end(block)?;
        self.check(has_room, Cause::Full, [capacity, zero])?;
        self.place(list, Some(index), Sharing::Own(None), 1)
    }

    /// Whether `place` can be used here.
    pub(crate) fn is_in_scope(&self, place: &Place) -> bool {
        self.is_open[place.scope.0]
    }

    fn check_scope(&self, place: &Place) -> Result<()> {
        require(
            self.is_in_scope(place),
            "a reference was used outside the block that it belongs to",
        )
    }

    /// Checks an access to `place`, and returns its scalar and its number of lanes.
    fn access(&mut self, place: &Place, writes: bool) -> Result<(Scalar, usize)> {
        self.check_scope(place)?;
        require(
            !writes || place.path.sharing != Sharing::Any,
            "this memory is only for reading; copy it with `let mut`",
        )?;
        let is_for_group = self.is_for_group();
        match (&self.program.storages[place.path.storage].kind, &mut self.in_phase) {
            (Kind::Private { is_per_item: true }, _) => {
                require(!is_for_group, "an item's own value is only for phases")?
            }
            (Kind::Private { .. }, _) => {
                require(is_for_group || !writes, "a phase cannot change the group's variables")?
            }
            (_, Some(earlier)) => {
                let Path { storage, sharing, .. } = &place.path;
                let races = |(other, wrote): &(Path, bool)| {
                    other.storage == *storage && other.sharing != *sharing && (writes || *wrote)
                };
                require(
                    !earlier.iter().any(races),
                    "a phase writes to memory that its other items use",
                )?;
                let entry = (Path { steps: SmallVec::new(), run: 1, ..place.path.clone() }, writes);
                earlier.extend((!earlier.contains(&entry)).then_some(entry));
            }
            _ => require(
                !is_for_group || place.path.sharing == Sharing::Any,
                "only a phase can write to memory or use atomics",
            )?,
        }
        match place.ty {
            Type::Scalar(scalar) => Ok((scalar, 1)),
            Type::Vector(scalar, lanes) => Ok((scalar, lanes)),
            _ => Err(refusal("only numbers and vectors can be loaded and stored")),
        }
    }

    /// Returns the scalar, or each lane of the vector.
    pub(crate) fn load(&mut self, place: &Place) -> Result<Vec<Id>> {
        require(!place.is_atomic(), "an atomic can only be read with `load`")?;
        let ((scalar, lanes), op) = (self.access(place, false)?, Op::Load(place.path.clone()));
        let variable = self.program.variable_of(&op);
        if let Some((at, value, scope)) = variable.and_then(|variable| self.contents[variable]) {
            // A later store in a loop would come before this load in the next round.
            let repeats = |open: &(Id, Scope)| {
                open.0 > at
                    && matches!(self.program.instructions[open.0].op, Op::Loop | Op::For { .. })
            };
            if self.is_open[scope.0] && !self.blocks.iter().any(repeats) {
                return Ok(vec![value]);
            }
        }
        let value = match self.is_immutable(place) {
            true => self.pure(op, scalar, lanes, &place.indices)?,
            false => self.push(op, scalar, lanes, &place.indices)?,
        };
        if let Some(variable) = variable {
            self.contents[variable] = Some((value, value, self.scope()));
        }
        self.lanes(value)
    }

    pub(crate) fn store(&mut self, place: &Place, values: &[Id]) -> Result<()> {
        let ((scalar, lanes), op) = (self.access(place, true)?, Op::Store(place.path.clone()));
        require_types(
            !place.is_atomic() && values.len() == lanes && self.common(values)? == scalar,
        )?;
        let variable = self.program.variable_of(&op);
        let at = self.statement(op, &[&place.indices, values].concat())?;
        if let Some(variable) = variable {
            self.contents[variable] = Some((at, values[0], self.scope()));
        }
        Ok(())
    }

    /// Returns the earlier value. A float can only be loaded, swapped, exchanged or added to.
    pub(crate) fn atomic(&mut self, place: &Place, atomic: Atomic, values: &[Id]) -> Result<Id> {
        use Binary::*;
        let (scalar, lanes) = self.access(place, atomic != Atomic::Load)?;
        let count = match atomic {
            Atomic::Load => Some(0),
            Atomic::Swap | Atomic::Update(Add) => Some(1),
            Atomic::Update(Sub | BitAnd | BitOr | BitXor | Min | Max) => {
                scalar.is_integer().then_some(1)
            }
            Atomic::CompareExchange => Some(2),
            Atomic::Update(_) => None,
        };
        require_types(
            place.is_atomic() && lanes == 1 && scalar.size() >= 4 && count == Some(values.len()),
        )?;
        values.iter().try_for_each(|value| require_types(self.scalar(*value)? == scalar))?;
        self.push(
            Op::Atomic(place.path.clone(), atomic),
            scalar,
            1,
            &[&place.indices, values].concat(),
        )
    }
}
