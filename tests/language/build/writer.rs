//! Writes one random kernel, with a statement on each line so that a failure's line tells which.

use std::fmt::Write;

use fastrand::Rng;

const INTEGERS: [&str; 9] = ["u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64", "usize"];

pub(crate) struct Writer {
    random: Rng,
    text: String,
    /// Each name in scope, its type, and whether it can be assigned.
    variables: Vec<(String, &'static str, bool)>,
    /// Each slice or array in scope, of `u32`s, with its length and whether it can be assigned.
    arrays: Vec<(String, String, bool)>,
    loops: usize,
    names: usize,
    /// How many of a hundred indices and divisors nothing keeps from failing.
    risk: u32,
}

impl Writer {
    pub(crate) fn new(seed: u64) -> Self {
        let (text, variables, arrays, loops, names) = Default::default();
        Self {
            random: Rng::with_seed(seed),
            text,
            variables,
            arrays,
            loops,
            names,
            risk: [0, 0, 8, 25][(seed / 2 % 4) as usize],
        }
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    fn line(&mut self, line: impl std::fmt::Display) {
        _ = writeln!(self.text, "{line}");
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    fn any_type(&mut self) -> &'static str {
        if self.random.u8(..7) == 0 { "f32" } else { self.pick(&INTEGERS) }
    }

    fn leaf(&mut self, ty: &str) -> String {
        let variable = self.pick(&self.variables.clone());
        match self.random.u8(..8) {
            0 if ty != "f32" => format!("{ty}::{}", self.pick(&["MIN", "MAX"])),
            1 | 2 => format!("{}{ty}", self.random.u8(..20)),
            _ => format!("({} as {ty})", variable.0),
        }
    }

    /// Writes an index, in one of the ways that programs keep those in bounds, or nearly.
    fn index(&mut self, len: &str, depth: u32) -> String {
        let indices = Vec::from_iter(
            self.variables
                .iter()
                .filter(|variable| variable.1 == "usize")
                .map(|variable| variable.0.clone()),
        );
        let (near, any, step) =
            (self.pick(&indices), self.value("usize", depth), self.random.u8(..3));
        if self.random.u32(..100) < self.risk {
            return self.pick(&[
                format!("{near} + {step}"),
                format!("{near} - {step}"),
                format!("({near} as i64 - d as i64) as usize"),
                format!("{any} % ({len} + 1)"),
                format!("{any}.min({len})"),
                format!("{any} & 7"),
            ]);
        }
        self.pick(&[
            format!("{any} % {len}"),
            format!("({near} + {step}).min({len} - 1)"),
            format!("({near} as i32 - {step}).clamp(0, {len} as i32 - 1) as usize"),
            format!("({near} as i64 + d as i64 + 4).clamp(0, {len} as i64 - 1) as usize"),
            format!("({any} as i64).rem_euclid({len} as i64) as usize"),
            format!("if {near} > {step} && {near} - {step} < {len} {{ {near} - {step} }} else {{ 0 }}"),
            format!("if {near} + {step} >= {len} || {near} > 99999 {{ {len} - 1 }} else {{ {near} + {step} }}"),
            format!("{near}.saturating_sub({step}) * 3 / 4 % {len}"),
        ])
    }

    fn condition(&mut self, depth: u32) -> String {
        let (ty, sign) = (self.any_type(), self.pick(&["<", "<=", "==", "!=", ">", ">="]));
        match self.random.u8(..6) {
            0 if depth > 0 => {
                format!("({} && {})", self.condition(depth - 1), self.condition(depth - 1))
            }
            1 if depth > 0 => {
                format!("({} || !{})", self.condition(depth - 1), self.condition(depth - 1))
            }
            _ => format!("({} {sign} {})", self.value(ty, depth), self.value(ty, depth / 2)),
        }
    }

    fn value(&mut self, ty: &str, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else { return self.leaf(ty) };
        let (a, b, other) = (self.value(ty, depth), self.value(ty, depth / 2), self.any_type());
        match (self.random.u8(..13), ty) {
            (0, _) => format!("({} as {ty})", self.value(other, depth)),
            (1, _) => format!("(if {} {{ {a} }} else {{ {b} }})", self.condition(depth)),
            (2 | 3, _) => {
                let (array, len, _) = self.pick(&self.arrays.clone());
                format!("({array}[{}] as {ty})", self.index(&len, depth))
            }
            (4, _) => format!(
                "(x.get({} % 64).map_or({a}, |found| *found as {ty}))",
                self.value("usize", depth)
            ),
            (5, _) => format!(
                "(match {} {{ 0 | 7 => {a}, 1..=5 => {b}, big if big > 200 => 1{ty}, _ => 2{ty} }})",
                self.value("u8", depth)
            ),
            // These keep a float finite, since NaNs and infinities have a test of their own.
            (_, "f32") => format!("({a} {} {b}).clamp(-1e15, 1e15)", self.pick(&["+", "-", "*"])),
            (6, _) if self.random.u32(..100) < self.risk => {
                format!("({a} {} {b})", self.pick(&["/", "%"]))
            }
            (6, _) => format!("({a} {} ({b} & 63 | 1))", self.pick(&["/", "%"])),
            (7, _) => format!("({a} {} {})", self.pick(&["<<", ">>"]), self.value("u8", depth / 2)),
            (8, _) => format!(
                "{a}.{}({b})",
                self.pick(&["min", "max", "saturating_add", "saturating_sub"])
            ),
            (9, _) => {
                format!("{a}.checked_{}({b}).unwrap_or(3)", self.pick(&["add", "sub", "mul"]))
            }
            _ => format!("({a} {} {b})", self.pick(&["+", "+", "-", "-", "*", "&", "|", "^"])),
        }
    }

    fn declare(&mut self) {
        let (name, ty, is_mutable) = (self.name(), self.any_type(), self.random.bool());
        let value = self.value(ty, 3);
        self.line(format_args!("let mut {name}: {ty} = {value};"));
        self.variables.push((name, ty, is_mutable));
    }

    /// Writes statements, the last of which adds every new variable to `sum`.
    fn block(&mut self, count: usize, depth: u32, sum: &str) {
        let outer = (self.variables.len(), self.arrays.len());
        (0..count).for_each(|_| self.statement(depth, sum));
        for (name, ..) in self.variables.split_off(outer.0) {
            self.line(format_args!("{sum} = {sum} * 31 + {name} as i64 as u32;"));
        }
        self.arrays.truncate(outer.1);
    }

    fn statement(&mut self, depth: u32, sum: &str) {
        let (target, array, condition, name) = (
            self.pick(&self.variables.clone()),
            self.pick(&self.arrays.clone()),
            self.condition(1),
            self.name(),
        );
        match self.random.u8(..if depth == 0 { 7 } else { 12 }) {
            0 | 1 if target.2 => {
                let value = self.value(target.1, 2);
                self.line(format_args!("{} = {value};", target.0));
            }
            2 | 3 if array.2 => {
                let (index, value) = (self.index(&array.1, 1), self.value("u32", 2));
                self.line(format_args!("{}[{index}] += {value};", array.0));
            }
            4 if self.loops > 0 => {
                let (jump, label) =
                    (self.pick(&["break", "continue"]), self.random.usize(..self.loops));
                self.line(format_args!("if {condition} {{ {jump} 'l{label}; }}"));
            }
            5 if self.random.u32(..100) < 2 * self.risk => {
                let value = self.value("u8", 2);
                self.line(format_args!("assert!({value} != 3);"));
            }
            5 if self.random.u8(..4) == 0 => {
                self.line(format_args!("if {condition} && {sum} % 5 == 0 {{ return; }}"))
            }
            6 => {
                let (len, value) = (self.pick(&[3, 8, 20]), self.value("u32", 1));
                self.line(format_args!("let mut {name} = [{value}; {len}];"));
                self.arrays.push((name, format!("{len}usize"), true));
            }
            7 | 8 => {
                self.line(format_args!("if {condition} {{"));
                self.block(2, depth - 1, sum);
                self.line("} else {");
                self.block(1, depth - 1, sum);
                self.line("}");
            }
            9 | 10 => {
                let (start, len, label) = (self.value("u8", 1), self.random.u8(1..6), self.loops);
                let (head, ty) = self.pick(&[
                    (format!("'l{label}: for {name} in 0..{len}usize {{"), "usize"),
                    (format!("'l{label}: for {name} in ({start} as usize % 4..{}.min(9)).step_by({len}) {{", array.1), "usize"),
                    (format!("'l{label}: for {name} in ({start} | 248..=255).rev() {{"), "u8"),
                    (format!("'l{label}: for {name} in ({start} as i8 | 120..=127).step_by({len}) {{"), "i8"),
                    (format!("'l{label}: for &{name} in &x[{start} as usize % x.len()..][..1] {{"), "u32"),
                    (format!("let mut {name} = 0usize;\n'l{label}: while {name} < {len} {{\n{name} += 1;"), "usize"),
                ]);
                self.line(head);
                self.variables.push((name, ty, false));
                self.loops += 1;
                self.block(2, depth - 1, sum);
                self.loops -= 1;
                self.variables.pop();
                self.line("}");
            }
            11 => self.reading_loop(name),
            _ => self.declare(),
        }
    }

    /// Writes a loop that changes only a new variable, which some drivers run on after a failure.
    fn reading_loop(&mut self, total: String) {
        let (counter, end) = (self.name(), self.value("u8", 1));
        let range = self.pick(&[
            "0..x.len()".to_owned(),
            format!("(1..={end} as usize % 9).rev()"),
            format!("(k as usize % 3..={end} as usize % 20).skip(1).step_by(2)"),
        ]);
        self.line(format_args!("let mut {total} = 1usize;\nfor {counter} in {range} {{"));
        self.variables.extend([(total.clone(), "usize", true), (counter, "usize", false)]);
        let outer = self.arrays.clone();
        self.arrays.retain(|array| array.0 != "row");
        for _ in 0..2 {
            let (index, value) = (self.index("x.len()", 1), self.value("usize", 2));
            self.line(format_args!("{total} = (x[{index}] as usize ^ {value}) % 50;"));
        }
        self.arrays = outer;
        self.variables.pop();
        self.line("}");
    }

    pub(crate) fn item_kernel(mut self, name: &str) -> String {
        self.line(format_args!("#[kernel]\nfn {name}(item: Item, k: u32, d: i8, x: &[u32], row: &mut [u32], sum: &mut u32) {{\nlet i = item.index();"));
        self.variables = vec![
            ("i".into(), "usize", false),
            ("k".into(), "u32", false),
            ("d".into(), "i8", false),
            ("*sum".into(), "u32", true),
        ];
        self.arrays =
            vec![("x".into(), "x.len()".into(), false), ("row".into(), "row.len()".into(), true)];
        self.block(8, 2, "*sum");
        self.text + "}\n"
    }

    /// Writes a phase, which writes one local array in some way and reads the other.
    fn phase(&mut self, items: usize) {
        let (written, read) = self.pick(&[("left", "right"), ("right", "left")]);
        let (part, own, len) = self.pick(&[
            (format!("{written}.blocked::<4>()"), "part", 4),
            (format!("{written}.striped::<3>()"), "part", 3),
            (format!("{written}.deal(const {{ Deal::<2, 2>::blocked() }})"), "part[1]", 2),
            (format!("{written}.deal(const {{ Deal::<1, 4>::in_runs([1, 2]).across(2).transposed() }})"), "part[0]", 4),
            ("tile.striped::<2>()".to_owned(), "part", 2),
            ("tile.deal(const { Deal::<1, 2>::blocked() })".to_owned(), "part[0]", 2),
        ]);
        self.line(format_args!(
            "group.each(({part}, &mut own), |item, (part, sum)| {{\nlet i = item.index();"
        ));
        let outer = (self.variables.clone(), self.arrays.clone(), std::mem::take(&mut self.loops));
        self.variables.iter_mut().for_each(|variable| variable.2 = false);
        self.variables.extend([("i".into(), "usize", false), ("*sum".into(), "u32", true)]);
        self.arrays = vec![
            ("x".into(), "x.len()".into(), false),
            (read.into(), format!("{}usize", 4 * items), false),
            (own.into(), format!("{len}usize"), true),
        ];
        let (first, second) = (self.value("u32", 2), self.index(&format!("{}usize", 4 * items), 0));
        self.line(format_args!("{own}[0] += {first} + {read}[{second}];"));
        self.block(2, 1, "*sum");
        if self.random.bool() {
            self.line("counts[i % 3].fetch_add(*sum, Relaxed);");
        }
        (self.variables, self.arrays, self.loops) = outer;
        self.line("});");
    }

    fn group_statement(&mut self, items: usize, depth: u32) {
        let (name, condition) = (self.name(), self.condition(1));
        match self.random.u8(..if depth == 0 { 7 } else { 10 }) {
            0 => self.line("*total += group.reduce(&own, |a, b| a.wrapping_add(b));"),
            1 => self.line("*total ^= group.scan(&mut own, 5, |a, b| a.max(b));"),
            2 => self.line(
                "group.each(&mut own, |item, sum| *sum += counts[item.index() % 2].load(Relaxed));",
            ),
            3 => {
                let value = self.value("u32", 2);
                self.line(format_args!("*total += {value};"));
            }
            7 => {
                self.line(format_args!("if {condition} {{"));
                self.group_statement(items, depth - 1);
                self.line("} else {");
                self.phase(items);
                self.line("}");
            }
            8 | 9 => {
                self.line(format_args!("for {name} in 0..k % 3 + 1 {{"));
                self.phase(items);
                self.line(format_args!("if {condition} {{ break; }}"));
                self.group_statement(items, depth - 1);
                self.line("}");
            }
            _ => self.phase(items),
        }
    }

    /// Also returns the shape of its group.
    pub(crate) fn group_kernel(mut self, name: &str) -> (String, [usize; 2]) {
        let [rows, columns] = self.pick(&[[1, 8], [2, 4], [4, 10], [3, 2]]);
        let tile = format!("Tile<u32, {rows}, {}>", 2 * columns);
        self.line(format_args!("#[kernel]\nfn {name}(group: Group<{rows}, {columns}>, k: u32, d: i8, x: &[u32], mut tile: {tile}, total: &mut u32) {{"));
        for array in ["left", "right"] {
            self.line(format_args!(
                "let mut {array} = group.local_array::<u32, {}, {}>(k);",
                2 * rows,
                2 * columns
            ));
            self.arrays.push((array.into(), format!("{}usize", 4 * rows * columns), false));
        }
        self.line("let (g, mut own, counts) = (group.index(), group.private(1u32), group.atomics::<AtomicU32, 3>());");
        self.variables = vec![("g".into(), "usize", false), ("k".into(), "u32", false)];
        (0..4).for_each(|_| self.group_statement(rows * columns, 1));
        self.line("group.each((tile, &own), |item, (cell, sum)| *cell += *sum + left[item.index()] + 3 * right[item.index()]);");
        (self.text + "}\n", [rows, columns])
    }
}
