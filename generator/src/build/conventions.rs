//! The roles that OpenCL's conventions give to parameters, by their names and types.

use crate::model::{Api, Length, Parameter, Role, Shape, Signature, Ty};

/// A wrong length would make a trace read past an array, so what is in doubt is a plain value.
pub(super) fn conventional(api: &Api, signature: &Signature, at: usize) -> Role {
    let Parameter { name, ty } = &signature.parameters[at];
    let named =
        |at: usize| signature.parameters.get(at).map_or("", |parameter| parameter.name.as_str());
    let key = signature.position("param_name");
    let answer = signature.position("param_value").filter(|&at| {
        named(at.wrapping_sub(1)) == "param_value_size" && named(at + 1) == "param_value_size_ret"
    });
    let (to, constant) = match (ty, key, answer) {
        (_, Some(key), Some(_)) if at == key => return Role::Key,
        (_, Some(key), Some(answer)) if at == answer => return Role::Answer(key),
        (Ty::Callback(_), ..) => return Role::Callback,
        (Ty::Pointer { to, constant }, ..) => (&**to, *constant),
        _ => return Role::Value,
    };
    let is_struct = |ty: &Ty| {
        let shape = ty.name().and_then(|name| api.types.get(name)).map(|item| &item.definition);
        matches!(shape, Some(Shape::Struct(_)))
    };
    match (to.name(), constant) {
        _ if name == "errcode_ret" => Role::ErrorOut,
        _ if name == "user_data" => Role::UserData,
        (Some("char"), true) => Role::Text,
        (Some("void"), true) => {
            let size = format!("{}_size", name.strip_suffix("_value").unwrap_or(name));
            let size = signature.position(&format!("{name}_size")).or(signature.position(&size));
            size.map_or(Role::Value, |size| Role::Array(Length::Parameter(size)))
        }
        (Some("void"), false) => Role::Value,
        _ if api.is_property(to) => Role::Properties,
        (Some("size_t"), true) if name == "region" || name.ends_with("origin") => {
            Role::Array(Length::Fixed(3))
        }
        (_, true) => match count_before(api, signature, at) {
            Some(count) => Role::Array(Length::Parameter(count)),
            None if is_struct(to) => Role::In,
            None => Role::Value,
        },
        (_, false) if at > 0 && is_count(api, &signature.parameters[at - 1]) => {
            let used = signature.parameters.get(at + 1).filter(|next| {
                next.name.starts_with("num_")
                    && matches!(&next.ty, Ty::Pointer { to, .. } if to.name() == Some("cl_uint"))
            });
            Role::OutArray { room: Length::Parameter(at - 1), used: used.map(|_| at + 1) }
        }
        (_, false) => Role::Out,
    }
}

/// The count that stands before the run of input arrays which `at` is in.
pub(super) fn count_before(api: &Api, signature: &Signature, at: usize) -> Option<usize> {
    let is_input_array = |parameter: &Parameter| match &parameter.ty {
        Ty::Pointer { to, constant } => *constant || matches!(**to, Ty::Pointer { .. }),
        _ => false,
    };
    let count = signature.parameters[..at].iter().rposition(|before| !is_input_array(before))?;
    is_count(api, &signature.parameters[count]).then_some(count)
}

fn is_count(api: &Api, parameter: &Parameter) -> bool {
    let name = parameter.name.as_str();
    (name.starts_with("num_") || matches!(name, "count" | "work_dim"))
        && api.is_integer(&parameter.ty)
}
