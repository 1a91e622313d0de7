# A worker or a gateway. For a worker, mount task files and name them in the command.
FROM node:22.12.0-bookworm-slim AS build
WORKDIR /app
COPY package.json package-lock.json tsconfig.json ./
COPY scripts/finish-build.js scripts/bundle-local.js scripts/
COPY src src
RUN npm ci --ignore-scripts && npm run build && npm pack --ignore-scripts
# Installing the packed package leaves the build tools out, and brings in Temporal's SDK as a peer.
RUN mkdir worker && cd worker && echo '{"private": true}' >package.json && npm install ../mendloop-*.tgz

FROM node:22.12.0-bookworm-slim
# git is for plan tasks.
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates git && rm -rf /var/lib/apt/lists/*
WORKDIR /app
COPY --from=build /app/worker .
ENV MENDLOOP_HOME=/home/node/.mendloop
USER node
ENTRYPOINT ["node", "node_modules/mendloop/dist/cli/main.js"]
CMD ["--help"]
