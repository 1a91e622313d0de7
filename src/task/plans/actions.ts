import { MAX_EVIDENCE_CHARS } from "../../contract/sizes.ts";
import type { ActionResult, EvidenceAction } from "../definition.ts";
import { PLANNED_TEST_DIRECTIVE } from "./checks.ts";
import type { Project } from "./plan.ts";
import { leavesRoot } from "./repository.ts";

const path = { type: "string", description: "A file's path from the repository's root." };
const fromLine = { type: "integer", minimum: 1, description: "Where to begin, in a long file." };

export function planActions(projectFor: (input: unknown) => Project): EvidenceAction[] {
  const onPath =
    (
      act: (project: Project, file: string, args: Record<string, unknown>) => Promise<ActionResult>,
    ): EvidenceAction["run"] =>
    async (args, { input }) => {
      const project = projectFor(input);
      const forbidden = await project.violationFor(args.path as string, "/path");
      if (forbidden) return { forbidden };
      const file = project.fileOf(args.path as string);
      return leavesRoot(file)
        ? { refused: "Nothing: that path is outside the repository." }
        : act(project, file, args);
    };
  return [
    {
      name: "read_file",
      description: "Read the implementation file that the plan depends on, to quote from it.",
      parameters: { type: "object", properties: { path, from_line: fromLine }, required: ["path"] },
      offeredFor: ["evidence_missing", "evidence_ungrounded"],
      offeredFirst: true,
      run: onPath((project, file, args) =>
        readFile(project, file, (args.from_line as number | undefined) ?? 1),
      ),
    },
    {
      name: "related_tests",
      description: "List the existing tests of an implementation file.",
      parameters: { type: "object", properties: { path }, required: ["path"] },
      offeredFor: ["tests_missing", "test_nonexistent"],
      run: onPath(relatedTests),
    },
    {
      name: "read_acceptance",
      description: "Read the task's acceptance criteria again.",
      offeredFor: ["acceptance_missing"],
      run: (_args, { input }) => criteriaOf(projectFor(input)),
    },
  ];
}

export function criteriaOf({ bounds: { acceptance } }: Project): string {
  return `Acceptance criteria:\n${acceptance.map((criterion) => `- ${criterion}`).join("\n") || "(none)"}`;
}

async function readFile(
  { repository }: Project,
  file: string,
  line: number,
): Promise<ActionResult> {
  const whole = await repository.read(file);
  if (whole === undefined)
    return { refused: `Nothing: ${file} is not a tracked text file of the repository.` };
  const text = whole
    .split("\n")
    .slice(line - 1)
    .join("\n");
  if (text.length <= MAX_EVIDENCE_CHARS) return text;
  const shown = text.slice(0, MAX_EVIDENCE_CHARS - 100);
  return `${shown}\n[cut at line ${line + shown.split("\n").length - 1}]`;
}

async function relatedTests(project: Project, file: string): Promise<string> {
  const { tests } = await project.repository.listing();
  const related = tests.relatedTo(file, (test) => !project.forbids(test));
  if (related.length > 0) return `Tests related to ${file}:\n${related.join("\n")}`;
  return `No related tests were found for ${file}. ${PLANNED_TEST_DIRECTIVE}\nThe allowed scope: ${project.scope}`;
}
