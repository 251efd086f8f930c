package pvs

import (
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"

	"github.com/tickwire/tickwire/internal/prefetch"
)

func TestNodeIsHalfACacheLine(t *testing.T) {
	assert.EqualValues(t, prefetch.CacheLine/2, unsafe.Sizeof(node{}))
}
