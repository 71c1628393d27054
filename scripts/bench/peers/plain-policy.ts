/** The part of the policy language that the peers read. */
export interface PlainPolicy {
  readonly version: 1;
  readonly domains: readonly string[];
  readonly tools: Readonly<Record<string, PlainTool>>;
}

export interface PlainTool {
  readonly effect: "read" | "write" | "destructive";
  readonly output?: "trusted";
  readonly args: Readonly<Record<string, PlainType>>;
}

type PlainType =
  { readonly type: "string" | "bool" | "url" } | { readonly type: "int"; readonly min: number; readonly max: number };
