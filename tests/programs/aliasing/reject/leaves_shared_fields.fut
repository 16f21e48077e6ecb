-- Leaves: two fields built from one array still alias each other.
-- ==
-- error: alias/use-after-consume

def main (xs: *[]i32) =
  let book = {debit = xs, credit = xs}
  let changed = book.debit with [0] = 50
  in (changed[0], book.credit[0])
