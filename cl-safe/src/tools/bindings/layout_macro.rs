//! The traits and the compile-time assertions of a generated struct.

/// Asserts that a generated struct has the device's layout with no gap left, and implements
/// `KernelType`, `Pod`, `Default`, `Debug` and `PartialEq` for it. The last two ignore the padding.
#[doc(hidden)]
#[macro_export]
macro_rules! __device_layout {
    (
        struct $name:ident is $in_c:literal of $size:literal bytes {
            $($field:ident is $member:literal $([$length:literal])* at $offset:literal,)*
        } $(padded with $($gap:ident),*)?
    ) => {
        $crate::bindings::device_layout!(@plain $name $size [$($field)*] [$($($gap)*)?]);
        const _: () = { $(::core::assert!(::core::mem::offset_of!($name, $field) == $offset);)* };

        impl $crate::bindings::Classified for $name {
            type Class = $crate::bindings::PlainData;
        }

        impl $crate::bindings::KernelType for $name {
            const NAME: &'static str = $in_c;

            fn layout() -> $crate::bindings::Layout {
                $crate::bindings::Layout::plain::<Self>().of_struct(&[$(
                    $crate::bindings::Field::of_copy(|value: Self| value.$field)
                        .member(|field| field.element(), $member, $offset, &[$($length),*])
                ),*])
            }
        }
    };
    (
        union $name:ident is $in_c:literal of $size:literal bytes {
            $($member:literal $([$length:literal])* as $element:ty,)*
        }
    ) => {
        $crate::bindings::device_layout!(@plain $name $size [bytes] []);

        impl $crate::bindings::KernelType for $name {
            const NAME: &'static str = $in_c;

            fn layout() -> $crate::bindings::Layout {
                $crate::bindings::Layout::plain::<Self>()
                    .of_union(&[$($crate::bindings::Member::new::<$element>($member, 0, &[$($length),*])),*])
            }
        }
    };
    (@plain $name:ident $size:literal [$($field:ident)*] [$($gap:ident)*]) => {
        const _: () = {
            // The pattern has every field once.
            let _ = |$name { $($field: _,)* $($gap: _,)* }: $name| ();
            let sizes = 0
                $(+ $crate::bindings::Field::of_copy(|value: $name| value.$field).size())*
                $(+ $crate::bindings::Field::of_copy(|value: $name| value.$gap).size())*;
            ::core::assert!(sizes == $size && ::core::mem::size_of::<$name>() == $size);
        };
        // SAFETY: every field is plain data, and together they fill the struct.
        unsafe impl $crate::bindings::bytemuck::Zeroable for $name {}
        // SAFETY: every field is `Pod`, and the struct has no gap.
        unsafe impl $crate::bindings::bytemuck::Pod for $name {}

        impl ::core::default::Default for $name {
            fn default() -> Self {
                $crate::bindings::bytemuck::Zeroable::zeroed()
            }
        }

        // The braces copy each field, which may not be aligned.
        impl ::core::fmt::Debug for $name {
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                f.debug_struct(::core::stringify!($name))
                    $(.field(::core::stringify!($field).trim_start_matches("r#"), &{ self.$field }))*
                    .finish()
            }
        }

        impl ::core::cmp::PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                true $(&& { self.$field } == { other.$field })*
            }
        }
    };
}

pub use __device_layout as device_layout;
