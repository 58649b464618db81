"""What `pyinterp.torch` and `pyinterp.jax` share. It imports neither framework.

A framework sees one kind of primitive, the `Call`: an operation, or a derivative of any order of
one. The pullback of a Call is another Call, which runs the operation's own rule on a tape.
"""
