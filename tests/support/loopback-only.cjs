// Preloaded into other people's servers, some of which listen on every interface.
const net = require("node:net");

const { listen } = net.Server.prototype;

net.Server.prototype.listen = function (...args) {
  const [first, second] = args;
  const { port, host } = typeof first === "object" ? first : { port: first, host: second };
  const namesHost = typeof host === "string" && !["0.0.0.0", "::"].includes(host);
  if (namesHost || !Number.isInteger(Number(port))) return listen.apply(this, args);
  // A handle binds at once, as a wildcard does. Callers read `address()` straight away.
  const handle = net._createServerHandle("127.0.0.1", Number(port), 4);
  if (typeof handle === "number") throw new Error(`Could not bind 127.0.0.1:${port}: error ${handle}`);
  return listen.call(this, handle, ...args.filter((argument) => typeof argument === "function"));
};
