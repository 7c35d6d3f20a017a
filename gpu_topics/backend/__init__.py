"""The one place that knows whether work runs on NumPy and Numba or on CuPy and CUDA."""

from .base import Array, Backend
from .selector import describe_devices, select_backend

__all__ = ["Array", "Backend", "describe_devices", "select_backend"]
