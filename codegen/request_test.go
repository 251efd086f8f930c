//go:build tickwire_ci

package codegen_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/packages"

	"github.com/tickwire/tickwire/codegen"
)

const shopSource = `package shop

import "github.com/tickwire/tickwire/events"

//tickwire:event toserver reply=Receipt
type Buy struct{ Item int }

type Receipt struct {
	Price Coins
	Parts []Receipt
}

type Coins struct{ N int }

//tickwire:event toserver reply=Done
type Gift struct{ Buy }

type Done = Page[bool]

type Page[T any] struct{ Rows []T }

//tickwire:event toclient reply=Nothing
type Poke struct{}

type Nothing struct{}

func Use(bus *events.Bus) {
	events.Ask(bus, Buy{}, func(*Receipt, error) {})
	events.Ask(bus, Gift{}, func(*Done, error) {})
	events.Answer(bus, func(events.SessionID, *Buy) (Receipt, error) { return Receipt{}, nil })
}
`

// verify returns what Verify says of the module's one package.
func (m module) verify() []codegen.Refusal {
	mode := packages.NeedName | packages.NeedSyntax | packages.NeedTypes | packages.NeedImports
	loaded, err := packages.Load(&packages.Config{Dir: m.dir, Mode: mode}, ".")
	require.NoError(m.t, err)
	return codegen.Verify(loaded[0].Fset, loaded[0].Syntax, loaded[0].Types)
}

func TestTheCompilerTiesARequestToItsReply(t *testing.T) {
	t.Parallel()
	m := newModule(t)
	m.write("shop.go", shopSource)
	first, _ := m.generate()
	m.mustGo("build", ".")
	assert.Empty(t, m.verify())
	second, _ := m.generate()
	assert.Equal(t, first, second)

	m.write("shop.go", shopSource+`
func Misuse(bus *events.Bus) {
	events.Ask(bus, Buy{}, func(*Nothing, error) {})
	events.Answer(bus, func(events.SessionID, *Gift) (Receipt, error) { return Receipt{}, nil })
	events.AskClient(bus, events.Everyone(), Poke{}, func(*Nothing, error) {})
}`)
	out, err := m.goCommand("build", ".")
	require.Error(t, err)
	assert.Regexp(t, `shop.go:34:.*Buy.* does not satisfy events.Request\[`, out)
	assert.Regexp(t, `shop.go:35:.*Gift.* does not satisfy events.Request\[`, out)
	assert.Regexp(t, `shop.go:36:.*events.SessionID`, out)

	m.write("shop.go", shopSource)
	m.edit("shop.go", "N int", "N string")
	out, err = m.goCommand("build", ".")
	require.Error(t, err)
	assert.Contains(t, out, "tickwire_gen.go")
	refusals := m.verify()
	require.Len(t, refusals, 1)
	assert.Equal(t, "the generated code is older than the fields of its reply, Receipt; run go generate", refusals[0].Reason)
}
