// Package rcon runs console commands on a remote GoldSrc server.
//
// The password, the command and the output all travel in clear, so use it over loopback, a VPN or a network that you
// trust. A netchan server answers rcon once its config has an RconPassword.
package rcon
