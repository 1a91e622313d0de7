import { isModelSpec, type AnyTask } from "../task/task.ts";

const SECRET_NAME = /KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL/i;
const SECRET_SHAPE = /\b(Bearer\s+[\w.~+/=-]{8,}|sk-[\w*-]{8,})/g;

/** Takes keys out of text that is about to enter a history: an error, or a scheduler's answer. */
export function redact(text: string, task: AnyTask | undefined): string {
  const { model, scheduler } = task?.definition ?? {};
  const named = [
    model && isModelSpec(model) ? model.apiKeyEnv : undefined,
    typeof scheduler === "object" && "tokenEnv" in scheduler ? scheduler.tokenEnv : undefined,
  ];
  return Object.entries(process.env)
    .map(([name, value = ""]) => [name, value.trim()] as const)
    .filter(([name, value]) =>
      named.includes(name) ? value !== "" : SECRET_NAME.test(name) && value.length >= 12,
    )
    .reduce((rest, [name, value]) => rest.replaceAll(value, `[${name}]`), text)
    .replaceAll(SECRET_SHAPE, "[redacted]");
}
