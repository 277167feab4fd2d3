"""Users' own policies. A user's file means what it means in plain Python; compiling only makes it faster.

Loading: `loading` sets the scene, with `modules` for imports, `inputs` and `packages` for what the code reads,
`state` for what it keeps, and `nan_watch` and `clock` for NaNs and times that decide an arm. `blame` words its errors.

Playing: `interpreted` lets the kernel call Python, through `native`. `compiled` runs Numba's `translation`
instead, which `differences`, `guards` and `stand_ins` hold to Python's meaning.

Deciding: `trial` tries a policy before its run, and asks `repeating` and `agreement` for their verdicts.
"""
