//! `othala dataset`
//!
//! Each flag affects the `-g`s after it, so the flags are read as a sequence of steps.

use std::io::{self, Read};

use clap::builder::{StringValueParser, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, value_parser};
use itertools::Itertools;
use strum::VariantArray;

use super::{Status, print};
use crate::value::Generator;
use crate::{Error, Format, InputError, Kind, PrimType, Scalar, Value};

pub(super) struct Dataset {
    steps: Vec<Step>,
}

#[derive(Clone)]
enum Step {
    Generate(String),
    Seed(u64),
    Bounds([Scalar; 2]),
    /// Print values in a format, or else their types.
    Print(Option<Format>),
}

impl Dataset {
    pub(super) fn run(self) -> Result<Status, Error> {
        let (mut generator, mut format) = (Generator::new(1), Some(Format::Text));
        for step in &self.steps {
            match *step {
                Step::Generate(ref text) => write(&generate(&mut generator, text)?, format)?,
                Step::Seed(seed) => generator.reseed(seed),
                Step::Bounds(bounds) => _ = generator.bounds.insert(bounds[0].ty(), bounds),
                Step::Print(chosen) => format = chosen,
            }
        }
        if !self.steps.iter().any(|step| matches!(step, Step::Generate(_))) {
            let mut input = Vec::new();
            let length = io::stdin().read_to_end(&mut input);
            length.map_err(|cause| Error::unreadable("standard input".as_ref(), &cause))?;
            write(&Value::read_all(&input)?, format)?;
        }
        Ok(Status::Success)
    }
}

fn generate(generator: &mut Generator, text: &str) -> Result<Vec<Value>, Error> {
    let argument = Some((0, text.into()));
    match generator.value(text).map_err(|problem| InputError { argument, place: None, problem })? {
        Some(value) => Ok(vec![value]),
        None => Value::read_all(text.as_bytes()).map_err(|_| {
            let message = format!("`{text}` is neither a type with sizes nor a value");
            Error::bad_option(message, "write one like `[10][3]f32` or `42i64`")
        }),
    }
}

fn write(values: &[Value], format: Option<Format>) -> Result<(), Error> {
    print(|out| {
        values.iter().try_for_each(|value| match format {
            Some(format) => value.write(format, &mut *out),
            None => writeln!(out, "{}", value.sized_type()),
        })
    })
}

fn bounds(elem: PrimType, text: &str) -> Result<Step, String> {
    let kinds = [Kind { elem, rank: 0 }; 2];
    let values = Value::read_each(text.replacen(':', " ", 1).as_bytes(), &kinds);
    let values = values.map_err(|error| error.problem.to_string())?;
    let bounds = values.iter().flat_map(Value::scalars).collect_array().expect("two were read");
    let [low, high] = bounds.map(Scalar::as_f64);
    let is_ordered = if elem.is_float() {
        low.is_finite() && high.is_finite() && low <= high
    } else {
        bounds[0].as_int() <= bounds[1].as_int()
    };
    is_ordered.then_some(Step::Bounds(bounds)).ok_or("they must be finite and in order".into())
}

impl Args for Dataset {
    fn augment_args(command: Command) -> Command {
        let step = |name: &'static str| Arg::new(name).long(name).action(ArgAction::Append);
        let print = |name, format| {
            let parser = StringValueParser::new().map(move |_| Step::Print(format));
            step(name).num_args(0).default_missing_value("").value_parser(parser)
        };
        let bounds = PrimType::VARIANTS.iter().filter(|&&ty| ty != PrimType::Bool).map(|&ty| {
            step(format!("{ty}-bounds").leak())
                .value_name("MIN:MAX")
                .allow_hyphen_values(true)
                .value_parser(move |text: &str| bounds(ty, text))
                .help(format!("Inclusive bounds on each {ty}"))
        });
        command
            .about("Make random values, or convert those on standard input")
            .after_help("Each flag affects the -g flags after it.")
            .args([
                step("generate")
                    .short('g')
                    .value_name("TYPE")
                    .allow_hyphen_values(true)
                    .value_parser(StringValueParser::new().map(Step::Generate))
                    .help("Make a value of a type such as [10][3]f32, or give a literal value"),
                step("seed")
                    .short('s')
                    .value_name("N")
                    .value_parser(value_parser!(u64).map(Step::Seed))
                    .help("The seed of the random numbers [default: 1]"),
                print("binary", Some(Format::Binary)).short('b').help("Print in the binary format"),
                print("text", Some(Format::Text)).help("Print as text, which is the default"),
                print("type", None).short('t').help("Print types instead of values"),
            ])
            .args(bounds)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Dataset {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let placed = matches.ids().flat_map(|id| {
            let places = matches.indices_of(id.as_str()).into_iter().flatten();
            places.zip(matches.get_many::<Step>(id.as_str()).into_iter().flatten())
        });
        Ok(Self { steps: placed.sorted_by_key(|it| it.0).map(|it| it.1.clone()).collect() })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|parsed| *self = parsed)
    }
}
