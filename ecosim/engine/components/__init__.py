"""Gives components their place in the engine, and binds their rules to it.

`layout` says where their state lives. `api` is what a rule sees, and `access` ties each part of
that to a compiled accessor. A rule then runs as `compiling` or as `interpreting` makes it.
"""
