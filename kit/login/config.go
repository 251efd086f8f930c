package login

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"slices"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/save"
	"github.com/tickwire/tickwire/kit/internal/departure"
	"github.com/tickwire/tickwire/kit/login/internal/store"
	"github.com/tickwire/tickwire/kit/travel"
)

// What a player may type.
const (
	// MaxName is the longest name, in characters.
	MaxName = 32
	// MaxReply is the longest reply, and so the longest password, in bytes.
	MaxReply = 1024
)

// The causes of failure, for [errors.Is].
var (
	// ErrInvalid means that a config, an argument or a ban file can't be used.
	ErrInvalid = travel.ErrInvalid
	// ErrNotPlaying means that the session has no character in the world.
	ErrNotPlaying = travel.ErrNotPlaying
	// ErrUnavailable means that the database has not confirmed an operation.
	ErrUnavailable = errors.New("the database is unavailable")
	// ErrSuperseded means that a save was refused, because a newer login has the account.
	ErrSuperseded = store.ErrLost
	// ErrVersion means that a later release has migrated the database.
	ErrVersion = store.ErrVersion
	// ErrBanned means that [Bans] refused the connection.
	ErrBanned = errors.New("you are banned from this server")
	// ErrNotSealed means that the connection is not encrypted, and so must not carry a password.
	ErrNotSealed = errors.New("logging in needs a sealed connection")
	// ErrNoPrompt means that there is no open prompt to reply to.
	ErrNoPrompt = errors.New("no prompt awaits a reply")
	// ErrRefused means that a [Bot] could not complete its login.
	ErrRefused = errors.New("login refused")
)

// A Store is a database of accounts, from package login/sqlite or login/postgres. Any number of services may share one.
type Store store.Store

// Close closes the database. Call it after [Service.Close].
func (s *Store) Close() error { return (*store.Store)(s).Close() }

// Config configures a [Service]. The zero value works. Times are counted in the server's ticks.
type Config struct {
	// Steps are the questions that a new player answers before Create.
	Steps []Step
	// Create spawns a new player's character. It is saved and deleted at once,
	// and enters the world from that save when the account is in the database.
	// For an outside account, name is [Identity.Name]. Default: an entity with a zero [ecs.Transform], which is 2D.
	Create func(s *tickwire.Session, name string) (ecs.Entity, error)
	// Load says how characters are loaded, and above all where their prototypes are.
	Load save.Options
	// OnEnter runs when a character has been loaded and attached to its session.
	// It is the place to give it a parent, and the components that are not saved.
	OnEnter func(s *tickwire.Session, character ecs.Entity)
	// OnExit runs before a character is saved and taken out of the world, for whatever reason.
	OnExit func(s *tickwire.Session, character ecs.Entity)
	// Info answers an [InfoRequest] with what anyone may know, such as the rules. Default: nothing is found.
	Info func(topic string) (text string, found bool)

	// Identify logs a session in without a name and a password, if the game vouches for its identity. It is called when
	// the client joins, and when the player chooses to play again. It typically returns the identity that
	// [tickwire.ServerConfig.Admit] found in the token.
	Identify func(*tickwire.Session) (who Identity, vouched bool)

	// Travel configures this server for the trips of [Service.Travel]. Its hooks run after OnEnter.
	Travel travel.Config
	// Addr is the [travel.Destination.Addr] by which other servers send players here. If it is set, tickets that
	// were made for any other address are refused. Set it on all servers or on none.
	// Default: a ticket for any server on the database is accepted.
	Addr string

	// CheckName and CheckPassword add the game's own rules for names and for new
	// passwords. The player is shown the error.
	CheckName, CheckPassword func(string) error
	// Bans is checked when a client connects, when it logs in or changes its address, and when the file is reloaded.
	Bans *Bans
	// Throttle bounds the guessing of passwords.
	Throttle Throttle

	// StateTimeout is how long a client may stay in any state but [Playing]. Default 2 minutes.
	StateTimeout time.Duration
	// SaveInterval is the time between the saves of a character that is in the world. Default 1 minute.
	SaveInterval time.Duration
	// HandoverTimeout is how long a login waits for another server to save the character, before it assumes that server
	// is dead and uses the last save. Default 5 s.
	HandoverTimeout time.Duration

	// Cost is the work of hashing one password.
	Cost Cost
	// Hashers is how many passwords are hashed at once. Default: half of GOMAXPROCS, from 1 to 8.
	Hashers int
	// Logger defaults to [slog.Default].
	Logger *slog.Logger
}

// A Step is one question of character creation. Keep the answers on the session, with [tickwire.Data].
type Step struct {
	// State names the step, such as "roll_stat".
	State State
	// Begin, if set, runs when the player comes to the step.
	Begin func(*tickwire.Session)
	// Text returns the question, each time that it is asked.
	Text func(*tickwire.Session) string
	// Reply acts on an answer, which has no space around it.
	Reply func(s *tickwire.Session, text string) Outcome
}

// Outcome is what follows the reply to a [Step].
type Outcome uint8

// The outcomes.
const (
	// Repeat asks the step's question again.
	Repeat Outcome = iota
	// Advance goes to the next step, or from the last into the world.
	Advance
	// Abandon goes to [PlayAgain], and makes no account.
	Abandon
)

func (c Config) resolved() (Config, error) {
	if c.StateTimeout < 0 || c.SaveInterval < 0 || c.HandoverTimeout < 0 || c.Hashers < 0 {
		return c, errors.New("StateTimeout, SaveInterval, HandoverTimeout and Hashers must not be negative")
	}
	var err error
	c.Throttle, err = c.Throttle.resolved()
	if err != nil {
		return c, err
	}
	c.Travel, err = departure.Resolve(c.Travel)
	if err != nil {
		return c, err
	}
	c.StateTimeout = cmp.Or(c.StateTimeout, 2*time.Minute)
	c.SaveInterval = cmp.Or(c.SaveInterval, time.Minute)
	c.HandoverTimeout = cmp.Or(c.HandoverTimeout, 5*time.Second)
	c.Hashers = cmp.Or(c.Hashers, min(max(runtime.GOMAXPROCS(0)/2, 1), 8))
	c.Logger = cmp.Or(c.Logger, slog.Default())
	c.Cost = Cost{MemoryKiB: cmp.Or(c.Cost.MemoryKiB, defaultMemoryKiB), Passes: cmp.Or(c.Cost.Passes, defaultPasses)}
	if err := c.Cost.validate(); err != nil {
		return c, err
	}
	c.Steps = slices.Clone(c.Steps)
	for i, step := range c.Steps {
		if step.State == "" || step.Text == nil || step.Reply == nil {
			return c, fmt.Errorf("the step at Steps[%d] needs a State, a Text and a Reply", i)
		}
		repeated := slices.ContainsFunc(c.Steps[:i], func(o Step) bool { return o.State == step.State })
		if _, _, builtIn := question(step.State); builtIn || repeated {
			return c, fmt.Errorf("the step at Steps[%d]: there is already a state named %q", i, step.State)
		}
	}
	return c, nil
}
