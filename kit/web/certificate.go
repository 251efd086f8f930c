//go:build !js

package web

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/hex"
	"sync"
	"time"
)

// A browser accepts a certificate by its hash if it has a P-256 key and is valid for under 14 days.
const (
	// certificateTurn is how long each certificate is presented.
	certificateTurn = 7 * 24 * time.Hour
	// certificateMargin extends its validity at both ends, for clients whose clocks are wrong.
	certificateMargin = 3 * 24 * time.Hour
)

// certificates are the self-signed certificate in use and the one after it. Pages are told of both,
// so it does not matter if the turn ends between their asking and their connecting.
type certificates struct {
	mu            sync.Mutex
	current, next *tls.Certificate
	turnEnds      time.Time
}

// at returns the certificates for a time, and makes those that are missing.
func (c *certificates) at(now time.Time) (current, next *tls.Certificate, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now = now.Round(0) // validity goes by the wall clock, which also runs while a laptop sleeps
	turnStarts := c.turnEnds
	switch over := now.Sub(c.turnEnds); {
	case over < 0 && over >= -certificateTurn:
		return c.current, c.next, nil
	case over >= 0 && over < certificateTurn:
		current = c.next
	default:
		turnStarts = now
		current, err = newCertificate(turnStarts)
		if err != nil {
			return nil, nil, err
		}
	}
	turnEnds := turnStarts.Add(certificateTurn)
	next, err = newCertificate(turnEnds)
	if err != nil {
		return nil, nil, err
	}
	c.current, c.next, c.turnEnds = current, next, turnEnds
	return current, next, nil
}

func newCertificate(turnStarts time.Time) (*tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "Tickwire"},
		NotBefore:   turnStarts.Add(-certificateMargin),
		NotAfter:    turnStarts.Add(certificateTurn + certificateMargin),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	if err != nil {
		return nil, err
	}
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, nil
}

func certificateHash(der []byte) string {
	sum := sha256.Sum256(der)
	return hex.EncodeToString(sum[:])
}
