"""The compiled core: the state, the grid and the order of a step, which `loop` has.

Compiled code may use only names from here, `native`, `learners` and the features' folders, since
the name of the cache is a digest of those.
"""
