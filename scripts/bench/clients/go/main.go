// Median round trips in µs, of the client and of a bare pipe that also writes and parses JSON. They take turns.
// From the project's root: go run -C scripts/bench/clients/go . [CALLS]
package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"time"

	"example.com/callgate"
)

const (
	turns  = 20
	bundle = "../../../../dist/callgate.mjs"
	policy = "../../../../examples/callgate.yaml"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func main() {
	calls := 20_000
	if len(os.Args) > 1 {
		calls = must(strconv.Atoi(os.Args[1]))
	}
	ctx := context.Background()
	call := callgate.Call{Name: "fetch", Arguments: map[string]any{"url": "https://docs.example.com/guide"}}

	child := exec.Command("node", bundle, "serve", "--quiet", "--policy", policy)
	requests, replies := json.NewEncoder(must(child.StdinPipe())), bufio.NewReader(must(child.StdoutPipe()))
	must(0, child.Start())
	gate := must(callgate.Start(ctx, callgate.Options{Command: []string{"node", bundle}, PolicyFile: policy}))
	defer gate.Close()

	bare := func() bool {
		params := map[string]any{"call": call}
		must(0, requests.Encode(map[string]any{"jsonrpc": "2.0", "id": 1, "method": "route", "params": params}))
		var reply struct{ Result callgate.Decision }
		must(0, json.Unmarshal(must(replies.ReadBytes('\n')), &reply))
		return reply.Result.Allowed
	}
	client := func() bool { return must(gate.Route(ctx, call, nil)).Allowed }

	var times [2][]float64
	for range turns {
		for way, route := range []func() bool{bare, client} {
			for range calls / turns {
				before := time.Now()
				if !route() {
					panic("the call was refused")
				}
				times[way] = append(times[way], time.Since(before).Seconds()*1e6)
			}
		}
	}
	fmt.Printf(`{"Go":{"bare":%.1f,"client":%.1f}}`+"\n", median(times[0]), median(times[1]))
}

func median(all []float64) float64 {
	slices.Sort(all)
	return all[len(all)/2]
}
