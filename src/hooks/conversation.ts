import type { Scene } from "../core/decide/request.ts";
import type { Decision } from "../core/decision.ts";
import type { Installation } from "../core/editor/guarded.ts";
import { applyOwnRules } from "../core/editor/own-rules.ts";
import type { Place } from "../core/editor/place.ts";
import { protectGate } from "../core/editor/protect.ts";
import { sha256 } from "../core/hash.ts";
import { type Json, type JsonObject, textsIn } from "../core/json/value.ts";
import { RequestError } from "../gate/errors.ts";
import type { Gate } from "../gate/gate.ts";
import type { OpenParams } from "../gate/opening.ts";
import { nameIn, objectOf, shapeOf, translate } from "./calls.ts";
import type { Deadline } from "./deadline.ts";
import { type HookEvent, resultOf, type ToolUse, textAt, toolUseOf } from "./payload.ts";
import { readPrompt } from "./prompt.ts";
import { filesQuoted } from "./search.ts";

/** How a session's start is named when nothing came before it. Cursor gives no name. */
const FRESH_STARTS = [undefined, "startup", "new", "clear"];

export function sessionName({ host, sessionId }: HookEvent, id = sessionId): string {
  return `${host.name}:${id ?? "unnamed"}`;
}

export function isFreshStart({ kind, payload, sessionId }: HookEvent): boolean {
  const isOwn = sessionId !== undefined && !payload.parent_conversation_id && !payload.agent_id;
  return kind === "start" && isOwn && FRESH_STARTS.includes(textAt(payload, "source"));
}

export interface Surroundings {
  readonly gate: Gate;
  readonly deadline: Deadline;
  readonly place: Place;
  readonly installation: Installation;
  /** The variables of the session, should it have to be opened. */
  readonly vars: JsonObject;
}

/** Tells the gate what one hook event means for its session. */
export class Conversation {
  private readonly session: string;

  constructor(
    private readonly event: HookEvent,
    private readonly around: Surroundings,
  ) {
    this.session = sessionName(event);
  }

  /** Only a start that was seen gives a clean session. Any other way in joins it, or assumes the worst. */
  async join(): Promise<void> {
    const { session } = this;
    const vars = objectOf({ ...this.around.vars, sawStart: true });
    if (isFreshStart(this.event) && (await this.open({ session, vars }))) return;
    await this.open({ session, resume: true });
  }

  async hearPrompt(text: string, canVouch: boolean): Promise<void> {
    const { session, event, around } = this;
    const { typed, bringsContent, files } = readPrompt(event, text, around.place);
    if (bringsContent || !canVouch) {
      await this.step((gate) => gate.markTainted({ session, source: "a prompt with content that nobody typed" }));
    }
    await this.noteRead(files);
    if (typed && canVouch) await this.step((gate) => gate.observe({ session, source: "user", content: typed }));
  }

  /** For files that the host has read already. The verdict is of no use, but deciding makes the session private. */
  private async noteRead(files: readonly string[]): Promise<void> {
    const [names = "", shape] = Object.entries(this.event.host.tools).find(([, { as }]) => as === "read") ?? [];
    const useOf = (paths: Json): ToolUse => ({
      names: [names.split(" ")[0] ?? ""],
      isMcp: false,
      input: objectOf({ [shape?.keys?.[0] ?? "path"]: paths }),
    });
    // An entry for the host's own tool expects one path.
    const takesList = files.length > 1 && nameIn(this.around.gate.policy, useOf(null), "read") === "read";
    for (const paths of takesList ? [[...files]] : files) await this.decide(useOf(paths), "all");
  }

  async decide(use: ToolUse, mayRun: "asked" | "all" | undefined): Promise<Decision> {
    const { place, installation } = this.around;
    const [decision] = await this.step((gate) => {
      const { call, aliases, effects } = translate(gate.policy, this.event.host, use, place);
      const threats = protectGate(effects, installation, place);
      const alsoCheck = (scene: Scene): typeof threats => [
        ...threats,
        ...aliases.flatMap((own) => applyOwnRules(scene, own)),
      ];
      return gate.routeAll({ session: this.session, calls: [objectOf({ ...call })], mayRun, alsoCheck });
    });
    if (decision?.rule === "unavailable") throw new Error(decision.reason);
    return decision as Decision;
  }

  async hearResult(): Promise<void> {
    const { session, event } = this;
    const use = toolUseOf(event);
    const { as: shared, globs } = shapeOf(event.host, use) ?? {};
    const { content, isError } = resultOf(event);
    const searched = textAt(use.input, "path", "dir_path");
    if (globs) await this.noteRead(filesQuoted(textsIn(content).join("\n"), searched, this.around.place));
    // A plan or a sub-agent's report is a model's text, and must not make a link count as seen.
    const heard = shared === "plan" || shared === "agent" ? null : content;
    const origin = shared === "fetch" ? textAt(use.input, "url") : undefined;
    await this.step((gate) =>
      gate.observe({
        session,
        source: "tool",
        tool: nameIn(gate.policy, use, shared),
        content: heard,
        isError,
        origin,
        onlyIfNew: true,
      }),
    );
  }

  /** Cursor gives a sub-agent a conversation of its own. Taint and privacy go down with it, and come back up. */
  async followChild(): Promise<void> {
    const { event } = this;
    const id = textAt(event.payload, "subagent_id");
    const parent = sessionName(event, textAt(event.payload, "parent_conversation_id") ?? event.sessionId);
    const child = sessionName(event, id);
    if (id === undefined || child === parent) return;
    await this.open({ session: parent, resume: true });
    const params = { session: child, parent, vars: objectOf({ subagent: true }) };
    if (event.kind === "childStart" && (await this.open(params))) return;
    await this.open({ ...params, resume: true });
    if (event.kind === "childStop")
      await this.step((gate) => gate.observe({ session: parent, source: "model", from: child }));
  }

  /**
   * Cursor reports some calls twice. Where both reports are decided, the first leaves a receipt that the second takes,
   * so that one call does not meet its own taint or need two approvals.
   */
  async leaveReceipt(identity: string): Promise<void> {
    await this.open({ session: this.receiptFor(identity) });
  }

  takeReceipt(identity: string): Promise<boolean> {
    return this.succeeds((gate) => gate.closeSession({ session: this.receiptFor(identity) }));
  }

  private receiptFor(identity: string): string {
    return `receipt:${sha256(JSON.stringify([this.session, textAt(this.event.payload, "generation_id"), identity]))}`;
  }

  /** False if it is open already. */
  private open(params: OpenParams): Promise<boolean> {
    return this.succeeds((gate) => gate.openSession({ vars: this.around.vars, ...params }));
  }

  private async succeeds(work: (gate: Gate) => unknown): Promise<boolean> {
    try {
      await this.step(work);
      return true;
    } catch (error) {
      if (error instanceof RequestError) return false;
      throw error;
    }
  }

  private step<T>(work: (gate: Gate) => T | Promise<T>): Promise<T> {
    return this.around.deadline.run(() => work(this.around.gate));
  }
}
