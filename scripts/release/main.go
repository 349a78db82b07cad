// Command release builds static archives of both programs, with their checksums. Its arguments
// are platforms such as linux/amd64; without any it builds all. It runs from the module's root.
package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

func main() {
	out := flag.String("out", "dist", "the `directory` for the archives")
	flag.Parse()
	platforms := flag.Args()
	if len(platforms) == 0 {
		platforms = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64"}
	}
	if err := release(context.Background(), *out, platforms); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func release(ctx context.Context, out string, platforms []string) error {
	if err := os.MkdirAll(out, 0o750); err != nil {
		return err
	}
	var sums []byte
	for _, platform := range platforms {
		name, archive, err := build(ctx, platform)
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		if err := os.WriteFile(filepath.Join(out, name), archive, 0o644); err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(archive), name)
		fmt.Println(filepath.Join(out, name))
	}
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), sums, 0o644)
}

func build(ctx context.Context, platform string) (name string, archive []byte, err error) {
	system, arch, ok := strings.Cut(platform, "/")
	if !ok {
		return "", nil, errors.New("a platform is written as in linux/amd64")
	}
	dir, err := os.MkdirTemp("", "millrace-release-")
	if err != nil {
		return "", nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }() // it is temporary anyway
	compile := exec.CommandContext(ctx, "go", "build", "-trimpath", "-buildvcs=auto", "-ldflags=-s -w", "-o", dir+"/", "./cmd/millrace", "./cmd/service")
	compile.Env, compile.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+arch), os.Stderr
	if err := compile.Run(); err != nil {
		return "", nil, err
	}
	for _, manual := range []string{"config", "docs"} {
		if err := os.CopyFS(filepath.Join(dir, manual), os.DirFS(manual)); err != nil {
			return "", nil, err
		}
	}
	readme, err := os.ReadFile("README.md")
	if err = errors.Join(err, os.WriteFile(filepath.Join(dir, "README.md"), readme, 0o644)); err != nil {
		return "", nil, err
	}
	extension, pack := ".tar.gz", tarball
	if system == "windows" {
		extension, pack = ".zip", zipped
	}
	archive, err = pack(os.DirFS(dir))
	return "millrace_" + system + "_" + arch + extension, archive, err
}
