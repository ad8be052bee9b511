//! Structs and unions, with the device's layout.

use super::{Emitter, lines, quoted};
use crate::build::kernels::names::field_names;
use crate::model::kernels::{Field, Record, RecordId};

impl Emitter<'_> {
    pub(super) fn record(&mut self, id: RecordId) {
        let (record, name) = (&self.bindings.records[id], &self.bindings.record_names[&id]);
        self.code.doc(&record.doc, &format!("{} of the kernels' source.", quoted(&record.name)));
        let layout = if record.is_packed() {
            "packed".to_owned()
        } else {
            format!("align({})", record.align)
        };
        lines!(self.code, "#[derive(Clone, Copy)]\n#[repr(C, {layout})]\npub struct {name} {{");
        if record.is_union {
            self.rest_of_union(record, name)
        } else {
            self.rest_of_struct(record, name)
        }
    }

    fn rest_of_struct(&mut self, record: &Record, name: &str) {
        let (names, mut gaps, mut end) = (field_names(record).0, Vec::new(), 0);
        let mut fill_up_to = |this: &mut Self, start: u64, end: u64| {
            if start < end {
                gaps.push(format!("_padding_at_{start}"));
                lines!(
                    this.code,
                    "#[doc(hidden)]\npub _padding_at_{start}: [u8; {}],",
                    end - start
                );
            }
        };
        for (field, name) in record.fields.iter().zip(&names) {
            fill_up_to(self, end, field.offset);
            self.field_doc(field);
            lines!(self.code, "pub {name}: {},", self.ty(&field.ty));
            end = field.offset + self.bindings.records.layout_of(&field.ty).0;
        }
        fill_up_to(self, end, record.size);
        lines!(
            self.code,
            "}}\n\ncl::device_layout! {{\nstruct {name} is {:?} of {} bytes {{",
            record.name,
            record.size
        );
        for (field, name) in record.fields.iter().zip(&names) {
            lines!(self.code, "{name} is {} at {},", member(field), field.offset);
        }
        let gaps = if gaps.is_empty() {
            String::new()
        } else {
            format!(" padded with {}", gaps.join(", "))
        };
        lines!(self.code, "}}{gaps}\n}}\n");
    }

    fn rest_of_union(&mut self, record: &Record, name: &str) {
        let (names, mut scope) = field_names(record);
        lines!(
            self.code,
            "/// The bytes that the members of this union share.
            pub bytes: [u8; {}],
            }}

            impl {name} {{",
            record.size
        );
        for (field, name) in record.fields.iter().zip(&names) {
            let (ty, size) = (self.ty(&field.ty), self.bindings.records.layout_of(&field.ty).0);
            let setter = scope.claim(&format!("set_{}", name.trim_start_matches("r#")));
            self.field_doc(field);
            lines!(
                self.code,
                "pub fn {name}(&self) -> {ty} {{
                    cl::bytemuck::pod_read_unaligned(&self.bytes[..{size}])
                }}

                /// Writes the member that `{name}` reads.
                pub fn {setter}(&mut self, value: {ty}) {{
                    self.bytes[..{size}].copy_from_slice(cl::bytemuck::bytes_of(&value));
                }}
                "
            );
        }
        lines!(
            self.code,
            "}}\n\ncl::device_layout! {{\nunion {name} is {:?} of {} bytes {{",
            record.name,
            record.size
        );
        for field in &record.fields {
            lines!(self.code, "{} as {},", member(field), self.ty(field.ty.without_arrays().0));
        }
        self.code.add("}\n}\n");
    }

    pub(super) fn field_doc(&mut self, field: &Field) {
        let in_c = if field.name.is_empty() {
            "A member with no name".to_owned()
        } else {
            quoted(&field.name)
        };
        self.code.doc(&field.doc, &format!("{in_c}."));
        if field.is_address {
            self.code.add("///\n/// In the kernel it is a pointer. Only an address in SVM means the same there.");
        }
    }
}

/// A member's name in C, with the length of each of its arrays.
fn member(field: &Field) -> String {
    let lengths: String =
        field.ty.without_arrays().1.iter().map(|length| format!("[{length}]")).collect();
    format!("{:?}{lengths}", field.name)
}
