//! The real headers.

use crate::fixture::Fixture;

#[test]
fn the_pin_gives_every_function_and_key_and_check_names_what_matches_nothing_in_it() {
    let fixture = Fixture::new();
    fixture.configure(
        "format = 1
        gates.typo = { function = 'clFinnish' }
        rule = [
            { names = ['CL_GONE'], skip = true, reason = 'Gone.' },
            { names = ['CL_PAST'], skip = true, reason = 'Gone.', historical = true },
        ]",
    );
    let counts = [
        "115 core functions",
        "137 extension functions",
        "444 info keys in 29 families, 421 of them typed",
    ];
    fixture.run("generate --out out").assert(0, &counts);
    let check = fixture.run("check --out out");
    check
        .assert(1, &["zz.toml:2: clFinnish matches nothing", "zz.toml:4: CL_GONE matches nothing"]);
    assert_eq!(check.text.lines().count(), 2, "{}", check.text);
}
