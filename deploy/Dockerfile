FROM python:3.11-slim
RUN apt-get update && apt-get install --yes --no-install-recommends fonts-noto-cjk && rm -r /var/lib/apt/lists
WORKDIR /opt/iwlab
COPY requirements.txt .
RUN pip install --no-cache-dir --requirement requirements.txt
COPY . .
RUN pip install --no-deps . && useradd --system --create-home --home-dir /var/lib/iwlab iwlab
USER iwlab
WORKDIR /var/lib/iwlab
