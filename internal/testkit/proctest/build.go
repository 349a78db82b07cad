package proctest

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
)

const module = "github.com/millrace/millrace/"

// builds is package-level so that no test package needs a TestMain.
var builds = struct {
	sync.Mutex
	byPackage map[string]build
}{byPackage: map[string]build{}}

type build struct {
	path string
	dir  *ScratchDir // held, because collecting it would delete the program
}

// Build compiles a main package, named from the module's root ("cmd/service"), once per test
// binary, and returns the program's path. It has the race detector if the test has.
func Build(t testing.TB, pkg string, tags ...string) string {
	t.Helper()
	builds.Lock()
	defer builds.Unlock()
	pkg = filepath.Clean(pkg)
	tagsFlag := "-tags=" + strings.Join(tags, ",")
	key := pkg + " " + tagsFlag
	if _, built := builds.byPackage[key]; !built {
		b, err := compile(t.Context(), pkg, tagsFlag)
		if err != nil {
			t.Fatal(err)
		}
		builds.byPackage[key] = b
	}
	return builds.byPackage[key].path
}

func compile(ctx context.Context, pkg, tagsFlag string) (build, error) {
	dir, err := NewScratchDir("millrace-build-")
	if err != nil {
		return build{}, err
	}
	path := filepath.Join(dir.Path, filepath.Base(pkg))
	race := fmt.Sprintf("-race=%t", hasRaceDetector())
	// Leaving out debug information halves the time to link.
	output, err := exec.CommandContext(ctx, "go", "build", race, tagsFlag, "-ldflags=-w", "-o", path, module+pkg).CombinedOutput()
	if err != nil {
		_ = dir.Remove()
		return build{}, fmt.Errorf("build %s: %w\n%s", pkg, err, output)
	}
	return build{path: path, dir: dir}, nil
}

func hasRaceDetector() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
