package rcon

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"time"

	"github.com/tickwire/tickwire/netchan/internal/oob"
)

const (
	// MaxRequest is the longest datagram that a server reads, with the password and the command in it.
	MaxRequest = 515
	// maxOutput is the most output that Run collects.
	maxOutput = 1 << 20

	challengeTries    = 5
	challengeInterval = time.Second
	// answerWait is how long a command may take to start answering.
	answerWait = 5 * time.Second
	// Output has no end mark, so it is over after this much silence.
	outputGap = 250 * time.Millisecond

	challengeReply = "challenge rcon "
	badPassword    = "Bad rcon_password."
	banned         = "You have been banned from this server."
)

// Errors of Run.
var (
	ErrInvalid     = errors.New("invalid request")
	ErrNoAnswer    = errors.New("no answer")
	ErrBadPassword = errors.New("wrong password")
	ErrRefused     = errors.New("refused by the server")
	ErrTooLarge    = errors.New("output too long")
)

// Run runs one command line and returns its output, which is the server's own
// text and may hold anything. The command is sent once, as a repeat could run
// it twice: after [ErrNoAnswer] it may or may not have run. The protocol does
// not number the parts of long output, so a lost part goes unnoticed.
// Past 1 MiB, Run returns what it has with [ErrTooLarge]. It is safe for concurrent use.
func Run(ctx context.Context, server netip.AddrPort, password, command string) (string, error) {
	output, err := run(ctx, server, password, command)
	if err != nil {
		return output, fmt.Errorf("rcon %s: %w", server, err)
	}
	return output, nil
}

func format(challenge uint32, password, command string) string {
	return fmt.Sprintf("rcon %d \"%s\" %s\n", challenge, password, command)
}

func check(password, command string) error {
	endsLine := func(text string) bool {
		line, _ := oob.Line([]byte(text))
		return len(line) < len(text)
	}
	switch excess := len(oob.Marker+format(1<<32-1, password, command)) - MaxRequest; {
	case excess > 0:
		return fmt.Errorf("%w: the command is %d bytes too long", ErrInvalid, excess)
	case password == "" || strings.Contains(password, `"`) || endsLine(password):
		return fmt.Errorf("%w: the password must be one line without quotes, and not empty", ErrInvalid)
	case endsLine(command):
		return fmt.Errorf("%w: the command must be one line", ErrInvalid)
	}
	return nil
}

func run(ctx context.Context, server netip.AddrPort, password, command string) (string, error) {
	if err := check(password, command); err != nil {
		return "", err
	}
	exchange, err := oob.Dial(server)
	if err != nil {
		return "", err
	}
	defer func() { _ = exchange.Close() }() // nothing is buffered
	challenge, err := fetchChallenge(ctx, exchange)
	if err != nil {
		return "", err
	}
	if err := exchange.Send(format(challenge, password, command)); err != nil {
		return "", err
	}
	output, err := collect(ctx, exchange)
	if detail, refused := strings.CutPrefix(output, badPassword); refused {
		detail = strings.TrimSpace(detail)
		if detail != "" {
			return "", fmt.Errorf("%w: %s", ErrRefused, oob.Printable(detail))
		}
		return "", ErrBadPassword
	}
	return output, err
}

func noAnswer(err error) error {
	if errors.Is(err, oob.ErrQuiet) {
		return ErrNoAnswer
	}
	return fmt.Errorf("%w: %w", ErrNoAnswer, err)
}

func fetchChallenge(ctx context.Context, exchange *oob.Exchange) (uint32, error) {
	var challenge uint32
	var found bool
	_, err := exchange.Ask(ctx, "challenge rcon\n", challengeTries, challengeInterval, func(payload []byte) bool {
		challenge, found = parseChallenge(payload)
		return found || bytes.HasPrefix(payload, []byte("l"+banned))
	})
	if err != nil {
		return 0, noAnswer(err)
	}
	if !found {
		return 0, fmt.Errorf("%w: %s", ErrRefused, banned)
	}
	return challenge, nil
}

func parseChallenge(payload []byte) (uint32, bool) {
	rest, ok := bytes.CutPrefix(payload, []byte(challengeReply))
	if !ok {
		return 0, false
	}
	token, _, _ := oob.Token(rest)
	return oob.Uint32(token)
}

// parseOutput reads one reply to a command. One that is neither output nor a refusal is nil.
func parseOutput(payload []byte) ([]byte, error) {
	if len(payload) == 0 {
		return nil, nil
	}
	text, _, _ := bytes.Cut(payload[1:], []byte{0})
	switch payload[0] {
	case '9':
		return nil, fmt.Errorf("%w: %s", ErrRefused, oob.Printable(string(bytes.TrimSpace(text))))
	case 'l':
		return text, nil
	}
	return nil, nil
}

func collect(ctx context.Context, exchange *oob.Exchange) (string, error) {
	var output strings.Builder
	received := 0 // with framing, so that endless empty parts end too
	until := time.Now().Add(answerWait)
	for received <= maxOutput {
		payload, err := exchange.Receive(ctx, until)
		if received > 0 && errors.Is(err, oob.ErrQuiet) {
			return output.String(), nil
		}
		if err != nil {
			return output.String(), noAnswer(err)
		}
		text, err := parseOutput(payload)
		if err != nil {
			return "", err
		}
		if text != nil {
			output.Write(text)
			received += len(payload)
			until = time.Now().Add(outputGap)
		}
	}
	return output.String(), ErrTooLarge
}
