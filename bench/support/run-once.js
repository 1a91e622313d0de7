// One run of a contestant, in a process of its own that can be killed.
const [name, settings, prompt] = process.argv.slice(2);
const run =
  name === "textbook"
    ? await (
        await import("../textbook/index.js")
      ).textbook(process.env.TEMPORAL_ADDRESS, { ...JSON.parse(settings), id: prompt })
    : (await import("../peers/index.js")).PEERS[name].prepare(JSON.parse(settings));
console.log(JSON.stringify(await run(prompt)));
process.exit();
