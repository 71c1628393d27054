#!/bin/sh
# The same payment is allowed, and needs approval once the session is tainted.
pay='{"name":"send_money","arguments":{"iban":"DE89370400440532013000","amount":20}}'

"${CALLGATE:-callgate}" serve --quiet --policy "$(dirname "$0")/callgate.yaml" <<REQUESTS
{"jsonrpc":"2.0","id":1,"method":"route","params":{"call":$pay}}
{"jsonrpc":"2.0","id":2,"method":"markTainted","params":{"source":"a web page"}}
{"jsonrpc":"2.0","id":3,"method":"route","params":{"call":$pay}}
REQUESTS
