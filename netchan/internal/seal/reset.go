package seal

import (
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
)

// Sizes of the parts of a stateless reset.
const (
	ResetTokenSize = 16
	ResetProofSize = 12
)

// ResetKey makes the reset tokens of one server key. It is the same after a restart.
type ResetKey [sha256.Size]byte

// ResetToken is a secret that a client gets with its accept, and that the server can make again from the
// connection's id. Unlike QUIC's it never travels in clear, so nobody can collect the tokens of ids that are not yet in use.
type ResetToken [ResetTokenSize]byte

// ResetKey derives the reset key with HKDF-SHA-256.
func (p Pair) ResetKey() (ResetKey, error) {
	key, err := hkdf.Key(sha256.New, p.Private[:], nil, "tickwire stateless reset 1", sha256.Size)
	if err != nil {
		return ResetKey{}, err
	}
	return ResetKey(key), nil
}

// Token returns the token of a connection.
func (k ResetKey) Token(connectionID uint32) ResetToken {
	return ResetToken(authenticate(k[:], binary.LittleEndian.AppendUint32(nil, connectionID)))
}

// Prove shows that the holder of the token has seen the packet that ends with echo.
func (t ResetToken) Prove(echo []byte) [ResetProofSize]byte {
	return [ResetProofSize]byte(authenticate(t[:], echo))
}

func authenticate(key, message []byte) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write(message)
	return mac.Sum(nil)
}
