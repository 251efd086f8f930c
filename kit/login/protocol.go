package login

import (
	"fmt"
	"log/slog"
)

// State is a place in a connection's life cycle. Each of a game's creation steps is one too.
type State string

// The states that every game has.
const (
	// Connected is the state until the client asks to [Join].
	Connected       State = "connected"
	GetName         State = "get_name"
	GetPassword     State = "get_password"
	ConfirmPassword State = "confirm_password"
	Playing         State = "playing"
	PlayAgain       State = "play_again"

	// In these the character stays in the world.

	ConfirmQuit        State = "confirm_quit"
	OldPassword        State = "old_password"
	NewPassword        State = "new_password"
	ConfirmNewPassword State = "confirm_new_password"
	ConfirmDelete      State = "confirm_delete"
)

// Problem says, for programs, what went wrong before a [Prompt].
type Problem string

// The problems. Later releases may add others.
const (
	InvalidName     Problem = "invalid_name"
	InvalidPassword Problem = "invalid_password"
	WrongPassword   Problem = "wrong_password"
	Mismatch        Problem = "mismatch"
	Throttled       Problem = "throttled"
	NameTaken       Problem = "name_taken"
	// Superseded means that a newer login has the account.
	Superseded Problem = "superseded"
	// Unavailable means that the database did not answer.
	Unavailable Problem = "unavailable"
	// BadCharacter means that the character could not be made, saved or loaded. The server's log says why.
	BadCharacter Problem = "bad_character"
	TimedOut     Problem = "timed_out"
	// TravelFailed comes with [Playing], when the character is back from a trip that did not reach its target.
	TravelFailed Problem = "travel_failed"
)

// Prompt tells a client its state. Every prompt except [Playing] awaits one [Reply].
//
//tickwire:event toclient name=login.Prompt
type Prompt struct {
	Serial uint32
	State  State
	// Problem is empty if all went well.
	Problem Problem
	// Notice is what has just happened, if anything, and Text is the question. Both are for people.
	Notice, Text string
	// Secret says that the reply is a password, and must not be shown.
	Secret bool
}

// Reply answers a [Prompt]; see [Client.Reply]. It may hold a password, so fmt, slog and JSON leave out its text.
//
//tickwire:event toserver name=login.Reply
type Reply struct {
	// Serial is the prompt's, so that a late or repeated reply is not taken for an answer to the next one.
	Serial uint32
	Text   string `net:"max=1024" json:"-"`
}

// Format implements [fmt.Formatter].
func (r Reply) Format(f fmt.State, _ rune) { fmt.Fprintf(f, "reply to prompt %d", r.Serial) }

// LogValue implements [slog.LogValuer].
func (r Reply) LogValue() slog.Value { return slog.StringValue(fmt.Sprint(r)) }

// Action is what a [Request] asks for.
type Action string

// Join is for the state [Connected], and the others are for [Playing].
const (
	Join            Action = "join"
	Quit            Action = "quit"
	ChangePassword  Action = "change_password"
	DeleteCharacter Action = "delete_character"
)

// Request starts an exchange of prompts and replies.
//
//tickwire:event toserver name=login.Request
type Request struct {
	Action Action `net:"max=32"`
}

// Refusal answers a [Reply] or a [Request] that came in the wrong state, and changed nothing.
//
//tickwire:event toclient name=login.Refusal
type Refusal struct {
	Reason string
}

// InfoRequest asks, in any state, for something that the game publishes through [Config.Info].
//
//tickwire:event toserver rate=20 name=login.InfoRequest
type InfoRequest struct {
	Topic string `net:"max=256"`
}

// Info answers an [InfoRequest].
//
//tickwire:event toclient name=login.Info
type Info struct {
	Topic, Text string
	Found       bool
}

// question returns the text of one of the states above, and whether its answer is a password.
func question(state State) (text string, secret, builtIn bool) {
	switch state {
	case Connected, Playing:
		return "", false, true
	case GetName:
		return "What is your name?", false, true
	case GetPassword:
		return "What is your password?", true, true
	case ConfirmPassword:
		return "That name is new. Type the password again to take it.", true, true
	case PlayAgain:
		return "Play again (a) or quit (q)?", false, true
	case ConfirmQuit:
		return "Save and leave the game (y/n)?", false, true
	case OldPassword:
		return "What is your current password?", true, true
	case NewPassword:
		return "What is your new password?", true, true
	case ConfirmNewPassword:
		return "Type the new password again.", true, true
	case ConfirmDelete:
		return "Type your password to delete this character for good, or nothing to keep it.", true, true
	default:
		return "", false, false
	}
}
