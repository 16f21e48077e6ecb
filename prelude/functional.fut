-- | Combinators on functions.

-- | Pipes a value into a function.
def (|>) '^a '^b (input: a) (f: a -> b) : b = f input
def (<|) '^a '^b (f: a -> b) (input: a) : b = f input

-- | Like `<|` and `|>`, for a function with a fresh result, which stays consumable.
def apply_fresh '^a '~b (f: a -> *b) (input: a) : *b = f input
def (|>*) '^a '~b (input: a) (f: a -> *b) : *b = f input

-- | Composes two functions. The arrow shows which way the value flows.
def (>->) '^a '^b '^c (first: a -> b) (second: b -> c) (input: a) : c = second (first input)
def (<-<) '^a '^b '^c (second: b -> c) (first: a -> b) (input: a) : c = second (first input)

def id '^a (x: a) : a = x
def const '^a '^b (kept: a) (_: b) : a = kept
def flip '^a '^b '^c (f: a -> b -> c) (right: b) (left: a) : c = f left right
def curry '^a '^b '^c (f: (a, b) -> c) (left: a) (right: b) : c = f (left, right)
def uncurry '^a '^b '^c (f: a -> b -> c) (left: a, right: b) : c = f left right

-- | Applies `f` to `x` `n` times.
def iterate 'a (n: i32) (f: a -> a) (x: a) : a = loop x for _i < n do f x

-- | Applies `f` to `x` again and again, testing `p` before each time.
def iterate_while 'a (p: a -> bool) (f: a -> a) (x: a) : a = loop x while p x do f x
def iterate_until 'a (p: a -> bool) (f: a -> a) (x: a) : a = loop x while !(p x) do f x
