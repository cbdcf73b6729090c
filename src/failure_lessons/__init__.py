"""Pay for a mistake once.

The public interface is the ``lessons`` command, its JSON and the files that it writes.
The modules of this package are internal.
"""

__version__ = "0.1.0"
