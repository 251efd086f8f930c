// Package login manages a player's life cycle on a server: accounts, passwords, character creation, saves and bans.
// docs/login.md has the states and the guarantees.
//
// Both ends register this package's events by passing [Register] with the game's own. On the server:
//
//   - open a [Store] with package login/sqlite or login/postgres;
//   - start a [Service] with [New];
//   - set [Config.Identify] if the game has accounts of its own, in place of passwords;
//   - call [Service.Leave] at a save point or a death, and [Service.Save] after a trade;
//   - call [Service.Travel] to move a player to another server on the same database;
//   - call [Service.Close] once the server has stopped.
//
// On the client, a [Client] hands each [Prompt] to the game and sends its replies, and a [Bot] answers them by itself.
//
// # Goroutines
//
// A Service, Client or Bot belongs to the goroutine that ticks its server or client, and all hooks run there. Hashing
// and SQL run elsewhere, and never hold up a tick. [Bans] and [Store] are safe for concurrent use.
package login

//go:generate go run ../../cmd/tickwire-gen
