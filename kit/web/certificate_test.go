//go:build !js

package web

import (
	"crypto/x509"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestCertificatesAreAlwaysOnesThatABrowserAccepts(t *testing.T) {
	const day = 24 * time.Hour
	var c certificates
	var described [][]byte
	seen := map[string]bool{}
	random, now := rand.New(rand.NewPCG(1, 2)), time.Unix(1_800_000_000, 0)
	for step := range 300 {
		wait := time.Duration(random.Int64N(int64(2 * day)))
		if step%50 == 49 { // the server has been idle for weeks, or its clock has been set
			wait, described = time.Duration(random.IntN(200)-100)*day, nil
		}
		now = now.Add(wait)
		current, next, err := c.at(now)
		require.NoError(t, err)
		parsed, err := x509.ParseCertificate(current.Certificate[0])
		require.NoError(t, err)
		require.Equal(t, x509.ECDSA, parsed.PublicKeyAlgorithm)
		require.Less(t, parsed.NotAfter.Sub(parsed.NotBefore), 14*day)
		require.WithinRange(t, now, parsed.NotBefore.Add(2*day), parsed.NotAfter.Add(-2*day))
		if described != nil {
			require.Contains(t, described, parsed.Raw, "a page that asked a moment ago knows it")
		}
		described, seen[string(parsed.Raw)] = [][]byte{current.Certificate[0], next.Certificate[0]}, true
	}
	require.Less(t, len(seen), 60, "each is used for days")
}
