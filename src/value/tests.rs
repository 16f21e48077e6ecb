use expect_test::expect;

use super::read::Reader;
use super::{Array, Format, Kind, Problem, Value};
use crate::primitive::{PrimType, Scalar};

fn read(kind: Kind, input: &[u8]) -> Result<Value, Problem> {
    let mut reader = Reader::new(input);
    let (reading, _) = reader.value(kind)?;
    reader.end().map(|()| reading.value)
}

/// Reads each line of the form `type text`, and shows the value or the problem.
fn table(lines: &str) -> String {
    let row = |line: &str| {
        let (ty, text) = line.trim().split_once(' ').unwrap();
        let kind = Kind {
            elem: ty.trim_start_matches("[]").parse().unwrap(),
            rank: ty.matches("[]").count(),
        };
        let shown =
            read(kind, text.as_bytes()).map_or_else(|it| it.to_string(), |it| it.to_string());
        format!("{text} => {shown}\n")
    };
    lines.lines().map(row).collect()
}

#[test]
fn good_text() {
    expect![[r#"
        [-128, +127i8, 0x7F, -0b11, 1_0,] => [-128i8, 127i8, 127i8, -3i8, 10i8]
        18446744073709551615 => 18446744073709551615u64
        [1, .5, 2., 1E1, -0, 1e-45, 1e-99, 0x1.8p1f32, 0x10] => [1.0f32, 0.5f32, 2.0f32, 10.0f32, -0.0f32, 1e-45f32, 0.0f32, 3.0f32, 16.0f32]
        1.00000005960464478 => 1.0000001f32
        [f64.nan, -f64.inf, inf, 1e300, 0x1.fffffffffffff8p0, 0x1.00000000000008000001p0] => [f64.nan, -f64.inf, f64.inf, 1e300f64, 2.0f64, 1.0000000000000002f64]
        [0.1, 65504] => [0.1f16, 65500.0f16]
        [true,false]--done => [true, false]
        [[], empty([0]i32)] => empty([2][0]i32)
        empty( [0] [2] i32 ) => empty([0][2]i32)
        ["a\n", "é"] => [[97u8, 10u8], [195u8, 169u8]]
        1--one => 1i32
    "#]].assert_eq(&table(
        r#"[]i8 [-128, +127i8, 0x7F, -0b11, 1_0,]
           u64 18446744073709551615
           []f32 [1, .5, 2., 1E1, -0, 1e-45, 1e-99, 0x1.8p1f32, 0x10]
           f32 1.00000005960464478
           []f64 [f64.nan, -f64.inf, inf, 1e300, 0x1.fffffffffffff8p0, 0x1.00000000000008000001p0]
           []f16 [0.1, 65504]
           []bool [true,false]--done
           [][]i32 [[], empty([0]i32)]
           [][]i32 empty( [0] [2] i32 )
           [][]u8 ["a\n", "é"]
           i32 1--one"#,
    ));
}

#[test]
fn bad_text() {
    expect![[r#"
        128 => `128` is outside the range of i8, -128i8 to 127i8
        -1 => `-1` is outside the range of u8, 0u8 to 255u8
        1000000000000000000000000000000000000000000000 => `1000000000000000000000000000000000000000...` is outside the range of i64, -9223372036854775808i64 to 9223372036854775807i64
        1e39 => `1e39` is outside the range of f32, -3.4028235e38f32 to 3.4028235e38f32
        1.0 => expected a value of type i32, found `1.0`
        true => expected a value of type i32, found `true`
        1 => expected a value of type bool, found `1`
        f64.nan => expected a value of type f32, found `f64.nan`
        1e => expected a value, found `1e`
        banana => expected a value, found `banana`
        [1] => expected a value of type i32, found an array
        1 => expected a value of type []i32, found `1`
        [1, 2 => expected `,` or `]`, found the end of the input
        [,] => expected a value, found `,`
        "text" => expected a value of type []i32, found a string
        empty([1]i32) => expected a shape with a size of zero, found `empty([1]i32)`
        empty([0]i64) => expected a value of type []i32, found a value of type [0]i64
        empty([-1]i32) => expected a size, found `-1`
        [[1], []] => the array is ragged: this row has length 0, and those before it 1
        (1, 2) => expected each component as a value of its own, found `(`
    "#]].assert_eq(&table(
        r#"i8 128
           u8 -1
           i64 1000000000000000000000000000000000000000000000
           f32 1e39
           i32 1.0
           i32 true
           bool 1
           f32 f64.nan
           f32 1e
           i32 banana
           i32 [1]
           []i32 1
           []i32 [1, 2
           []i32 [,]
           []i32 "text"
           []i32 empty([1]i32)
           []i32 empty([0]i64)
           []i32 empty([-1]i32)
           [][]i32 [[1], []]
           i32 (1, 2)"#,
    ));
}

fn random_value(random: &mut fastrand::Rng) -> Value {
    let elem = *random.choice(PrimType::ALL).unwrap();
    let shape: Vec<_> = (0..random.usize(..4)).map(|_| random.usize(..4)).collect();
    let scalars =
        std::iter::repeat_with(|| Scalar::from_bits(elem, random.u64(..) >> random.u32(..64)));
    // Text does not keep the payload of a NaN.
    let scalars = scalars.filter(|scalar| !scalar.as_f64().is_nan()).take(shape.iter().product());
    match Array::from_scalars(elem, shape, scalars) {
        array if array.shape().is_empty() => Value::Scalar(array.get(0)),
        array => Value::Array(array),
    }
}

fn written(value: &Value, format: Format) -> Vec<u8> {
    let mut bytes = Vec::new();
    value.write(format, &mut bytes).unwrap();
    bytes
}

#[test]
fn what_is_written_reads_back_with_the_same_bits() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let value = random_value(&mut random);
        for format in [Format::Text, Format::Binary] {
            assert_eq!(read(value.kind(), &written(&value, format)).unwrap(), value);
        }
    }
}

#[test]
fn cut_off_binary_data_is_refused_and_damage_never_changes_the_type() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..2000 {
        let value = random_value(&mut random);
        let binary = written(&value, Format::Binary);
        let cut_off = read(value.kind(), &binary[..random.usize(1..binary.len())]);
        assert!(matches!(cut_off, Err(Problem::BadBinary(_))), "{cut_off:?}");
        for mut bytes in [binary, written(&value, Format::Text)] {
            let at = random.usize(..bytes.len());
            bytes[at] = random.u8(..);
            assert!(read(value.kind(), &bytes).iter().all(|found| found.kind() == value.kind()));
        }
    }
}

#[test]
fn arrays_that_are_read_start_on_a_cache_line() {
    let value = Value::from((0..100_000).collect::<Vec<i32>>());
    for format in [Format::Text, Format::Binary] {
        let found = read(value.kind(), &written(&value, format)).unwrap();
        assert_eq!((found.as_slice::<i32>().unwrap().as_ptr().addr() % 64, &found), (0, &value));
    }
}

#[test]
fn a_row_is_set_in_place_unless_the_array_is_shared() {
    let numbers = |shape: &[usize], first: i128| {
        Value::tabulate(PrimType::I16, shape, |at| Scalar::int(PrimType::I16, first + at as i128))
    };
    let address = |value: &Value| match value {
        Value::Array(array) => array.bytes().as_ptr(),
        Value::Scalar(_) => panic!("the value is an array"),
    };
    let mut grid = numbers(&[2, 2], 0);
    grid.set_row(&[0], &numbers(&[2], 5));
    let before = address(&grid);
    grid.set_row(&[1, 0], &numbers(&[], 7));
    assert_eq!(address(&grid), before);
    let shared = grid.clone();
    grid.set_row(&[1, 1], &numbers(&[], 8));
    assert_eq!(grid, numbers(&[2, 2], 5));
    assert_eq!(shared.row(&[1, 1]), Some(numbers(&[], 3)));
}
