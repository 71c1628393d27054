module example.com/callgate-bench

go 1.27

require example.com/callgate v0.0.0

replace example.com/callgate => ../../../../examples/go
