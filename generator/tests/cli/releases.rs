//! Upgrades through the real releases, compiled at each.

use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::fixture::{Fixture, Run, cargo, checkout, files, release, succeed};

const RELEASES: [&str; 4] = ["2023.02.06", "2024.10.24", "2025.06.13", "2026.05.29"];

/// The hand-written part of the libraries under `out/`, and a crate that depends on them.
struct Checkout {
    fixture: Fixture,
    /// The checkouts share a target folder, where cargo would take one's build for another's. So
    /// only one exists at a time, and its files are newer than any build there.
    _lock: MutexGuard<'static, ()>,
}

impl Checkout {
    fn new() -> Self {
        static LOCK: Mutex<()> = Mutex::new(());
        let _lock = LOCK.lock().unwrap_or_else(PoisonError::into_inner);
        let (fixture, root) = (Fixture::new(), checkout());
        for folder in ["cl-raw", "cl-safe", "cl-scanner"] {
            let by_hand = files(&root.join(folder))
                .into_iter()
                .filter(|(name, _)| !name.contains("generated") && !name.starts_with("cli"));
            by_hand.for_each(|(name, text)| fixture.write(&format!("out/{folder}/{name}"), &text));
        }
        let read = |name| std::fs::read_to_string(root.join(name)).unwrap();
        let mut manifest: toml::Table = read("Cargo.toml").parse().unwrap();
        manifest["workspace"]["members"] = vec!["program"].into();
        // Cargo tells this copy from the real checkout only by its version.
        manifest["workspace"]["package"]["version"] =
            concat!(env!("CARGO_PKG_VERSION"), "+copy").into();
        manifest.remove("profile");
        fixture.write("out/Cargo.toml", &manifest.to_string());
        fixture.write("out/Cargo.lock", &read("Cargo.lock"));
        fixture.write("out/program/Cargo.toml", "package = { name = 'program', edition = '2024' }\ndependencies.cl-safe.workspace = true");
        Self { fixture, _lock }
    }

    #[track_caller]
    fn compile(&self, program: &str, features: &str) {
        self.fixture.write("out/program/src/lib.rs", program);
        let mut check = cargo(&self.fixture.path("out"), "check -p program --features");
        succeed(check.arg(features));
    }

    /// A program that uses, at its present type, each constant, type and core function that needs
    /// no feature. It is taken from the generated code, not from the lock that is under test.
    fn program_with_every_stable_name(&self) -> String {
        let mut program =
            "#![allow(warnings)]\nuse std::ffi::*;\nuse cl_safe::raw::*;\n".to_owned();
        let generated = files(&self.fixture.path("out/cl-raw/src/generated")).into_iter();
        let public = generated.filter(|(name, _)| {
            ["constants/", "types/", "core_table/", "values/"]
                .iter()
                .any(|folder| name.starts_with(folder))
        });
        for (file, text) in public {
            let is_stable = |attributes: &[syn::Attribute]| {
                !attributes.iter().any(|attribute| attribute.path().is_ident("cfg"))
            };
            for item in syn::parse_file(&text).unwrap().items {
                let usage = match item {
                    syn::Item::Const(syn::ItemConst { attrs, ident, ty, .. })
                        if is_stable(&attrs) =>
                    {
                        quote::quote!(const _: #ty = #ident;)
                    }
                    syn::Item::Type(syn::ItemType { attrs, ident, ty, .. })
                        if is_stable(&attrs) =>
                    {
                        quote::quote!(const _: fn(&#ident) -> &#ty = |value| value;)
                    }
                    syn::Item::Impl(block)
                        if is_stable(&block.attrs)
                            && file != "core_table/mod.rs"
                            && !file.starts_with("types/") =>
                    {
                        let owner = &block.self_ty;
                        let uses = block.items.iter().filter_map(|item| match item {
                            syn::ImplItem::Const(syn::ImplItemConst { attrs, ident, .. })
                                if is_stable(attrs) =>
                            {
                                Some(quote::quote!(values::#owner::#ident))
                            }
                            syn::ImplItem::Fn(syn::ImplItemFn {
                                sig: syn::Signature { ident, .. },
                                ..
                            }) => Some(quote::quote!(Core::#ident)),
                            _ => None,
                        });
                        quote::quote!(const _: () = { #(let _ = #uses;)* };)
                    }
                    _ => continue,
                };
                program += &format!("{usage}\n");
            }
        }
        program + "#[path = \"../../cl-safe/examples/saxpy.rs\"] mod first;"
    }
}

fn upgrade_through_every_release(action: &str) -> Checkout {
    let checkout = Checkout::new();
    let fixture = &checkout.fixture;
    fixture.configure("format = 1\n");
    Run::of(fixture.command("generate --out out --headers").arg(release(RELEASES[0])))
        .assert(0, &[]);
    let program = checkout.program_with_every_stable_name();
    assert!(program.lines().count() > 1200 && program.contains("CL_DEVICE_TOPOLOGY_TYPE_PCIE_AMD"));
    let compile = || ["", "cl-safe/beta"].map(|features| checkout.compile(&program, features));
    compile();

    let mut stops = 0;
    for name in &RELEASES[1..] {
        let mut run = fixture.run(&format!("upgrade {name} --out out"));
        while run.code == 2 && stops < 8 {
            stops += 1;
            fixture.write(
                &format!("out/generator/config/zz-{stops}.toml"),
                &run.offered_rules(action),
            );
            run = fixture.run(&format!("upgrade {name} --out out"));
        }
        run.assert(0, &[&format!("The pin is now {name}.")]);
        compile();
    }
    assert!(stops > 0, "2024.10.24 changes signatures");
    fixture.run("check --out out").assert(0, &[]);
    checkout
}

#[test]
#[ignore = "release"]
fn the_first_bindings_reach_the_last_with_the_old_forms_kept() {
    let both = "use cl_safe::raw::ext::KhrCommandBuffer as Table;
        #[allow(deprecated)] pub fn both() { let _ = (Table::clCommandFillBufferKHR, Table::clCommandFillBufferKHR_v2); }";
    upgrade_through_every_release("rename").compile(both, "cl-safe/beta");
}

#[test]
#[ignore = "release"]
fn the_first_bindings_reach_the_last_with_the_breaks_accepted() {
    let checkout = upgrade_through_every_release("accept_break");
    assert!(!checkout.fixture.read("out/generator/api.lock").contains("_v2"));
}

/// The first is compiled above, and the last is the checkout itself.
#[test]
#[ignore = "release"]
fn the_releases_between_compile_with_nothing_kept_from_earlier_ones() {
    let checkout = Checkout::new();
    for name in &RELEASES[1..RELEASES.len() - 1] {
        Run::of(checkout.fixture.command("generate --out out --headers").arg(release(name)))
            .assert(0, &[]);
        checkout.compile("", "");
        checkout.compile("", "cl-safe/beta");
        std::fs::remove_file(checkout.fixture.path("out/generator/api.lock")).unwrap();
    }
}
