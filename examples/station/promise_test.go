package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Scripts rely on the lists in this file, so they may only grow. Package loadtest holds the JSON keys in the same way.
func TestPromisedFlags(t *testing.T) {
	const loadTest = " bot-name bots churn classic duration html json lag light loss ramp seed threshold"
	for command, flags := range map[string]string{
		"":      "http map record sight" + loadTest,
		"serve": "bans db drain http lag listen lobby loss map max-clients name other-builds record resume seed sight user web web-bots",
		"bots":  "connect game host lobby segment start-at" + loadTest,
		"play":  "connect game host key lag lines lobby loss name",
	} {
		var help strings.Builder
		require.Zero(t, run(t.Context(), strings.Fields(command+" -h"), environment{stdout: &help, stderr: &help}))
		var listed []string
		for _, match := range regexp.MustCompile(`(?m)^  -(\S+)`).FindAllStringSubmatch(help.String(), -1) {
			listed = append(listed, match[1])
		}
		assert.ElementsMatch(t, strings.Fields(flags), listed, command)
	}
}
