//! Images, whose rows and slices have odd gaps, and samplers.

use super::*;

/// A channel order and type that no header has, with pixels of 4 bytes.
pub const VENDOR_FORMAT: [u32; 2] = [0x7001, 0x7002];

/// With the bytes of a pixel.
const FORMATS: [([u32; 2], usize); 6] = [
    ([CL_R, CL_UNSIGNED_INT8], 1),
    ([CL_R, CL_UNSIGNED_INT32], 4),
    ([CL_RGB, CL_UNORM_SHORT_565], 2),
    ([CL_RGBA, CL_UNORM_INT8], 4),
    ([CL_RGBA, CL_FLOAT], 16),
    (VENDOR_FORMAT, 4),
];

pub(super) struct Sampler;

entries! { |call, key|
    status clGetSupportedImageFormats(
        context: Id, flags: u64, kind: u32, room: u32, to: *mut [u32; 2], count: Option<&mut u32>
    ) {
        call.get::<Context>(context)?;
        list(&FORMATS.map(|(format, _)| format), room, to, count);
        Ok(())
    }
    create clCreateImage(
        context: Id, flags: u64, format: &[u32; 2], description: &cl_image_desc, host: *mut u8
    ) {
        let (x, y, layers) =
            (description.image_width, description.image_height, description.image_array_size);
        let extent = match description.image_type {
            CL_MEM_OBJECT_IMAGE2D => [x, y, 1],
            CL_MEM_OBJECT_IMAGE3D => [x, y, description.image_depth],
            CL_MEM_OBJECT_IMAGE1D_ARRAY => [x, layers, 1],
            CL_MEM_OBJECT_IMAGE2D_ARRAY => [x, y, layers],
            _ => [x, 1, 1],
        };
        let over = (!description.buffer.is_null())
            .then_some((Id(description.buffer.addr()), description.image_row_pitch));
        call.image(context, flags, (description.image_type, *format, extent), over, host)
    }
    create clCreateImage2D(
        context: Id, flags: u64, format: &[u32; 2], x: usize, y: usize, row: usize, host: *mut u8
    ) {
        call.image(context, flags, (CL_MEM_OBJECT_IMAGE2D, *format, [x, y, 1]), None, host)
    }
    create clCreateImage3D(
        context: Id, flags: u64, format: &[u32; 2], x: usize, y: usize, z: usize,
        row: usize, slice: usize, host: *mut u8
    ) {
        call.image(context, flags, (CL_MEM_OBJECT_IMAGE3D, *format, [x, y, z]), None, host)
    }
    create clCreateSampler(context: Id, normalized: u32, addressing: u32, filter: u32) {
        let keys =
            [CL_SAMPLER_NORMALIZED_COORDS, CL_SAMPLER_ADDRESSING_MODE, CL_SAMPLER_FILTER_MODE];
        call.sampler(context, keys.into_iter().zip([normalized, addressing, filter]))
    }
    create clCreateSamplerWithProperties(context: Id, list: *const u64) {
        let properties = pairs(list).into_iter().map(|[key, value]| (key as u32, value as u32));
        call.sampler(context, properties)
    }
}

/// A window of `size` with 3 pixels after each row and 5 more after each slice.
pub(super) fn padded(size: Triple, pixel: usize) -> (Rc<Bytes>, Window) {
    let row = size[0] + 3 * pixel;
    let window = Window::new(std::ptr::null_mut(), size, [row, row * size[1] + 5 * pixel]);
    let bytes = Bytes::new(window.span());
    let window = Window { start: bytes.start, ..window };
    (bytes, window)
}

impl Call {
    /// # Safety
    ///
    /// `host` is null, or has all the pixels, with no gaps.
    unsafe fn image(
        &mut self,
        context: Id,
        flags: u64,
        (kind, format, [x, y, z]): (u32, [u32; 2], Triple),
        over: Option<(Id, usize)>,
        host: *mut u8,
    ) -> Outcome<Id> {
        let pixel = FORMATS.iter().find(|(known, _)| *known == format).map_or(0, |(_, size)| *size);
        let fits = [x, y, z].iter().all(|size| (1..=64).contains(size));
        self.check(pixel > 0 && fits, "a format or a size that the device does not have")?;
        let size = [x * pixel, y, z];
        let mut image = match over {
            Some((buffer, row)) => {
                let window = self.rect(buffer, [0; 3], size, [row, 0])?;
                self.part_of(buffer, window)
            }
            None => {
                let mut image = Memory::new(0, flags);
                (image.bytes, image.whole) = padded(size, pixel);
                image
            }
        };
        (image.kind, image.pixel) = (kind, Some(pixel));
        let answers = answers![
            CL_IMAGE_FORMAT => Answer::list(&format),
            CL_IMAGE_ELEMENT_SIZE => pixel,
            CL_IMAGE_ROW_PITCH => image.whole.pitch[0],
            CL_IMAGE_WIDTH => x,
            CL_IMAGE_HEIGHT => y,
            CL_IMAGE_DEPTH => z,
            CL_IMAGE_ARRAY_SIZE => if kind == CL_MEM_OBJECT_IMAGE1D_ARRAY { y } else { z },
        ];
        match over {
            Some(_) => Ok(self.add_memory(image, answers)),
            // SAFETY: the caller vouches that `host` is null or has all the pixels, with no gaps.
            None => unsafe { self.allocate(context, image, host, answers) },
        }
    }

    /// A window into an image, with its origin and size in pixels.
    pub(super) fn region(&mut self, id: Id, origin: &Triple, size: &Triple) -> Outcome<Window> {
        let &mut Memory { whole, pixel, .. } = self.get(id)?;
        let [origin, size] =
            [origin, size].map(|&[x, y, z]| [x.saturating_mul(pixel.unwrap_or(0)), y, z]);
        let is_inside = |axis: usize| {
            size[axis] > 0 && origin[axis].saturating_add(size[axis]) <= whole.size[axis]
        };
        self.check((0..3).all(is_inside), "no image, an empty region, or one out of bounds")?;
        Ok(Window { size, ..whole.at(origin) })
    }

    /// As in PoCL, a command does not keep it alive.
    fn sampler(&mut self, context: Id, settings: impl Iterator<Item = (u32, u32)>) -> Outcome<Id> {
        self.get::<Context>(context)?;
        let id = self.create(Sampler, settings.map(|(key, value)| (key, value.into())));
        Ok(self.unheld(id))
    }
}
