package callgate

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
)

const (
	howToGet = "In callgate's folder run `npm install`, then put dist/callgate.mjs on PATH as `callgate` " +
		"(`npm link` does), or set CALLGATE to its path"
	policyVariable  = "CALLGATE_POLICY"
	mostPolicyBytes = 120_000 // Linux takes 128 KiB in one environment variable.
	stderrKept      = 8192
)

func command(options Options) (*exec.Cmd, error) {
	words := options.Command
	if len(words) == 0 {
		words = []string{cmp.Or(os.Getenv("CALLGATE"), "callgate")}
	}
	env := os.Environ()
	own := []string{"serve", "--policy=" + cmp.Or(options.PolicyFile, "callgate.yaml")}
	if options.Policy != nil {
		text, err := policyText(options)
		if err != nil {
			return nil, err
		}
		env = append(env, policyVariable+"="+text)
		own = []string{"serve", "--policy-env=" + policyVariable}
	}
	if !options.Verbose {
		own = append(own, "--quiet")
	}
	cmd := exec.Command(words[0], slices.Concat(words[1:], own, options.Flags)...)
	cmd.Env = env
	cmd.SysProcAttr = apart()
	return cmd, nil
}

func policyText(options Options) (string, error) {
	if options.PolicyFile != "" {
		return "", errors.New("callgate: give PolicyFile or Policy, not both")
	}
	text, err := json.Marshal(options.Policy)
	if len(text) > mostPolicyBytes {
		err = fmt.Errorf("callgate: a policy in code may hold %d bytes; save it as a file", mostPolicyBytes)
	}
	return string(text), err
}

// lastWords holds the daemon's stderr back for the error of a failed start, and afterwards passes it on.
type lastWords struct {
	mu      sync.Mutex
	said    []byte
	started bool
}

func (w *lastWords) Write(data []byte) (int, error) {
	w.mu.Lock()
	w.said = append(w.said, data...)
	w.said = w.said[max(0, len(w.said)-stderrKept):]
	started := w.started
	w.mu.Unlock()
	if started {
		_, _ = os.Stderr.Write(data)
	}
	return len(data), nil
}

func (w *lastWords) markStarted() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.started = true
	_, _ = os.Stderr.Write(w.said)
}

func (w *lastWords) whyEnded(state *os.ProcessState) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return errors.New(strings.TrimSpace(fmt.Sprintf("callgate ended (%v)\n%s", state, w.said)))
}
