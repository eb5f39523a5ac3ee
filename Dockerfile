# Any Debian-based image with Python 3.11 or later and its venv module will do.
ARG BASE=python:3.13-slim-bookworm

FROM ${BASE} AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY service service
RUN python3 -m venv /opt/tallymark \
    && /opt/tallymark/bin/pip install --quiet --no-cache-dir --constraint constraints.txt . \
    && /opt/tallymark/bin/pip uninstall --quiet --yes pip

FROM ${BASE}
# PNG plots need a font for each script in their labels. Set this to nothing for a smaller image.
ARG FONTS="fonts-noto-core fonts-noto-cjk"
RUN if [ -n "$FONTS" ]; then \
        apt-get -qq update && apt-get -qq install --no-install-recommends $FONTS && rm -rf /var/lib/apt/lists/*; \
    fi
COPY --from=build /opt/tallymark /opt/tallymark
# /tmp is the only folder written to. OpenBLAS would start a thread for each core of the host as it loads.
ENV PATH=/opt/tallymark/bin:$PATH \
    MPLCONFIGDIR=/tmp/matplotlib \
    OPENBLAS_NUM_THREADS=1 \
    PORT=8000
USER 10001:10001
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=3s --start-period=20s \
    CMD ["python", "-c", "import http.client as h, os; c = h.HTTPConnection('127.0.0.1', int(os.environ['PORT'])); c.request('GET', '/healthz'); assert c.getresponse().status == 200"]
CMD ["sh", "-c", "exec tallymark serve --host 0.0.0.0 --port \"$PORT\""]
