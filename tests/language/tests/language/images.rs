//! Images, samplers and own pixels.

use cl_kernel::{Image, Item, Pixel, Sampler, kernel};
use cl_safe::types::{Float4, Uint4};
use cl_safe::{Format, Result};

use crate::{assert_refused, queue};

#[kernel]
fn flip(item: Item<2>, from: &Image<u32>, to: &mut Pixel<u32>) {
    let [width, _] = from.size();
    to.set(from.pixel([width - 1 - item.column(), item.row()]) + Uint4::new([0, 0, 0, 1]));
}

#[test]
fn each_item_writes_its_own_pixel_and_reads_any() -> Result<()> {
    let queue = queue();
    let from = queue.upload_image(
        Format::plain(),
        [3, 2],
        &[1u8, 2, 3, 4, 5, 6].map(|red| [red, 0, 0, 7]),
    )?;
    let mut to = queue.blank_image(Format::<[u8; 4]>::plain(), [3, 2])?;
    flip::launch(&queue, &from, &mut to)?;
    assert_eq!(queue.download(&to)?, [3, 2, 1, 6, 5, 4].map(|red| [red, 0, 0, 8]));

    flip::launch(&queue, &from, &mut queue.blank_image(Format::<[u8; 4]>::plain(), [1, 3])?)?;
    assert_refused(queue.finish(), "in the work item [2, 0]: the index 2");
    let mut floats = queue.blank_image(Format::<[u8; 4]>::normalized(), [3, 2])?;
    assert_refused(flip::launch(&queue, &from, &mut floats), "`to` has channels of CL_UNORM_INT8");
    Ok(())
}

#[test]
fn samples_are_near_the_hosts() -> Result<()> {
    const BLENDED: Sampler = Sampler::new().linear();

    #[kernel]
    fn sample(image: &Image<f32>, sampler: Sampler, at: &[f32; 2], colours: &mut [f32; 2]) {
        *colours = [image.sample(sampler, *at)[0], image.sample(BLENDED, *at)[1]];
    }

    let (queue, pixels) = (queue(), [0.0, 0.25, 0.5, 1.0, 0.75, 0.125].map(Float4::splat));
    let (image, host) = (
        queue.upload_image(Format::plain(), [3, 2], &pixels.map(|pixel| *pixel))?,
        Image::new(pixels, [3, 2]),
    );
    let places = [
        [0.6, 0.6],
        [1.25, 0.875],
        [2.9, 1.2],
        [-0.7, 0.3],
        [0.4, 2.6],
        [f32::NAN, 1.4],
        [f32::INFINITY, 0.2],
    ];
    let plain = Sampler::new();
    for (sampler, count) in [
        (plain, 7),
        (plain.border(), 5),
        (plain.linear().normalized(), 5),
        (plain.repeat(), 5),
        (plain.mirror().linear(), 5),
    ] {
        let mut colours = queue.zeros(count)?;
        sample::launch(&queue, &image, sampler, &queue.upload(&places[..count])?, &mut colours)?;
        for (at, found) in places.iter().zip(queue.download(&colours)?) {
            let mut expected = [0.0; 2];
            sample(&host, sampler, at, &mut expected);
            assert!(
                (0..2).all(|way| (found[way] - expected[way]).abs() < 0.01),
                "{sampler:?} at {at:?} gives {found:?}, not {expected:?}"
            );
        }
    }
    Ok(())
}
