//! The build script. It writes a random program for each of `SINEW_SEEDS`, such as `1 2 3`.
//!
//! A program is a set of functions that call each other, and that wait among loops,
//! matches, unwinds and destructors. `parts.rs` has what they are made of.

use std::path::Path;
use std::{env, fs};

const FUNCTIONS: usize = 24;
/// A function's parameter, and its result.
const SIGNATURES: [(&str, &str); 7] = [
    ("u32", "u32"),
    ("u32", "()"),
    ("u64", "u64"),
    ("u64", "f64"),
    ("f32", "u128"),
    ("f64", "f32"),
    ("u128", "(u32, u64)"),
];
const VARIABLES: [(&str, &str); 6] =
    [("a", "u32"), ("b", "u32"), ("c", "u64"), ("d", "u128"), ("e", "f32"), ("f", "f64")];

const IMPORTS: &str = "use std::{hint::black_box, panic::*}; use sinew::*; use crate::parts::*;";

fn main() {
    println!("cargo::rerun-if-env-changed=SINEW_SEEDS");
    let seeds = env::var("SINEW_SEEDS").unwrap_or("1".into());
    let mut text = String::new();
    let mut list = String::new();
    for seed in seeds.split_whitespace() {
        let program = Writer::new(seed.parse().expect("a seed is a number")).program();
        text += &format!("mod seed_{seed} {{\n{IMPORTS}\n{program}}}\n");
        list += &format!("({seed}, seed_{seed}::ENTRIES), ");
    }
    text += &format!("pub const PROGRAMS: &[(u64, &[crate::Entry])] = &[{list}];\n");
    fs::write(Path::new(&env::var_os("OUT_DIR").unwrap()).join("programs.rs"), text).unwrap();
}

/// Where a statement stands.
#[derive(Clone, Copy)]
struct Scope {
    /// How many more blocks may be nested.
    nesting: u32,
    /// How many loops it can leave.
    loops: u32,
    /// What it can return. A closure returns nothing early.
    result: Option<&'static str>,
}

struct Writer {
    state: u64,
    signatures: Vec<(&'static str, &'static str)>,
}

impl Writer {
    fn new(seed: u64) -> Self {
        let mut writer = Self { state: seed, signatures: Vec::new() };
        writer.signatures = (0..FUNCTIONS).map(|_| writer.pick(&SIGNATURES)).collect();
        writer
    }

    /// SplitMix64.
    fn below(&mut self, bound: u64) -> u64 {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ (self.state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        (mixed ^ (mixed >> 31)) % bound
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u64) as usize]
    }

    fn variable(&mut self) -> &'static str {
        self.pick(&VARIABLES).0
    }

    fn program(&mut self) -> String {
        let mut text = String::new();
        let mut entries = String::new();
        for index in 0..FUNCTIONS {
            text += &self.function(index);
            entries += &format!("|cx, input| f{index}(cx, Value::of(input), 6).number(), ");
        }
        text + &format!("pub const ENTRIES: &[crate::Entry] = &[{entries}];\n")
    }

    fn function(&mut self, index: usize) -> String {
        let (parameter, result) = self.signatures[index];
        let attribute = self.pick(&["#[inline(never)]", "", ""]);
        let body = if index % 4 == 3 { self.light_body() } else { self.body(result) };
        format!(
            "{attribute} fn f{index}(cx: &mut Cx<()>, input: {parameter}, depth: i32) -> {result} {{
                if depth <= 0 || !burn_fuel() {{ return Value::of(input.number()) }}
                {body}
            }}\n"
        )
    }

    /// When it is optimised, this keeps nothing in linear memory.
    fn light_body(&mut self) -> String {
        let call = self.call("number");
        let guard = self.pick(&["", "let _guard = Guard(number);"]);
        format!("let number = maybe_wait(cx, input.number()); {guard} Value::of({call})")
    }

    fn body(&mut self, result: &'static str) -> String {
        let mut text = String::new();
        for (place, (name, ty)) in VARIABLES.into_iter().enumerate() {
            text += &format!("let mut {name} = {ty}::of(mix(input.number(), {place}));\n");
        }
        let kind = self.pick(&["Words", "Words", "WordsOnALine", "WordsOnABlock"]);
        text += &format!("let mut memory = {kind}([a; {}]);\n", self.pick(&[1, 1, 5, 40, 700]));
        for _ in 0..2 + self.below(3) {
            text += &self.statement(Scope { nesting: 2, loops: 0, result: Some(result) });
        }
        let [first, second, third] = [(); 3].map(|()| self.variable());
        text + &format!(
            "Value::of(mix(mix({first}.number(), {second}.number()), {third}.number()))"
        )
    }

    /// An expression of type `u64`, which may wait.
    fn number(&mut self, nesting: u32) -> String {
        match self.below(if nesting > 0 { 10 } else { 5 }) {
            0..3 => format!("{}.number()", self.variable()),
            3 => format!("{}u64", self.below(1 << 40)),
            4 => "memory.0[a as usize % memory.0.len()].number()".into(),
            5 => format!("maybe_wait(cx, {}.number())", self.variable()),
            _ => format!("mix({}, {})", self.number(nesting - 1), self.number(nesting - 1)),
        }
    }

    fn one_time_in(&mut self, times: u32) -> String {
        format!("{} % {times} == 0", self.number(1))
    }

    /// Calls a function directly, through a pointer or through `dyn`. It gives a `u64`.
    fn call(&mut self, argument: &str) -> String {
        let index = self.below(FUNCTIONS as u64) as usize;
        let (parameter, result) = self.signatures[index];
        let signature = format!("(&mut Cx<()>, {parameter}, i32) -> {result}");
        let callee = match self.below(3) {
            0 => format!("f{index}"),
            1 => format!("black_box::<fn{signature}>(f{index})"),
            _ => format!("black_box::<&dyn Fn{signature}>(&f{index})"),
        };
        format!("{{ let input = Value::of({argument}); {callee}(cx, input, depth - 1).number() }}")
    }

    fn block(&mut self, scope: Scope) -> String {
        let inner = Scope { nesting: scope.nesting - 1, ..scope };
        let statements: String = (0..1 + self.below(3)).map(|_| self.statement(inner)).collect();
        format!("{{\n{statements}}}")
    }

    fn closure_body(&mut self, scope: Scope) -> String {
        self.block(Scope { loops: 0, result: None, ..scope })
    }

    fn statement(&mut self, scope: Scope) -> String {
        let text = match self.below(if scope.nesting > 0 { 5 } else { 2 }) {
            0 | 1 => self.simple_statement(scope),
            2 => self.branching(scope),
            3 => self.catching(scope),
            _ => self.guarded(scope),
        };
        text + "\n"
    }

    fn simple_statement(&mut self, scope: Scope) -> String {
        let variable = self.variable();
        let number = self.number(2);
        match self.below(11) {
            0 | 1 => format!("{variable} = Value::of({number});"),
            2 => "cx.next_frame();".into(),
            3 => format!(
                "memory.0[b as usize % memory.0.len()] = u32::of({number}); black_box(&mut memory);"
            ),
            4 => format!("log({number});"),
            5 | 6 => format!("{variable} = Value::of({});", self.call(&number)),
            7 => format!("let _guard = Guard({variable}.number());"),
            8 => format!("if {} {{ throw({variable}.number()) }}", self.one_time_in(9)),
            9 => format!("{{ let number = {number}; type_out(cx, number); }}"),
            _ => format!("if {} {{ {} }}", self.one_time_in(3), self.jump(scope)),
        }
    }

    fn jump(&mut self, scope: Scope) -> String {
        match (self.below(u64::from(scope.loops) + 1).checked_sub(1), scope.result) {
            (Some(level), _) => format!("{} 'loop_{level}", self.pick(&["break", "continue"])),
            (None, Some(result)) => format!("return <{result}>::of({})", self.number(1)),
            (None, None) => "cx.wait_frames(2)".into(),
        }
    }

    fn branching(&mut self, scope: Scope) -> String {
        let number = self.number(1);
        let level = scope.loops;
        let in_loop = Scope { loops: level + 1, ..scope };
        match self.below(6) {
            0 | 1 => {
                format!("if {number} % 2 == 0 {} else {}", self.block(scope), self.block(scope))
            }
            2 | 3 => {
                let body = self.block(in_loop);
                format!("'loop_{level}: for round in 0..{number} % 4 {{ c ^= round; {body} }}")
            }
            4 => {
                let arms: String =
                    (0..4).map(|case| format!("{case} => {}\n", self.block(scope))).collect();
                format!("match {number} % 6 {{ {arms} _ => {{}} }}")
            }
            _ => format!(
                "let root = {number};
                let nodes = Generator::new(move |yielder| walk_tree(yielder, root, 2));
                'loop_{level}: for node in nodes.take(3) {{ c ^= node; {} }}",
                self.block(in_loop)
            ),
        }
    }

    /// LLVM puts a handler's code inside the `catch`, so it matters how that code is left.
    fn catching(&mut self, scope: Scope) -> String {
        let body = self.closure_body(scope);
        let body = format!("{{ {body} if {} {{ throw(c) }} }}", self.one_time_in(2));
        let handler = self.block(scope);
        let ending = self.pick(&["", "cx.wait_frames(c % 40);", "if c % 2 == 0 { throw(c) }"]);
        let handler = format!("{{ {handler} {ending} }}");
        match self.below(6) {
            0 => format!("if let Err(_error) = cx.catch(|cx| {body}) {handler}"),
            1 => format!("{{ let _guard = Guard(c); if cx.catch(|cx| {body}).is_err() {handler} }}"),
            2 | 3 => format!(
                "if let Err(payload) = catch_unwind(AssertUnwindSafe(|| {body})) {{
                    if !payload.is::<u64>() {{ resume_unwind(payload) }}
                    {handler}
                    if {} {{ resume_unwind(payload) }}
                }}",
                self.one_time_in(3)
            ),
            4 => {
                let seconds = self.pick(&[0.02, 0.05, 0.2]);
                format!("if cx.timeout({seconds}, |cx| {body}).is_err() {handler}")
            }
            _ => format!(
                "let frames = c % 5;
                cx.race(|cx| {body}, |cx| {{ let _guard = Guard(frames); cx.wait_frames(frames) }});"
            ),
        }
    }

    fn guarded(&mut self, scope: Scope) -> String {
        let number = self.number(0);
        let guard = match self.below(3) {
            0 => "let _guard = Guard(number);",
            1 => "let mut fade = Fade(cx, number); let cx = &mut *fade.0;",
            _ => "let cx = &mut *cx.defer(move |_| log(number));",
        };
        format!("{{ let number = {number}; {guard} {} }}", self.block(scope))
    }
}
