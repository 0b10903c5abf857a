FROM python:3.13-slim AS build
RUN python -m venv /opt/chowline
WORKDIR /source
# `text` adds what a `text_model` needs.
ARG REQUIREMENTS=runtime
COPY requirements/runtime.txt requirements/text.txt ./
RUN /opt/chowline/bin/pip install --no-cache-dir --require-hashes --no-deps -r "${REQUIREMENTS}.txt"
COPY pyproject.toml README.md LICENSE ./
COPY schemas schemas
COPY src src
COPY workers workers
COPY service service
RUN /opt/chowline/bin/pip install --no-cache-dir --no-deps .

FROM python:3.13-slim
RUN useradd --uid 10001 --no-create-home chowline && install -d -o chowline -m 700 /data
COPY --from=build /opt/chowline /opt/chowline
ENV PATH=/opt/chowline/bin:$PATH CHOWLINE_DATA_DIR=/data HF_HOME=/data/huggingface
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
CMD ["chowline", "serve", "--host", "0.0.0.0"]
