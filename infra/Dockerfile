# One image for the flow server, Prefect, the Dask scheduler and its workers, so that all run the same code.
# Build from the repository's root: docker build --file infra/Dockerfile --tag wheeltap .
FROM python:3.12-slim

# A volume that is mounted on one of these folders takes its owner.
RUN useradd --create-home --uid 1000 wheeltap \
    && install --directory --owner wheeltap /tls /home/wheeltap/.prefect

COPY . /opt/wheeltap
RUN python -m pip install --no-cache-dir --constraint /opt/wheeltap/constraints.txt "/opt/wheeltap[s3]"

# Prefect and Dask start without importing wheeltap, so they get its defaults here.
ENV DO_NOT_TRACK=1 \
    PREFECT_SERVER_ANALYTICS_ENABLED=false \
    OMP_NUM_THREADS=1 \
    OPENBLAS_NUM_THREADS=1
# Both would otherwise write among the installed packages, which belong to root.
ENV NUMBA_CACHE_DIR=/home/wheeltap/.cache/numba \
    PREFECT_SERVER_UI_STATIC_DIRECTORY=/home/wheeltap/.cache/prefect-ui

USER 1000
WORKDIR /home/wheeltap
CMD ["wheeltap", "--help"]
