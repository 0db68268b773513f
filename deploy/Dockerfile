# One image for web processes and workers. Build it from the repository's root. See docs/deploy.md.
FROM python:3.11-slim-bookworm
RUN useradd --create-home --uid 1000 slopweb && install -d -o slopweb -m 700 /data
# The browser that checks apps.
RUN apt-get update && apt-get install -y --no-install-recommends \
        chromium-headless-shell fonts-liberation fonts-noto-color-emoji \
    && rm -rf /var/lib/apt/lists/*

COPY . /source
RUN pip install --no-cache-dir --constraint /source/requirements.lock "/source[team]"

USER 1000
WORKDIR /home/slopweb
ENV SLOPWEB_HOME=/data
# Node, Bun, Deno for functions, and PostgreSQL's programs for backups, so that no start fetches them.
# For a registry of your own: docker build --secret id=npmrc,src=$HOME/.npmrc
RUN --mount=type=secret,id=npmrc,target=/home/slopweb/.npmrc,uid=1000 slopweb prepare --backend

EXPOSE 7570
# Stdout has only the link that signs the owner in, which must stay out of the container's log.
CMD ["sh", "-c", "exec slopweb serve --host 0.0.0.0 --no-browser >/dev/null"]
