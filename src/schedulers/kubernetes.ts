// A Job's name is unique in its namespace, so naming it after the key makes the API deduplicate.
// kubectl does the talking, as it knows every kind of cluster login.
import { z } from "zod";
import type { SendResult } from "../contract/calls.ts";
import { outputOf, runCommand } from "../support/command.ts";
import { parseOrExplain } from "../support/parse.ts";
import type { SpecOf } from "./definition.ts";
import { jobDigest, jobName, jobVariables, OTHER_JOB, tooLarge } from "./job.ts";
import {
  type JobStatus,
  rejected,
  type Scheduler,
  type SendContext,
  unknown,
} from "./scheduler.ts";

const DIGEST = "mendloop.dev/job-digest";
const KEY = "mendloop.dev/key";
const TTL_MARGIN_SECONDS = 60;

const containers = z.array(z.looseObject({ env: z.array(z.unknown()).optional() })).min(1);
const manifestSchema = z.looseObject({
  kind: z.literal("Job"),
  metadata: z
    .looseObject({
      namespace: z.string().optional(),
      annotations: z.record(z.string(), z.string()).optional(),
    })
    .optional(),
  spec: z.looseObject({
    ttlSecondsAfterFinished: z.int().optional(),
    template: z.looseObject({ spec: z.looseObject({ containers }) }),
  }),
});

interface StoredJob {
  metadata: {
    name: string;
    namespace: string;
    uid: string;
    deletionTimestamp?: string;
    annotations?: Record<string, string>;
  };
  status?: { ready?: number; conditions?: { type: string; status: string }[] };
}

/** The API server answered, and its answer was no. */
const REFUSED =
  /Error from server \((Forbidden|NotFound|BadRequest|Invalid|Unauthorized|RequestEntityTooLarge)\)|^The Job .* is invalid|must be logged in/m;
const NOT_REACHED = /connection refused|was refused|no such host|\(TooManyRequests\)/;

export function kubernetesScheduler({ manifest, ...cluster }: SpecOf<"kubernetes">): Scheduler {
  const template = parseOrExplain(manifestSchema, manifest, "manifest");
  const { namespace = template.metadata?.namespace, context, kubeconfig } = cluster;
  const flags = Object.entries({ namespace, context, kubeconfig }).flatMap(([flag, value]) =>
    value ? [`--${flag}=${value}`] : [],
  );
  const named = (verb: string, key: string) => [
    ...flags,
    verb,
    "jobs.batch",
    jobName(key),
    "--ignore-not-found",
  ];

  const get = async (key: string, signal?: AbortSignal) => {
    const json = await outputOf("kubectl", [...named("get", key), "--output=json"], { signal });
    return json.trim() ? (JSON.parse(json) as StoredJob) : undefined;
  };

  return {
    deduplicates: true,
    async send(job, send) {
      const { key, signal } = send;
      const oversized = tooLarge(jobVariables(job, key));
      if (oversized) return rejected(oversized);
      const stdin = JSON.stringify(manifestFor(template, job, send));
      const created = await runCommand(
        "kubectl",
        [...flags, "create", "--filename=-", "--output=json"],
        { stdin, signal },
      );
      if (created.ok) return confirm(JSON.parse(created.stdout) as StoredJob, job);
      if (!created.started) return rejected(created.problem);
      if (NOT_REACHED.test(created.problem)) return rejected(created.problem, true);
      // A full quota answers 403 for a Job that exists, so no failure is believed before a look.
      const refused = REFUSED.test(created.problem);
      const existing = await get(key, signal).catch((error: Error) => {
        if (!refused || !REFUSED.test(error.message)) throw error;
      });
      if (existing) return confirm(existing, job);
      return refused ? rejected(created.problem) : unknown(created.problem);
    },
    find: async (key) => statusOf(await get(key)),
    async cancel(key) {
      await outputOf("kubectl", [...named("delete", key), "--cascade=background", "--wait=false"]);
    },
  };
}

function manifestFor(
  template: z.infer<typeof manifestSchema>,
  job: unknown,
  { key, expiresAt }: SendContext,
): object {
  const { metadata, spec } = template;
  const variables = Object.entries(jobVariables(job, key)).map(([name, value]) => ({
    name,
    value,
  }));
  // Once a Job is deleted its name is free again, so it must outlive every possible resend.
  const shortestTtl = Math.ceil((expiresAt - Date.now()) / 1000) + TTL_MARGIN_SECONDS;
  const { ttlSecondsAfterFinished: ttl, template: pod } = spec;
  return {
    apiVersion: "batch/v1",
    ...template,
    metadata: {
      ...metadata,
      name: jobName(key),
      generateName: undefined,
      annotations: { ...metadata?.annotations, [DIGEST]: jobDigest(job), [KEY]: key },
    },
    spec: {
      // Kubernetes would rerun a failed job six times.
      backoffLimit: 0,
      ...spec,
      ttlSecondsAfterFinished: ttl === undefined ? undefined : Math.max(ttl, shortestTtl),
      template: {
        ...pod,
        spec: {
          restartPolicy: "Never",
          ...pod.spec,
          containers: pod.spec.containers.map((each) => ({
            ...each,
            env: [...(each.env ?? []), ...variables],
          })),
        },
      },
    },
  };
}

function confirm(
  { metadata: { name, namespace, uid, annotations } }: StoredJob,
  job: unknown,
): SendResult {
  if (annotations?.[DIGEST] !== jobDigest(job)) return unknown(OTHER_JOB, false);
  return { kind: "confirmed", receipt: { name, namespace, uid } };
}

function statusOf(job: StoredJob | undefined): JobStatus {
  if (!job)
    return {
      state: "no_record",
      detail: "There is no such Job now; one may have run and been deleted.",
    };
  const name = `Job ${job.metadata.name}`;
  if (job.metadata.deletionTimestamp)
    return { state: "cancelled", detail: `${name} is being deleted` };
  const end = job.status?.conditions?.find(
    ({ type, status }) => status === "True" && /^(Complete|Failed)$/.test(type),
  );
  if (end) return { state: "finished", detail: `${name} is ${end.type}` };
  return job.status?.ready
    ? { state: "running", detail: `${name} is running` }
    : { state: "pending", detail: `${name} has no ready pod` };
}
