package login

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"
)

// Cost is the work of one argon2id hash. Each hash records its own, so a change
// locks nobody out, and a cheaper hash is replaced when its owner next logs in.
type Cost struct {
	// MemoryKiB is from 8 KiB to 4 GiB. Default 19 MiB.
	MemoryKiB uint32
	// Passes is from 1 to 100. Default 2.
	Passes uint32
}

const (
	defaultMemoryKiB = 19 << 10
	defaultPasses    = 2
	saltBytes        = 16
	digestBytes      = 32
	// hashHeader begins a hash in the PHC string format. The salt and the digest follow, with a $ between.
	hashHeader = "$argon2id$v=19$m=%d,t=%d,p=1$"
)

var errBadHash = errors.New("the stored password hash is not argon2id with one lane")

func (c Cost) validate() error {
	if c.MemoryKiB < 8 || c.MemoryKiB > 4<<20 || c.Passes < 1 || c.Passes > 100 {
		return fmt.Errorf("a cost of %d KiB and %d passes is out of range: want 8 KiB to 4 GiB, and 1 to 100 passes", c.MemoryKiB, c.Passes)
	}
	return nil
}

func (c Cost) work() uint64 { return uint64(c.MemoryKiB) * uint64(c.Passes) }

// digest normalises the password, since keyboards differ in how they spell an accent.
func (c Cost) digest(password string, salt []byte) []byte {
	return argon2.IDKey([]byte(norm.NFC.String(password)), salt, c.Passes, c.MemoryKiB, 1, digestBytes)
}

func (c Cost) hash(password string) string {
	salt := make([]byte, saltBytes)
	_, _ = rand.Read(salt) // it never fails
	encode := base64.RawStdEncoding.EncodeToString
	return fmt.Sprintf(hashHeader, c.MemoryKiB, c.Passes) + encode(salt) + "$" + encode(c.digest(password, salt))
}

// verify reports whether hash was made from password, and at what cost.
func verify(hash, password string) (match bool, cost Cost, err error) {
	var rest string
	if _, err := fmt.Sscanf(hash, hashHeader+"%s", &cost.MemoryKiB, &cost.Passes, &rest); err != nil {
		return false, cost, errBadHash
	}
	saltText, digestText, _ := strings.Cut(rest, "$")
	salt, saltErr := base64.RawStdEncoding.DecodeString(saltText)
	digest, digestErr := base64.RawStdEncoding.DecodeString(digestText)
	if saltErr != nil || digestErr != nil || len(digest) != digestBytes || cost.validate() != nil {
		return false, cost, errBadHash
	}
	return subtle.ConstantTimeCompare(digest, cost.digest(password, salt)) == 1, cost, nil
}

// hashers has room for as many hashes as may run at once.
type hashers chan struct{}

// run waits its turn, and runs f unless ctx ends first.
func (h hashers) run(ctx context.Context, f func()) error {
	select {
	case h <- struct{}{}:
		defer func() { <-h }()
		f()
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
