import { EVENT_ID, type Event, getScalarValue, parseEvents } from "js-yaml";
import type { Place } from "./fault.ts";

/** The line (from 1) of a place in YAML or JSON text; of its nearest ancestor if the place itself is not written. */
export function lineOf(text: string, place: Place): number {
  const events = parseEvents(text, {});
  let node = 1;
  let offset = 0;
  for (const step of place) {
    const child = findChild(text, events, node, step);
    if (!child) break;
    node = child.node;
    offset = Math.max(offset, child.offset);
  }
  return text.slice(0, offset).split(/\r\n?|\n/).length;
}

function findChild(
  text: string,
  events: Event[],
  parent: number,
  step: string | number,
): { node: number; offset: number } | undefined {
  const isMapping = events[parent]?.type === EVENT_ID.MAPPING;
  if (!isCollection(events[parent])) return undefined;
  for (let node = parent + 1, index = 0; events[node]?.type !== EVENT_ID.POP; index++) {
    const event = events[node] as Event;
    const value = isMapping ? after(events, node) : node;
    const name = isMapping && event.type === EVENT_ID.SCALAR ? getScalarValue(text, event) : index;
    if (name === step) return { node: value, offset: startOf(event) };
    node = after(events, value);
  }
  return undefined;
}

function startOf(event: Event): number {
  if (event.type === EVENT_ID.SCALAR) return event.valueStart;
  return "start" in event ? event.start : 0;
}

function isCollection(event: Event | undefined): boolean {
  return event?.type === EVENT_ID.MAPPING || event?.type === EVENT_ID.SEQUENCE;
}

function after(events: Event[], node: number): number {
  let next = node;
  let open = 0;
  do {
    if (isCollection(events[next])) open++;
    else if (events[next]?.type === EVENT_ID.POP) open--;
    next++;
  } while (open > 0);
  return next;
}
