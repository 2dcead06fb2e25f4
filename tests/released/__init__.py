"""What release 0.1.1 promised: its names, the data that it stored, and the encodings that it read.

A failure here is a broken promise, so fix the source and leave these tests and `data/` alone.
They use only the command line, hooks and documented Python names, and they allow additions.
"""
