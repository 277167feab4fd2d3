"""What the policies' plain definitions are written in: NumPy on whole histories, with none of the kernel's code.

A definition is given the `Past` at some steps of some episodes, and returns the `Choice` that its formula makes there.
Arrays have the axes (episode, step, arm), or the first two of them.
"""
