"""The context: the block that an agent puts in front of its model. `assemble.py` lists the steps."""
