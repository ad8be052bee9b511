//! Rust names for C names. Each depends on its own C name alone, so that new items move none.

use heck::{ToSnakeCase, ToUpperCamelCase};

/// `cl_device_type` becomes `DeviceType`, and `cl_khr_semaphore` becomes `KhrSemaphore`.
pub(crate) fn type_name(c_name: &str) -> String {
    let name = c_name.strip_prefix("cl_").unwrap_or(c_name).to_upper_camel_case();
    if name.starts_with(char::is_alphabetic) { name } else { format!("Cl{name}") }
}

/// `text` with `_` for each character that a name cannot have.
pub(crate) fn word(text: &str) -> String {
    text.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

/// `name`, with `_` after it if Rust reserves it.
pub(crate) fn identifier(name: &str) -> String {
    let name = word(name);
    match syn::parse_str::<syn::Ident>(&name).is_ok() && name != "gen" {
        true => name,
        false if name.starts_with(|c: char| c.is_ascii_digit()) => format!("_{name}"),
        false => format!("{name}_"),
    }
}

/// `clGetKernelArgInfo` becomes `kernel_arg`.
pub(crate) fn module_name(function: &str) -> String {
    function.strip_prefix("clGet").unwrap_or(function).replacen("Info", "_", 1).to_snake_case()
}

/// The file of an extension's table. Its name starts with `cl_`, which no other module's does.
pub(crate) fn table_module(extension: &str) -> String {
    let name = extension.to_lowercase();
    format!("cl_{}", name.strip_prefix("cl_").unwrap_or(&name))
}

/// The trait that has the accessors of a family in a vendor's crate: `device` gives `DeviceKeys`.
pub(crate) fn keys_trait(module: &str) -> String {
    format!("{}Keys", type_name(module))
}

/// `CL_DEVICE_MAX_SAMPLERS` becomes `max_samplers`.
pub(crate) fn key_name(key: &str, prefixes: &[String]) -> String {
    let prefixes = prefixes.iter().map(String::as_str).chain(["CL_"]);
    let mut rests = prefixes.filter_map(|prefix| key.strip_prefix(prefix));
    rests.find(|rest| can_stand_alone(rest)).unwrap_or(key).to_lowercase()
}

/// A value's name without the leading words that its type already says: in
/// `cl_device_fp_config`, `CL_FP_DENORM` becomes `DENORM`.
pub(crate) fn member_name(constant: &str, group: &str) -> String {
    let mut said: Vec<&str> = group.split('_').collect();
    let mut name = constant;
    while let Some((word, rest)) = name.split_once('_')
        && let Some(index) = said.iter().position(|said| same_word(said, word))
        && can_stand_alone(rest)
    {
        said.swap_remove(index);
        name = rest;
    }
    name.to_owned()
}

/// Equal but for case and ending, as `capabilities` and `CAPABILITY`, or `flags` and `FLAG`.
fn same_word(one: &str, other: &str) -> bool {
    let stem = |word: &str| word.trim_end_matches(['s', 'S']).chars().take(5).collect::<String>();
    stem(one).eq_ignore_ascii_case(&stem(other))
}

fn can_stand_alone(rest: &str) -> bool {
    const VENDORS: [&str; 8] = ["KHR", "EXT", "AMD", "ARM", "IMG", "INTEL", "NV", "QCOM"];
    rest.starts_with(char::is_alphabetic) && !VENDORS.contains(&rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn members_drop_what_their_type_says_and_no_more() {
        for (constant, group, member) in [
            ("CL_DEVICE_TYPE_GPU", "cl_device_type", "GPU"),
            ("CL_ADDRESS_CLAMP", "cl_addressing_mode", "CLAMP"),
            ("CL_LOCAL", "cl_device_local_mem_type", "LOCAL"),
            ("CL_COMMAND_COMMAND_BUFFER_KHR", "cl_command_type", "COMMAND_BUFFER_KHR"),
            ("CL_MEM_3D_KHR", "cl_mem_flags", "MEM_3D_KHR"),
            ("CL_QUEUE_PRIORITY_KHR", "cl_queue_priority", "PRIORITY_KHR"),
            ("CL_DEVICE_NOT_FOUND", "cl_status", "DEVICE_NOT_FOUND"),
        ] {
            assert_eq!(member_name(constant, group), member);
        }
    }

    #[test]
    fn keys_drop_their_prefix_and_keep_their_vendor() {
        let prefixes = ["CL_DEVICE_".to_owned()];
        assert_eq!(key_name("CL_DEVICE_UUID_KHR", &prefixes), "uuid_khr");
        assert_eq!(key_name("CL_DRIVER_VERSION", &prefixes), "driver_version");
        assert_eq!(key_name("CL_DEVICE_3D_LIMIT", &prefixes), "device_3d_limit");
        assert_eq!(module_name("clGetKernelSubGroupInfoKHR"), "kernel_sub_group_khr");
    }
}
