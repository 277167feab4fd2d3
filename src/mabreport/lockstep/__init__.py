"""What compiled code is made of: a block of episodes, its random streams and their samplers.

Nothing here imports Numba until `jit.compiled` is called, so reading a study stays quick.
"""
