# One image for web processes and workers. Build it from the repository's root. See docs/deploy.md.
FROM node:20-bookworm-slim AS node

FROM python:3.11-slim-bookworm
# npm installs Bun, and says which registry to use.
COPY --from=node /usr/local/bin/node /usr/local/bin/
COPY --from=node /usr/local/lib/node_modules/npm /usr/local/lib/node_modules/npm
RUN ln -s ../lib/node_modules/npm/bin/npm-cli.js /usr/local/bin/npm \
    && useradd --create-home --uid 1000 slopweb \
    && install -d -o slopweb -m 700 /data
# The browser that checks apps.
RUN apt-get update && apt-get install -y --no-install-recommends chromium fonts-liberation \
    && rm -rf /var/lib/apt/lists/*

COPY . /source
RUN pip install --no-cache-dir --constraint /source/requirements.lock "/source[team]"

USER 1000
WORKDIR /home/slopweb
ENV SLOPWEB_HOME=/data
RUN slopweb prepare

EXPOSE 7570
# Stdout has only the link that signs the owner in, which must stay out of the container's log.
CMD ["sh", "-c", "exec slopweb serve --host 0.0.0.0 --no-browser >/dev/null"]
