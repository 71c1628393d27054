package callgate

import (
	"encoding/json"
	"time"
)

// Options say how to start the daemon. The zero value serves callgate.yaml.
type Options struct {
	// PolicyFile is the policy's path.
	PolicyFile string
	// Policy is the policy itself, as any value that marshals to JSON. Its paths start at the working directory.
	Policy any
	// Command is the program and its first arguments. The default is $CALLGATE, then callgate on PATH.
	Command []string
	// Flags go to `callgate serve`, such as "--audit=audit.jsonl".
	Flags []string
	// Timeout bounds each request, besides its context. The default is 30 s. Fetch and Extract get five minutes more.
	Timeout time.Duration
	// Verbose prints each refusal on stderr.
	Verbose bool
}

// Call is a tool call. Arguments marshal to an object, or are a string of JSON text.
type Call struct {
	Name      string `json:"name"`
	Arguments any    `json:"arguments,omitzero"`
}

// Decision is the answer to a call. Its zero value, which comes with every error, allows nothing.
type Decision struct {
	Allowed bool
	// NeedsApproval implies that Allowed is false.
	NeedsApproval bool
	Rule          string
	// Reason is safe to hand back to the model.
	Reason   string
	Approval *Approval
	// Addresses holds, for each host that was looked up, the addresses that were checked.
	Addresses map[string][]string
	// WouldBe is, in report-only mode, the verdict that was not enforced.
	WouldBe string
}

// Approval is a call that waits for a person.
type Approval struct {
	ID string
	// Preview is the call, written for the person who decides.
	Preview   string
	ExpiresAt string
}

// RouteOptions are the optional params of Route and RouteAll.
type RouteOptions struct {
	// Allowlist narrows the tools. Nil leaves them as they are, and an empty list allows nothing.
	Allowlist []string `json:"allowlist,omitzero"`
	// Tainted is for a host that tracks taint itself. Not for named sessions.
	Tainted *bool             `json:"tainted,omitzero"`
	Sources map[string]string `json:"sources,omitzero"`
	DryRun  bool              `json:"dryRun,omitzero"`
}

// Observation is something that entered the model's context.
type Observation struct {
	// Source is "system", "user", "tool" or "model".
	Source  string `json:"source"`
	Content any    `json:"content"`
	Tool    string `json:"tool,omitzero"`
	IsError bool   `json:"isError,omitzero"`
	// From names the session whose model wrote the content.
	From   string `json:"from,omitzero"`
	Origin string `json:"origin,omitzero"`
}

// SessionOptions describe a session to open. An empty Name is generated.
type SessionOptions struct {
	Name      string         `json:"session,omitzero"`
	Allowlist []string       `json:"allowlist,omitzero"`
	Vars      map[string]any `json:"vars,omitzero"`
	Parent    string         `json:"parent,omitzero"`
	Resume    bool           `json:"resume,omitzero"`
}

// Report is a session's state.
type Report struct {
	Tainted   bool
	TaintedBy string
	Private   bool
	PrivateBy string
	Allowlist []string
	Messages  []struct {
		Number          int
		Source, Origin  string
		Taints, Vouches bool
	}
	Approvals []struct{ ID, Tool, Rule, State, ExpiresAt string }
}

// FetchRequest is a page for the daemon to check and request.
type FetchRequest struct {
	URL string `json:"url"`
	// Tool is the policy's tool that the request counts as a call to. The default is "fetch".
	Tool           string            `json:"tool,omitzero"`
	Allowlist      []string          `json:"allowlist,omitzero"`
	Sources        map[string]string `json:"sources,omitzero"`
	TimeoutSeconds float64           `json:"timeoutSeconds,omitzero"`
	MaxBytes       int               `json:"maxBytes,omitzero"`
}

// Fetched holds the decision on the last URL that was tried, and the page if it was allowed.
type Fetched struct {
	Decision    Decision
	URL         string
	Status      int
	ContentType string
	Text        string
	Truncated   bool
}

// Extraction asks a model without tools to read Content and fill in the fields of a JSON Schema.
type Extraction struct {
	Content      any    `json:"content"`
	Schema       any    `json:"schema"`
	Instructions string `json:"instructions,omitzero"`
	Source       string `json:"source,omitzero"`
}

// Extracted holds the fields, and whether the session is tainted now.
type Extracted struct {
	Value   json.RawMessage
	Tainted bool
}

// RequestError is a request that the daemon itself turned down.
type RequestError struct {
	Code    int
	Message string
}

func (e *RequestError) Error() string { return "callgate: " + e.Message }

// RefusedError is a guarded call that did not run. Its text is safe to hand back to the model.
type RefusedError struct {
	Decision Decision
	cause    error
}

func (e *RefusedError) Error() string {
	if e.Decision.NeedsApproval {
		return "Not approved: " + e.Decision.Reason
	}
	return "Denied: " + e.Decision.Reason
}

// Unwrap returns why the person's answer was not taken, if it was not.
func (e *RefusedError) Unwrap() error { return e.cause }
