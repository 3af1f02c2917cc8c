"""Compiling search loops with numba, which keeps the result on disk for later runs.

It notices a change to a compiled function's own file only. After changing one that others call, delete `__pycache__`.
"""

from numba import njit
from numba.extending import register_jitable

# Without the interpreter's lock, so that a run's other threads go on meanwhile.
compiled = njit(cache=True, nogil=True, error_model="numpy")
# For functions that only compiled ones call. They need no way in from Python, which takes longest to compile.
inner = register_jitable(error_model="numpy", no_cfunc_wrapper=True)
