// Package game is a small space station: players walk about, carry things, open doors,
// push crates, ride a shuttle and chat, while the station's machines tick over.
//
// A server calls [New], [Station.LoadMap] and [Station.Host]. A client needs only
// [Register] and [Predict]: it sets [Input], issues [Use] and [Drop], sends [Say], and hears [Said].
// [Wander] is a bot.
//
// Things are spawned from the prototypes in the prototypes directory. Whatever
// stands on the floor is a child of its grid or shuttle, and whatever is carried is a child of
// its player. Everything here runs on the world's goroutine.
package game

//go:generate go tool tickwire-gen
