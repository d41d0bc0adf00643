"""The compiled functions through which a component's rule reaches the world.

Each checks what it is given, so a rule's mistake is an error and never a crash. A compiled rule
calls them by address, and a rule that is being debugged calls the same ones from Python.
"""
