// Package a2s speaks the queries of server browsers: info, players and rules,
// with their challenge step and GoldSrc's split replies.
//
// A [Client] asks any GoldSrc server. A [Responder] in a netchan server's
// config answers qstat, GameDig and the like.
package a2s
