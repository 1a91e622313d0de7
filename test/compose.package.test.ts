// No Docker engine is needed: the file is validated, and the image's steps are run by hand.
import { cpSync, existsSync, readFileSync } from "node:fs";
import { basename } from "node:path";
import { expect, test } from "vitest";
import { temporalBinary } from "../src/runtime/embedded/binary.ts";
import { outputOf } from "../src/support/command.ts";
import { launch, ROOT } from "./helpers/cli.ts";
import { evalJob, VALID } from "./helpers/eval-job.ts";
import { model, unique, workspace } from "./helpers/fixtures.ts";

const compose = async () =>
  JSON.parse(await outputOf("docker-compose", ["config", "--format", "json"], { cwd: ROOT }));

test("the compose file is valid, pinned, on loopback, and mounts only what exists", async () => {
  const services = Object.values((await compose()).services);
  const all = (field) => services.flatMap((service) => service[field] ?? []);
  expect(all("image").filter((image) => !/:\d+\.\d+/.test(image))).toEqual([]);
  expect(all("ports").map(({ host_ip }) => host_ip)).toEqual(Array(3).fill("127.0.0.1"));
  expect(
    all("volumes").filter(({ type, source }) => type === "bind" && !existsSync(source)),
  ).toEqual([]);
});

test("the gateway's command serves its health check on the port that is published", async () => {
  const { command, ports, healthcheck } = (await compose()).services.gateway;
  const { baseUrl } = await model([]);
  expect(command).toEqual(["serve", "--host=0.0.0.0", expect.stringMatching(/^--base-url=http/)]);
  const { start, run } = workspace();
  expect((await run("serve --help")).stdout).toContain(`(default: ${ports[0].target})`);
  const [, origin] = await start(`serve --base-url=${baseUrl} --port=0`).said(/(http\S+)\/v1/);
  const check = healthcheck.test.at(-1).replace(`http://127.0.0.1:${ports[0].target}`, origin);
  expect(
    await outputOf("node", ["-p", `${check}.then(({ status }) => console.log(status)), ""`]),
  ).toContain("200");
});

test("the namespace script can run again on a server that is already set up", async () => {
  const { env, cwd, path } = workspace();
  cpSync(await temporalBinary(), path("temporal"));
  const setUp = () =>
    launch("sh", [`${ROOT}docker/namespace.sh`], {
      env: { ...env, PATH: `${cwd}:${process.env.PATH}` },
    }).done;
  expect([(await setUp()).code, (await setUp()).code]).toEqual([0, 0]);
});

test("the Dockerfile's build stage gives a worker that serves a run", async () => {
  const server = await model([VALID]);
  const { cwd, env, path, run } = workspace({ "task.json": evalJob({ model: server.model }) });
  const dockerfile = readFileSync(`${ROOT}Dockerfile`, "utf8");
  for (const [, step, rest] of dockerfile.split(/^FROM/m)[1].matchAll(/^(COPY|RUN) (.*)/gm)) {
    const [target, ...sources] = rest.split(" ").toReversed();
    if (step === "RUN") await outputOf("sh", ["-c", rest], { cwd });
    else
      for (const source of sources)
        cpSync(ROOT + source, path(target.endsWith("/") ? target + basename(source) : target), {
          recursive: true,
        });
  }
  const [program, ...entry] = JSON.parse(/^ENTRYPOINT (.*)/m.exec(dockerfile)[1]);
  const queue = `--task-queue=${unique("image")}`;
  const worker = launch(program, [...entry, "worker", path("task.json"), queue], {
    cwd: path("worker"),
    env,
  });
  await worker.said(/Serving/);
  const { code } = await run(`run eval-job ${queue}`).finally(() => worker.kill());
  expect(code).toBe(0);
});
