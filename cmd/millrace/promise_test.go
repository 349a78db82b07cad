package main

import (
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ThreeDotsLabs/watermill-kafka/v3/pkg/kafka"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/release"
)

const listingFile = "../../api.txt"

var record = flag.Bool("record", false, "write the public surface to api.txt")

func TestTheListingIsThePublicSurface(t *testing.T) {
	now := slices.Concat(goAPI(t, "../.."), goAPI(t, "../../millracetest"), goAPI(t, "../../millracepgx"), commandLine(newRoot(&tool{})), routes(t), headers(t), storedAndPrinted(t),
		prefixed("metric ", metricNames(t)), configKeys("", decode[map[string]any](t, newSite(t, dbtest.SQLite(t), "").must("config", "--json"))))
	if *record {
		slices.Sort(now)
		require.NoError(t, os.WriteFile(listingFile, []byte(strings.Join(slices.Compact(now), "\n")+"\n"), 0o644))
		return
	}
	listed := namesListedIn(t, listingFile)
	const remedy = "; if that is meant, run: go test ./cmd/millrace -run TheListing -record"
	require.Empty(t, without(listed, now), "these are gone"+remedy)
	require.Empty(t, without(now, listed), "programs would come to rely on these"+remedy)
}

func TestTheChangelogGivesAStepForEachNameOfTheReleaseThatIsGone(t *testing.T) {
	tree, err := release.Tree(t.Context(), "../..")
	require.NoError(t, err)
	unreleased, _, _ := strings.Cut(strings.SplitN(readFile(t, "../../CHANGELOG.md"), "\n## ", 2)[1], "\n## ")
	_, steps, _ := strings.Cut(unreleased, "\n### Steps\n")
	for _, line := range without(namesListedIn(t, filepath.Join(tree, "api.txt")), namesListedIn(t, listingFile)) {
		if name := "`" + nameIn(line) + "`"; !strings.Contains(steps, name) {
			t.Errorf("programs rely on %q: put it back, or name %s in the newest steps of CHANGELOG.md", line, name)
		}
	}
}

func TestALineOfTheListingIsNamedAsTheDocsNameIt(t *testing.T) {
	for line, name := range map[string]string{
		"go millrace: func (*Job[A]) Cancel(context.Context, *Tx, string) (bool, error)": "Job.Cancel",
		"go millrace: func On[E any](*Client, func(context.Context, E) error)":           "On",
		"go millrace: type Typed[T any] field Topic string":                              "Typed.Topic",
		"go millrace: type Record struct":                                                "Record",
		"go millrace: value ErrCommitUnknown":                                            "ErrCommitUnknown",
		"command millrace erase --key string":                                            "millrace erase --key",
		"command millrace consumer list":                                                 "millrace consumer list",
		"route GET /api/search":                                                          "GET /api/search",
	} {
		require.Equal(t, name, nameIn(line))
	}
}

// nameIn drops the kind and the types from a line of the listing.
func nameIn(line string) string {
	for _, pattern := range []string{
		`^go \w+: func \(\*?(\w+)\S*\) (\w+)`, `^go \w+: type (\w+).*? field (\w+)`, `^go \w+: \w+ (\w+)`, `^command (.* --\S+)`,
	} {
		if match := regexp.MustCompile(pattern).FindStringSubmatch(line); match != nil {
			return strings.Join(match[1:], ".")
		}
	}
	_, name, _ := strings.Cut(line, " ")
	return name
}

func namesListedIn(t *testing.T, file string) []string {
	t.Helper()
	return strings.FieldsFunc(readFile(t, file), func(r rune) bool { return r == '\n' || r == '\r' })
}

func without(all, known []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(line string) bool { return slices.Contains(known, line) })
}

func prefixed(prefix string, names []string) (lines []string) {
	for _, name := range names {
		lines = append(lines, prefix+name)
	}
	return lines
}

func quotedIn(t *testing.T, pattern string, files ...string) (found []string) {
	t.Helper()
	for _, file := range files {
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(readFile(t, "../../internal/"+file), -1) {
			found = append(found, match[1])
		}
	}
	return found
}

func routes(t *testing.T) []string {
	return prefixed("route ", quotedIn(t, `"((?:GET|POST) /[^"]*)"`, "admin/api.go", "admin/server.go"))
}

func headers(t *testing.T) []string {
	return prefixed("header ", slices.Concat([]string{kafka.UUIDHeaderKey}, quotedIn(t, `Header\{"([^"]+)"`, "requests/guard.go"),
		quotedIn(t, `(?i)\w*(?:header|metadata)\w* += "([^"]+)"`, "messaging/wire.go", "order/stamp.go", "telemetry/propagate.go", "requests/request.go")))
}

func storedAndPrinted(t *testing.T) []string {
	s := newSite(t, dbtest.SQLite(t), "kafka: {create_topics: {partitions: 1, replicas: 1}}")
	s.must("migrate")
	var columns string
	require.NoError(t, s.client().DB().QueryRow("SELECT group_concat(name, ' ') FROM pragma_table_info('millrace_outbox')").Scan(&columns))
	documented := slices.DeleteFunc(strings.Fields(columns), func(name string) bool {
		return !strings.Contains(readFile(t, "../../docs/formats.md"), "`"+name+"`")
	})
	return slices.Concat(prefixed("column millrace_outbox.", documented),
		prefixed("json ", quotedIn(t, `json:"(\w+)`, "admin/status.go", "admin/services.go", "admin/timeline.go", "admin/outbox.go", "admin/spread.go", "admin/inbox.go", "admin/runs.go", "admin/content.go",
			"admin/consumers.go", "admin/consumers_reset.go", "admin/delayed.go", "admin/erase.go", "admin/groups.go", "admin/search.go",
			"admin/select.go", "admin/cursor.go", "admin/warnings.go")),
		configKeys("", decode[map[string]any](t, s.must("config", "--json"))))
}

func configKeys(prefix string, section map[string]any) (lines []string) {
	for name, value := range section {
		if inner, ok := value.(map[string]any); ok {
			lines = append(lines, configKeys(prefix+name+".", inner)...)
		} else {
			lines = append(lines, "key "+prefix+name)
		}
	}
	return lines
}

func commandLine(command *cobra.Command) []string {
	lines := []string{"command " + command.CommandPath()}
	command.LocalFlags().VisitAll(func(f *pflag.Flag) {
		lines = append(lines, lines[0]+" --"+f.Name+" "+f.Value.Type())
		if f.Shorthand != "" {
			lines = append(lines, lines[0]+" -"+f.Shorthand)
		}
	})
	for _, sub := range command.Commands() {
		lines = append(lines, commandLine(sub)...)
	}
	return lines
}

// goAPI lists a package's exports, one to a line, without the names of parameters.
func goAPI(t *testing.T, dir string) (lines []string) {
	t.Helper()
	paths, err := filepath.Glob(dir + "/*.go")
	require.NoError(t, err)
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		require.NoError(t, err)
		inlineSettings(t, file)
		ast.FileExports(file)
		ast.Inspect(file, func(node ast.Node) bool {
			if fn, ok := node.(*ast.FuncType); ok {
				unname(fn.Params)
				unname(fn.Results)
			}
			return true
		})
		ast.Inspect(file, func(node ast.Node) bool {
			declared := declarations(node)
			lines = append(lines, prefixed("go "+file.Name.Name+": ", declared)...)
			_, isFunc := node.(*ast.FuncDecl)
			return declared == nil && !isFunc
		})
	}
	require.NotEmpty(t, lines)
	return lines
}

// inlineSettings puts each struct of internal/config in the place of the type that makes it public.
func inlineSettings(t *testing.T, file *ast.File) {
	t.Helper()
	public := map[string]*ast.TypeSpec{}
	for node := range ast.Preorder(file) {
		if spec, ok := node.(*ast.TypeSpec); ok {
			if name, ok := strings.CutPrefix(types.ExprString(spec.Type), "config."); ok {
				public[name] = spec
			}
		}
	}
	for _, name := range []string{"config.go"} {
		settings, err := parser.ParseFile(token.NewFileSet(), "../../internal/config/"+name, nil, parser.SkipObjectResolution)
		require.NoError(t, err)
		for node := range ast.Preorder(settings) {
			if spec, ok := node.(*ast.TypeSpec); ok && public[spec.Name.Name] != nil {
				public[spec.Name.Name].Type = spec.Type
			}
			if field, ok := node.(*ast.Field); ok && public[types.ExprString(field.Type)] != nil {
				field.Type = public[types.ExprString(field.Type)].Name
			}
		}
	}
}

func unname(list *ast.FieldList) {
	if list == nil {
		return
	}
	var fields []*ast.Field
	for _, field := range list.List {
		fields = append(fields, slices.Repeat([]*ast.Field{{Type: field.Type}}, max(1, len(field.Names)))...)
	}
	list.List = fields
}

func declarations(node ast.Node) (lines []string) {
	switch node := node.(type) {
	case *ast.FuncDecl:
		name := node.Name.Name + typeParameters(node.Type.TypeParams)
		if node.Recv != nil {
			receiver := types.ExprString(node.Recv.List[0].Type)
			if !token.IsExported(strings.TrimPrefix(receiver, "*")) {
				return nil
			}
			name = "(" + receiver + ") " + name
		}
		return []string{"func " + name + strings.TrimPrefix(types.ExprString(node.Type), "func")}
	case *ast.ValueSpec:
		for _, name := range node.Names {
			lines = append(lines, "value "+name.Name)
		}
	case *ast.TypeSpec:
		name := "type " + node.Name.Name + typeParameters(node.TypeParams)
		fields, isStruct := node.Type.(*ast.StructType)
		if !isStruct {
			return []string{name + " " + regexp.MustCompile(`^func\(\*[a-z]\w*\)$`).ReplaceAllString(types.ExprString(node.Type), "opaque")}
		}
		lines = []string{name + " struct"}
		for _, field := range fields.Fields.List {
			if field.Names == nil {
				lines = append(lines, name+" embeds "+types.ExprString(field.Type))
			}
			for _, member := range field.Names {
				lines = append(lines, name+" field "+member.Name+" "+types.ExprString(field.Type))
			}
		}
	}
	return lines
}

func typeParameters(list *ast.FieldList) string {
	if list == nil {
		return ""
	}
	var each []string
	for _, field := range list.List {
		for _, name := range field.Names {
			each = append(each, name.Name+" "+types.ExprString(field.Type))
		}
	}
	return "[" + strings.Join(each, ", ") + "]"
}
