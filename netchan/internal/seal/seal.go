// Package seal runs the handshake of sealed mode, Noise_NK_25519_AESGCM_SHA256:
//
//	<- s          known beforehand, or learnt with the challenge
//	-> e, es      the ticket of connect
//	<- e, ee      the accept or the rejection
package seal

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"fmt"
	"io"

	"github.com/flynn/noise"
)

// KeySize is the length of a public or private key.
const KeySize = 32

// Pair is a server's long-term key.
type Pair struct {
	Private, Public [KeySize]byte
}

// NewPair makes a key from the first 32 bytes of random.
func NewPair(random io.Reader) (Pair, error) {
	key, err := noise.DH25519.GenerateKeypair(random)
	if err != nil {
		return Pair{}, fmt.Errorf("generate a key: %w", err)
	}
	return Pair{[KeySize]byte(key.Private), [KeySize]byte(key.Public)}, nil
}

// Session holds one end's ciphers.
type Session struct {
	Send, Receive cipher.AEAD
}

func config(prologue []byte, random io.Reader) noise.Config {
	return noise.Config{
		CipherSuite: noise.NewCipherSuite(noise.DH25519, noise.CipherAESGCM, noise.HashSHA256),
		Pattern:     noise.HandshakeNK,
		Prologue:    prologue,
		Random:      random,
	}
}

// Initiator is a client's half of a handshake.
type Initiator struct {
	// Message is the first message. It may be sent any number of times.
	Message []byte

	server            [KeySize]byte
	ephemeral         [KeySize]byte
	prologue, payload []byte
	state             *noise.HandshakeState
}

// Initiate encrypts payload to the server's key. Both ends must give the same prologue.
func Initiate(random io.Reader, server [KeySize]byte, prologue, payload []byte) (*Initiator, error) {
	i := &Initiator{server: server, prologue: bytes.Clone(prologue), payload: payload}
	if _, err := io.ReadFull(random, i.ephemeral[:]); err != nil {
		return nil, fmt.Errorf("generate a key: %w", err)
	}
	if err := i.start(); err != nil {
		return nil, err
	}
	return i, nil
}

func (i *Initiator) start() error {
	c := config(i.prologue, bytes.NewReader(i.ephemeral[:]))
	c.Initiator, c.PeerStatic = true, i.server[:]
	state, err := noise.NewHandshakeState(c)
	if err != nil {
		return err
	}
	message, _, _, err := state.WriteMessage(nil, i.payload)
	if err != nil {
		return err
	}
	i.Message, i.state = message, state
	return nil
}

// Finish reads the server's reply. After an error it may be tried with another.
func (i *Initiator) Finish(reply []byte) ([]byte, Session, error) {
	// A failed read can leave the Noise state half advanced. Rebuilding it from
	// the same inputs gives the same first message, so nothing new is encrypted.
	if i.state == nil {
		if err := i.start(); err != nil {
			return nil, Session{}, err
		}
	}
	state := i.state
	i.state = nil
	payload, toServer, toClient, err := state.ReadMessage(nil, reply)
	if err != nil {
		return nil, Session{}, err
	}
	session, err := newSession(toServer, toClient)
	return payload, session, err
}

// Responder is a server's half of a handshake.
type Responder struct {
	state *noise.HandshakeState
}

// Respond reads a client's first message and returns its payload.
func Respond(random io.Reader, key Pair, prologue, message []byte) (*Responder, []byte, error) {
	c := config(prologue, random)
	c.StaticKeypair = noise.DHKey{Private: key.Private[:], Public: key.Public[:]}
	state, err := noise.NewHandshakeState(c)
	if err != nil {
		return nil, nil, err
	}
	payload, _, _, err := state.ReadMessage(nil, message)
	if err != nil {
		return nil, nil, err
	}
	return &Responder{state}, payload, nil
}

// Finish appends the reply that carries payload to dst. It may be called once.
func (r *Responder) Finish(dst, payload []byte) ([]byte, Session, error) {
	reply, toServer, toClient, err := r.state.WriteMessage(nil, payload)
	if err != nil {
		return nil, Session{}, err
	}
	session, err := newSession(toClient, toServer)
	return append(dst, reply...), session, err
}

// newSession takes the keys out of Noise, whose own ciphers allocate a nonce for every packet.
func newSession(send, receive *noise.CipherState) (Session, error) {
	var ciphers [2]cipher.AEAD
	for i, state := range [...]*noise.CipherState{send, receive} {
		key := state.UnsafeKey()
		block, err := aes.NewCipher(key[:])
		if err != nil {
			return Session{}, err
		}
		ciphers[i], err = cipher.NewGCM(block)
		if err != nil {
			return Session{}, err
		}
	}
	return Session{Send: ciphers[0], Receive: ciphers[1]}, nil
}
