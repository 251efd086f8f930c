package a2s

// The parsers, for the tests that pair them with a server's encoders.
var (
	ParseInfo    = parseInfo
	ParsePlayers = parsePlayers
	ParseRules   = parseRules
)
