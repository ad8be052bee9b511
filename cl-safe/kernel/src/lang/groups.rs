//! Phases, and the parts of arrays that they hand out.

use cl_safe::Result;

use super::expr::{Expr, array};
use super::node::{Node, wrong_kind};
use super::parameters::{index, position, size};
use super::places::{assign, blank};
use super::recording::{Handle, Recording, compute, record, with};
use super::slices::{Base, is_vector};
use super::value::Value;
use crate::host::collective::{reduce, scan};
use crate::trusted::ir::{Dealing, Id, Type};
use crate::{Atomic, Deal, Dealt, Group, Local, Member, Parts, Private, Tile};

/// What has to be done when a phase ends, in this order.
#[derive(Default)]
struct Phase {
    /// Each dealt array, and the variable that has the work item's part of it.
    parts: Vec<(usize, Dealing, Node)>,
    /// The phase itself, and the guards that leave out the items past a tile's edge.
    blocks: Vec<Id>,
}

impl Recording {
    /// Returns what a work item gets of `parts`.
    fn hand_out(&mut self, parts: &Node, phase: &mut Phase) -> Result<Node> {
        Ok(match *parts.target() {
            Node::Tuple(ref all) => Node::Tuple(
                all.iter().map(|part| self.hand_out(part, phase)).collect::<Result<_>>()?,
            ),
            Node::PerItem(ref variable) => Node::Ref(variable.clone()),
            Node::Memory(storage) => {
                let dealing = Dealing::one_each(self.group()?);
                let exists = self
                    .dealt_bounds(storage, &dealing, [0; 2])
                    .and_then(|(_, bounds)| self.are_below(bounds))?;
                phase.blocks.push(self.begin_if(exists, true)?);
                Node::Ref(Node::Place(self.dealt_element(storage, &dealing, [0; 2], 1)?).into())
            }
            Node::Dealt(storage, dealing) => {
                dealing.check(self.group()?)?;
                let row = Type::Array(
                    self.program().storages[storage].ty.clone().into(),
                    dealing.part[1],
                );
                let part = self.new_variable(
                    "part",
                    &if dealing.is_flat { row } else { Type::Array(row.into(), dealing.part[0]) },
                    true,
                )?;
                self.move_part(storage, &dealing, &part, false)?;
                phase.parts.push((storage, dealing, part.clone()));
                Node::Ref(part.into())
            }
            _ => return Err(wrong_kind()),
        })
    }

    /// Loads a work item's `part` of an array, or `stores` it.
    fn move_part(
        &mut self,
        storage: usize,
        dealing: &Dealing,
        part: &Node,
        stores: bool,
    ) -> Result<()> {
        let element = self.program().storages[storage].ty.clone();
        let fits = |len: &usize| {
            dealing.runs[1].is_multiple_of(*len)
                && is_vector(&element, *len)
                && len * element.size() <= 16
        };
        let run = [16, 8, 4, 2].into_iter().find(fits).unwrap_or(1);
        for row in 0..dealing.part[0] {
            let own_row = if dealing.is_flat { part.clone() } else { self.part_of(part, row)? };
            for column in (0..dealing.part[1]).step_by(run) {
                let own = (column..column + run)
                    .map(|column| self.part_of(&own_row, column))
                    .collect::<Result<Vec<_>>>()?;
                // Moves those of `own` in `range` if they all exist, and returns the open guard.
                let move_run = |recording: &mut Self, range: std::ops::Range<usize>| {
                    let [first, last] = [range.start, range.end - 1]
                        .map(|step| recording.dealt_bounds(storage, dealing, [row, column + step]));
                    let ((first, _), (last, bounds)) = (first?, last?);
                    let mut exist = recording.are_below(bounds)?;
                    if let ([first_row, _], [last_row, _]) = (&first[..], &last[..]) {
                        // A run of a tile that is dealt as one long row may go round an edge.
                        let is_one_row = recording.compare(
                            crate::trusted::ir::Compare::Eq,
                            *first_row,
                            *last_row,
                        )?;
                        exist = if first_row == last_row {
                            exist
                        } else {
                            recording.binary(
                                crate::trusted::ir::Binary::BitAnd,
                                exist,
                                is_one_row,
                            )?
                        };
                    }
                    let guard = recording.begin_if(exist, true)?;
                    let shared = Node::Place(recording.dealt_element(
                        storage,
                        dealing,
                        [row, column + range.start],
                        range.len(),
                    )?);
                    let own = if range.len() == 1 {
                        own[range.start].clone()
                    } else {
                        Node::Tuple(own[range].into())
                    };
                    let (target, source) = if stores { (shared, own) } else { (own, shared) };
                    recording
                        .read(&source)
                        .and_then(|value| recording.assign(&target, &value))
                        .map(|()| guard)
                };
                let guard = move_run(self, 0..run)?;
                if run > 1 {
                    self.begin_else(guard)?;
                    (0..run).try_for_each(|step| {
                        move_run(self, step..step + 1).and_then(|guard| self.end(guard))
                    })?;
                }
                self.end(guard)?;
            }
        }
        Ok(())
    }

    fn dealing<const R: usize, const C: usize>(&mut self, deal: &Node) -> Result<Dealing> {
        let numbers: Option<Vec<_>> =
            self.flatten(deal)?.into_iter().map(|id| Some(self.bits(id)? as usize)).collect();
        let Some(&[rows, columns, across, is_transposed]) = numbers.as_deref() else {
            return Err(crate::trusted::ir::refusal("a deal has to be a constant"));
        };
        Ok(Deal::<R, C> { runs: [rows, columns], across, is_transposed: is_transposed != 0 }
            .dealing(self.group()?))
    }
}

#[track_caller]
fn each(parts: Handle, body: &dyn Fn(Handle)) {
    let mut phase = Phase::default();
    let own = record::<(), 1>([parts], |recording, [parts]| {
        phase.blocks.push(recording.begin_phase()?);
        recording.hand_out(&parts, &mut phase)
    });
    body(own.handle);
    with(|recording| {
        phase.parts.iter().try_for_each(|(storage, dealing, part)| {
            recording.move_part(*storage, dealing, part, true)
        })?;
        phase.blocks.iter().rev().try_for_each(|block| recording.end(*block))
    });
}

#[track_caller]
fn local(ty: Result<Type>, shape: [usize; 2], first: Handle) -> Expr<()> {
    record([first], |recording, [first]| {
        recording
            .flatten(&first)
            .and_then(|first| recording.local(ty?, shape, &first))
            .map(Node::Memory)
    })
}

#[doc(hidden)]
impl<const R: usize, const C: usize> Expr<Group<R, C>> {
    pub fn index(self) -> Expr<usize> {
        index()
    }

    pub fn count(self) -> Expr<usize> {
        size(0) * size(1)
    }

    pub fn row(self) -> Expr<usize> {
        position(1)
    }

    pub fn column(self) -> Expr<usize> {
        position(0)
    }

    #[track_caller]
    pub fn each<'a, P: Parts<R, C>>(
        self,
        parts: Expr<P>,
        phase: impl Fn(Expr<Member<R, C>>, Expr<P::Own<'a>>) -> Expr<()>,
    ) -> Expr<()> {
        each(parts.handle, &|own| _ = phase(self.retyped(), Expr::new(own)));
        super::expr::tuple(())
    }

    #[track_caller]
    pub fn private<T: Value>(self, first: Expr<T>) -> Expr<Private<T, R, C>> {
        let ty = T::ty();
        let private = record([], |recording, []| {
            Ok(Node::PerItem(recording.new_variable("", &ty?, true)?.into()))
        });
        each(private.handle, &|own| _ = assign(first, Expr::<&mut T>::new(own).__deref()));
        private
    }

    #[track_caller]
    pub fn local<T: Value>(self, first: Expr<T>) -> Expr<Local<T, R, C>> {
        self.local_array(first)
    }

    #[track_caller]
    pub fn local_array<T: Value, const ROWS: usize, const COLUMNS: usize>(
        self,
        first: Expr<T>,
    ) -> Expr<Local<T, ROWS, COLUMNS>> {
        local(T::ty(), [ROWS, COLUMNS], first.handle).retyped()
    }

    #[track_caller]
    pub fn atomics<A: Atomic, const N: usize>(self) -> Expr<[A; N]> {
        let array = self.local_array::<A::Number, 1, N>(blank(|_| ()));
        record([array.handle], |recording, [array]| {
            recording.whole(Base::Atomics(array.storage()?)).map(Node::Slice)
        })
    }

    #[track_caller]
    pub fn share<T: Value>(self, values: Expr<&Private<T, R, C>>) -> Expr<Local<T, R, C>> {
        let local = self.local(blank(|_| ()));
        each(super::expr::tuple((local, values)).handle, &|own| {
            let (cell, value) = super::patterns::pair(Expr::<(&mut T, &T)>::new(own));
            _ = assign(value.__deref().__read(), cell.__deref());
        });
        local
    }

    #[track_caller]
    pub fn broadcast<T: Value>(
        self,
        values: Expr<&Private<T, R, C>>,
        index: Expr<usize>,
    ) -> Expr<T> {
        self.share(values).__at(index).__read()
    }

    pub fn reduce<T: Value + 'static>(
        self,
        values: Expr<&Private<T, R, C>>,
        combine: impl Fn(Expr<T>, Expr<T>) -> Expr<T>,
    ) -> Expr<T> {
        reduce::__twin(self, values, combine)
    }

    pub fn scan<T: Value + 'static>(
        self,
        values: Expr<&mut Private<T, R, C>>,
        start: Expr<T>,
        combine: impl Fn(Expr<T>, Expr<T>) -> Expr<T>,
    ) -> Expr<T> {
        scan::__twin(self, values, start, combine)
    }
}

#[doc(hidden)]
impl<const R: usize, const C: usize> Expr<Member<R, C>> {
    pub fn index(self) -> Expr<usize> {
        compute([], |recording, []| recording.local_index())
    }

    pub fn x(self) -> Expr<usize> {
        compute([], |recording, []| Ok(recording.local_position()?[1]))
    }

    pub fn y(self) -> Expr<usize> {
        compute([], |recording, []| Ok(recording.local_position()?[0]))
    }

    pub fn column(self) -> Expr<usize> {
        position(0) * Expr::literal(C) + self.x()
    }

    pub fn row(self) -> Expr<usize> {
        position(1) * Expr::literal(R) + self.y()
    }

    #[track_caller]
    pub fn position<const ROWS: usize, const COLUMNS: usize>(
        self,
        deal: Expr<Deal<ROWS, COLUMNS>>,
        within: Expr<[usize; 2]>,
    ) -> Expr<[usize; 2]> {
        let found = record::<(usize, usize), 2>(
            [deal.handle, within.handle],
            |recording, [deal, within]| {
                let (dealing, within) =
                    (recording.dealing::<ROWS, COLUMNS>(&deal)?, recording.flatten(&within)?);
                Ok(Node::tuple(
                    recording
                        .dealt_position(&dealing, within[..].try_into().map_err(|_| wrong_kind())?)?
                        .map(Node::Scalar),
                ))
            },
        );
        array([found.member(0), found.member(1)])
    }
}

fn deal_flat(array: Handle, len: usize, run: usize) -> Expr<()> {
    record([array], |recording, [array]| {
        Ok(Node::Dealt(array.storage()?, Dealing::flat(len, run, recording.group()?)))
    })
}

macro_rules! deals {
    ($($array:ty),*) => {$(
        #[doc(hidden)]
        impl<T, const ROWS: usize, const COLUMNS: usize> Expr<$array> {
            #[track_caller]
            pub fn deal<'a, const R: usize, const C: usize>(self, deal: Expr<Deal<R, C>>) -> Expr<Dealt<'a, T, [[T; C]; R]>> {
                record([self.handle, deal.handle], |recording, [array, deal]| Ok(Node::Dealt(array.storage()?, recording.dealing::<R, C>(&deal)?)))
            }

            pub fn blocked<'a, const N: usize>(self) -> Expr<Dealt<'a, T, [T; N]>> {
                deal_flat(self.handle, N, N).retyped()
            }

            pub fn striped<'a, const N: usize>(self) -> Expr<Dealt<'a, T, [T; N]>> {
                deal_flat(self.handle, N, 1).retyped()
            }
        }
    )*};
}

deals!(Local<T, ROWS, COLUMNS>, Tile<'_, T, ROWS, COLUMNS>);
