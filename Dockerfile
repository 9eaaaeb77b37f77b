FROM python:3.13-slim

RUN useradd --create-home --uid 10001 forecast && install -d -o forecast -m 700 /data
COPY . /source
RUN pip install --no-cache-dir "/source[hosting]" && rm -rf /source

USER 10001
WORKDIR /home/forecast
ENV FORECAST_DATA_DIR=/data STREAMLIT_SERVER_HEADLESS=true
VOLUME /data
EXPOSE 8501
HEALTHCHECK --start-period=20s CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:8501/_stcore/health', timeout=5)"]
CMD ["forecast", "app", "--host", "0.0.0.0", "--port", "8501"]
