package simtest_test

import (
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/internal/testgame"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/kit/simtest/testdata/outdated"
)

func TestStaleGeneratedCodeIsRefused(t *testing.T) {
	if _, path, _, _ := runtime.Caller(0); !filepath.IsAbs(path) {
		t.Skip("-trimpath hides where the source is")
	}
	_, err := simtest.New(simtest.Config{}, testgame.Register, outdated.Register)
	require.Error(t, err)
	assert.Contains(t, err.Error(), "types.go:7:6: Role: the generated code is older than the directive, which adds owner; run go generate")
}
