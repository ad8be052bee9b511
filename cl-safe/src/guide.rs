// The pages are the Markdown files in `cl-safe/guide`, which link to each other by file name.
// Markdown keeps the first definition of a link, so `guide_links.md` redirects rustdoc.
#![doc = include_str!("guide_links.md")]
#![doc = include_str!("../guide/README.md")]

#[cfg(doc)]
use crate::*;

macro_rules! pages {
    ($($page:ident),*) => {$(
        #[doc = include_str!("guide_links.md")]
        #[doc = include_str!(concat!("../guide/", stringify!($page), ".md"))]
        pub mod $page {}
    )*};
}

pages!(
    devices, queries, memory, transfers, images, programs, kernels, queues, errors, debugging,
    extensions, interop
);
