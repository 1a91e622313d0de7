// For the UI's call stack, the SDK formats `new Error().stack` at every promise that a workflow
// makes, which would be most of a batch's work. Real errors have a message, and keep their stacks.
globalThis.Error = new Proxy(Error, {
  construct: (real, args, target) =>
    args.length === 0 && target === Error
      ? {}
      : Reflect.construct(real, args, target === Error ? real : target),
});
