// Package local moves players and their characters between the rooms of one host, for a game with no accounts and no
// database. A game that uses package login calls its Travel instead. docs/travel.md has the states and the guarantees.
//
// Make one [Hub] for the host, and call [Hub.Join] for each room as it opens. [Service.Travel] then sends a player to
// another room.
//
// A Service belongs to the goroutine that ticks its room, and all hooks run there.
package local
