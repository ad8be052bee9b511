//! Buffers.

use cl_safe::ErrorKind;

use crate::queue;

#[test]
fn reads_and_writes_agree_with_a_plain_vector() {
    let queue = queue();
    let mut random = fastrand::Rng::with_seed(11);
    let (mut buffer, mut model) = (queue.zeros::<u16>(101).unwrap(), vec![0; 101]);
    for _ in 0..200 {
        let (offset, len) = (random.usize(..110), random.usize(..30));
        let mut data: Vec<_> = (0..len).map(|_| random.u16(..)).collect();
        match model.get_mut(offset..offset + len) {
            Some(range) if random.bool() => {
                queue.write(buffer.slice_mut(offset..offset + len).unwrap(), &data).unwrap();
                range.copy_from_slice(&data);
            }
            Some(range) => {
                queue.read(buffer.slice(offset..offset + len).unwrap(), &mut data).unwrap();
                assert_eq!(data, range);
            }
            None => {
                let error = buffer.slice(offset..offset + len).unwrap_err();
                assert_eq!(
                    error.to_string(),
                    format!("{len} elements from {offset} do not fit in a buffer of 101")
                );
            }
        }
    }
    assert_eq!(queue.download(&buffer).unwrap(), model);
}

#[test]
fn a_new_buffer_does_not_show_an_old_ones_content() {
    let queue = queue();
    for _ in 0..4 {
        drop(queue.upload(&[u32::MAX; 4096]).unwrap());
        assert_eq!(queue.download(&queue.zeros::<u32>(4096).unwrap()).unwrap(), [0; 4096]);
    }
}

#[test]
fn empty_and_overflowing_sizes_are_refused_before_the_driver_sees_them() {
    let queue = queue();
    for refused in [
        queue.upload::<u32>(&[]),
        queue.zeros(0),
        queue.zeros(usize::MAX / 2),
        queue.zeros(1 << 40),
    ] {
        assert!(matches!(refused.unwrap_err().kind(), ErrorKind::InvalidInput { .. }));
    }
    let error = queue.zeros::<u8>(4).unwrap().slice(usize::MAX..).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::OutOfBounds { .. }));
}

#[test]
fn a_buffer_of_another_context_is_refused() {
    let error = queue().download(&queue().upload(&[1]).unwrap()).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::OtherContext { .. }));
}
