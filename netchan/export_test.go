package netchan

import "github.com/tickwire/tickwire/netchan/internal/seal"

// ParseKeyFile lets the fuzzer reach the parser without a file.
func ParseKeyFile(text string) (Key, error) { return parseKeyFile(text) }

// Pair lets the fuzzer play the server's part of a handshake.
func (k Key) Pair() seal.Pair { return k.pair }
