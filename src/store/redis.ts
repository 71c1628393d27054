import { LIMITS } from "../core/limits.ts";
import { type Cursor, type Journal, type Streams, type Tail, TOO_MANY_SESSIONS } from "./journal.ts";
import { RedisConnection } from "./redis-connection.ts";
import { StoreError } from "./store.ts";

/** Every session's key, scored by when it expires. */
const INDEX = "callgate:sessions";

const NOW = `
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)`;

// A session that has lost any of its three keys, as to eviction, is gone. It is never taken for a shorter one.
const SESSION = `
local idKey, events, content, index = unpack(KEYS)
local key = ARGV[1]
local id = redis.call('EXISTS', idKey, events, content) == 3 and redis.call('GET', idKey)
local function keep()
  ${NOW}
  local idle = tonumber(string.match(id, '%d+$'))
  for i = 1, 3 do redis.call('PEXPIRE', KEYS[i], idle) end
  redis.call('ZADD', index, now + idle, key)
  if redis.call('PTTL', index) < idle then redis.call('PEXPIRE', index, idle) end
end
local function begin(newId, firstEvents, firstContent)
  id = newId
  redis.call('MSET', idKey, id, events, firstEvents, content, firstContent)
  keep()
end`;

const CREATE = `${SESSION}
if id then return 0 end
${NOW}
if redis.call('ZCOUNT', index, now, '+inf') >= ${LIMITS.openSessions} then return -1 end
begin(ARGV[2], ARGV[3], ARGV[4])
redis.call('ZREMRANGEBYSCORE', index, '-inf', '(' .. now)
return 1`;

const APPEND_AND_READ = `${SESSION}
if not id then return false end
local _, knownId, eventsRead, contentRead, use, newEvents, newContent = unpack(ARGV)
local whole = id ~= knownId or redis.call('STRLEN', events) < tonumber(eventsRead)
if whole then
  eventsRead, contentRead = 0, 0
elseif newEvents ~= '' then
  redis.call('APPEND', content, newContent)
  redis.call('APPEND', events, newEvents)
end
if use == 'true' then keep() end
return {id, whole and 1 or 0, redis.call('GETRANGE', events, eventsRead, -1), redis.call('GETRANGE', content, contentRead, -1)}`;

const REPLACE = `${SESSION}
if id ~= ARGV[2] or redis.call('STRLEN', events) ~= tonumber(ARGV[3]) then return 0 end
begin(ARGV[4], ARGV[5], ARGV[6])
return 1`;

const REMOVE = `
redis.call('DEL', KEYS[1], KEYS[2], KEYS[3])
redis.call('ZREM', KEYS[4], ARGV[1])`;

const LIST = `${NOW}
return redis.call('ZRANGEBYSCORE', KEYS[1], now, '+inf')`;

const UNREAD: Cursor = { id: "", events: 0, content: 0 };
const NO_LINES: Streams<string> = { events: "", content: "" };

/** Journals as strings on a Redis or Valkey server. Each operation is one script, and so is atomic. */
export class RedisJournal implements Journal {
  private readonly connection: RedisConnection;

  constructor(url: string) {
    this.connection = new RedisConnection(url);
  }

  async create(key: string, id: string, start: Streams<string>): Promise<boolean> {
    const outcome = await this.run<number>(CREATE, key, [id, start.events, start.content]);
    if (outcome < 0) throw new StoreError(TOO_MANY_SESSIONS);
    return outcome === 1;
  }

  read(key: string, from: Cursor | undefined, use: boolean): Promise<Tail | undefined> {
    return this.appendAndRead(key, from ?? UNREAD, NO_LINES, use);
  }

  /** What outlasts a power cut is the server's own setting. */
  append(key: string, from: Cursor, lines: Streams<string>): Promise<Tail | undefined> {
    return this.appendAndRead(key, from, lines, false);
  }

  async replace(key: string, from: Cursor, id: string, start: Streams<string>): Promise<boolean> {
    return (await this.run<number>(REPLACE, key, [from.id, from.events, id, start.events, start.content])) === 1;
  }

  async remove(key: string): Promise<void> {
    await this.run(REMOVE, key, []);
  }

  async keys(): Promise<string[]> {
    return (await this.connection.send<Buffer[]>(["EVAL", LIST, "1", INDEX])).map(String);
  }

  close(): void {
    this.connection.close();
  }

  private async appendAndRead(
    key: string,
    from: Cursor,
    lines: Streams<string>,
    use: boolean,
  ): Promise<Tail | undefined> {
    const args = [from.id, from.events, from.content, use, lines.events, lines.content];
    const reply = await this.run<[Buffer, number, Buffer, Buffer] | null>(APPEND_AND_READ, key, args);
    if (!reply) return undefined;
    const [id, whole, events, content] = reply;
    return { id: String(id), whole: whole === 1, events, content };
  }

  private run<Reply>(script: string, key: string, args: readonly (string | number | boolean)[]): Promise<Reply> {
    const keys = [`callgate:${key}:id`, `callgate:${key}:events`, `callgate:${key}:content`, INDEX];
    return this.connection.send(["EVAL", script, String(keys.length), ...keys, key, ...args.map(String)]);
  }
}
