-- What the compiler implements itself. These specifications make the module `intrinsics`.

val tabulate 'a : (n: i64) -> (i64 -> a) -> *[n]a
val reduce [n] 'a : (a -> a -> a) -> a -> [n]a -> *a
val reduce_comm [n] 'a : (a -> a -> a) -> a -> [n]a -> *a
val scan [n] 'a : (a -> a -> a) -> a -> [n]a -> *[n]a
val filter [n] 'a : (a -> bool) -> [n]a -> *[]a
val partition [n] 'a : (a -> bool) -> [n]a -> ?[k].([k]a, [n - k]a)
val partition2 [n] 'a : (a -> bool) -> (a -> bool) -> [n]a -> ?[k][l].([k]a, [l]a, [n - k - l]a)

val scatter [k] [n] 'a : *[k]a -> [n]i64 -> [n]a -> *[k]a
val scatter_2d [k] [l] [n] 'a : *[k][l]a -> [n](i64, i64) -> [n]a -> *[k][l]a
val scatter_3d [k] [l] [p] [n] 'a : *[k][l][p]a -> [n](i64, i64, i64) -> [n]a -> *[k][l][p]a
val hist [k] [n] 'a : *[k]a -> (a -> a -> a) -> a -> [n]i64 -> [n]a -> *[k]a
val hist_2d [k] [l] [n] 'a : *[k][l]a -> (a -> a -> a) -> a -> [n](i64, i64) -> [n]a -> *[k][l]a
val hist_3d [k] [l] [p] [n] 'a :
  *[k][l][p]a -> (a -> a -> a) -> a -> [n](i64, i64, i64) -> [n]a -> *[k][l][p]a

-- Whether this code is part of a recursive function, which is known while compiling.
val in_recursion : bool

-- Whether a number is known while compiling. Only speed may depend on the answer.
val is_constant : i64 -> bool

-- An array whose elements are unspecified.
val blank 'a : (n: i64) -> *[n]a

val copy 'a : a -> *a
val opaque 'a : a -> a
val concat [n] [m] 'a : [n]a -> [m]a -> *[n + m]a
val flatten [n] [m] 'a : [n][m]a -> [n * m]a
val unflatten 'a : (n: i64) -> (m: i64) -> [n * m]a -> [n][m]a
val transpose [n] [m] 'a : [n][m]a -> [m][n]a

val jvp2 'a 'b : (a -> b) -> a -> a -> (b, b)
val vjp2 'a 'b : (a -> b) -> a -> b -> (b, a)
val with_vjp 'a 'b : (a -> b) -> (b -> b -> a) -> a -> b

-- An array of tuples is stored as a tuple of arrays, so these only change the type.
val zip2 [n] 'a 'b : ([n]a, [n]b) -> [n](a, b)
val zip3 [n] 'a 'b 'c : ([n]a, [n]b, [n]c) -> [n](a, b, c)
val zip4 [n] 'a 'b 'c 'd : ([n]a, [n]b, [n]c, [n]d) -> [n](a, b, c, d)
val zip5 [n] 'a 'b 'c 'd 'e : ([n]a, [n]b, [n]c, [n]d, [n]e) -> [n](a, b, c, d, e)
val unzip2 [n] 'a 'b : [n](a, b) -> ([n]a, [n]b)
val unzip3 [n] 'a 'b 'c : [n](a, b, c) -> ([n]a, [n]b, [n]c)
val unzip4 [n] 'a 'b 'c 'd : [n](a, b, c, d) -> ([n]a, [n]b, [n]c, [n]d)
val unzip5 [n] 'a 'b 'c 'd 'e : [n](a, b, c, d, e) -> ([n]a, [n]b, [n]c, [n]d, [n]e)

-- An accumulator collects writes to an array from all iterations of a stream.
type acc 't
val scatter_stream [k] [n] 'a 'b : *[k]a -> (*acc ([k]a) -> b -> acc ([k]a)) -> [n]b -> *[k]a
val hist_stream [k] [n] 'a 'b :
  *[k]a -> (a -> a -> a) -> a -> (*acc ([k]a) -> b -> acc ([k]a)) -> [n]b -> *[k]a
val acc_write [k] 'a : *acc ([k]a) -> i64 -> a -> *acc ([k]a)

-- A flat slice takes an offset, then a size and a stride for each dimension. A flat update
-- takes its sizes from the new value.
val flat_index_2d [n] 'a : [n]a -> i64 -> i64 -> i64 -> i64 -> i64 -> [][]a
val flat_index_3d [n] 'a : [n]a -> i64 -> i64 -> i64 -> i64 -> i64 -> i64 -> i64 -> [][][]a
val flat_index_4d [n] 'a :
  [n]a -> i64 -> i64 -> i64 -> i64 -> i64 -> i64 -> i64 -> i64 -> i64 -> [][][][]a
val flat_update_2d [n] [k] [l] 'a : *[n]a -> i64 -> i64 -> i64 -> [k][l]a -> *[n]a
val flat_update_3d [n] [k] [l] [p] 'a : *[n]a -> i64 -> i64 -> i64 -> i64 -> [k][l][p]a -> *[n]a
val flat_update_4d [n] [k] [l] [p] [q] 'a :
  *[n]a -> i64 -> i64 -> i64 -> i64 -> i64 -> [k][l][p][q]a -> *[n]a
