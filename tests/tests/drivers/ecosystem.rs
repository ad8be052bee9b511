//! The `ndarray` and `serde` features.

use cl_safe::ndarray::{Array2, array, s};
use cl_safe::{DeviceInfo, Result, Uuid, raw};
use serde_json::json;

use crate::{assert_refused, queue};

#[test]
fn views_of_any_layout_go_both_ways_in_row_major_order() -> Result<()> {
    let (queue, matrix) = (queue(), array![[1, 2, 3], [4, 5, 6]]);
    let mut buffer = queue.upload_array(&matrix)?;
    assert_eq!(queue.download_array(&buffer, (3, 2))?, array![[1, 2], [3, 4], [5, 6]]);
    queue.write_array(&mut buffer, matrix.slice(s![..;-1, ..]).t())?;
    assert_eq!(queue.download(&buffer)?, [4, 1, 5, 2, 6, 3]);

    let mut grid = Array2::zeros((2, 3));
    queue.read_array(buffer.slice(..4)?, grid.slice_mut(s![.., ..;2]))?;
    assert_eq!(grid, array![[4, 0, 1], [5, 0, 2]]);
    assert_refused(queue.read_array(&buffer, grid.column_mut(0)), "same length");
    assert_refused(queue.download_array(&buffer, [usize::MAX, 2]), "same length");
    Ok(())
}

#[test]
fn a_snapshot_comes_back_from_json_and_every_value_goes_into_it() -> Result<()> {
    let device = cl_tests::device();
    let stored = serde_json::to_value(device.platform().snapshot()?).unwrap();
    assert_eq!(stored["name"], device.platform().name()?);
    let text = serde_json::to_string(&device.snapshot()?).unwrap();
    assert_eq!(serde_json::from_str::<DeviceInfo>(&text).unwrap(), device.snapshot()?);

    let sizes = device.get_value(raw::CL_DEVICE_MAX_WORK_ITEM_SIZES)?;
    assert_eq!(json!(sizes), json!(device.max_work_item_sizes()?));
    assert_eq!(json!(device.device_type()?), json!(device.device_type()?.raw()));
    let uuid = json!("00010203-0405-0607-0809-0a0b0c0d0e0f");
    let read: Uuid = serde_json::from_value(uuid.clone()).unwrap();
    assert_eq!((read.to_bytes()[15], json!(read)), (15, uuid));
    Ok(())
}

#[test]
fn an_image_is_an_array_of_its_height_and_width() -> Result<()> {
    let queue = queue();
    let image = queue.upload_image(cl_safe::Format::plain(), [2, 3], &[[1u8; 4]; 6])?;
    assert_eq!(queue.download_array(&image, [3, 2])?.len(), queue.download_array(&image, 6)?.len());
    assert_refused(queue.download_array(&image, [2, 3]), "has to be [3, 2]");
    Ok(())
}

#[test]
fn a_vector_is_its_components_in_json() {
    let vector: cl_safe::types::Int3 = serde_json::from_str("[1, 2, 3]").unwrap();
    assert_eq!(json!(vector), json!([1, 2, 3]));
}
