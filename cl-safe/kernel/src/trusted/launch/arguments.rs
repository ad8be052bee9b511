//! Collects a launch's arguments.

use cl_safe::values::{ChannelType, MemFlags};
use cl_safe::{Arg, Image, KernelType, Result, UntypedImage};
use smallvec::{SmallVec, smallvec};

use super::{Launch, Shape};
use crate::{Input, Output, Sampler, Value};

/// Values one after another, with no gaps.
pub(crate) type Bytes = SmallVec<[u8; 32]>;

/// These are made only here, from borrows, so every field is true.
pub(super) enum Argument<'a> {
    /// The start of its bytes.
    Value(usize),
    Buffer(Memory<'a>),
    Image(Box<GivenImage<'a>>),
    Sampler(u8),
}

/// A borrowed buffer or slice. A shape has not been checked.
pub(super) struct Memory<'a> {
    pub(super) argument: Arg<'a>,
    pub(super) len: usize,
    pub(super) element_size: usize,
    pub(super) is_mutable: bool,
    pub(super) shape: Option<Shape>,
}

/// The code that `#[kernel]` writes gives the arguments in the order of the parameters.
#[doc(hidden)]
impl<'a> Launch<'a> {
    #[inline]
    pub fn add_value(&mut self, value: &impl Value) {
        self.arguments.push(Argument::Value(self.bytes.len()));
        value.push_bytes(&mut self.bytes);
    }

    #[inline]
    pub fn add_input<T: KernelType>(&mut self, input: impl Input<'a, T>) {
        let (view, shape) = input.into_view();
        let (len, element_size) = (view.len(), size_of::<T>());
        self.arguments.push(Argument::Buffer(Memory {
            argument: view.into(),
            len,
            element_size,
            is_mutable: false,
            shape,
        }));
    }

    #[inline]
    pub fn add_output<T: KernelType>(&mut self, output: impl Output<'a, T>) {
        let (view, shape) = output.into_view();
        let (len, element_size) = (view.len(), size_of::<T>());
        self.arguments.push(Argument::Buffer(Memory {
            argument: view.into(),
            len,
            element_size,
            is_mutable: true,
            shape,
        }));
    }

    pub fn add_image<S: Extents, P: 'static>(&mut self, image: &'a Image<S, P>) {
        let (facts, shape) = (facts_of(image), image.shape().outermost_first());
        self.arguments.push(Argument::Image(
            GivenImage { argument: image.into(), facts, shape, is_mutable: false }.into(),
        ));
    }

    pub fn add_pixel<S: Extents, P: 'static>(&mut self, image: &'a mut Image<S, P>) {
        let (facts, shape) = (facts_of(image), image.shape().outermost_first());
        self.arguments.push(Argument::Image(
            GivenImage { argument: image.into(), facts, shape, is_mutable: true }.into(),
        ));
    }

    pub fn add_sampler(&mut self, sampler: Sampler) {
        self.arguments.push(Argument::Sampler(sampler.0));
    }
}

/// The shape of a plain image of 1, 2 or 3 axes. Only `cl-safe` has shapes, so this has no other implementations.
#[doc(hidden)]
pub trait Extents: cl_safe::Shape {
    fn outermost_first(self) -> Shape;
}

impl Extents for usize {
    fn outermost_first(self) -> Shape {
        smallvec![self]
    }
}

impl<const D: usize> Extents for [usize; D]
where
    Self: cl_safe::Shape,
{
    fn outermost_first(self) -> Shape {
        self.into_iter().rev().collect()
    }
}

pub(super) struct GivenImage<'a> {
    pub(super) argument: Arg<'a>,
    pub(super) facts: Result<(ChannelType, MemFlags)>,
    pub(super) shape: Shape,
    pub(super) is_mutable: bool,
}

fn facts_of(image: &UntypedImage) -> Result<(ChannelType, MemFlags)> {
    Ok((image.format()?.image_channel_data_type, image.flags()?))
}
