"""What the twins use in place of a warp: 16-wide vectors, pointers, and slots for 16 pieces."""
