//! Formats that core OpenCL lacks, and pitches that are odd or wrong.

use cl_safe::values::{ChannelOrder, ChannelType, MemFlags, MemObjectType};
use cl_safe::*;
use cl_tests::mock::{self, Faults, VENDOR_FORMAT};

use crate::support::assert_fails;

#[test]
fn a_vendors_format_is_listed_and_usable_once_its_size_is_vouched_for() {
    mock::run(|queue, _| {
        let formats =
            queue.context().image_formats(MemObjectType::IMAGE2D, MemFlags::READ_WRITE)?;
        let listed = formats.last().unwrap();
        let (order, channel_type) = (listed.image_channel_order, listed.image_channel_data_type);
        assert_eq!([order.raw(), channel_type.raw()], VENDOR_FORMAT);
        assert_fails(Format::<u32>::new(order, channel_type), "see `Format::vendor`");
        // SAFETY: the mock's format has pixels of 4 bytes.
        let image = queue.upload_image(
            unsafe { Format::vendor(order, channel_type) },
            [1, 2],
            &[5u32, 6],
        )?;
        assert_eq!(
            (image.format()?.image_channel_order, queue.download(&image)?),
            (order, vec![5, 6])
        );
        Ok(())
    });
}

#[test]
fn three_channels_are_only_packed() {
    mock::run(|queue, _| {
        assert_fails(
            Format::<[u8; 3]>::new(ChannelOrder::RGB, ChannelType::UNORM_INT8),
            "add a fourth",
        );
        let packed = Format::<u16>::new(ChannelOrder::RGB, ChannelType::UNORM_SHORT_565)?;
        assert_eq!(
            queue.download(&queue.upload_image(packed, 2, &[0xF800, 0x1F])?)?,
            [0xF800, 0x1F]
        );
        Ok(())
    });
}

fn maps_row_by_row(queue: &Queue, shape: impl Shape, rows: u32, pitches: [usize; 2]) -> Result<()> {
    let pixels = Vec::from_iter(0..2 * rows);
    let mut image = queue.upload_image(Format::plain(), shape, &pixels)?;
    let mut mapped = queue.map_rows(&mut image)?;
    assert_eq!(mapped.pitches(), pitches, "{shape:?}");
    assert!(mapped.rows().eq(pixels.chunks(2)), "{shape:?}: {mapped:?}");
    mapped.rows_mut().flatten().for_each(|pixel| *pixel += 100);
    drop(mapped);
    assert_eq!(queue.download(&image)?, Vec::from_iter(100..100 + 2 * rows), "{shape:?}");
    Ok(())
}

#[test]
fn each_kind_of_image_is_mapped_at_the_drivers_pitches() {
    mock::run(|queue, _| {
        maps_row_by_row(queue, 2, 1, [20, 0])?;
        maps_row_by_row(queue, InBuffer(2), 1, [20, 0])?;
        maps_row_by_row(queue, [2, 3], 3, [20, 0])?;
        maps_row_by_row(queue, Layers(2, 3), 3, [20, 20])?;
        maps_row_by_row(queue, [2, 3, 2], 6, [20, 80])?;
        maps_row_by_row(queue, Layers([2, 3], 2), 6, [20, 80])
    });
}

#[test]
fn a_region_goes_to_and_from_a_window_of_the_host() {
    mock::run(|queue, _| {
        let mut image =
            queue.upload_image(Format::plain(), [2, 2, 2], &[0u8, 1, 2, 3, 4, 5, 6, 7])?;
        let (window, mut host) = (Rect::new([3, 2, 2], [2..3, 0..2, 0..2])?, [9; 12]);
        queue.read_rect(image.region([1..2, 0..2, 0..2])?, &mut host, window)?;
        assert_eq!(host, [9, 9, 1, 9, 9, 3, 9, 9, 5, 9, 9, 7]);
        queue.write_rect(image.region_mut([0..1, 0..2, 0..2])?, &host, window)?;
        assert_eq!(queue.download(&image)?, [1, 1, 3, 3, 5, 5, 7, 7]);
        Ok(())
    });
}

#[test]
fn a_map_whose_pitches_or_address_cannot_be_right_is_refused_and_undone() {
    mock::run(|queue, driver| {
        let mut image = queue.blank_image::<_, u32>(Format::plain(), [2, 3, 3])?;
        let absurd = usize::MAX / 2 + 1;
        for pitches in [[0, 0], [4, 80], [20, 40], [22, 80], [20, absurd]] {
            driver.play(Faults { map_pitches: Some(pitches), ..Faults::default() });
            assert_fails(queue.map_rows(&mut image).map(drop), "a map succeeded, but returned");
        }
        driver.play(Faults { misaligned_maps: true, ..Faults::default() });
        let mut buffer = queue.zeros::<u32>(2)?;
        assert_fails(queue.map(&mut buffer), "not aligned");
        assert_eq!((queue.download(&image)?, queue.download(&buffer)?), (vec![0; 18], vec![0; 2]));
        Ok(())
    });
}
