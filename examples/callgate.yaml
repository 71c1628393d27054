# A mail assistant. It may read anything, and once it has, it may write only to people that the user chose.
version: 1
domains: [docs.example.com]

tools:
  read_inbox:
    effect: read # its output is untrusted, as anybody can send a mail

  fetch:
    effect: read
    args: { url: url }

  send_email:
    effect: write
    output: trusted
    summary: Send a mail to {to}
    args: { to: email, body: string }
    whenTainted:
      allowIf:
        to: [user, { type: email, domains: [example.com] }]
        body: text

  send_money:
    effect: write
    output: trusted
    summary: Pay {amount} to {iban}
    args:
      iban: string
      amount: { type: number, min: 0.01, max: 1000 }

tests:
  - name: a payment passes while the session is clean
    call: { name: send_money, arguments: { iban: DE89370400440532013000, amount: 20 } }
    expect: allow
  - name: and asks after untrusted content
    tainted: true
    call: { name: send_money, arguments: { iban: DE89370400440532013000, amount: 20 } }
    expect: ask
  - name: a look-alike host is refused
    call: { name: fetch, arguments: { url: "https://docs.example.com.other.example/" } }
    expect: deny
