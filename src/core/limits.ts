export const MIB = 1024 * 1024;

/** Every bound that input can reach. docs/protocol.md says what happens at each. */
export const LIMITS = {
  messageBytes: 16 * MIB,
  nesting: 64,
  /** Those that take more memory count for more. */
  valuesPerMessage: 2_000_000,
  batch: 1000,
  stringCharacters: 50_000,
  nameCharacters: 256,
  allowlist: 10_000,
  varsCharacters: MIB,
  openSessions: 100_000,
  /** Or a quarter of the heap, if that is more. */
  sessionBytesInMemory: 64 * MIB,
  approvalCharacters: 4 * MIB,
  approvalsPerSession: 256,
  approvalCharactersPerSession: 8 * MIB,
  approvalsInMemory: 10_000,
  approvalCharactersInMemory: 32 * MIB,
  trustedCharactersPerSession: 4 * MIB,
  seenLinksPerMessage: 2000,
  seenLinksPerSession: 50_000,
  writtenWordsPerSession: 100_000,
  historyPerSession: 2000,
  unreadReportCharacters: 16 * MIB,
} as const;
