package storetest

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/test/rig/testenv"
)

// AddDocumentedUser adds the user delibera, with the password secret and the ACL
// rule that a page of the manual tells operators to use.
func (s *Server) AddDocumentedUser(t testing.TB, page string, extra ...string) {
	t.Helper()
	_, rule, found := strings.Cut(testenv.ReadFile(t, page), "ACL SETUSER delibera on >PASSWORD")
	require.True(t, found)
	rule, _, _ = strings.Cut(rule, "```")
	require.NoError(t, s.Client.ACLSetUser(t.Context(), "delibera", slices.Concat([]string{"on", ">secret"}, strings.Fields(rule), extra)...).Err())
}

// AssertNothingDenied checks that no ACL has refused a command that is needed.
func (s *Server) AssertNothingDenied(t testing.TB) {
	t.Helper()
	denials, err := s.Client.ACLLog(t.Context(), 100).Result()
	require.NoError(t, err)
	for _, denial := range denials {
		assert.Contains(t, []string{"client|setinfo", "config|get"}, denial.Object, "only what is optional may be denied")
	}
}
