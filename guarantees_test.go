package millrace_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// proof is a promise or a trap, with the tests that prove it.
type proof struct {
	claim string
	tests []string
}

func TestEveryTestThatTheGuaranteesNameExists(t *testing.T) {
	t.Parallel()
	declared := declaredTests(t)
	for _, p := range readProofs(t) {
		assert.NotEmpty(t, p.tests, "no test proves %q", p.claim)
		for _, name := range p.tests {
			assert.True(t, declared[name], "there is no %s", name)
		}
	}
}

func TestEveryGuaranteeHasAProof(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("docs/guarantees.md")
	require.NoError(t, err)
	promised, _, found := strings.Cut(string(page), "\n## Where the promises end")
	require.True(t, found, "the page no longer says where its promises end")
	promises := regexp.MustCompile(`(?m)^\*\*(.+?)\.\*\*`).FindAllStringSubmatch(promised, -1)
	require.NotEmpty(t, promises)
	proofs := readProofs(t)
	for _, promise := range promises {
		proves := func(p proof) bool { return strings.HasPrefix(p.claim, promise[1]+": ") }
		assert.True(t, slices.ContainsFunc(proofs, proves), "testdata/proofs.txt lacks the promise %q", promise[1])
	}
}

func readProofs(t *testing.T) []proof {
	t.Helper()
	index, err := os.ReadFile("testdata/proofs.txt")
	require.NoError(t, err)
	var proofs []proof
	for line := range strings.Lines(string(index)) {
		words := strings.Fields(line)
		switch {
		case len(words) == 0 || words[0] == "#":
		case strings.HasPrefix(line, words[0]):
			proofs = append(proofs, proof{claim: strings.TrimSpace(line)})
		default:
			require.NotEmpty(t, proofs, "%s follows no claim", words[0])
			last := &proofs[len(proofs)-1]
			last.tests = append(last.tests, words[0])
		}
	}
	require.NotEmpty(t, proofs)
	return proofs
}

func declaredTests(t *testing.T) map[string]bool {
	t.Helper()
	declaration, declared := regexp.MustCompile(`(?m)^func (\w+)\(\w+ \*testing\.[TF]\)`), map[string]bool{}
	require.NoError(t, filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := os.ReadFile(path)
		for _, match := range declaration.FindAllSubmatch(source, -1) {
			declared[string(match[1])] = true
		}
		return err
	}))
	return declared
}
