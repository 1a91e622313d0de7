// Apart from support/lazy-packages.cts, as `mendloop/local` must hold its own copy: Liquid requires
// Node's modules, which fails once a user's bundler has made an ES module of it.
export = () => require("liquidjs") as unknown;
