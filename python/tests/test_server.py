"""`othala server`, driven by the `futhark-server` client."""

import json

import numpy as np
import pytest
from futhark_server import Failure, Server

PROGRAM = """
type point = {x: f32, y: f32}
type shape = #dot | #line [2]f32 | #pair (bool, i32) i32
module counter : { type t  val make : i32 -> t  val get : t -> i32 } =
  { type t = i32  def make (x: i32) = x  def get (x: i32) = x }

#[note(one)]
entry stats (xs: []f64) = (f64.sum xs, length xs)
entry clear (xs: *[][]i32) (i: i64) = xs with [i, 0] = 0
entry norm (p: point) = f32.sqrt (p.x * p.x + p.y * p.y)
entry flip (ps: []point) : []point = map (\\p -> {x = p.y, y = p.x}) ps
entry grow (s: shape) : shape =
  match s
  case #dot -> #line [1, 2]
  case #line _ -> #dot
  case #pair (b, i) j -> #pair (!b, i + j) j
entry make (x: i32) = counter.make x
entry get (c: counter.t) = counter.get c
entry tuned = #[param(width)] 4i64
"""


@pytest.fixture
def server(executable, tmp_path):
    path = tmp_path / "main.fut"
    path.write_text(PROGRAM)
    with Server(executable, "server", "--profile", path) as running:
        yield running
    assert running.proc.returncode == 0


def put(server, **values):
    for name, value in values.items():
        server.put_value(name, value)


def test_entry_points_are_described(server):
    assert " ".join(server.cmd_entry_points()) == "stats clear norm flip grow make get tuned"
    assert server.cmd_inputs("clear") == ["*[][]i32", "i64"]
    assert server.cmd_inputs("flip") == ["[]point"]
    assert server.cmd_output("stats") == ["(f64, i64)"]
    assert server.cmd("attributes", "stats") == ["note(one)"]
    kinds = {
        "u8": "primitive",
        "[]f32": "array",
        "point": "record",
        "shape": "sum",
        "counter.t": "opaque",
    }
    assert set(kinds) <= set(server.cmd_types())
    assert {name: server.cmd("kind", name)[0] for name in kinds} == kinds


def test_a_tuning_parameter_can_be_set(server, tmp_path):
    assert server.cmd_tuning_params("tuned") == ["width user"]
    assert server.cmd("tuning_param_class", "width") == ["user"]
    server.cmd_call("tuned", "before")
    (tmp_path / "main.fut").unlink()
    server.cmd("set_tuning_param", "width", "9")
    server.cmd_call("tuned", "after")
    assert (server.get_value("before"), server.get_value("after")) == (4, 9)


def test_the_profile_has_the_calls_since_the_last_report(server):
    def names_reported():
        return [event["name"] for event in json.loads(server.cmd_report()[0])["events"]]

    for number, command in enumerate(["clear", "pause_profiling", "unpause_profiling"]):
        server.cmd_call("tuned", f"out{number}")
        server.cmd(command)
    put(server, x=np.int32(7))
    server.cmd_call("make", "c", "x")
    assert (names_reported(), names_reported()) == (["tuned", "make"], [])


def test_a_consumed_variable_can_only_be_freed(server):
    put(server, m=np.int32([[1, 2]]), row=np.int64(0))
    server.cmd_call("clear", "out", "m", "row")
    with pytest.raises(Failure, match="consumed `m`"):
        server.cmd("shape", "m")
    server.cmd_free("m")
    assert server.get_value("out").tolist() == [[0, 2]]


def test_a_tuple_result_is_one_variable(server):
    put(server, xs=np.arange(5.0))
    server.cmd_call("stats", "out", "xs")
    assert server.get_value("out") == (10.0, 5)
    assert server.cmd_fields('"(f64, i64)"') == ["0 f64", "1 i64"]
    server.cmd_project("count", "out", "1")
    server.cmd_rename("count", "n")
    assert (server.cmd("type", "n"), server.get_value("n")) == (["i64"], 5)


def test_arrays_are_built_indexed_and_updated(server):
    put(server, a=np.int32(1), b=np.int32(2), row=np.int64(1))
    server.cmd("new_array", "m", "[][]i32", "2", "3", *"aaabbb")
    server.cmd("set", "m", "b", "0", "2")
    server.cmd_call("clear", "out", "m", "row")
    assert server.get_value("out").tolist() == [[1, 1, 2], [0, 2, 2]]
    assert server.cmd("shape", "out") == ["2", "3"]
    assert server.cmd("rank", "[][]i32") + server.cmd("elemtype", "[][]i32") == ["2", "i32"]


def test_records_and_arrays_of_them(server):
    put(server, x=np.float32(3), y=np.float32(4), xs=np.float32([1, 2]), ys=np.float32([5, 6]))
    assert server.cmd_fields("point") == ["x f32", "y f32"]
    server.cmd("new", "p", "point", "x", "y")
    server.cmd("zip", "ps", "[]point", "xs", "ys")
    server.cmd("set", "ps", "p", "1")
    server.cmd_call("flip", "flipped", "ps")
    server.cmd("unzip", "flipped", "us", "vs")
    assert (server.get_value("us").tolist(), server.get_value("vs").tolist()) == ([5, 4], [1, 3])
    server.cmd("index", "q", "flipped", "1")
    server.cmd_call("norm", "length", "q")
    assert server.get_value("length") == 5


def test_sums(server):
    assert server.cmd("variants", "shape") == [
        "dot",
        "line",
        "- []f32",
        "pair",
        "- (bool, i32)",
        "- i32",
    ]
    server.cmd("construct", "dot", "shape", "dot")
    server.cmd_call("grow", "line", "dot")
    assert server.cmd("variant", "line") == ["line"]
    server.cmd("destruct", "line", "ends")
    assert server.get_value("ends").tolist() == [1, 2]

    put(server, b=np.bool_(False), i=np.int32(1), j=np.int32(10))
    server.cmd("new", "t", "(bool,i32)", "b", "i")
    server.cmd("construct", "pair", "shape", "pair", "t", "j")
    server.cmd_call("grow", "grown", "pair")
    server.cmd("destruct", "grown", "first", "second")
    assert (server.get_value("first"), server.get_value("second")) == ((True, 11), 10)


def test_an_opaque_value_is_stored_and_restored(server):
    put(server, x=np.int32(7))
    server.cmd_call("make", "c", "x")
    server.put_value_bytes(server.get_value_bytes("c"), ("again", "counter.t"))
    server.cmd_call("get", "y", "again")
    assert server.get_value("y") == 7


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("call clear m m far", "already is a variable `m`"),
        ("call clear out m", "must be 2, not 1"),
        ("call get out far", "has the type i64, not counter.t"),
        ("call nothing out", "no entry point `nothing`"),
        ("free m nothing", "no variable `nothing`"),
        ("index out m 0 2", "out of bounds"),
        ("new_array out []f32 -1", "not negative"),
        ("zip out []point one two", "different shapes"),
        ("construct out shape circle", "no variant `circle`"),
        ("restore missing.data out i32", "cannot read"),
        ("set_tuning_param size 1", "not a tuning parameter"),
        ("set_tuning_param width wide", "not an integer"),
        ("rename m", "no command"),
    ],
)
def test_a_failure_changes_nothing(server, command, message):
    put(server, m=np.int32([[1, 2]]), far=np.int64(9), one=np.float32([1]), two=np.float32([1, 2]))
    with pytest.raises(Failure, match=message):
        server.cmd(command)
    assert server.get_value("m").tolist() == [[1, 2]]
    with pytest.raises(Failure):
        server.cmd("type", "out")
