package netchan_test

import "github.com/tickwire/tickwire/netchan"

func longestHello(classic bool) int {
	if classic {
		return netchan.MaxClassicHello
	}
	return netchan.MaxHello
}
