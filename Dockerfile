FROM python:3.13-slim
COPY . /source
RUN pip install --no-cache-dir /source \
    && rm -r /source \
    && useradd --system holdback \
    && install -d -o holdback /data
USER holdback
ENV HOLDBACK_DATA_DIR=/data
VOLUME /data
EXPOSE 8000
HEALTHCHECK CMD ["python", "-c", "import urllib.request as http; http.urlopen('http://127.0.0.1:8000/healthz')"]
CMD ["holdback", "serve", "--host", "0.0.0.0"]
