import { z } from "zod";
import { messageOf } from "../support/errors.ts";
import { envNameSchema, urlSchema } from "../support/fields.ts";
import { httpScheduler } from "./http.ts";
import { kubernetesScheduler } from "./kubernetes.ts";
import { localScheduler } from "./local.ts";
import { rejected, type Scheduler, type SendContext } from "./scheduler.ts";
import { slurmScheduler } from "./slurm.ts";

const text = z.string().min(1);

/** Let the model send jobs in mid-loop, through the tool `dispatch_job`. Default false. */
const offerTool = z.boolean().optional();
/** All the job's own variables. The worker's do not reach it. */
const env = z.record(z.string().regex(/^[A-Za-z_]\w*$/), z.string()).optional();

const http = z.strictObject({
  type: z.literal("http"),
  offerTool,
  /** Takes the job as the JSON body of a POST. The body of a 2xx is the receipt. */
  url: urlSchema,
  /** Whether the server honours `Idempotency-Key`. Default false. */
  deduplicates: z.boolean().optional(),
  /** The name of a variable that holds a bearer token. */
  tokenEnv: envNameSchema.optional(),
  /** An address with `{key}` in it, that answers GET with a job's status and DELETE by cancelling. */
  jobUrl: urlSchema.refine((url) => url.includes("{key}"), "put {key} in the address").optional(),
});

const local = z.strictObject({
  type: z.literal("local"),
  offerTool,
  /** The program and its arguments. No shell reads them. */
  command: z.array(z.string(), "expected a list, such as [python, train.py]").min(1),
  cwd: text.optional(),
  env,
  /** Holds each job's claim and output. Default: `jobs` in MENDLOOP_HOME. */
  directory: text.optional(),
});

const slurm = z.strictObject({
  type: z.literal("slurm"),
  offerTool,
  /** The path of a batch script. */
  script: text,
  /** More flags for sbatch, such as `--partition=gpu`. */
  options: z
    .array(z.string().startsWith("-", "write each as one flag, such as --partition=gpu"))
    .optional(),
  cwd: text.optional(),
  env,
});

const kubernetes = z.strictObject({
  type: z.literal("kubernetes"),
  offerTool,
  /** A Job. A task file may give its path instead. */
  manifest: z.union(
    [z.record(z.string(), z.unknown()), text],
    "expected a Job manifest, or the path of one",
  ),
  namespace: text.optional(),
  context: text.optional(),
  kubeconfig: text.optional(),
});

export const schedulerSpecSchema = z.discriminatedUnion("type", [http, local, slurm, kubernetes], {
  error: "use one of http, local, slurm, kubernetes",
});

export type SchedulerSpec = z.infer<typeof schedulerSpecSchema>;
export type SpecOf<Type> = Extract<SchedulerSpec, { type: Type }>;

/** Returns the receipt. A throw leaves the job `unknown`, unless it is a `JobRejected`. */
export type SchedulerFunction<Job> = (job: Job, context: SendContext) => unknown;

/** Thrown by a scheduler function to say that the send provably did nothing. */
export class JobRejected extends Error {
  override readonly name = "JobRejected";
}

export type SchedulerDefinition<Job = unknown> =
  | SchedulerSpec
  | SchedulerFunction<Job>
  | (Omit<Scheduler<Job>, "send"> & { send: SchedulerFunction<Job>; offerTool?: boolean });

export function toScheduler(definition: SchedulerDefinition): Scheduler {
  if (typeof definition === "function") return toScheduler({ send: definition });
  if ("send" in definition) {
    return {
      deduplicates: definition.deduplicates,
      find: definition.find?.bind(definition),
      cancel: definition.cancel?.bind(definition),
      async send(job, context) {
        try {
          return { kind: "confirmed", receipt: await definition.send(job, context) };
        } catch (error) {
          if (error instanceof Error && error.name === "JobRejected")
            return rejected(messageOf(error));
          throw error;
        }
      },
    };
  }
  switch (definition.type) {
    case "http":
      return httpScheduler(definition);
    case "local":
      return localScheduler(definition);
    case "slurm":
      return slurmScheduler(definition);
    case "kubernetes":
      return kubernetesScheduler(definition);
  }
}
