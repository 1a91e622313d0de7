// The loop as Temporal's samples would have it: propose and validate are two activities.
import { proxyActivities, sleep } from "@temporalio/workflow";

const { propose, validate } = proxyActivities({ startToCloseTimeout: "1m" });

async function attempts(prompt) {
  let failure;
  for (let attempt = 1; attempt <= 2; attempt += 1) {
    const reply = await propose(prompt, failure);
    const { value, error } = await validate(reply);
    if (!error) return { value };
    failure = { reply, error };
  }
  return { error: "attempts" };
}

export function textbookLoop(prompt, deadlineMs) {
  return Promise.race([attempts(prompt), sleep(deadlineMs).then(() => ({ error: "deadline" }))]);
}
