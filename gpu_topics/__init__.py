"""Fast, reproducible topic models on CUDA GPUs and CPUs."""
