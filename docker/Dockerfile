# Build from the project's root: docker build -f docker/Dockerfile -t gpu-topics .
# No CUDA base image is needed: CUDA comes as wheels, and the host lends its driver.
FROM python:3.11-slim

# cuda12 or cuda13, to suit the host's driver; empty for a smaller image that uses only the CPU.
ARG EXTRAS=cuda12

COPY pyproject.toml README.md LICENSE /src/
COPY gpu_topics /src/gpu_topics
COPY kernels /src/kernels
RUN pip install --no-cache-dir "/src${EXTRAS:+[$EXTRAS]}" && rm -r /src

# Open to all, so that `docker run --user` can name whoever owns the data.
RUN mkdir -m 1777 /cache /data
ENV NUMBA_CACHE_DIR=/cache/numba \
    CUPY_CACHE_DIR=/cache/cupy \
    CUDA_CACHE_PATH=/cache/driver \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility

USER 1000:1000
WORKDIR /data
ENTRYPOINT ["gpu-topics"]
CMD ["--help"]
