// Package console is a server's commands and variables.
//
// Lines come from operators, by rcon or a terminal, and from clients, who reach
// only what is marked Public. Any goroutine may [Console.Post] a line; the tick
// calls [Console.RunQueued], so commands may touch the game without locks.
//
// A line is one command: words separated by spaces, with double quotes to keep
// words together. Nothing else is special, not even ";", so a player's text can
// never start a second command. The only built-in command is help.
package console
