import { statSync } from "node:fs";
import { expect, test } from "vitest";
import { model, unique, workspace } from "../helpers/fixtures.ts";
import { chat, FOR_CITY, KEY, RIGHT, WRONG } from "../helpers/gateway.ts";

async function serve({ start }, { baseUrl }, key = KEY) {
  const flags = `--base-url ${baseUrl} --port 0 --deadline 80s --json`;
  const command = start(`serve ${flags}`, { env: { MENDLOOP_SERVE_KEY: key } });
  return { ...command, ...JSON.parse((await command.said(/.*\n/))[0]) };
}

test("on the embedded server it makes a key, records each run and stops gracefully", async () => {
  let release;
  const held = new Promise((resolve) => (release = resolve));
  const server = await model((_request, index) => [WRONG, held][index]);
  const folder = workspace({}, { embedded: true });
  const { url, key, kill, output } = await serve(folder, server, "");
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/v1$/);
  expect(folder.read("home/serve-key")).toBe(`${key}\n`);
  expect(statSync(folder.path("home/serve-key")).mode & 0o777).toBe(0o600);

  const pending = chat(url, FOR_CITY, { headers: { authorization: `Bearer ${key}` } });
  await expect.poll(() => server.requests.length).toBe(2);
  const stopped = kill("SIGTERM");
  await expect.poll(() => output.stderr).toContain("Answering the requests in flight");
  release(RIGHT);
  const { id, choices } = (await pending).json;
  expect([choices[0].message.content, (await stopped).code]).toEqual([RIGHT, 0]);

  expect((await serve(folder, server, "")).key).toBe(key);
  const [list, shown, replay] = await Promise.all(
    ["list", `show ${id} --attempt 2`, `replay ${id}`].map((args) => folder.run(`${args} --json`)),
  );
  expect(list.json).toMatchObject([{ id, task: "gateway", status: "accepted_draft" }]);
  expect(shown.json.request.messages).toEqual(server.requests[1].body.messages);
  expect(replay.json.agrees).toBe(true);
});

test("a key's run outlives kill -9 of its gateway, and another on the cluster ends it", async () => {
  const server = await model([WRONG, { hang: true }, RIGHT]);
  const folder = workspace();
  const [one, other] = await Promise.all([serve(folder, server), serve(folder, server)]);
  expect(one.output.stdout).not.toContain(KEY);
  const keyed = { headers: { "idempotency-key": unique("killed") } };
  const lost = chat(one.url, FOR_CITY, keyed).catch(() => {});
  await expect.poll(() => server.requests.length).toBe(2);
  await Promise.all([one.kill(), lost]);

  const { json } = await chat(other.url, FOR_CITY, keyed);
  expect(json.mendloop).toMatchObject({
    value: JSON.parse(RIGHT),
    attempts: 2,
    usage: { modelCalls: 3 },
  });
  expect((await chat(other.url, FOR_CITY, keyed)).json.mendloop).toEqual(json.mendloop);
  expect(server.requests).toHaveLength(3);
});

test("with no model server it says what to give", async () => {
  expect(await workspace().run("serve")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--base-url: is missing"),
  });
});
