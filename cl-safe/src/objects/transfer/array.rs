//! Transfers to and from `ndarray`. On the device, elements are in row-major order.

use bytemuck::Pod;
use ndarray::{Array, ArrayView, ArrayViewMut, Dimension, IntoDimension};

use crate::foundation::error::{Error, ErrorKind, Result};
use crate::objects::memory::{Buffer, UntypedView, View, ViewMut, allocation_size, zeroed};
use crate::objects::queue::Queue;

/// These methods need the `ndarray` feature. An array that is not in the standard layout, such as a
/// transposed or a strided view, is first copied on the host. To go with an image or a window, an
/// array is either flat or has its axes in `ndarray`'s order, which is `[height, width]`.
impl Queue {
    /// Like [`upload`](Self::upload), for `&array` or a view.
    ///
    /// ```
    /// use cl_safe::ndarray::{array, s};
    ///
    /// let queue = cl_safe::Queue::best()?;
    /// let matrix = array![[1, 2, 3], [4, 5, 6]];
    /// let corners = queue.upload_array(matrix.slice(s![.., ..;2]).t())?;
    /// assert_eq!(queue.download_array(&corners, [2, 2])?, array![[1, 4], [3, 6]]);
    /// # Ok::<(), cl_safe::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Fails as [`upload`](Self::upload) does.
    pub fn upload_array<'a, T: Pod, D: Dimension>(
        &self,
        array: impl Into<ArrayView<'a, T, D>>,
    ) -> Result<Buffer<T>> {
        let array = array.into();
        allocation_size::<T>(self.context(), array.len())?;
        with_elements(array, |elements| self.upload(elements))
    }

    /// Like [`write`](Self::write), from `&array` or a view.
    ///
    /// # Errors
    ///
    /// Returns [`InvalidInput`](ErrorKind::InvalidInput) if the array's axes do not match those of
    /// the image or window. Otherwise it fails as [`write`](Self::write) does.
    pub fn write_array<'a, 'b, T: Pod, D: Dimension>(
        &self,
        to: impl Into<ViewMut<'a, T>>,
        array: impl Into<ArrayView<'b, T, D>>,
    ) -> Result<()> {
        let (to, array) = (to.into(), array.into());
        if array.len() != to.len() {
            return Err(ErrorKind::LengthMismatch { from: array.len(), to: to.len() }.into());
        }
        check_axes::<T>(to.untyped, array.shape())?;
        with_elements(array, |elements| self.write(to, elements))
    }

    /// Like [`download`](Self::download), into a new array of `shape`.
    ///
    /// # Errors
    ///
    /// Returns [`LengthMismatch`](ErrorKind::LengthMismatch) if `shape` has another number of
    /// elements than `from`, or [`InvalidInput`](ErrorKind::InvalidInput) if its axes do not match
    /// those of the image or window. Otherwise it fails as [`download`](Self::download) does.
    pub fn download_array<'a, T: Pod, S: IntoDimension>(
        &self,
        from: impl Into<View<'a, T>>,
        shape: S,
    ) -> Result<Array<T, S::Dim>> {
        let (from, shape) = (from.into(), shape.into_dimension());
        let (len, to) = (from.len(), shape.size_checked().unwrap_or(usize::MAX));
        let mismatch = || ErrorKind::LengthMismatch { from: len, to }.into();
        if len != to {
            return Err(mismatch());
        }
        check_axes::<T>(from.untyped, shape.slice())?;
        Array::from_shape_vec(shape, self.download(from)?).map_err(|_| mismatch())
    }

    /// Like [`read`](Self::read), into `&mut array` or a view.
    ///
    /// # Errors
    ///
    /// Returns [`InvalidInput`](ErrorKind::InvalidInput) if the array's axes do not match those of
    /// the image or window. Otherwise it fails as [`read`](Self::read) does.
    pub fn read_array<'a, 'b, T: Pod, D: Dimension>(
        &self,
        from: impl Into<View<'a, T>>,
        into: impl Into<ArrayViewMut<'b, T, D>>,
    ) -> Result<()> {
        let (from, mut into) = (from.into(), into.into());
        check_axes::<T>(from.untyped, into.shape())?;
        match into.as_slice_mut() {
            Some(elements) => self.read(from, elements),
            None => self.download_array(from, into.raw_dim()).map(|array| into.assign(&array)),
        }
    }
}

/// Checks the array's axes. OpenCL lists the width first and `ndarray` lists it last, so a mix-up
/// would keep the count but scramble the rows.
fn check_axes<T>(view: UntypedView<'_>, shape: &[usize]) -> Result<()> {
    let long = |axes: &[usize]| Vec::from_iter(axes.iter().copied().filter(|len| *len != 1));
    let [bytes, rows, slices] = view.region.shape();
    let (wanted, given) = (long(&[slices, rows, bytes / size_of::<T>()]), long(shape));
    match wanted.len() > 1 && given.len() > 1 && wanted != given {
        true => Err(Error::invalid_input(format!(
            "the array's shape has to be {wanted:?}, not {shape:?}"
        ))),
        false => Ok(()),
    }
}

/// Calls `transfer` with the elements in row-major order. The caller checks the length first,
/// because a broadcast view can be far larger than its memory.
fn with_elements<T: Pod, D: Dimension, R>(
    array: ArrayView<'_, T, D>,
    transfer: impl FnOnce(&[T]) -> Result<R>,
) -> Result<R> {
    if let Some(elements) = array.as_slice() {
        return transfer(elements);
    }
    let mut elements = zeroed(array.len())?;
    elements.iter_mut().zip(array).for_each(|(to, from)| *to = *from);
    transfer(&elements)
}
