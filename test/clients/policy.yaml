version: 1
domains: [docs.example.com]
tools:
  read: { effect: read }
  contacts: { effect: read, output: trusted }
  orders: { effect: read, private: true }
  fetch: { effect: read, args: { url: url } }
  send:
    effect: write
    output: trusted
    args: { to: string, count: { type: int, optional: true } }
    whenTainted: { allowIf: { to: trusted } }
  # faulty-daemon.mjs misbehaves at these.
  "fault_*": { effect: read, output: trusted }
