import { EVENT_ID, type Event, getScalarValue, parseEvents } from "js-yaml";
import type { Place } from "./fault.ts";

interface Child {
  readonly node: number;
  readonly offset: number;
}

/** `check` may ask for as many places as a policy has tools, so each text is read only once. */
const outlines = new WeakMap<object, Outline>();

/** The line (from 1) of a place in YAML or JSON text; of its nearest ancestor if the place itself is not written. */
export function lineOf(source: { readonly text: string }, place: Place): number {
  const outline = outlineOf(source);
  let node = 1;
  let offset = 0;
  for (const step of place) {
    const child = outline.childrenOf(node).get(step);
    if (!child) break;
    node = child.node;
    offset = Math.max(offset, child.offset);
  }
  return outline.lineAt(offset);
}

export function lineAt(source: { readonly text: string }, offset: number): number {
  return outlineOf(source).lineAt(offset);
}

function outlineOf(source: { readonly text: string }): Outline {
  const outline = outlines.get(source) ?? new Outline(source.text);
  outlines.set(source, outline);
  return outline;
}

class Outline {
  private readonly events: Event[];
  private readonly breaks: number[];
  private readonly children = new Map<number, Map<string | number, Child>>();

  constructor(private readonly text: string) {
    this.events = parseEvents(text, {});
    this.breaks = Array.from(text.matchAll(/\r\n?|\n/g), ({ index }) => index);
  }

  lineAt(offset: number): number {
    let [low, high] = [0, this.breaks.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.breaks[middle] as number) < offset) low = middle + 1;
      else high = middle;
    }
    return low + 1;
  }

  childrenOf(parent: number): Map<string | number, Child> {
    const { events, text } = this;
    const children = this.children.get(parent) ?? new Map<string | number, Child>();
    if (children.size > 0 || !isCollection(events[parent])) return children;
    const isMapping = events[parent]?.type === EVENT_ID.MAPPING;
    for (let node = parent + 1, index = 0; events[node]?.type !== EVENT_ID.POP; index++) {
      const event = events[node] as Event;
      const value = isMapping ? after(events, node) : node;
      const name = isMapping && event.type === EVENT_ID.SCALAR ? getScalarValue(text, event) : index;
      children.set(name, { node: value, offset: startOf(event) });
      node = after(events, value);
    }
    this.children.set(parent, children);
    return children;
  }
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
