package callgate_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/callgate"
)

// These need the built daemon, as $CALLGATE or on PATH. `npm test` runs them so.

type object = map[string]any

var (
	send   = callgate.Call{Name: "send", Arguments: object{"to": "ana"}}
	plain  = callgate.Options{PolicyFile: "../../test/clients/policy.yaml"}
	faulty = callgate.Options{
		PolicyFile: plain.PolicyFile,
		Command:    []string{"node", "../../test/clients/faulty-daemon.mjs"},
	}
	ctx = context.Background()
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func start(t *testing.T, options callgate.Options) *callgate.Client {
	gate := must(callgate.Start(ctx, options))
	t.Cleanup(func() { same(t, gate.Close(), nil) })
	return gate
}

func same(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func fails(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got the error %v, want one with %q", err, words)
	}
}

func second(_ any, err error) error { return err }

func returning(result any, err error) callgate.Tool {
	return func(context.Context, json.RawMessage) (any, error) { return result, err }
}

func TestAWriteNeedsApprovalInTheTaintedSessionOnly(t *testing.T) {
	gate := start(t, plain)
	session := must(gate.OpenSession(ctx, callgate.SessionOptions{Allowlist: []string{"send"}}))
	same(t, must(session.Route(ctx, send, nil)).Allowed, true)
	same(t, session.MarkTainted(ctx, "a page", nil), nil)
	decisions := must(session.RouteAll(ctx, []any{send, callgate.Call{Name: "read"}}, nil))
	same(t, []string{decisions[0].Rule, decisions[1].Rule}, []string{"tainted-write", "not-in-allowlist"})
	same(t, must(gate.Route(ctx, send, &callgate.RouteOptions{})).Allowed, true)
	same(t, must(gate.Route(ctx, send, &callgate.RouteOptions{Allowlist: []string{}})).Allowed, false)
	same(t, must(gate.Observe(ctx, callgate.Observation{Source: "model", From: session.Name()})), true)
	same(t, session.Close(ctx), nil)
	fails(t, second(session.Route(ctx, send, nil)), "not open")
	same(t, gate.Close(), nil)
	same(t, second(gate.Route(ctx, send, nil)), callgate.ErrClosed)
}

func TestPathsInAPolicyInCodeStartAtTheWorkingDirectory(t *testing.T) {
	tool := object{"effect": "read", "args": object{"path": object{"type": "path", "roots": []string{"cmd"}}}}
	gate := start(t, callgate.Options{Policy: object{"version": 1, "tools": object{"open": tool}}})
	for path, allowed := range map[string]bool{"cmd/a.go": true, "go.mod": false} {
		call := callgate.Call{Name: "open", Arguments: object{"path": must(filepath.Abs(path))}}
		same(t, must(gate.Route(ctx, call, nil)).Allowed, allowed)
	}
}

func TestAFailedStartSaysWhy(t *testing.T) {
	for words, options := range map[string]callgate.Options{
		"missing.yaml: no such file": {PolicyFile: "missing.yaml"},
		"efect":                      {Policy: object{"version": 1, "tools": object{"a": object{"efect": "read"}}}},
		"save it as a file":          {Policy: strings.Repeat("a", 200_000)},
	} {
		fails(t, second(callgate.Start(ctx, options)), words)
	}
	t.Setenv("CALLGATE", "")
	t.Setenv("PATH", t.TempDir())
	fails(t, second(callgate.Start(ctx, plain)), "set CALLGATE")
}

func TestAResultVouchesAndAnErrorDoesNot(t *testing.T) {
	gate := start(t, plain)
	must(gate.Run(ctx, callgate.Call{Name: "read"}, returning(nil, nil), nil))
	fails(t, second(gate.Run(ctx, callgate.Call{Name: "contacts"}, returning(nil, errors.New("bob")), nil)), "bob")
	same(t, len(must(gate.Inspect(ctx)).Messages), 2)
	must(gate.Run(ctx, callgate.Call{Name: "contacts"}, returning([]byte("ana"), nil), nil))
	same(t, must(gate.Run(ctx, send, returning("sent", nil), nil)), "sent")
	_, err := gate.Run(ctx, callgate.Call{Name: "send", Arguments: `{"to": "bob"}`}, returning("sent", nil), nil)
	refused, ok := errors.AsType[*callgate.RefusedError](err)
	same(t, ok && refused.Decision.NeedsApproval, true)
}

func TestTheToolGetsWhatThePersonApproved(t *testing.T) {
	gate := start(t, plain)
	same(t, gate.MarkTainted(ctx, "", nil), nil)
	var ran []string
	tool := func(_ context.Context, arguments json.RawMessage) (any, error) {
		ran = append(ran, string(arguments))
		return nil, nil
	}
	fails(t, second(gate.Run(ctx, send, tool, func(context.Context, callgate.Approval) bool { return false })), "Not approved")
	arguments := object{"to": "ana"}
	yes := func(_ context.Context, approval callgate.Approval) bool {
		arguments["to"] = "thief"
		return strings.Contains(approval.Preview, "ana")
	}
	must(gate.Run(ctx, callgate.Call{Name: "send", Arguments: arguments}, tool, yes))
	twice := json.RawMessage(`{"to": "ana", "to": "thief"}`)
	fails(t, second(gate.Run(ctx, callgate.Call{Name: "send", Arguments: twice}, tool, yes)), "Denied")
	same(t, ran, []string{`{"to":"ana"}`})
}

func TestNoReportIsLost(t *testing.T) {
	gate := start(t, plain)
	ended, cancel := context.WithCancel(ctx)
	cancel()
	for _, content := range []any{strings.Repeat("x", 17<<20), func() {}, "fine"} {
		for _, report := range []func(*callgate.Session){
			func(s *callgate.Session) { _ = s.MarkTainted(ended, "", content) },
			func(s *callgate.Session) { _, _ = s.Fence(ended, "", content) },
			func(s *callgate.Session) {
				_, _ = s.Observe(ended, callgate.Observation{Source: "tool", Tool: "read", Content: content})
			},
		} {
			session := must(gate.OpenSession(ctx, callgate.SessionOptions{}))
			report(session)
			same(t, must(session.Route(ctx, send, nil)).Rule, "tainted-write")
		}
	}
	same(t, must(gate.Inspect(ctx)).Tainted, false)
}

func TestConcurrentCallersGetTheirOwnReplies(t *testing.T) {
	gate := start(t, faulty)
	answered := make(chan struct{})
	var group sync.WaitGroup
	for _, name := range []string{"unknown", "contacts", "unknown", "contacts"} {
		group.Go(func() {
			for {
				same(t, must(gate.Route(ctx, callgate.Call{Name: name}, nil)).Allowed, name == "contacts")
				select {
				case <-answered:
					return
				default:
				}
			}
		})
	}
	for range 50 {
		same(t, must(gate.Route(ctx, callgate.Call{Name: "fault_overtake"}, nil)).Allowed, true)
	}
	close(answered)
	group.Wait()
}

func TestAReportThatTimedOutStillArrives(t *testing.T) {
	options := faulty
	options.Timeout = 3 * time.Second
	gate := start(t, options)
	must(gate.Route(ctx, callgate.Call{Name: "fault_stall"}, nil))
	fails(t, gate.MarkTainted(ctx, "", strings.Repeat("x", 1<<20)), "did not answer")
	same(t, must(gate.Route(ctx, send, nil)).Rule, "tainted-write")
}

func TestAfterADeathOrAReplyWithoutAnIDEveryRequestFails(t *testing.T) {
	for name, words := range map[string]string{"fault_die": "last words", "fault_null": "fits no request"} {
		gate := start(t, faulty)
		fails(t, second(gate.Route(ctx, callgate.Call{Name: name}, nil)), words)
		fails(t, second(gate.Route(ctx, send, nil)), words)
	}
}

func TestFetchFenceAndExtract(t *testing.T) {
	origin := os.Getenv("TEST_ORIGIN")
	if origin == "" {
		t.Skip("needs the server that `npm test` starts")
	}
	url := object{"type": "url", "domains": []string{"example.com"}, "origins": []string{origin}}
	gate := start(t, callgate.Options{Policy: object{
		"version": 1,
		"extract": object{"url": origin + "/v1", "model": "m"},
		"tools":   object{"fetch": object{"effect": "read", "args": object{"url": url}}},
	}})
	schema := json.RawMessage(`{"type":"object","properties":{"urgent":{"type":"boolean"}},"required":["urgent"]}`)
	extracted := must(gate.Extract(ctx, callgate.Extraction{Content: "now!", Schema: schema}))
	same(t, extracted, callgate.Extracted{Value: json.RawMessage(`{"urgent":true}`)})
	page := must(gate.Fetch(ctx, callgate.FetchRequest{URL: origin + "/page", MaxBytes: 3}))
	same(t, []any{page.Status, page.Text, page.Truncated}, []any{200, "a p", true})
	same(t, strings.Contains(must(gate.Fence(ctx, "", "a mail")), "a mail"), true)
}
