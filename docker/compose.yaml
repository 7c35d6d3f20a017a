# docker compose -f docker/compose.yaml run --rm gpu-topics demo
name: gpu-topics

services:
  gpu-topics:
    build:
      context: ..
      dockerfile: docker/Dockerfile
      args:
        EXTRAS: ${EXTRAS-cuda12}
    init: true
    user: ${RUN_AS:-1000:1000}
    volumes:
      - ${DATA:-${PWD}}:/data
      - kernels:/cache
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: all
              capabilities: [gpu]

volumes:
  kernels:
