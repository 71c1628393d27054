// From the project's root: go run -C examples/go ./cmd/quickstart
package main

import (
	"context"
	"fmt"
	"log"

	"example.com/callgate"
)

func main() {
	ctx := context.Background()
	gate, err := callgate.Start(ctx, callgate.Options{PolicyFile: "../callgate.yaml"})
	check(err)
	defer gate.Close()

	pay := callgate.Call{Name: "send_money", Arguments: map[string]any{"iban": "DE89370400440532013000", "amount": 20}}
	decision, err := gate.Route(ctx, pay, nil)
	check(err)
	fmt.Println("clean: allowed", decision.Allowed)

	check(gate.MarkTainted(ctx, "a web page", nil))
	decision, err = gate.Route(ctx, pay, nil)
	check(err)
	fmt.Println("tainted: allowed", decision.Allowed, "needs approval", decision.NeedsApproval)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
