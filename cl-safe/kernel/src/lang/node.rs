//! What the values of a twin are made of, and how they are read and assigned.

use std::rc::Rc;

use cl_safe::Result;

use super::recording::Recording;
use super::sequences::Sequence;
use super::slices::{Base, Slice};
use crate::trusted::ir::{Dealing, Id, Ids, Place, Scalar, Type, refusal};

/// An array of at most this many elements is moved number by number, and a longer one in a loop.
const LONGEST_UNROLLED: usize = 16;

#[derive(Clone)]
pub(super) enum Node {
    Scalar(Id),
    /// A struct, an array or a vector. An array that has a name also has a copy in memory, for
    /// indices that are not constants.
    Parts(Type, Rc<[Node]>, Option<Place>),
    /// A tuple. An `Option` is a flag and a value, which is zeros if there is none.
    Tuple(Rc<[Node]>),
    /// An array of the type, whose elements are all the same.
    Repeat(Type, Rc<Node>),
    /// Memory that has not been read. As a value, it is an array that nothing changes.
    Place(Place),
    /// A mutable reference, or a shared one that is not worth replacing with its value.
    Ref(Rc<Node>),
    Slice(Slice),
    /// The start and the end of a range, and whether that end is inclusive.
    Range([Option<Id>; 2], bool),
    Sequence(Rc<Sequence>),
    /// The storage of a grid, a local array, a tile, a list, an image or a sampler.
    Memory(usize),
    /// The variable that has each work item's own value.
    PerItem(Rc<Node>),
    Dealt(usize, Dealing),
    /// An `Item` or a `Group`, which the builder knows all about.
    Marker,
}

impl Node {
    pub(super) fn unit() -> Self {
        Self::tuple([])
    }

    pub(super) fn tuple<const N: usize>(parts: [Self; N]) -> Self {
        Self::Tuple(parts.into())
    }

    /// Returns what all its references lead to.
    pub(super) fn target(&self) -> &Self {
        if let Self::Ref(target) = self { target.target() } else { self }
    }

    pub(super) fn storage(&self) -> Result<usize> {
        if let Self::Memory(storage) = self.target() { Ok(*storage) } else { Err(wrong_kind()) }
    }

    pub(super) fn ty(&self) -> Option<&Type> {
        match self {
            Self::Parts(ty, ..) | Self::Repeat(ty, _) => Some(ty),
            Self::Place(place) => Some(place.ty()),
            _ => None,
        }
    }

    /// Returns the number of its members, elements or lanes.
    pub(super) fn len(&self) -> usize {
        match self.target() {
            Self::Tuple(parts) => parts.len(),
            other => other.ty().map_or(0, Type::parts),
        }
    }

    pub(super) fn is_long(&self) -> bool {
        match self {
            Self::Tuple(parts) => parts.iter().any(Self::is_long),
            _ => self.ty().is_some_and(|ty| ty.contains(&is_long_array)),
        }
    }
}

pub(super) fn is_long_array(ty: &Type) -> bool {
    matches!(ty, Type::Array(..)) && count_scalars(ty) > LONGEST_UNROLLED
}

fn count_scalars(ty: &Type) -> usize {
    match ty {
        Type::Array(element, len) => count_scalars(element).saturating_mul(*len),
        Type::Struct(record) => record
            .members
            .iter()
            .fold(0, |sum, member| sum.saturating_add(count_scalars(&member.1))),
        _ => ty.parts().max(1),
    }
}

#[cold]
pub(super) fn wrong_kind() -> cl_safe::Error {
    refusal(
        "this reference, slice or sampler has to be known when the kernel is built; choose an index or a value instead",
    )
}

impl Recording {
    /// Applies `change` to each part of a tuple or a struct. Returns `None` for any other node.
    fn map_members(
        &mut self,
        node: &Node,
        mut change: impl FnMut(&mut Self, &Node) -> Result<Node>,
    ) -> Option<Result<Node>> {
        let mut map =
            |parts: &[Node]| parts.iter().map(|part| change(self, part)).collect::<Result<_>>();
        match node {
            Node::Tuple(parts) => Some(map(parts).map(Node::Tuple)),
            Node::Parts(ty @ Type::Struct(_), parts, _) => {
                Some(map(parts).map(|parts| Node::Parts(ty.clone(), parts, None)))
            }
            _ => None,
        }
    }

    /// Returns a member, or an element at a fixed index. Memory is not read.
    pub(super) fn part_of(&mut self, node: &Node, index: usize) -> Result<Node> {
        match node.target() {
            Node::Parts(_, parts, _) | Node::Tuple(parts) => {
                parts.get(index).cloned().ok_or_else(wrong_kind)
            }
            Node::Repeat(_, element) => Ok(Node::clone(element)),
            Node::Place(place) => self.part(place, index).map(Node::Place),
            _ => Err(wrong_kind()),
        }
    }

    /// Returns the value that a node has now. References stay as they are.
    pub(super) fn read(&mut self, node: &Node) -> Result<Node> {
        let Node::Place(place) = node else {
            return self.map_members(node, Self::read).unwrap_or_else(|| Ok(node.clone()));
        };
        let parts: Result<_> = match place.ty() {
            Type::Scalar(_) => return Ok(Node::Scalar(self.load(place)?[0])),
            Type::Vector(..) => Ok(self.load(place)?.into_iter().map(Node::Scalar).collect()),
            ty if is_long_array(ty) && self.is_immutable(place) => return Ok(node.clone()),
            ty if is_long_array(ty) => return self.copy_to_variable("", node).map(Node::Place),
            ty => (0..ty.parts())
                .map(|index| self.part_of(node, index).and_then(|part| self.read(&part)))
                .collect(),
        };
        Ok(Node::Parts(place.ty().clone(), parts?, None))
    }

    /// Reads what a node's references lead to.
    pub(super) fn value_of(&mut self, node: &Node) -> Result<Node> {
        self.read(node.target())
    }

    pub(super) fn number_of(&mut self, node: &Node) -> Result<Id> {
        if let Node::Scalar(id) = self.value_of(node)? { Ok(id) } else { Err(wrong_kind()) }
    }

    /// Returns all the numbers of a value.
    pub(super) fn flatten(&mut self, node: &Node) -> Result<Ids> {
        let node = match node.target() {
            Node::Place(place) if matches!(place.ty(), Type::Scalar(_) | Type::Vector(..)) => {
                self.value_of(node)?
            }
            other => other.clone(),
        };
        let mut all = Ids::new();
        match node {
            Node::Scalar(id) => all.push(id),
            Node::Tuple(_) | Node::Parts(..) | Node::Repeat(..) | Node::Place(_) => {
                for index in 0..node.len() {
                    let part = self.part_of(&node, index)?;
                    all.extend(self.flatten(&part)?);
                }
            }
            _ => return Err(wrong_kind()),
        }
        Ok(all)
    }

    /// Makes a value of `ty`, whose numbers `next` gives in turn.
    pub(super) fn assemble(
        &mut self,
        ty: &Type,
        next: &mut dyn FnMut(&mut Self, Scalar) -> Result<Id>,
    ) -> Result<Node> {
        if let Type::Scalar(scalar) = ty {
            return next(self, *scalar).map(Node::Scalar);
        }
        let parts = (0..ty.parts())
            .filter_map(|index| ty.part(index))
            .map(|part| self.assemble(&part, next));
        Ok(Node::Parts(ty.clone(), parts.collect::<Result<_>>()?, None))
    }

    pub(super) fn unflatten(&mut self, ty: &Type, ids: &[Id]) -> Result<Node> {
        let mut ids = ids.iter().copied();
        self.assemble(ty, &mut |_, _| ids.next().ok_or_else(wrong_kind))
    }

    pub(super) fn zeros(&mut self, ty: &Type) -> Result<Node> {
        match ty {
            Type::Array(element, _) => Ok(Node::Repeat(ty.clone(), self.zeros(element)?.into())),
            Type::Struct(record) => {
                let members = record.members.iter().map(|member| self.zeros(&member.1));
                Ok(Node::Parts(ty.clone(), members.collect::<Result<_>>()?, None))
            }
            _ => self.assemble(ty, &mut |recording, scalar| recording.constant(scalar, 0)),
        }
    }

    pub(super) fn choose(
        &mut self,
        condition: Id,
        ty: &Type,
        if_true: &Node,
        if_false: &Node,
    ) -> Result<Node> {
        let pairs = self.flatten(if_true)?.into_iter().zip(self.flatten(if_false)?);
        let chosen = pairs
            .map(|(first, second)| self.select(condition, first, second))
            .collect::<Result<Ids>>()?;
        self.unflatten(ty, &chosen)
    }

    /// Makes a variable that holds zeros. Each member of a struct is a variable of its own, which the
    /// proof can follow.
    pub(super) fn new_variable(
        &mut self,
        name: &'static str,
        ty: &Type,
        is_per_item: bool,
    ) -> Result<Node> {
        match ty {
            Type::Struct(record) => {
                let members = record
                    .members
                    .iter()
                    .map(|member| self.new_variable(name, &member.1, is_per_item));
                Ok(Node::Parts(ty.clone(), members.collect::<Result<_>>()?, None))
            }
            _ if ty.size() == 0 => self.zeros(ty),
            _ => self.variable(name, ty.clone(), is_per_item).map(Node::Place),
        }
    }

    fn copy_to_variable(&mut self, name: &'static str, value: &Node) -> Result<Place> {
        let ty = match value {
            Node::Scalar(id) => Type::Scalar(self.scalar(*id)?),
            _ => value.ty().ok_or_else(wrong_kind)?.clone(),
        };
        let variable = self.variable(name, ty, false)?;
        self.assign(&Node::Place(variable.clone()), value).map(|()| variable)
    }

    /// Returns a variable that starts with a value. Unless it `copies`, memory stays as it is.
    pub(super) fn mutable(
        &mut self,
        name: &'static str,
        node: &Node,
        copies: bool,
    ) -> Result<Node> {
        if let Some(members) =
            self.map_members(node, |recording, part| recording.mutable(name, part, copies))
        {
            return members;
        }
        match node {
            Node::Place(_) if !copies => Ok(node.clone()),
            Node::Scalar(_) => self.copy_to_variable(name, node).map(Node::Place),
            Node::Memory(_) | Node::PerItem(_) => self.named(name, node),
            // Each loop over it would start at its first item again.
            Node::Range(..) | Node::Sequence(_) => Err(refusal(
                "a range or an iterator cannot be `mut`; use it in the expression that makes it",
            )),
            _ if node.ty().is_some_and(|ty| ty.size() > 0) => {
                self.copy_to_variable(name, node).map(Node::Place)
            }
            _ => Ok(node.clone()),
        }
    }

    /// Returns memory that holds an array or a vector.
    pub(super) fn in_memory(&mut self, name: &'static str, node: &Node) -> Result<Place> {
        match node.target() {
            Node::Place(place) => Ok(place.clone()),
            Node::Parts(_, _, Some(place)) if self.is_in_scope(place) => Ok(place.clone()),
            array @ Node::Parts(ty, ..) if !ty.contains(&|part| part.size() == 0) => {
                match self.flatten(array)?.into_iter().map(|id| self.bits(id)).collect() {
                    Some(bits) => self.table(name, ty.clone(), bits),
                    None => self.copy_to_variable(name, array),
                }
            }
            other => self.copy_to_variable(name, other),
        }
    }

    /// Gives a value a name. Its arrays go to memory here, and not in each round of a later loop.
    pub(super) fn named(&mut self, name: &'static str, node: &Node) -> Result<Node> {
        match node {
            Node::Scalar(id) => self.name(*id, name),
            Node::Memory(_) | Node::PerItem(_) | Node::Slice(_) => self.name_memory(name, node),
            Node::Parts(ty @ Type::Array(..), parts, _) if ty.size() > 0 => {
                // Every copy of the value shares this memory, so a write to one would change them all.
                let place = self.in_memory(name, node)?.read_only();
                return Ok(Node::Parts(ty.clone(), parts.clone(), Some(place)));
            }
            Node::Repeat(ty, _) if ty.size() > 0 => {
                return self.in_memory(name, node).map(Node::Place);
            }
            _ => {}
        }
        self.map_members(node, |recording, part| recording.named("", part))
            .unwrap_or_else(|| Ok(node.clone()))
    }

    fn name_memory(&mut self, name: &'static str, node: &Node) {
        match node {
            Node::Memory(storage) | Node::Slice(Slice { base: Base::Atomics(storage), .. }) => {
                self.name_storage(*storage, name)
            }
            Node::Place(place) => self.name_storage(place.storage(), name),
            Node::PerItem(variable) => self.name_memory(name, variable),
            Node::Parts(_, parts, _) => parts.iter().for_each(|part| self.name_memory(name, part)),
            _ => {}
        }
    }

    /// Stores a value that has been read.
    pub(super) fn assign(&mut self, target: &Node, value: &Node) -> Result<()> {
        let place = match target {
            Node::Place(place) => Some(place),
            Node::Tuple(_) | Node::Parts(..) => None,
            Node::Repeat(ty, _) if ty.size() == 0 => return Ok(()),
            _ => return Err(wrong_kind()),
        };
        match (place, value.target()) {
            (Some(place), _) if matches!(place.ty(), Type::Scalar(_) | Type::Vector(..)) => {
                let values = self.flatten(value)?;
                self.store(place, &values)
            }
            (Some(place), source @ (Node::Repeat(..) | Node::Place(_)))
                if is_long_array(place.ty()) =>
            {
                let bounds = [self.usize(0)?, self.usize(place.ty().parts())?, self.usize(1)?];
                let index = self.begin_for(bounds, false)?;
                let element = match source {
                    Node::Place(source) => Node::Place(self.index(source, index)?),
                    _ => self.part_of(source, 0)?,
                };
                let target = Node::Place(self.index(place, index)?);
                self.assign(&target, &element)?;
                self.end(index)
            }
            _ => (0..target.len()).try_for_each(|index| {
                let (target, value) = (self.part_of(target, index)?, self.part_of(value, index)?);
                self.assign(&target, &value)
            }),
        }
    }

    /// Returns what `inside` gives if `condition` holds, and else `outside`.
    pub(super) fn guarded(
        &mut self,
        condition: Id,
        ty: &Type,
        outside: &Node,
        inside: impl FnOnce(&mut Self) -> Result<Node>,
    ) -> Result<Node> {
        let result = self.new_variable("", ty, false)?;
        self.assign(&result, outside)?;
        let guard = self.begin_if(condition, true)?;
        let value = inside(self)?;
        self.assign(&result, &value)?;
        self.end(guard)?;
        self.read(&result)
    }
}
