package ignore

func malformed() {
	//tickwire:ignore // want `names no check; write //tickwire:ignore CHECK reason, with one of dirty, keep, clock, generated$`
	//tickwire:ignore because I say so // want `names no check`
	//tickwire:ignoredirty it is a test // want `names no check`
	//tickwire:ignore dirty // want `gives no reason`
	// tickwire:ignore dirty it is a test // want `no space after the slashes`
	//tickwire:ignore dirty this one is well formed
	println()
}
