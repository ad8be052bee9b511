//! Buffers with a shape: as a kernel sees them, and as a launch takes them.

use std::ops::Index;

use cl_safe::{View, ViewMut};

use super::item::from_last;
use crate::trusted::launch::Shape;

/// Elements in `D` axes, in row-major order, which a kernel reads at any position.
///
/// `grid[[row, column]]` checks each axis. A launch gives one with [`grid`].
#[derive(Clone, Debug, PartialEq)]
pub struct Grid<T, const D: usize> {
    elements: Vec<T>,
    shape: [usize; D],
}

impl<T: Copy, const D: usize> Grid<T, D> {
    /// Makes a grid on the host, to call a kernel with.
    ///
    /// # Panics
    ///
    /// Panics unless `shape` has room for exactly these elements.
    pub fn new(elements: impl Into<Vec<T>>, shape: [usize; D]) -> Self {
        let elements = elements.into();
        assert_eq!(
            elements.len(),
            shape.iter().product::<usize>(),
            "the elements do not have the shape {shape:?}"
        );
        Self { elements, shape }
    }

    /// Returns its length along each axis, outermost first.
    pub fn shape(&self) -> [usize; D] {
        self.shape
    }

    /// Returns its length along the last axis.
    pub fn columns(&self) -> usize {
        from_last(self.shape, 0, 1)
    }

    /// Returns its length along the axis before the last.
    pub fn rows(&self) -> usize {
        from_last(self.shape, 1, 1)
    }

    /// Returns the element at `position`, or `None` if that is outside the grid.
    pub fn get(&self, position: [usize; D]) -> Option<T> {
        position.iter().zip(self.shape).all(|(at, len)| *at < len).then(|| self[position])
    }

    /// Returns `N` elements of a row from `position` on, with `outside` for those past an edge. For 2,
    /// 4, 8 or 16 numbers, that is one load of a vector.
    pub fn run<const N: usize>(&self, position: [usize; D], outside: T) -> [T; N] {
        std::array::from_fn(|step| {
            let mut position = position;
            position[D - 1] = position[D - 1].wrapping_add(step);
            self.get(position).unwrap_or(outside)
        })
    }
}

impl<T, const D: usize> Index<[usize; D]> for Grid<T, D> {
    type Output = T;

    #[track_caller]
    fn index(&self, position: [usize; D]) -> &T {
        &self.elements[offset(position, self.shape)]
    }
}

#[track_caller]
pub(super) fn offset<const D: usize>(position: [usize; D], shape: [usize; D]) -> usize {
    let mut offset = 0;
    for (at, len) in position.into_iter().zip(shape) {
        assert!(at < len, "index out of bounds: the len is {len} but the index is {at}");
        offset = offset * len + at;
    }
    offset
}

/// A buffer or a slice with a shape, which [`grid`] makes.
#[derive(Clone, Copy, Debug)]
pub struct Shaped<B, const D: usize>(B, [usize; D]);

/// Gives a buffer or a slice a shape, outermost axis first, for a launch.
///
/// For a [`Grid`], that is the grid's shape. For each item's own element, it is also the shape of the
/// launch. For each item's own row, the last number is the length of a row.
pub fn grid<B, const D: usize>(buffer: B, shape: [usize; D]) -> Shaped<B, D> {
    Shaped(buffer, shape)
}

macro_rules! arguments {
    ($($(#[$attribute:meta])* $name:ident $view:ident;)*) => {$(
        $(#[$attribute])*
        pub trait $name<'a, T> {
            #[doc(hidden)]
            fn into_view(self) -> ($view<'a, T>, Option<Shape>);
        }

        #[diagnostic::do_not_recommend]
        impl<'a, T: 'a, B: Into<$view<'a, T>>> $name<'a, T> for B {
            #[inline]
            fn into_view(self) -> ($view<'a, T>, Option<Shape>) {
                (self.into(), None)
            }
        }

        #[diagnostic::do_not_recommend]
        impl<'a, T: 'a, B: Into<$view<'a, T>>, const D: usize> $name<'a, T> for Shaped<B, D> {
            #[inline]
            fn into_view(self) -> ($view<'a, T>, Option<Shape>) {
                (self.0.into(), Some(Shape::from_slice(&self.1)))
            }
        }
    )*};
}

arguments! {
    /// What a kernel reads: `&buffer`, a slice such as `buffer.slice(2..)?`, or a [`grid`] of either.
    #[diagnostic::on_unimplemented(message = "`{Self}` is not a buffer of `{T}`", note = "use `&buffer`, `buffer.slice(…)?` or `grid(&buffer, shape)`")]
    Input View;
    /// What a kernel writes: `&mut buffer`, a slice such as `buffer.slice_mut(2..)?`, or a [`grid`] of either.
    #[diagnostic::on_unimplemented(message = "`{Self}` is not a mutable buffer of `{T}`", note = "use `&mut buffer`, `buffer.slice_mut(…)?` or `grid(&mut buffer, shape)`")]
    Output ViewMut;
}

/// The size of a launch that no buffer decides: a `usize`, or an array with the outermost axis first.
pub trait Size {
    #[doc(hidden)]
    fn into_shape(self) -> Shape;
}

impl Size for usize {
    fn into_shape(self) -> Shape {
        [self].into_shape()
    }
}

impl<const D: usize> Size for [usize; D] {
    fn into_shape(self) -> Shape {
        Shape::from_slice(&self)
    }
}
