package runs

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	jobAdapters     = "../../job.go"
	scheduleAdapter = "../../schedule.go"
)

// function is a declaration and every name that it mentions, its closures included. Going by
// names can accuse wrongly, but sees through variables and method values.
type function struct {
	path, name string
	mentions   map[string]bool
	takesFunc  bool
	returnsTx  bool
}

func readSources(t *testing.T) map[string]string {
	t.Helper()
	sources := map[string]string{}
	for _, pattern := range []string{"*.go", "../../*.go", "../store/*.go", "../store/runs/*.go"} {
		paths, err := filepath.Glob(pattern)
		require.NoError(t, err)
		for _, path := range paths {
			if !strings.HasSuffix(path, "_test.go") {
				text, err := os.ReadFile(path)
				require.NoError(t, err)
				sources[path] = string(text)
			}
		}
	}
	return sources
}

func namesIn(node ast.Node) map[string]bool {
	names := map[string]bool{}
	ast.Inspect(node, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.Ident:
			names[n.Name] = true
		case *ast.FuncType:
			names["func"] = true
		}
		return true
	})
	return names
}

func parseFunctions(t *testing.T, sources map[string]string) (functions []function) {
	t.Helper()
	for path, text := range sources {
		file, err := parser.ParseFile(token.NewFileSet(), path, text, parser.SkipObjectResolution)
		require.NoError(t, err)
		for _, decl := range file.Decls {
			if f, ok := decl.(*ast.FuncDecl); ok && f.Body != nil {
				functions = append(functions, function{
					path: path, name: f.Name.Name, mentions: namesIn(f.Body), takesFunc: namesIn(f.Type.Params)["func"],
					returnsTx: f.Type.Results != nil && namesIn(f.Type.Results)["Tx"],
				})
			}
		}
	}
	return functions
}

// sees reports whether code of f's can run inside g, or while g's transaction is open.
func (f function) sees(g function) bool {
	if filepath.Dir(f.path) == filepath.Dir(g.path) {
		// Nothing in the package calls Engine.Run, whose name a type and a field share.
		return f.mentions[g.name] && g.name != "Run"
	}
	return f.mentions[g.name] && ast.IsExported(g.name) && filepath.Dir(g.path) != "../.." && (g.takesFunc || g.returnsTx)
}

// reaching marks the functions that are a target, or lead to one through others that pass it on.
func reaching(functions []function, isTarget, passesOn func(function) bool) []bool {
	marked := make([]bool, len(functions))
	var mark func(function)
	mark = func(g function) {
		for i, f := range functions {
			if !marked[i] && (isTarget(f) || f.sees(g) && passesOn(g)) {
				marked[i] = true
				mark(f)
			}
		}
	}
	mark(function{})
	return marked
}

// wrappers names the functions that lead both to a run's handler and to an open transaction.
func wrappers(t *testing.T, sources map[string]string) (names []string) {
	t.Helper()
	functions := parseFunctions(t, sources)
	isAdapter := func(f function) bool { return f.path == jobAdapters || f.path == scheduleAdapter }
	opens := reaching(functions, func(f function) bool {
		return slices.ContainsFunc([]string{"Begin", "BeginTx", "Transact"}, func(name string) bool { return f.mentions[name] })
	}, func(f function) bool {
		// A failure hook does get a transaction, which no code of tryHook's callers can enter.
		return f.name != "tryHook" || f.takesFunc || f.returnsTx
	})
	handles := reaching(functions, func(f function) bool {
		return f.mentions["Work"] || isAdapter(f) && f.takesFunc
	}, func(function) bool { return true })
	for i, f := range functions {
		if opens[i] && handles[i] && (isAdapter(f) || filepath.Dir(f.path) == ".") {
			names = append(names, f.name)
		}
	}
	return names
}

func TestNoHandlerOfARunIsWrappedInATransaction(t *testing.T) {
	require.Empty(t, wrappers(t, readSources(t)), "runs call out and take hours: they open their own transactions, with WithTx")
}

func TestTheRuleCatchesAWrapSplicedIntoTheRealSource(t *testing.T) {
	const engineCall = "return kind.Work(ctx, claim)"
	for name, c := range map[string]struct{ path, call, wrapped, helperPath, helper, culprit string }{
		"directly": {path: "work.go", call: engineCall, culprit: "attempt",
			wrapped: "return e.Store.Transact(ctx, store.TxOptions{}, func(*store.Tx) error { " + engineCall + " })"},
		"after BeginTx": {path: "work.go", call: engineCall, culprit: "attempt",
			wrapped: "tx, _ := e.Store.DB().BeginTx(ctx, nil); defer tx.Commit(); " + engineCall},
		"far above the call": {path: "engine.go", call: "e.work(graced, kind, claim)", culprit: "Run",
			wrapped: "do := claim.Transact; do(ctx, store.TxOptions{}, func(*store.Tx) error { e.work(graced, kind, claim); return nil })"},
		"through two helpers": {path: "work.go", call: engineCall, culprit: "attempt",
			wrapped: "return outer(claim, func() error { " + engineCall + " })", helperPath: "claim.go",
			helper: "func outer(c *Claim, f func() error) error { return deeper(c, f) }\n" +
				"func deeper(c *Claim, f func() error) error { return c.Transact(nil, store.TxOptions{}, func(*store.Tx) error { return f() }) }"},
		"through the store": {path: "work.go", call: engineCall, culprit: "attempt",
			wrapped: "return runstore.Safely(e.Store, func() error { " + engineCall + " })", helperPath: "../store/runs/runs.go",
			helper: "func Safely(s *store.Store, f func() error) error { return s.Transact(nil, store.TxOptions{}, func(*store.Tx) error { return f() }) }"},
		"in a failure hook's transaction": {path: "hook.go", call: "return kind.Hook.call(ctx, tx, claim, cause)", culprit: "tryHook",
			wrapped: engineCall},
		"in a job's adapter": {path: jobAdapters, call: "return fn(ctx, args, cp)", culprit: "Durable",
			wrapped: "return c.WithTx(ctx, func(ctx context.Context, _ *Tx) error { return fn(ctx, args, cp) })"},
		"through a helper of the root": {path: scheduleAdapter, call: "return fn(ctx)", culprit: "Schedule",
			wrapped: "return c.safely(ctx, fn)", helperPath: "../../tx.go",
			helper: "func (c *Client) safely(ctx context.Context, f func(context.Context) error) error {\n" +
				"return c.Command(ctx, func(ctx context.Context, _ *Tx) error { return f(ctx) }) }"},
	} {
		t.Run(name, func(t *testing.T) {
			sources := readSources(t)
			require.Contains(t, sources[c.path], c.call)
			sources[c.path] = strings.Replace(sources[c.path], c.call, c.wrapped, 1)
			if c.helper != "" {
				sources[c.helperPath] += c.helper
			}
			require.Contains(t, wrappers(t, sources), c.culprit)
		})
	}
}
