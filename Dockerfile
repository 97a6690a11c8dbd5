# docker build -t t2t-keras .
# docker run -p 127.0.0.1:8501:8501 -v t2t-keras:/data t2t-keras --model_dir=hf://google-t5/t5-small --target_lang=de
FROM python:3.12-slim

COPY pyproject.toml setup.cfg README.md /source/
COPY t2t_keras /source/t2t_keras
COPY configs /source/configs
RUN pip install --no-cache-dir /source && useradd --uid 1000 t2t && install -d -o t2t /data

# Converted models and glossaries outlive the container in this volume.
ENV XDG_CACHE_HOME=/data/cache XDG_DATA_HOME=/data
VOLUME /data
USER t2t
EXPOSE 8501
HEALTHCHECK --start-period=5m CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8501/health')"]
ENTRYPOINT ["t2t-keras", "serve", "--host=0.0.0.0"]
