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
