-- | Automatic differentiation.
--
-- Forward mode carries a tangent of the argument to the result. Reverse mode carries an adjoint
-- of the result back to the argument, and so gives a whole gradient in one run.

-- | `f point`, and the Jacobian of `f` there times `tangent`.
def jvp2 'a 'b (f: a -> b) (point: a) (tangent: a) : (b, b) = intrinsics.jvp2 f point tangent

-- | `f point`, and `adjoint` times the Jacobian of `f` there.
def vjp2 'a 'b (f: a -> b) (point: a) (adjoint: b) : (b, a) = intrinsics.vjp2 f point adjoint

-- | Only the derivative.
def jvp 'a 'b (f: a -> b) (point: a) (tangent: a) : b = (intrinsics.jvp2 f point tangent).1
def vjp 'a 'b (f: a -> b) (point: a) (adjoint: b) : a = (intrinsics.vjp2 f point adjoint).1

-- | The derivative for each of several tangents or adjoints.
def jmp 'a 'b [n] (f: a -> b) (x: a) (x': [n]a) : [n]b =
  intrinsics.tabulate n (\i -> jvp f x (#[unsafe] x'[i]))

def mjp 'a 'b [n] (f: a -> b) (x: a) (y': [n]b) : [n]a =
  intrinsics.tabulate n (\i -> vjp f x (#[unsafe] y'[i]))

-- | The same, after `f x`.
def jmp2 'a 'b [n] (f: a -> b) (x: a) (x': [n]a) : (b, [n]b) = (f x, jmp f x x')
def mjp2 'a 'b [n] (f: a -> b) (x: a) (y': [n]b) : (b, [n]a) = (f x, mjp f x y')

-- | `f x`, with a derivative of your own for reverse mode: `back` takes the result and its adjoint,
-- and gives the adjoint of `x`. What `f` captures gets no adjoint.
def with_vjp 'a 'b (f: a -> b) (back: (res: b) -> (b_adj: b) -> a) (x: a) : b =
  intrinsics.with_vjp f back x

-- | `with_vjp` for an `f` whose first result is only there for `f'`.
def with_vjp_tape 'a 'b 'c (f: a -> (c, b)) (f': (c, b) -> a) (x: a) : b =
  let (_, y) = with_vjp f (\result adjoint -> f' (result.0, adjoint.1)) x
  in y
