package callgate

import (
	"context"
	"encoding/json"
	"fmt"
	"time"
)

const mostBytes = 16 << 20

// pending is a request on its way.
type pending struct {
	id     int64
	method string
	answer chan reply
}

func (c *connection) send(method string, params any) (pending, error) {
	id := c.lastID.Add(1)
	line, err := json.Marshal(struct {
		JSONRPC string `json:"jsonrpc"`
		ID      int64  `json:"id"`
		Method  string `json:"method"`
		Params  any    `json:"params"`
	}{"2.0", id, method, params})
	// The daemon's refusal of a line that is too long carries no id, so such a line is never sent.
	if len(line) > mostBytes {
		err = fmt.Errorf("it is larger than the limit of %d MiB", mostBytes>>20)
	}
	if err != nil {
		return pending{}, fmt.Errorf("callgate: %s cannot be sent: %w", method, err)
	}
	answer, err := c.enqueue(id, append(line, '\n'))
	return pending{id, method, answer}, err
}

// request sends nothing if the context has ended. The reply may take extra time beyond the client's time-out.
func request[T any](ctx context.Context, c *connection, method string, params any, extra time.Duration) (T, error) {
	var none T
	if err := ctx.Err(); err != nil {
		return none, err
	}
	sent, err := c.send(method, params)
	if err != nil {
		return none, err
	}
	return await[T](ctx, c, sent, extra)
}

// report sends params whatever the context, or else bare, which is the same without the content. A report taints by
// where its content came from. Without the content it taints as much, and vouches for nothing.
func report[T any](ctx context.Context, c *connection, method string, params, bare any) (T, error) {
	sent, err := c.send(method, params)
	if err != nil {
		sent, err = c.send(method, bare)
	}
	if err != nil {
		c.end(err)
		var none T
		return none, err
	}
	return await[T](ctx, c, sent, 0)
}

func await[T any](ctx context.Context, c *connection, sent pending, extra time.Duration) (T, error) {
	var result, none T
	timer := time.NewTimer(c.timeout + extra)
	defer timer.Stop()
	select {
	case got := <-sent.answer:
		if got.lost != nil {
			return none, got.lost
		}
		if got.Error != nil {
			return none, got.Error
		}
		if err := json.Unmarshal(got.Result, &result); err != nil {
			return none, fmt.Errorf("callgate: the reply to %s cannot be read: %w", sent.method, err)
		}
		return result, nil
	case <-ctx.Done():
		c.take(sent.id)
		return none, ctx.Err()
	case <-timer.C:
		c.take(sent.id)
		return none, fmt.Errorf("callgate did not answer %s within %v: %w", sent.method, c.timeout+extra,
			context.DeadlineExceeded)
	}
}
