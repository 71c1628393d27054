module example.com/callgate

go 1.27
