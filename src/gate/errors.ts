/** The host asked for something that cannot be: a session that is not open, an approval that is not pending. */
export class RequestError extends Error {}

export class UnknownSession extends RequestError {
  constructor() {
    super("the session is not open: it was never opened, was closed, or has expired; call openSession");
  }
}
