//! Random ranges, windows and parts, against the same steps on plain vectors.

use std::array;
use std::ops::Range;

use cl_safe::{
    ErrorKind, Format, Image, InBuffer, Layers, Queue, Rect, Result, Shape, View, ViewMut,
};
use fastrand::Rng;

use crate::{assert_refused, queue};

type Element = [u8; 4];
type Window<const N: usize> = [Range<usize>; N];

fn noise(random: &mut Rng, len: usize) -> Vec<Element> {
    (0..len).map(|_| random.u32(..).to_ne_bytes()).collect()
}

/// A window that is now and then empty.
fn window_in<const N: usize>(random: &mut Rng, grid: [usize; N]) -> Window<N> {
    grid.map(|side| {
        let start = random.usize(..side);
        start..if random.u8(..24) == 0 { start } else { random.usize(start + 1..=side) }
    })
}

/// The indices of a window's elements, found by looking at every element of the grid.
fn indices<const N: usize>(grid: [usize; N], window: &Window<N>) -> Vec<usize> {
    let is_inside = |index: &usize| {
        let along = |axis: usize| index / grid[..axis].iter().product::<usize>() % grid[axis];
        (0..N).all(|axis| window[axis].contains(&along(axis)))
    };
    (0..grid.iter().product()).filter(is_inside).collect()
}

/// A window of the same size as `window` in a grid of its own, with that grid's content.
fn counterpart<const N: usize>(
    random: &mut Rng,
    window: &Window<N>,
) -> Result<(Rect, Vec<usize>, Vec<Element>)> {
    let starts = [(); N].map(|()| random.usize(..3));
    let moved: Window<N> = array::from_fn(|axis| starts[axis]..starts[axis] + window[axis].len());
    let grid = moved.clone().map(|range| range.end + random.usize(1..3));
    let content = noise(random, grid.iter().product());
    Ok((Rect::new(grid, moved.clone())?, indices(grid, &moved), content))
}

fn scatter(to: &mut [Element], indices: &[usize], values: &[Element]) {
    indices.iter().zip(values).for_each(|(at, value)| to[*at] = *value);
}

/// Memory that has windows, as a grid in a buffer and an image do.
trait Grid<const N: usize> {
    /// Whether it can be copied to and from a window into a buffer.
    const TAKES_RECTS: bool;
    fn view(&self, window: Window<N>) -> Result<View<'_, Element>>;
    fn view_mut(&mut self, window: Window<N>) -> Result<ViewMut<'_, Element>>;
}

impl<const N: usize> Grid<N> for (cl_safe::Buffer<Element>, [usize; N]) {
    const TAKES_RECTS: bool = true;
    fn view(&self, window: Window<N>) -> Result<View<'_, Element>> {
        self.0.rect(Rect::new(self.1, window)?)
    }
    fn view_mut(&mut self, window: Window<N>) -> Result<ViewMut<'_, Element>> {
        self.0.rect_mut(Rect::new(self.1, window)?)
    }
}

impl<const N: usize, S: Shape> Grid<N> for Image<S, Element> {
    const TAKES_RECTS: bool = false;
    fn view(&self, window: Window<N>) -> Result<View<'_, Element>> {
        self.region(window)
    }
    fn view_mut(&mut self, window: Window<N>) -> Result<ViewMut<'_, Element>> {
        self.region_mut(window)
    }
}

/// Changes and reads random windows in every way that there is.
fn agrees<const N: usize, G: Grid<N>>(
    grid: [usize; N],
    make: impl Fn(&Queue, &[Element]) -> Result<G>,
) -> Result<()> {
    let (queue, random) = (queue(), &mut Rng::with_seed(N as u64));
    let mut model = noise(random, grid.iter().product());
    let (mut memory, mut twin) = (make(&queue, &model)?, make(&queue, &model)?);
    for step in 0..100 {
        let window = window_in(random, grid);
        let (inside, way) = (indices(grid, &window), step % 7);
        let (rect, places, mut host) = counterpart(random, &window)?;
        let mut values = Vec::from_iter(places.iter().map(|at| host[*at]));
        let mut staging = queue.upload(&[&[[0; 4]], &values[..]].concat())?;
        let to = memory.view_mut(window.clone())?;
        match way {
            0 => queue.write(to, &values)?,
            1 => queue.write_rect(to, &host, rect)?,
            2 => drop(queue.copy(staging.slice(1..)?, to)?),
            3 if G::TAKES_RECTS => drop(queue.copy(queue.upload(&host)?.rect(rect)?, to)?),
            4 => {
                values.fill(host[0]);
                queue.fill(to, host[0])?;
            }
            5 => {
                let mut mapped = queue.map_rows(to)?;
                mapped.rows_mut().flatten().zip(&values).for_each(|(to, value)| *to = *value);
                mapped.unmap()?;
            }
            _ => {
                let other = window.clone().map(|range| 0..range.len());
                queue.write(twin.view_mut(other.clone())?, &values)?;
                queue.copy(twin.view(other)?, to)?;
            }
        }
        scatter(&mut model, &inside, &values);
        let case = format!("step {step}, way {way}: {window:?} of {grid:?}");
        assert_eq!(queue.download(memory.view(grid.map(|side| 0..side))?)?, model, "{case}");

        let from = memory.view(window.clone())?;
        let mut expected = vec![[0; 4]; host.len()];
        host.fill([0; 4]);
        scatter(&mut expected, &places, &values);
        queue.read_rect(from, &mut host, rect)?;
        assert_eq!(host, expected, "{case}");
        queue.fill(&mut staging, [0; 4])?;
        queue.copy(from, staging.slice_mut(1..)?)?;
        assert_eq!(queue.download(&staging)?[1..], values, "{case}");
        assert_eq!(queue.download(from)?, values, "{case}");
        let mapped = queue.map_rows_to_read(memory.view_mut(window)?)?;
        assert_eq!(Vec::from_iter(mapped.rows().flatten().copied()), values, "{case}");
    }
    let error = memory.view(grid.map(|side| 1..side + 1)).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::OutOfRegion { .. }), "{error}");
    Ok(())
}

fn buffer_agrees<const N: usize>(grid: [usize; N]) -> Result<()> {
    agrees(grid, |queue, content| Ok((queue.upload(content)?, grid)))
}

fn image_agrees<const N: usize>(shape: impl Shape, grid: [usize; N]) -> Result<()> {
    agrees(grid, |queue, content| queue.upload_image(Format::plain(), shape, content))
}

macro_rules! models {
    ($($name:ident: $test:expr;)*) => {$(
        #[test]
        fn $name() -> Result<()> {
            $test
        }
    )*};
}

models! {
    windows_of_a_row_agree: buffer_agrees([13]);
    windows_of_a_plane_agree: buffer_agrees([7, 5]);
    windows_of_a_volume_agree: buffer_agrees([5, 4, 3]);
    regions_of_a_1d_image_agree: image_agrees(13, [13]);
    regions_of_an_image_in_a_buffer_agree: image_agrees(InBuffer(13), [13]);
    regions_of_a_2d_image_agree: image_agrees([7, 5], [7, 5]);
    regions_of_a_3d_image_agree: image_agrees([5, 4, 3], [5, 4, 3]);
    regions_of_1d_layers_agree: image_agrees(Layers(7, 5), [7, 5]);
    regions_of_2d_layers_agree: image_agrees(Layers([5, 4], 3), [5, 4, 3]);
}

#[test]
fn slices_agree() -> Result<()> {
    let (queue, random) = (queue(), &mut Rng::with_seed(11));
    let mut model = noise(random, 101);
    let mut buffer = queue.upload(&model)?;
    for step in 0..200 {
        let (offset, len) = (random.usize(..110), random.usize(..30));
        let (range, data) = (offset..offset + len, noise(random, len));
        let Some(part) = model.get_mut(range.clone()) else {
            let message = format!("{len} elements from {offset} do not fit in a buffer of 101");
            assert_refused(buffer.slice(range), &message);
            continue;
        };
        assert_eq!(queue.download(buffer.slice(range.clone())?)?, part);
        match step % 2 {
            0 => queue.write(buffer.slice_mut(range)?, &data)?,
            _ => queue.map(buffer.slice_mut(range)?)?.copy_from_slice(&data),
        }
        part.copy_from_slice(&data);
    }
    assert_eq!(queue.download(&buffer)?, model);
    Ok(())
}

#[test]
fn sub_buffers_agree() -> Result<()> {
    let (queue, mut random) = (queue(), Rng::with_seed(3));
    let alignment = queue.device().mem_base_addr_align()? as usize / 8;
    // An element of 12 bytes divides no alignment.
    let step = (1..).find(|count: &usize| (count * 12).is_multiple_of(alignment)).unwrap();
    let mut model = vec![[0u32; 3]; 4 * step];
    let mut whole = queue.upload(&model)?;
    assert_eq!(whole.sub_buffer_step()?, step);
    for value in 1..100 {
        let start = random.usize(..5) * step + usize::from(random.u8(..6) == 0);
        let range = start..start + random.usize(..2 * step);
        let allowed = model
            .get_mut(range.clone())
            .filter(|elements| elements.is_empty() || start % step == 0);
        match (whole.sub_buffer(range.clone()), allowed) {
            (Ok(mut part), Some(expected)) => {
                assert!(part.is_empty() || part.offset()? == start * 12);
                assert_eq!(queue.download(&part)?, *expected);
                queue.fill(&mut part, [value; 3])?;
                expected.fill([value; 3]);
            }
            (Err(error), None) => assert_eq!(error.status(), None, "{error}"),
            (part, _) => panic!("{range:?} gave {part:?}"),
        }
        assert_eq!(queue.download(&whole)?, model);
    }
    Ok(())
}
