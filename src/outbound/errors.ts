/** A request that failed. The message is callgate's own, with nothing in it that a server or a model wrote. */
export class OutboundError extends Error {}
