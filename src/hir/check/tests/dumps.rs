//! The HIR that the checker builds.

use expect_test::expect;

use super::check_dump;

#[test]
fn names_have_their_arguments_and_unknown_sizes_their_place() {
    check_dump(
        "\
def positives [n] (xs: [n]i32) =
  let kept = filter (> 0) xs
  in zip kept (indices kept)",
        expect![[r#"
            def positives [n] : [n]i32 -> ?[d₁].[d₁](i32, i64) =
              \(xs: [n]i32) ->
                let kept: [d₂]i32 = filter<[n], i32> (\(d₃: i32) -> d₃ > 0i32) xs {d₂}
                in zip<[d₂], i32, i64> kept (indices<[d₂], i32> kept)
        "#]],
    );
}

#[test]
fn an_argument_that_cannot_be_a_size_is_given_a_name() {
    check_dump(
        r"def f (xs: []i64) = replicate (i64.sum (map (\x -> x * x) xs)) true",
        expect![[r#"
            def f [d₁] : [d₁]i64 -> ?[d₂].[d₂]bool =
              \(xs: [d₁]i64) -> replicate<bool> (sum<[d₁]> (map<[d₁], i64, i64> (\(x: i64) -> x * x) xs) {= d₃}) true
        "#]],
    );
}

#[test]
fn sections_and_short_circuits_are_spelled_out() {
    check_dump(
        "\
def f (x: i32) (r: {a: [2]i32}) = ((x +), (+ x), (* (x + 1)), (.a[0]) r, x > 0 && x < 9)
def g (xs: *[]i32) = let xs[0] = 1 in loop xs for i < 2i8 do xs",
        expect![[r#"
            def f : i32 -> {a: [2]i32} -> (i32 -> i32, i32 -> i32, i32 -> i32, i32, bool) =
              \(x: i32) (r: {a: [2]i32}) ->
                ((+)<i32> x, \(d₁: i32) -> d₁ + x, let d₂: i32 = x + 1i32
                in \(d₃: i32) -> d₃ * d₂, (\(d₄: {a: [2]i32}) -> d₄.a[0i32]) r, if x > 0i32 then x < 9i32 else false)
            def g [d₁] : [d₁]i32 -> [d₁]i32 =
              \(xs: [d₁]i32) ->
                let xs: [d₁]i32 = xs with [0i32] = 1i32
                in loop xs: [d₁]i32 = xs for i < 2i8 do xs
        "#]],
    );
}

#[test]
fn a_loop_lists_the_sizes_that_change() {
    check_dump(
        "def f (xs: [][2]i32) = loop xs while length xs < 9 do xs ++ xs",
        expect![[r#"
        def f [d₁] : [d₁][2]i32 -> ?[d₂].[d₂][2]i32 =
          \(xs: [d₁][2]i32) -> loop [d₃] xs: [d₃][2]i32 = xs while (length<[d₃], [2]i32> xs) < 9i64 do xs `(++)<[d₃], [d₃], [2]i32>` xs {d₄}
    "#]],
    );
}

#[test]
fn a_resizable_variable_binds_its_size_where_it_changes() {
    check_dump(
        "\
def f (n: i32) = do {
  var seen: []i32 = [];
  for i < n do { if i == 5 then break; seen := seen ++ [i]; }
  seen
}",
        expect![[r#"
            def f : i32 -> ?[d₁].[d₁]i32 =
              \(n: i32) ->
                do {
                  var seen: ?[d₂].[d₂]i32 = [];
                  for i < n do {
                    let _: [d₃]i32 = seen {d₃};
                    if i == 5i32 then {
                      break;
                    }
                    seen := (seen {d₃}) `(++)<[d₃], [1], i32>` [i];
                  }
                  let _: [d₄]i32 = seen {d₄};
                  seen {d₄}
                } {d₅}
        "#]],
    );
}

#[test]
fn matching_makes_forwards() {
    check_dump(
        "\
module first (P: {type t val same [n] : [n]t -> [n]t}) = {def get xs = (P.same xs)[0]}
module m = first {type t = i8 def same x = x}
module n : {type~ t val size : t -> i64} = {type~ t = []i8 def size [k] (_: [k]i8) = k}",
        expect![[r#"
            def get [d₁] : [d₁]P.t -> P.t =
              \(xs: [d₁]P.t) -> (same<[d₁]> xs)[0i32]
            def same '^t1 : t1 -> t1 =
              \(x: t1) -> x
            val same [n] : [n]i8 -> [n]i8 = same<[n]i8>
            apply {type m.P.t = i8, val same}
            def size [k] : [k]i8 -> i64 =
              \(_: [k]i8) -> k
            val size : n.t -> i64 = size<[]>
        "#]],
    );
}
