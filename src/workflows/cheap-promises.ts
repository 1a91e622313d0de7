// For the UI's call stack, the SDK formats a stack trace at every promise that a workflow makes,
// which would be most of a batch's work. V8 takes none where this limit is not a number. The `Error`
// here belongs to the sandbox of mendloop's own bundle, not to the process or to a user's workflows.
(Error as { stackTraceLimit?: number }).stackTraceLimit = undefined;
