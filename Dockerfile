FROM python:3.11-slim

# For models that need torch, build with --build-arg EXTRAS=postgres,dask,vision
ARG EXTRAS=postgres,dask
COPY . /src
RUN pip install --no-cache-dir -c /src/constraints.txt "/src[$EXTRAS]" \
    && useradd --uid 1000 --create-home fewlabel \
    && install -d -o fewlabel /data

USER 1000
WORKDIR /data
# The database and the downloaded models stay in the volume.
ENV FEWLABEL_DATA_DIR=/data HF_HOME=/data/models
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=30s CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
CMD ["fewlabel", "serve", "--host", "0.0.0.0"]
