"""The one place that knows whether work runs on NumPy and Numba or on CuPy and CUDA."""

from gpu_topics.backend.base import Array, Backend
from gpu_topics.backend.selector import describe_devices, select_backend

__all__ = ["Array", "Backend", "describe_devices", "select_backend"]
