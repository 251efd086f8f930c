package netchan

import (
	"bytes"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/tickwire/tickwire/netchan/internal/seal"
)

const (
	// keyFileTag starts a key file, and carries the format's version.
	keyFileTag    = keyFileFamily + "1"
	keyFileFamily = "tickwire-key-v"
	maxKeyFile    = 4096
	// proofLabel keeps a proof from being taken for a connect, whose prologue starts otherwise.
	proofLabel = "tickwire key proof 1\x00"
)

// PublicKey identifies a server: an X25519 key, written as 64 hex digits. The zero value is no key.
type PublicKey [seal.KeySize]byte

// String returns the key in hex.
func (k PublicKey) String() string { return hex.EncodeToString(k[:]) }

// MarshalText returns the key in hex.
func (k PublicKey) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText reads a key in hex, and ignores space around it. The error matches [ErrInvalid].
func (k *PublicKey) UnmarshalText(text []byte) error {
	raw, err := hex.AppendDecode(nil, bytes.TrimSpace(text))
	if err != nil || len(raw) != len(k) {
		return fmt.Errorf("%w: a key is %d hex digits", ErrInvalid, 2*len(k))
	}
	*k = PublicKey(raw)
	return nil
}

// Key is a server's private key. The zero value is no key.
type Key struct {
	pair seal.Pair
}

// NewKey makes a key from 32 bytes of random, or of crypto/rand if that is nil.
func NewKey(random io.Reader) (Key, error) {
	pair, err := seal.NewPair(orCryptoRand(random))
	return Key{pair}, err
}

func orCryptoRand(random io.Reader) io.Reader {
	if random == nil {
		return rand.Reader
	}
	return random
}

// Public returns the half that clients pin.
func (k Key) Public() PublicKey { return k.pair.Public }

// Format prints only the public half, whatever the verb, so that logging a config leaks no key.
func (k Key) Format(f fmt.State, _ rune) { fmt.Fprintf(f, "key(%s)", k.Public()) }

// LoadOrCreateKey reads the key in a file. If there is no such file, it makes a
// key and saves it there for its owner alone to read. It never overwrites a file.
func LoadOrCreateKey(path string) (Key, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return createKey(path)
	}
	if err != nil {
		return Key{}, fmt.Errorf("read the server's key: %w", err)
	}
	defer func() { _ = file.Close() }() // it was only read
	text, err := io.ReadAll(io.LimitReader(file, maxKeyFile))
	if err != nil {
		return Key{}, fmt.Errorf("read the server's key: %w", err)
	}
	key, err := parseKeyFile(string(text))
	if err != nil {
		return Key{}, fmt.Errorf("key file %s: %w", path, err)
	}
	return key, nil
}

func parseKeyFile(text string) (Key, error) {
	fields := strings.Fields(strings.TrimPrefix(text, "\ufeff"))
	if len(fields) == 2 && fields[0] == keyFileTag {
		if private, err := hex.DecodeString(fields[1]); err == nil && len(private) == seal.KeySize {
			return NewKey(bytes.NewReader(private))
		}
	}
	if len(fields) > 0 && fields[0] != keyFileTag && strings.HasPrefix(fields[0], keyFileFamily) {
		return Key{}, fmt.Errorf("%w: it is of another version, and this build reads only %q", ErrInvalid, keyFileTag)
	}
	return Key{}, fmt.Errorf("%w: expected %q and %d hex digits", ErrInvalid, keyFileTag, 2*seal.KeySize)
}

func createKey(path string) (Key, error) {
	key, err := NewKey(nil)
	if err != nil {
		return Key{}, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return Key{}, fmt.Errorf("save the server's key: %w", err)
	}
	_, err = fmt.Fprintf(file, "%s %x\n", keyFileTag, key.pair.Private)
	err = errors.Join(err, file.Sync(), file.Close())
	if err != nil {
		return Key{}, fmt.Errorf("save the server's key: %w", errors.Join(err, os.Remove(path)))
	}
	return key, nil
}

// KeyChallenge asks someone to prove that they hold a private key, without
// connecting. Send Message, have them call [Key.Prove], and Verify the answer.
// Both are 48 bytes.
type KeyChallenge struct {
	initiator *seal.Initiator
}

// NewKeyChallenge makes a challenge for the holder of key. Both sides must give
// the same purpose; put the prover's address in it, so that nobody else can pass
// the challenge on and the proof back. A nil random is crypto/rand.
func NewKeyChallenge(random io.Reader, key PublicKey, purpose string) (*KeyChallenge, error) {
	initiator, err := seal.Initiate(orCryptoRand(random), key, []byte(proofLabel+purpose), nil)
	if err != nil {
		return nil, fmt.Errorf("challenge key %s: %w", key, err)
	}
	return &KeyChallenge{initiator}, nil
}

// Message returns what to send to the prover.
func (c *KeyChallenge) Message() []byte { return bytes.Clone(c.initiator.Message) }

// Verify reports whether proof answers this challenge. It may be tried on several.
func (c *KeyChallenge) Verify(proof []byte) bool {
	_, _, err := c.initiator.Finish(proof)
	return err == nil
}

// Prove answers a [KeyChallenge]. It fails with [ErrKeyMismatch] if the message
// is for another key or purpose. It costs a key exchange, so limit how often
// strangers can ask. A nil random is crypto/rand.
func (k Key) Prove(random io.Reader, message []byte, purpose string) ([]byte, error) {
	responder, _, err := seal.Respond(orCryptoRand(random), k.pair, []byte(proofLabel+purpose), message)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrKeyMismatch, err)
	}
	proof, _, err := responder.Finish(nil, nil)
	return proof, err
}
