//! The real headers.

use crate::fixture::{Fixture, Run, release};

#[test]
fn opencl_3_1_gives_every_function_and_key() {
    let counts = [
        "115 core functions",
        "137 extension functions",
        "444 info keys in 29 families, 421 of them typed",
    ];
    let fixture = Fixture::new();
    Run::of(fixture.command("generate --out out --headers").arg(release("2026.05.29")))
        .assert(0, &counts);
}

#[test]
fn a_rule_that_matches_nothing_fails_check_unless_it_is_historical() {
    let fixture = Fixture::new();
    let rule = "format = 1\n[[rule]]\nskip = true\nreason = 'Gone.'\nnames = ['CL_GONE']\n";
    fixture.configure(rule);
    fixture.run("generate --out out").assert(0, &[]);
    fixture.run("check --out out").assert(1, &["zz.toml:5: CL_GONE matches nothing"]);
    fixture.configure(&format!("{rule}historical = true"));
    fixture.run("check --out out").assert(0, &[]);
}
