"""What goes into a call and what comes out."""

import gc
import pickle
import weakref

import numpy as np
import pytest

import othala

TYPES = {
    "bool": np.bool_,
    **{f"i{bits}": np.dtype(f"int{bits}").type for bits in (8, 16, 32, 64)},
    **{f"u{bits}": np.dtype(f"uint{bits}").type for bits in (8, 16, 32, 64)},
    **{f"f{bits}": np.dtype(f"float{bits}").type for bits in (16, 32, 64)},
}
SOURCE = """
def table = [1, 2, 3i32]
type shape = #circle f64 | #box f64 f64
module counter : { type t  val zero : t  val step : t -> t  val read : t -> i32 } =
  { type t = i32  def zero = 0i32  def step (x: t) = x + 1  def read (x: t) = x }

entry add [n] (xs: [n]i32) (ys: [n]i32) = map2 (+) xs ys
entry row_sums (rows: [][]f32) = map f32.sum rows
entry put (xs: *[]i32) (i: i64) = xs with [i] = 9
entry put_from (xs: *[]i32) (ys: []i32) = xs with [0] = ys[0]
entry rest (xs: []i32) = xs[1:]
entry twice (n: i64) = let xs = iota n in (xs, xs)
entry constant = table
entry nest (p: {x: f64, y: (i32, []i32)}) () = ({sum = p.x + f64.i32 p.y.0}, p.y.1, ())
entry box (w: f64) (h: f64) : shape = #box w h
entry area (s: shape) = match s case #circle r -> f64.pi * r * r case #box w h -> w * h
entry pairs (xs: []i32) = zip xs (map (> 0) xs)
entry clear (ps: *[](i32, bool)) = ps with [0] = (0, false)
entry firsts (ps: [](i32, bool)) = map (.0) ps
entry one = counter.step counter.zero
entry read (c: counter.t) = counter.read c
"""


@pytest.fixture(scope="module")
def program():
    echoes = (f"entry of_{ty} (x: {ty}) (xs: []{ty}) = (x, reverse xs)\n" for ty in TYPES)
    return othala.compile(SOURCE + "".join(echoes))


def ints(*numbers):
    return np.array(numbers, np.int32)


@pytest.mark.parametrize("ty", TYPES)
def test_the_limits_of_every_type_survive(program, ty):
    dtype = TYPES[ty]
    limits = {"b": None, "f": np.finfo}.get(ty[0], np.iinfo)
    xs = np.array([limits(dtype).min, limits(dtype).max] if limits else [False, True], dtype)
    for x in xs:
        for args in [(x, xs), (x.item(), xs.tolist())]:
            scalar, array = program[f"of_{ty}"](*args)
            assert (type(scalar), scalar) == (type(x.item()), x.item())
            assert (array.dtype, array.tolist()) == (dtype, xs[::-1].tolist())


def test_any_layout_is_accepted(program):
    rows = np.arange(12, dtype=np.float32).reshape(3, 4)
    misaligned = np.frombuffer(b"\0" + rows.tobytes(), np.float32, offset=1).reshape(3, 4)
    read_only = np.frombuffer(rows.tobytes(), np.float32).reshape(3, 4)
    repeated = np.broadcast_to(rows[0], (2, 4))
    others = [rows.T, rows[::-1, ::2], rows.astype(">f4"), rows[:0], rows[:, :0]]
    for given in [misaligned, read_only, repeated, *others]:
        assert program.row_sums(given).tolist() == given.sum(axis=1).tolist()


def test_conversions_that_lose_nothing_are_made(program):
    assert program.add(np.arange(2), range(2)).tolist() == [0, 2]
    assert program.add([], ()).shape == program.row_sums([]).shape == (0,)
    assert program.add(np.ma.masked_equal(ints(1), 2), [1]).tolist() == [2]
    assert program.of_f32(3, [0.1])[1][0] == np.float32(0.1)
    assert np.isnan(program.of_f32(float("inf"), np.array([np.nan]))[1][0])
    assert program.of_u8(1, np.frombuffer(b"ab", np.uint8))[1].tobytes() == b"ba"
    assert program.of_u8(1, b"ab")[1].tobytes() == b"ba"
    assert program.of_u64(1, [1, 2**63 + 1])[1][0] == 2**63 + 1


@pytest.mark.parametrize(
    ("ty", "value"),
    [
        ("i32", 2.5),
        ("i32", 2**31),
        ("i32", float("nan")),
        ("i64", 2**70),
        ("u64", -1),
        ("u8", np.int8(-1)),
        ("bool", 2),
        ("f32", 1e300),
        ("f32", 2**24 + 1),
        ("f64", 2**53 + 1),
        ("f64", 10**400),
        ("f16", np.float32(0.1)),
        ("f64", 1j),
        ("f64", "1"),
        ("f64", None),
    ],
)
def test_a_lossy_conversion_names_its_parameter(program, ty, value):
    with pytest.raises(othala.ArgumentError, match=rf"argument 1 \(x: {ty}\)"):
        program[f"of_{ty}"](value, [])
    if not isinstance(value, np.float32):
        with pytest.raises(othala.ArgumentError, match=rf"argument 2 \(xs: \[\]{ty}\)"):
            program[f"of_{ty}"](0, [value])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda p: p.row_sums(np.full((1, 1), 0.1)), "rows.*would change 0.1"),
        (lambda p: p.row_sums([1.0]), "rows.*expected a 2-dimensional array, found a 1-dim"),
        (lambda p: p.row_sums([[1.0], []]), "rows"),
        (lambda p: p.put(ints(1), [0]), r"\(i: i64\): expected a scalar"),
        (lambda p: p.add([1], [1, 2]), "ys.*size 2, but argument 1 sets `n` to 1"),
        (lambda p: p.add([1]), "ys.*missing"),
        (lambda p: p.add([1], [1], [1]), "too many"),
        (lambda p: p.add([1], xs=[1]), "xs.*twice"),
        (lambda p: p.add([1], zs=[1]), "no parameter is named `zs`"),
        (lambda p: p.nest({"x": 1}, ()), "a dict with the keys x, y"),
        (lambda p: p.nest({"x": 1, "y": 2}, ()), "a tuple of 2 values, found 2"),
        (lambda p: p.read(p.box(1, 2)), "expected a handle of type"),
        (lambda p: p.add(np.ma.masked_equal(ints(1, 2), 2), [1, 2]), "xs.*masked"),
        (lambda p: p.box(np.ma.masked, 1), "w.*masked"),
        (lambda p: p.read(1), "expected a handle of type"),
        (lambda p: p.of_bool(True, np.uint8([2]).view(bool)), "xs.*other than 0 and 1"),
    ],
)
def test_a_wrong_argument_is_explained(program, call, message):
    with pytest.raises(othala.ArgumentError, match=message):
        call(program)


def test_arguments_can_be_named(program):
    assert program.put(i=1, xs=[1, 2]).tolist() == [1, 9]


def test_tuples_and_records_are_tuples_and_dicts(program):
    record, array, unit = program.nest({"y": (2, [3]), "x": 0.5})
    assert (record, array.tolist(), unit) == ({"sum": 2.5}, [3], ())


def test_other_values_are_handles(program):
    assert isinstance(program.box(2, 3), othala.Opaque)
    assert program.area(program.box(2, 3)) == 6
    assert program.read(program.one()) == 1
    assert othala.compile(SOURCE).area(program.box(2, 4)) == 8


def test_handles_pickle(program):
    handles = program.box(2, 3), program.pairs([4, 5]), program.pairs([]), program.one()
    box, pairs, none, one = pickle.loads(pickle.dumps(handles))
    assert (program.area(box), program.read(one)) == (6, 1)
    assert (program.firsts(pairs).tolist(), program.firsts(none).tolist()) == ([4, 5], [])


def test_a_handle_keeps_its_value_until_it_is_given_away(program):
    xs = ints(4, 5)
    pairs = program.pairs(xs)
    xs[:] = 0
    program.firsts(pairs)[:] = 0
    program.clear(pairs)
    assert program.firsts(pairs).tolist() == [4, 5]
    assert program.firsts(program.clear(othala.give(pairs))).tolist() == [0, 5]
    with pytest.raises(othala.ArgumentError, match="given away"):
        program.firsts(pairs)


def test_results_are_writable_and_share_nothing(program):
    xs = ints(1, 2, 3)
    results = [program.put(xs, 0), program.rest(xs), *program.twice(3), program.constant()]
    for position, result in enumerate(results):
        assert not any(np.shares_memory(result, other) for other in [xs, *results[:position]])
        result[:] = 0
    assert xs.tolist() == program.constant().tolist() == [1, 2, 3]


def test_a_result_outlives_its_program():
    result = othala.compile("entry main (n: i64) = iota n").main(1_000_000)
    gc.collect()
    assert result.sum() == 499_999_500_000


def test_a_gift_is_updated_in_place(program):
    xs = ints(1, 2, 3)
    result = program.put(othala.give(xs), 1)
    assert (result.tolist(), result.ctypes.data) == ([1, 9, 3], xs.ctypes.data)


def test_a_chain_of_gifts_keeps_no_history(program):
    xs = program.put(othala.give(program.rest([1, 2, 3])), 0)
    earlier = weakref.ref(xs)
    xs = program.put(othala.give(xs), 1)
    assert (xs.tolist(), earlier()) == ([9, 9], None)


def test_a_gift_that_would_need_a_copy_is_refused(program):
    xs = ints(1, 2, 3)
    for gift in [xs[::2], xs.astype(np.int64), np.frombuffer(xs.tobytes(), np.int32), [1]]:
        with pytest.raises(othala.ArgumentError, match="can be given away"):
            program.put(othala.give(gift), 0)
    with pytest.raises(othala.ArgumentError, match="overlaps"):
        program.put_from(othala.give(xs), xs[2:])
    assert program.put_from(othala.give(xs[:2]), xs[2:]).tolist() == [3, 2]
