//! Writes random programs of array operations, updates and index arithmetic.
//!
//! A program is a list of bindings, each a template filled with earlier names. Blocks of
//! bindings nest inside maps, loops and branches. Every program is accepted.

use fastrand::Rng;

/// `V` is a vector of `n`, `M` a matrix of `n` by `m`, `R` a vector of any size, `T` one of
/// three, and `S` a scalar. `F` is a vector that the template consumes. `E` is an expression
/// in `x`, `I` an index near `i`, and `B` a block that ends in a vector of `n`.
///
/// Each row gives the kind of the result, whether it is fresh, and the template.
const TEMPLATES: &[(char, bool, &str)] = &[
    ('V', true, r"map (\x -> E) V"),
    ('V', true, r"map2 (\x y -> E - y) V V"),
    ('V', true, r"map (\(x, y) -> E + y) (zip V V)"),
    ('V', true, r"map (\x -> x) V"),
    ('V', true, r"replicate n S"),
    ('V', true, r"iota n"),
    ('V', true, r"copy V"),
    ('V', true, r"rotate S V"),
    ('V', false, r"reverse V"),
    ('V', true, r"scan (+) 0 V"),
    ('V', true, r"scan i64.max i64.lowest (map (\x -> E) V)"),
    ('V', true, r"tabulate n (\i -> V[I])"),
    ('V', true, r"tabulate n (\i -> if i + 1 < n && V[i + 1] > S then V[i] else S)"),
    ('V', true, r"tabulate n (\i -> if i == 0 then S else V[i - 1])"),
    ('V', true, r"map (\x -> V[x % n] + i64.sum V) V"),
    ('V', true, r"map (\r -> i64.sum (map (\x -> E) r)) M"),
    ('V', true, r"reduce (map2 (+)) (replicate n 0) (transpose M) |> copy"),
    ('V', true, r"hist (+) 0 n V V"),
    ('V', true, r"scatter F (tabulate n (\i -> n - 1 - i)) (map (\x -> E) V)"),
    ('V', true, r"reduce_by_index F i64.max i64.lowest (map (% 5) R) (map (const S) #)"),
    ('V', true, r"reduce_by_index F (+) 0 (map (% 3) V ++ iota n) (V ++ V)"),
    ('V', true, r"let x = S in if n > 0 then F with [x % n] = E else replicate n x"),
    ('V', true, r"loop a = F for i < n do a with [i] = a[I] + S"),
    ('V', true, r"let b = copy V in loop a = F for i < n do a with [i] = b[I]"),
    ('V', false, r"if S > S then V else V"),
    ('V', true, r"copy (if S % 2 == 0 then B else B)"),
    ('V', false, r"loop a = V for i < m do map2 (+) a (B)"),
    ('V', false, r"(loop (a, k) = (V, 0) while k < m do (map2 (-) (B) a, k + 1)).0"),
    ('V', false, r"(loop (a, b) = (V, V) for i < 3 do (b, a)).0"),
    ('V', true, r"tabulate n (\i -> let b = B in b[i] + i64.sum b)"),
    ('M', true, r"map (map (\x -> E)) M"),
    ('M', true, r"map2 (map2 (+)) M M"),
    ('M', true, r"map2 (\x -> map (+ E)) V M"),
    ('M', true, r"tabulate_2d n m (\i j -> M[I, j] + j)"),
    ('M', false, r"transpose (map (\c -> map2 (*) c V) (transpose M))"),
    ('M', false, r"transpose (replicate m V)"),
    ('M', false, r"transpose (tabulate m (\j -> map (+ j) (B)))"),
    ('M', false, r"unflatten (map (\x -> E) (flatten M))"),
    ('M', false, r"unflatten (tabulate (n * m) (\k -> V[k / m] * (k % m)))"),
    ('M', true, r"scan (map2 (+)) (replicate m 0) M"),
    ('M', true, r"hist (map2 (+)) (replicate m 0) n (map (% 4) V) M"),
    ('M', true, r"rotate S M"),
    ('M', true, r"map (map (\x -> x)) M"),
    ('M', true, r"if n > 0 then copy M with [0] = replicate m S else copy M"),
    ('V', true, r"let b = replicate 2 V in let a = map (+ 1) b[1] in scatter F [0] [i64.sum a]"),
    ('V', true, r"let c = V ++ V let a = scatter F [0] [S] in map2 (+) a (take n (c ++ a))"),
    ('M', true, r"map (scan (+) 0) M"),
    ('R', true, r"filter (\x -> E > S) V"),
    ('R', true, r"map (\x -> E) (filter (\x -> x % 2 == 0) R)"),
    ('R', true, r"filter (> S) (filter (\x -> x % 3 > 0) V)"),
    ('R', true, r"V ++ R"),
    ('R', true, r"R ++ V ++ T"),
    ('R', true, r"T ++ [S]"),
    ('R', true, r"map (\x -> E) (R ++ T)"),
    ('R', false, r"V[i64.min n 1:]"),
    ('R', false, r"V[::2]"),
    ('R', false, r"flatten M"),
    ('T', true, r"[S, S, S]"),
    ('T', true, r"map2 (+) T T"),
    ('T', true, r"scan (+) 0 T"),
    ('T', true, r"copy T with [1] = S"),
    ('T', false, r"loop t = T for x in V do [t[1], t[2], E + t[0]]"),
    ('T', false, r"if S < 3 then [S, 1, 2] else [0, S, S]"),
    ('T', false, r"reduce (map2 (+)) [0, 0, 0] (map (\x -> [x, E, 1]) V)"),
    ('S', false, r"i64.sum (map (\x -> E) V)"),
    ('S', false, r"i64.sum (map (\x -> E) (filter (> S) R))"),
    ('S', false, r"i64.sum (flatten M)"),
    ('S', false, r"i64.sum (V ++ R)"),
    ('S', false, r"reduce (\a b -> if b == 0 then a else b) 0 V"),
    ('S', false, r"foldl (\a x -> a * 3 + E) S V"),
    ('S', false, r"if n == 0 then 0 else last V"),
    ('S', false, r"length R"),
    ('S', false, r"T[S % 3]"),
    ('S', false, r"let x = S in E"),
];

/// Their constants lie at the edges where range analysis must notice wrapping.
const EXPRESSIONS: &[&str] = &[
    "x",
    "S",
    "(E + S)",
    "(E - E)",
    "(E * 3)",
    "(E / 2)",
    "(E % 4)",
    "(E // 3)",
    "(E %% 3)",
    "(E & 7)",
    "(E >> 1)",
    "(E % (m + 1))",
    "(i64.min E E)",
    "(i64.max E 0)",
    "(i64.abs E)",
    "(E + i64.highest)",
    "(i64.i8 (i8.i64 E + 126))",
    "(i64.u8 (u8.i64 E - 1))",
    "(if x < S then E else E)",
    "(if x != 0 && x <= n then E else 1)",
    "(i64.bool (E >= E))",
];

const INDICES: &[&str] = &[
    "i",
    "n - 1 - i",
    "i / 2",
    "(i + 1) % n",
    "(i - 1) % n",
    "i64.max 0 (i - 1)",
    "i64.min (n - 1) (i + 1)",
    "i & 2",
    "if i == n - 1 then i else i + 1",
    "i + i64.bool (S > 20)",
];

pub(super) fn program(seed: u64) -> String {
    let name = |name: &str, kind| Name { name: name.into(), kind, is_fresh: false, shares: vec![] };
    let names = [("n", 'S'), ("m", 'S'), ("xs", 'V'), ("xs", 'R'), ("grid", 'M'), ("three", 'T')];
    let names = names.map(|(text, kind)| name(text, kind)).to_vec();
    let mut generator = Generator { random: Rng::with_seed(seed), names, count: 0, depth: 0 };
    let bindings = generator.bindings(10);
    let results = ['V', 'V', 'M', 'R', 'T', 'S'].map(|kind| generator.pick(kind).name);
    format!(
        "def main (n: i64) (m: i64) =\n\
         let xs = opaque (tabulate n (\\i -> i * 37 % 11 - 3))\n\
         let grid = opaque (tabulate_2d n m (\\i j -> i * 5 - j))\n\
         let three = [n, m, 1]\n{bindings}in ({})\n",
        results.join(", ")
    )
}

#[derive(Clone)]
struct Name {
    name: String,
    kind: char,
    /// Whether the current block may consume it.
    is_fresh: bool,
    /// The names whose storage it may have.
    shares: Vec<String>,
}

struct Generator {
    random: Rng,
    names: Vec<Name>,
    count: usize,
    /// How many blocks and expressions are open.
    depth: usize,
}

impl Generator {
    fn bindings(&mut self, most: usize) -> String {
        let mut text = String::new();
        let last = self.count + self.random.usize(1..=most);
        while self.count < last {
            let &(kind, is_fresh, template) = self.random.choice(TEMPLATES).unwrap();
            let consumable = self.names.iter().rfind(|name| name.kind == 'V' && name.is_fresh);
            let consumed = consumable.filter(|_| template.contains('F')).map(|of| of.name.clone());
            if (template.contains('F') && consumed.is_none())
                || (template.contains('B') && self.depth > 1)
            {
                continue;
            }
            let is_ended = |name: &Name| {
                consumed.as_ref().is_some_and(|it| name.name == *it || name.shares.contains(it))
            };
            let mut shares = Vec::new();
            let value = self
                .fill(template, &mut shares)
                .replace('F', &consumed.clone().unwrap_or_default());
            self.names.retain(|name| !is_ended(name));
            self.count += 1;
            let name = format!("v{}", self.count);
            text += &format!("let {name} = {value}\n");
            shares.retain(|_| !is_fresh && kind != 'S');
            self.names.push(Name { name, kind, is_fresh, shares });
        }
        text
    }

    /// Adds the names that it mentions to `shares`. A `#` repeats the last `R`.
    fn fill(&mut self, template: &str, shares: &mut Vec<String>) -> String {
        let (mut text, mut ragged) = (String::new(), String::new());
        self.depth += 1;
        for letter in template.chars() {
            match letter {
                'V' | 'M' | 'R' | 'T' | 'S' => {
                    let picked = self.pick(letter);
                    text += &picked.name;
                    if letter == 'R' {
                        ragged.clone_from(&picked.name);
                    }
                    shares.extend(picked.shares.into_iter().chain([picked.name]));
                }
                '#' => text += &ragged,
                'E' | 'I' => {
                    let all = if letter == 'E' { EXPRESSIONS } else { INDICES };
                    let likely = if letter == 'E' && self.depth > 3 { &all[..2] } else { all };
                    let template = self.random.choice(likely).unwrap();
                    text += &self.fill(template, shares);
                }
                'B' => {
                    let outside = self.names.clone();
                    self.names.iter_mut().for_each(|name| name.is_fresh = false);
                    let bindings = self.bindings(5);
                    text += &format!("(\n{bindings}in {})", self.fill("V", shares));
                    self.names = outside;
                }
                _ => text.push(letter),
            }
        }
        self.depth -= 1;
        text
    }

    /// Favours recent names, so that chains form.
    fn pick(&mut self, kind: char) -> Name {
        let names: Vec<_> = self.names.iter().filter(|name| name.kind == kind).collect();
        let back = self.random.usize(..names.len()).min(self.random.usize(..names.len()));
        names[names.len() - 1 - back].clone()
    }
}
