package callgate

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"sync"
	"sync/atomic"
	"time"
)

// ErrClosed is the error of every request after Close.
var ErrClosed = errors.New("callgate: the client is closed")

// connection pairs requests with replies. Once it has ended, every request fails. It never starts another daemon,
// which would know of no taint.
type connection struct {
	cmd     *exec.Cmd
	stdout  io.ReadCloser
	stderr  lastWords
	timeout time.Duration
	lastID  atomic.Int64
	gone    chan struct{} // Closed when the process has ended.

	mu      sync.Mutex
	wake    sync.Cond // Tells the writer of a change to outbox or endedBy.
	outbox  []byte
	waiting map[int64]chan reply
	endedBy error
}

type reply struct {
	ID     *int64
	Result json.RawMessage
	Error  *RequestError
	lost   error
}

func connect(options Options) (*connection, error) {
	cmd, err := command(options)
	if err != nil {
		return nil, err
	}
	c := &connection{cmd: cmd, timeout: cmp.Or(options.Timeout, 30*time.Second)}
	c.gone, c.waiting, c.wake.L = make(chan struct{}), map[int64]chan reply{}, &c.mu
	cmd.Stderr, cmd.WaitDelay = &c.stderr, time.Second
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	c.stdout, err = cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("cannot start callgate: %w. %s", err, howToGet)
	}
	go c.write(stdin)
	go c.read()
	return c, nil
}

// enqueue never blocks, so no context can cut a line short or hold back a report.
func (c *connection) enqueue(id int64, line []byte) (chan reply, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.endedBy != nil {
		return nil, c.endedBy
	}
	answer := make(chan reply, 1)
	c.waiting[id] = answer
	c.outbox = append(c.outbox, line...)
	c.wake.Signal()
	return answer, nil
}

// take ends the wait for a reply. An id is never used again, so a late reply is dropped.
func (c *connection) take(id int64) chan reply {
	c.mu.Lock()
	defer c.mu.Unlock()
	answer := c.waiting[id]
	delete(c.waiting, id)
	return answer
}

func (c *connection) write(stdin io.WriteCloser) {
	defer stdin.Close()
	for {
		c.mu.Lock()
		for len(c.outbox) == 0 && c.endedBy == nil {
			c.wake.Wait()
		}
		lines := c.outbox
		c.outbox = nil
		c.mu.Unlock()
		if len(lines) == 0 {
			return
		}
		if _, err := stdin.Write(lines); err != nil {
			return // The daemon is gone, and the reader will say why.
		}
	}
}

func (c *connection) read() {
	defer close(c.gone)
	lines := bufio.NewReader(c.stdout)
	for line, err := lines.ReadBytes('\n'); err == nil; line, err = lines.ReadBytes('\n') {
		var got reply
		if json.Unmarshal(line, &got) != nil || got.ID == nil || (got.Result == nil && got.Error == nil) {
			problem := cmp.Or(got.Error, &RequestError{Message: "it is no reply"})
			c.fail(errors.New("callgate sent a reply that fits no request: " + problem.Message))
		} else if answer := c.take(*got.ID); answer != nil {
			answer <- got
		}
	}
	_ = c.cmd.Wait() // ProcessState tells the same.
	c.fail(c.stderr.whyEnded(c.cmd.ProcessState))
}

// end refuses new requests, and closes the daemon's input after what is queued. It returns whether it was the first.
func (c *connection) end(why error) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	first := c.endedBy == nil
	c.endedBy = cmp.Or(c.endedBy, why)
	c.wake.Signal()
	return first
}

// fail also gives up the requests under way.
func (c *connection) fail(why error) {
	c.end(why)
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, answer := range c.waiting {
		answer <- reply{lost: why}
	}
	clear(c.waiting)
}

func (c *connection) close() error {
	first := c.end(ErrClosed)
	select {
	case <-c.gone:
	case <-time.After(c.timeout):
		c.kill()
	}
	if first && !c.cmd.ProcessState.Success() {
		return c.stderr.whyEnded(c.cmd.ProcessState)
	}
	return nil
}

func (c *connection) kill() {
	_ = c.cmd.Process.Kill() // Fails only if it has ended.
	c.stdout.Close()         // A child of its own may still hold the other end.
	<-c.gone
}
