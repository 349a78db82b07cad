package millrace

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/config"
)

// exportsOf parses the files that match pattern, and keeps what they export.
func exportsOf(t *testing.T, pattern string) (files []*ast.File) {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	require.NoError(t, err)
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments|parser.SkipObjectResolution)
		require.NoError(t, err)
		ast.FileExports(file)
		files = append(files, file)
	}
	require.NotEmpty(t, files, pattern)
	return files
}

// docComments maps each name in files to its doc comment. A member goes by Type.Name.
func docComments(files []*ast.File) map[string]string {
	comments := map[string]string{}
	for _, file := range files {
		for _, decl := range file.Decls {
			switch decl := decl.(type) {
			case *ast.FuncDecl:
				name := decl.Name.Name
				if decl.Recv != nil {
					name = strings.TrimPrefix(types.ExprString(decl.Recv.List[0].Type), "*") + "." + name
				}
				if token.IsExported(name) {
					comments[name] = decl.Doc.Text()
				}
			case *ast.GenDecl:
				addSpecComments(comments, decl)
			}
		}
	}
	return comments
}

func addSpecComments(comments map[string]string, decl *ast.GenDecl) {
	for _, spec := range decl.Specs {
		switch spec := spec.(type) {
		case *ast.ValueSpec:
			for _, name := range spec.Names {
				comments[name.Name] = cmp.Or(spec.Doc, decl.Doc).Text()
			}
		case *ast.TypeSpec:
			comments[spec.Name.Name] = cmp.Or(spec.Doc, decl.Doc).Text()
			for _, member := range membersOf(spec) {
				name := types.ExprString(member.Type) // if it is embedded
				if len(member.Names) > 0 {
					name = member.Names[0].Name
				}
				comments[spec.Name.Name+"."+name] = member.Doc.Text()
			}
		}
	}
}

func membersOf(spec *ast.TypeSpec) []*ast.Field {
	switch typ := spec.Type.(type) {
	case *ast.StructType:
		return typ.Fields.List
	case *ast.InterfaceType:
		return typ.Methods.List
	}
	return nil
}

func typesIn(files []*ast.File) map[string]*ast.TypeSpec {
	specs := map[string]*ast.TypeSpec{}
	for _, file := range files {
		for node := range ast.Preorder(file) {
			if spec, ok := node.(*ast.TypeSpec); ok {
				specs[spec.Name.Name] = spec
			}
		}
	}
	return specs
}

// settingsAliases maps the name of a struct in internal/config to its name in this package.
func settingsAliases(t *testing.T) map[string]string {
	t.Helper()
	aliases := map[string]string{}
	for public, spec := range typesIn(exportsOf(t, "*.go")) {
		if internal, ok := strings.CutPrefix(types.ExprString(spec.Type), "config."); ok {
			aliases[internal] = public
		}
	}
	require.NotEmpty(t, aliases)
	return aliases
}

// fieldList is how an alias's doc comment shows the fields of its struct. A struct that is no section has no defaults.
func fieldList(fields []*ast.Field, aliases map[string]string, defaults reflect.Value) string {
	var list strings.Builder
	for _, field := range fields {
		for line := range strings.Lines(field.Doc.Text()) {
			list.WriteString("\t// " + line)
		}
		name, typ := field.Names[0].Name, types.ExprString(field.Type)
		key := strings.ToLower(regexp.MustCompile(`([a-z])([A-Z])|([A-Z])([A-Z][a-z])`).ReplaceAllString(name, "${1}${3}_${2}${4}"))
		fmt.Fprintf(&list, "\t%s %s // %s", name, cmp.Or(aliases[typ], typ), key)
		if defaults.IsValid() && !defaults.FieldByName(name).IsZero() {
			list.WriteString(": " + settingText(defaults.FieldByName(name).Interface()))
		}
		list.WriteString("\n")
	}
	return list.String()
}

func settingText(value any) string {
	switch value := value.(type) {
	case time.Duration:
		return config.FormatDuration(value)
	case Backoff:
		return fmt.Sprintf("{min: %s, max: %s}", settingText(value.Min), settingText(value.Max))
	}
	return fmt.Sprint(value)
}

func TestEveryPublicNameHasADocComment(t *testing.T) {
	for _, pattern := range []string{"*.go", "millracepgx/*.go", "millracetest/*.go"} {
		for name, comment := range docComments(exportsOf(t, pattern)) {
			assert.NotEmpty(t, comment, "%s in %s has no doc comment", name, pattern)
		}
	}
}

func TestEachSettingsAliasListsItsFields(t *testing.T) {
	aliases, comments := settingsAliases(t), docComments(exportsOf(t, "config.go"))
	structs := typesIn(exportsOf(t, "internal/config/*.go"))
	for internal, public := range aliases {
		fields := membersOf(structs[internal])
		for _, field := range fields {
			assert.NotNil(t, field.Doc, "config.%s.%s has no doc comment", internal, field.Names[0])
		}
		_, listed, _ := strings.Cut(comments[public], "these fields:\n\n")
		want := fieldList(fields, aliases, reflect.ValueOf(DefaultConfig()).FieldByName(internal))
		assert.Equal(t, want, listed, "the comment on %s must end with:\n%s", public, want)
	}
}

// An alias makes its type's methods public, where neither go doc nor api.txt shows them.
func TestNoSettingsAliasExportsAMethod(t *testing.T) {
	aliases := settingsAliases(t)
	for _, file := range exportsOf(t, "internal/config/*.go") {
		for _, decl := range file.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && fn.Recv != nil {
				public := aliases[strings.TrimPrefix(types.ExprString(fn.Recv.List[0].Type), "*")]
				assert.Empty(t, public, "users could call %s.%s: make it a function", public, fn.Name)
			}
		}
	}
}
