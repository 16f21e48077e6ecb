-- The length of a flattened array may not overflow, even if its elements are never stored.
-- ==
-- input { 3i64 }
-- output { 9i64 }
-- input { 3037000500i64 }
-- error: memory
-- input { 4294967296i64 }
-- error: memory

def main (n: i64) = length (flatten (replicate n (replicate n ())))
