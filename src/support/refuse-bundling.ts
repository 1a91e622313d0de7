// The durable client builds its workflows from the files beside it, and loads a native module. In a
// bundle it would fail in a dozen obscure ways, so each entry that needs them imports this first.

/** Webpack and Turbopack give these to every module, and leave `import.meta.url` as it was. */
declare const __webpack_require__: unknown, __turbopack_context__: unknown;

if (
  !/\/refuse-bundling\.[jt]s\b/.test(import.meta.url) ||
  typeof __webpack_require__ !== "undefined" ||
  typeof __turbopack_context__ !== "undefined"
) {
  throw new Error(
    '"mendloop" cannot be bundled, as it loads workflows and a native module from its own folder. ' +
      "With esbuild, pass --packages=external or --external:mendloop. With Next.js, set " +
      'serverExternalPackages: ["mendloop"] in next.config.js. Or use mend() from ' +
      '"mendloop/local", which bundles as it is.',
  );
}
