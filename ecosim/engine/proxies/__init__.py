"""Small objects through which code outside the engine reads and changes one world.

They hold no state of the world. Each checks what it is given, and notes a change in the provenance.
"""
