"""Bodies and ground, built with pymunk and stepped from kernels."""
