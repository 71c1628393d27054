package callgate

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
)

// Tool runs a call. It gets the arguments as the very JSON that was checked.
type Tool func(ctx context.Context, arguments json.RawMessage) (any, error)

// Ask asks a person about a call.
type Ask func(ctx context.Context, approval Approval) bool

// Run routes a call, runs the tool, and reports its result or error. If the call may not run, the error is a
// *RefusedError. With a nil ask, a call that needs approval is refused and stays pending.
func (c *Conversation) Run(ctx context.Context, call Call, tool Tool, ask Ask) (any, error) {
	text, err := frozen(call.Arguments)
	if err != nil {
		return nil, err
	}
	if err := c.admit(ctx, Call{call.Name, text}, ask); err != nil {
		return nil, err
	}
	result, failure := tool(ctx, json.RawMessage(text))
	observation := Observation{Source: "tool", Tool: call.Name, Content: result}
	if failure != nil {
		observation.Content, observation.IsError = failure.Error(), true
	} else if bytes, ok := result.([]byte); ok {
		observation.Content = string(bytes) // Not as base64.
	}
	// The tool has run, so its result is not given up for a context that ended meanwhile.
	if _, err := c.Observe(context.WithoutCancel(ctx), observation); err != nil {
		return nil, errors.Join(err, failure)
	}
	return result, failure
}

// frozen returns the arguments as text, which cannot change between the check and the run.
func frozen(arguments any) (string, error) {
	var text string
	switch given := arguments.(type) {
	case string:
		text = given
	case []byte:
		text = string(given)
	default:
		encoded, err := json.Marshal(arguments)
		if err != nil {
			return "", err
		}
		if text = string(encoded); text == "null" {
			text = "{}"
		}
	}
	// Sending it would mend broken UTF-8, and the tool must get what was sent.
	return strings.ToValidUTF8(text, "\uFFFD"), nil
}

// admit returns nil only if the daemon allows the call.
func (c *Conversation) admit(ctx context.Context, call Call, ask Ask) error {
	decision, err := c.Route(ctx, call, nil)
	var cause error
	if approval := decision.Approval; approval != nil && ask != nil {
		if ask(ctx, *approval) {
			// It may have lapsed, or have been answered elsewhere or with a signature. Routing again settles that.
			cause = c.Approve(ctx, approval.ID, "")
			decision, err = c.Route(ctx, call, nil)
		} else {
			cause = c.Reject(ctx, approval.ID)
		}
	}
	if err == nil && !decision.Allowed {
		return &RefusedError{decision, cause}
	}
	return err
}
