-- The tuning file beside a program overrides the parameters that it names.
-- ==
-- input { 1i64 } output { 64i64 2i64 }

def main (x: i64) = (#[param(block)] x, #[param(other)] x + 1)
