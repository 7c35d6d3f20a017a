"""Sharing one fit among processes, which MPI calls ranks."""
