import { createSocket } from "node:dgram";
import { once } from "node:events";
import ipaddr from "ipaddr.js";

const HEADER_BYTES = 12;
const TYPES = { 1: "A", 28: "AAAA" };
const SERVER_FAILURE = 2;
const NO_SUCH_NAME = 3;

/**
 * A DNS server on loopback. `zone` maps a name to its addresses, to "fail", to "silent", or to a function that gives
 * one of those for a record type ("A" or "AAAA"). It is read at each query. `asked` lists the names that were asked for.
 */
export async function startDnsServer(zone) {
  const socket = createSocket("udp4");
  const asked = [];
  socket.on("message", (query, client) => {
    const labels = [];
    let end = HEADER_BYTES;
    for (; query[end] > 0; end += query[end] + 1) labels.push(query.toString("latin1", end + 1, end + 1 + query[end]));
    const name = labels.join(".").toLowerCase();
    const type = query.readUInt16BE(end + 1);
    asked.push(name);
    const entry = typeof zone[name] === "function" ? zone[name](TYPES[type]) : zone[name];
    if (entry !== "silent") socket.send(reply(query.subarray(0, end + 5), type, entry), client.port, client.address);
  });
  socket.bind(0, "127.0.0.1");
  await once(socket, "listening");
  return {
    address: `127.0.0.1:${socket.address().port}`,
    asked,
    close: () => new Promise((resolve) => socket.close(resolve)),
  };
}

function reply(question, type, entry) {
  const records = (Array.isArray(entry) ? entry : [])
    .map((ip) => ipaddr.parse(ip).toByteArray())
    .filter((bytes) => TYPES[type] === (bytes.length === 4 ? "A" : "AAAA"))
    // A pointer to the question's name, the type, class IN, no time to live, and the address.
    .map((bytes) => Buffer.from([0xc0, HEADER_BYTES, 0, type, 0, 1, 0, 0, 0, 0, 0, bytes.length, ...bytes]));
  const failure = entry === "fail" ? SERVER_FAILURE : NO_SUCH_NAME;
  const header = [0x81, 0x80 | (Array.isArray(entry) ? 0 : failure), 0, 1, 0, records.length, 0, 0, 0, 0];
  return Buffer.concat([question.subarray(0, 2), Buffer.from(header), question.subarray(HEADER_BYTES), ...records]);
}
