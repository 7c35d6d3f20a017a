"""`python -m gpu_topics` is the `gpu-topics` command."""

from gpu_topics.cli import main

if __name__ == "__main__":
    main(prog_name="gpu-topics")
