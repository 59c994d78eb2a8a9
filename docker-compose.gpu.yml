# Gives the worker the machine's NVIDIA GPUs, through the NVIDIA Container Toolkit:
# docker compose --file docker-compose.yml --file docker-compose.gpu.yml up --detach

services:
  worker:
    build:
      context: .
      args:
        EXTRAS: "[gpu]"
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: all
              capabilities: [gpu]
