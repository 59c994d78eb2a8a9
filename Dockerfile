FROM python:3.12-slim

# Build with --build-arg EXTRAS='[gpu]' for an NVIDIA GPU.
ARG EXTRAS=""
# For the text in PNG charts.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends fontconfig fonts-liberation fonts-noto-core \
    && rm -r /var/lib/apt/lists
WORKDIR /src
COPY requirements/service.txt requirements.txt
RUN pip install --no-cache-dir --requirement requirements.txt
COPY pyproject.toml README.md ./
COPY alembic alembic
COPY service service
RUN pip install --no-cache-dir --constraint requirements.txt ".${EXTRAS}" \
    && useradd --create-home seatcast \
    && install --directory --owner seatcast /data

USER seatcast
WORKDIR /data
ENV SEATCAST_DATA_DIR=/data
EXPOSE 8000
ENTRYPOINT ["seatcast"]
CMD ["serve", "--host", "0.0.0.0"]
