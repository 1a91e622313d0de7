// The least that a durable run with a deadline and a findable status can do. It validates nothing.
import { proxyActivities, sleep, upsertSearchAttributes } from "@temporalio/workflow";
import "../../dist/workflows/cheap-promises.js";

const { ask } = proxyActivities({ startToCloseTimeout: "1m", heartbeatTimeout: "3s" });

export async function floor(prompt, calls) {
  void sleep("10s");
  let reply;
  for (let call = 0; call < calls; call += 1) reply = await ask(prompt);
  upsertSearchAttributes([{ key: { name: "MendloopStatus", type: "KEYWORD" }, value: "done" }]);
  return reply;
}
