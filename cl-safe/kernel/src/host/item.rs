//! A work item's place in its launch.

/// Tells a work item where it is in a launch of `D` axes. It is the first parameter of a kernel that
/// needs to know.
///
/// To run a kernel on the host, call it for [each item](Self::all):
///
/// ```
/// use cl_kernel::{Item, kernel};
///
/// #[kernel]
/// fn table(item: Item<2>, product: &mut u32) {
///     *product = (item.row() * item.column()) as u32;
/// }
///
/// let mut products = [0; 6];
/// Item::all([2, 3]).zip(&mut products).for_each(|(item, product)| table(item, product));
/// assert_eq!(products, [0, 0, 0, 0, 1, 2]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Item<const D: usize = 1> {
    index: usize,
    shape: [usize; D],
}

impl<const D: usize> Item<D> {
    /// Returns the items of a launch of this shape, in the order of their indices.
    pub fn all(shape: [usize; D]) -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator {
        (0..shape.iter().product()).map(move |index| Self { index, shape })
    }

    /// Returns the index of its own elements, which counts through the last axis first.
    pub fn index(self) -> usize {
        self.index
    }

    /// Returns the number of work items in the launch.
    pub fn count(self) -> usize {
        self.shape.iter().product()
    }

    /// Returns its position, outermost axis first, as a [`Grid`](crate::Grid) is indexed.
    pub fn position(self) -> [usize; D] {
        std::array::from_fn(|axis| {
            self.index / self.shape[axis + 1..].iter().product::<usize>() % self.shape[axis]
        })
    }

    /// Returns the size of the launch, outermost axis first.
    pub fn shape(self) -> [usize; D] {
        self.shape
    }

    /// Returns its position along the last axis, which is x in an image.
    pub fn column(self) -> usize {
        from_last(self.position(), 0, 0)
    }

    /// Returns its position along the axis before the last, which is y in an image.
    pub fn row(self) -> usize {
        from_last(self.position(), 1, 0)
    }

    /// Returns its position along the first of three axes, which is z in an image.
    pub fn layer(self) -> usize {
        from_last(self.position(), 2, 0)
    }
}

/// Returns the number that is `back` places before the last, or else `missing`.
pub(super) fn from_last<const D: usize>(numbers: [usize; D], back: usize, missing: usize) -> usize {
    numbers.into_iter().nth_back(back).unwrap_or(missing)
}
