module github.com/tickwire/tickwire/examples

go 1.26.0

require github.com/tickwire/tickwire v0.0.0

replace github.com/tickwire/tickwire => ../

tool github.com/tickwire/tickwire/cmd/tickwire-gen
