// Package callgate is the client for callgate, a firewall between an LLM agent and its tools. It starts the daemon,
// and has no rules itself. Everything in it is safe for concurrent use. Treat any error as a refusal.
package callgate

import (
	"context"
	"time"
)

// outboundExtra is for Fetch and Extract, which wait for another server within time limits of the daemon's own.
const outboundExtra = 5 * time.Minute

// Client is a running daemon, and the connection's own session.
type Client struct{ *Conversation }

// Session is a named session.
type Session struct{ *Conversation }

// Conversation has the methods that a Client and a Session share.
type Conversation struct {
	conn  *connection
	scope scope
}

type scope struct {
	Session string `json:"session,omitzero"`
}

// Start starts a daemon, and fails with its own message if it cannot. The context bounds the start alone.
func Start(ctx context.Context, options Options) (*Client, error) {
	conn, err := connect(options)
	if err != nil {
		return nil, err
	}
	client := &Client{&Conversation{conn: conn}}
	if _, err := client.Inspect(ctx); err != nil {
		conn.kill()
		return nil, err
	}
	conn.stderr.markStarted()
	return client, nil
}

// Close lets the daemon finish what it was sent, and waits for its end.
func (c *Client) Close() error { return c.conn.close() }

// OpenSession opens a named session, or with Resume joins one.
func (c *Client) OpenSession(ctx context.Context, options SessionOptions) (*Session, error) {
	opened, err := request[scope](ctx, c.conn, "openSession", options, 0)
	if err != nil {
		return nil, err
	}
	return &Session{&Conversation{c.conn, opened}}, nil
}

// Name is what Parent, From and other processes know the session by.
func (s *Session) Name() string { return s.scope.Session }

// Close ends the session.
func (s *Session) Close(ctx context.Context) error {
	_, err := request[struct{}](ctx, s.conn, "closeSession", s.scope, 0)
	return err
}

// Route decides a Call, or a provider's own tool call. The options may be nil.
func (c *Conversation) Route(ctx context.Context, call any, options *RouteOptions) (Decision, error) {
	params := struct {
		Call any `json:"call"`
		*RouteOptions
		scope
	}{call, options, c.scope}
	return request[Decision](ctx, c.conn, "route", params, 0)
}

// RouteAll decides the calls of one model turn, against the taint as it stood before the turn.
func (c *Conversation) RouteAll(ctx context.Context, calls []any, options *RouteOptions) ([]Decision, error) {
	params := struct {
		Calls []any `json:"calls"`
		*RouteOptions
		scope
	}{append([]any{}, calls...), options, c.scope}
	result, err := request[struct{ Decisions []Decision }](ctx, c.conn, "routeAll", params, 0)
	return result.Decisions, err
}

type taintParams struct {
	scope
	Source  string `json:"source,omitzero"`
	Content any    `json:"content"`
}

// MarkTainted reports untrusted content, which may be nil. It is sent even if the context has ended.
func (c *Conversation) MarkTainted(ctx context.Context, source string, content any) error {
	_, err := report[struct{}](ctx, c.conn, "markTainted", taintParams{c.scope, source, content},
		taintParams{c.scope, source, nil})
	return err
}

// Observe returns whether the session is tainted now; with an error, true. It is sent even if the context has ended.
func (c *Conversation) Observe(ctx context.Context, observation Observation) (bool, error) {
	params := struct {
		scope
		Observation
	}{c.scope, observation}
	bare := params
	bare.Content = nil
	result, err := report[struct{ Tainted bool }](ctx, c.conn, "observe", params, bare)
	return result.Tainted || err != nil, err
}

// Fence taints the session, even if it fails, and returns the content wrapped in a notice that it is data.
func (c *Conversation) Fence(ctx context.Context, source string, content any) (string, error) {
	sent, err := c.conn.send("fence", taintParams{c.scope, source, content})
	if err != nil {
		_ = c.MarkTainted(ctx, source, nil) // Already on its way, or the connection has ended.
		return "", err
	}
	result, err := await[struct{ Text string }](ctx, c.conn, sent, 0)
	return result.Text, err
}

// Fetch has the daemon check a URL and request it.
func (c *Conversation) Fetch(ctx context.Context, page FetchRequest) (Fetched, error) {
	params := struct {
		scope
		FetchRequest
	}{c.scope, page}
	return request[Fetched](ctx, c.conn, "fetch", params, outboundExtra)
}

// Extract has the quarantined model read content that the agent never sees.
func (c *Conversation) Extract(ctx context.Context, extraction Extraction) (Extracted, error) {
	params := struct {
		scope
		Extraction
	}{c.scope, extraction}
	return request[Extracted](ctx, c.conn, "extract", params, outboundExtra)
}

// Inspect returns the session's state.
func (c *Conversation) Inspect(ctx context.Context) (Report, error) {
	return request[Report](ctx, c.conn, "inspect", c.scope, 0)
}

type answerParams struct {
	ID        string `json:"id"`
	Signature string `json:"signature,omitzero"`
}

// Approve lets a pending call pass once. The signature is empty unless the policy has approvers.
func (c *Conversation) Approve(ctx context.Context, id, signature string) error {
	_, err := request[struct{}](ctx, c.conn, "approve", answerParams{id, signature}, 0)
	return err
}

// Reject turns a pending call down.
func (c *Conversation) Reject(ctx context.Context, id string) error {
	_, err := request[struct{}](ctx, c.conn, "reject", answerParams{ID: id}, 0)
	return err
}
