-- Strict: under --strict a result must not alias an abstract constant.
-- othala: --strict
-- ==
-- error: alias/returns-constant

module num : {
  type t
  val unit : t
  val make : i32 -> t
  val plus : t -> t -> t
  val show : t -> i32
} = {
  type t = i32
  def unit = 1i32
  def make (k: i32) = k
  def plus = (i32.+)
  def show (k: i32) = k
}

def next (v: num.t) : num.t = num.plus v num.unit

def main (k: i32) = num.show (next (num.make k))
