"""The model's rules, each one small compiled function. `loop` has the order of a step.

Compiled code may use only names from this package and from `native`: the cache depends on it.
"""
