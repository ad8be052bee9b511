//! The source that a module carries is preprocessed as its files are.

use cl_kernel_tests::includes::{Kernels, Tell};
use cl_safe::{Buffer, BuildOptions, Result};

use crate::{CONTEXT, queue};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/kernels/includes");

#[test]
fn every_include_gives_what_it_gives_in_a_build_of_the_files() -> Result<()> {
    let queue = queue();
    for (options, first) in [("", 1), ("-DOTHER_TABLE", 10)] {
        let with_folder = BuildOptions::from(options).include(format!("{FOLDER}/parts"));
        let plain = CONTEXT.build_file(format!("{FOLDER}/main.cl"), with_folder)?;
        let (mut of_files, mut carried) = (queue.zeros(7)?, queue.zeros(7)?);
        // SAFETY: one work item writes the seven elements.
        unsafe {
            plain.kernel::<(&mut Buffer<i32>,)>("tell")?.launch(&queue, 1, (&mut of_files,))?;
            Kernels::build_with(&CONTEXT, options)?.tell(&queue, 1, Tell { to: &mut carried })?;
        }
        assert_eq!(queue.download(&carried)?, queue.download(&of_files)?);
        assert_eq!(queue.download(&carried)?, [first, 1, 10, 5, 2, 15, 2]);
    }
    Ok(())
}
