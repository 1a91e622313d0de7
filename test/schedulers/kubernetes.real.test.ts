// Needs kube-apiserver, kube-controller-manager, etcd and kubectl in KUBERNETES_BIN.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer, request } from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { outputOf } from "../../src/support/command.ts";
import { ROOT } from "../helpers/cli.ts";
import { client, unique } from "../helpers/fixtures.ts";
import { HOSTILE, sendDirectly, sendingTask } from "../helpers/jobs.ts";

const cluster = mkdtempSync(join(tmpdir(), "mendloop-k8s-"));
const file = (name) => readFileSync(join(cluster, name), "utf8");
const kubectl = (...args) => outputOf("kubectl", args);
const listed = async (kind, namespace) =>
  JSON.parse(await kubectl("get", kind, "-n", namespace, "-o", "json")).items;

beforeAll(() => {
  const bin = process.env.KUBERNETES_BIN;
  if (!bin) throw new Error("Set KUBERNETES_BIN; CONTRIBUTING.md says how.");
  for (const script of ["k8s-up.sh", "k8s-controllers.sh"])
    execFileSync(`${ROOT}test/services/${script}`, [bin, cluster], { stdio: "ignore" });
  vi.stubEnv("KUBECONFIG", join(cluster, "kubeconfig"));
  vi.stubEnv("PATH", `${bin}:${process.env.PATH}`);
  return () => {
    for (const name of ["cm", "api", "etcd"]) process.kill(Number(file(`${name}.pid`)), "SIGKILL");
    rmSync(cluster, { recursive: true, maxRetries: 5 });
  };
});

async function kubernetes(settings, spec) {
  const namespace = unique("test");
  await kubectl("create", "namespace", namespace);
  const manifest = {
    kind: "Job",
    spec: { ...spec, template: { spec: { containers: [{ name: "eval", image: "eval:1" }] } } },
  };
  return { namespace, task: sendingTask({ type: "kubernetes", manifest, namespace, ...settings }) };
}

/** A kubeconfig whose first POST reaches the API server, and whose reply to it is dropped. */
async function droppingFirstReply() {
  const config = JSON.parse(file("kubeconfig"));
  const { cluster: target } = config.clusters[0];
  const upstream = target.server;
  let posts = 0;
  const proxy = createServer(
    { key: file("tls.key"), cert: file("tls.crt") },
    (incoming, response) => {
      const { method, headers } = incoming;
      const drop = method === "POST" && posts++ === 0;
      const relay = (reply) =>
        drop
          ? incoming.socket.destroy()
          : reply.pipe(response.writeHead(reply.statusCode, reply.headers));
      incoming.pipe(
        request(upstream + incoming.url, { method, headers, ca: file("tls.crt") }, relay),
      );
    },
  );
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => proxy.close().closeAllConnections());
  target.server = `https://127.0.0.1:${proxy.address().port}`;
  writeFileSync(join(cluster, "proxied"), JSON.stringify(config));
  return { kubeconfig: join(cluster, "proxied"), posts: () => posts };
}

test("a Job whose reply is dropped is confirmed, and runs once with its values as data", async () => {
  const { kubeconfig, posts } = await droppingFirstReply();
  const { namespace, task } = await kubernetes({ kubeconfig }, { ttlSecondsAfterFinished: 0 });
  const outcome = await (await client({ tasks: [task] })).run(task, { dispatch: true });
  const [job, ...others] = await listed("jobs", namespace);
  expect([outcome.status, others, posts()]).toEqual(["dispatched", [], 1]);
  expect(outcome.dispatches[0].receipt.uid).toBe(job.metadata.uid);
  expect(job.spec.backoffLimit).toBe(0);
  expect(job.spec.ttlSecondsAfterFinished).toBeGreaterThan(60);
  const { env } = job.spec.template.spec.containers[0];
  expect(env.map(({ name }) => name)).toEqual(["MENDLOOP_JOB", "MENDLOOP_KEY"]);
  expect(env[0].value).not.toContain("$");
  expect(JSON.parse(env[0].value)).toEqual(HOSTILE);
  await expect.poll(() => listed("pods", namespace)).toHaveLength(1);
});

test("eight senders of one key make one Job, and another payload is not confirmed", async () => {
  const { namespace, task } = await kubernetes();
  const results = await Promise.all(
    Array.from({ length: 8 }, () => sendDirectly(task, 1, "Key/With_Case")),
  );
  expect(new Set(results.map(({ receipt }) => receipt.uid)).size).toBe(1);
  expect((await sendDirectly(task, 2, "Key/With_Case")).kind).toBe("unknown");
  expect(await listed("jobs", namespace)).toHaveLength(1);
});

test("a full quota rejects a new Job, but not one that exists", async () => {
  const { namespace, task } = await kubernetes();
  await sendDirectly(task, 1, "first");
  await kubectl("create", "quota", "jobs", "--hard=count/jobs.batch=1", "-n", namespace);
  await expect
    .poll(async () => (await listed("quota", namespace))[0].status.used)
    .toEqual({ "count/jobs.batch": "1" });
  expect((await sendDirectly(task, 1, "first")).kind).toBe("confirmed");
  expect(await sendDirectly(task, 1, "second")).toMatchObject({
    kind: "rejected",
    message: expect.stringContaining("quota"),
  });
});

test("a missing namespace and an invalid manifest are rejected", async () => {
  expect(
    (await sendDirectly((await kubernetes({ namespace: "nowhere" })).task, 1, "key")).kind,
  ).toBe("rejected");
  expect(
    (await sendDirectly((await kubernetes({}, { parallelism: -1 })).task, 1, "key")).kind,
  ).toBe("rejected");
});

test("cancelling removes the Job with its pods", async () => {
  const { namespace, task } = await kubernetes();
  await sendDirectly(task, 1, "key");
  await expect.poll(() => listed("pods", namespace)).toHaveLength(1);
  expect((await task.scheduler.find("key")).state).toBe("pending");
  await task.scheduler.cancel("key");
  await expect.poll(() => listed("pods", namespace)).toEqual([]);
  expect((await task.scheduler.find("key")).state).toBe("no_record");
});
